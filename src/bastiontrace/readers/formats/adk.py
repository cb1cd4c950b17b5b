"""Google ADK's sessions, or their bare events, with keys in snake case or camel case."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import first, labels_of, mapping, text_of, time_of
from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.dialects.request import grounding
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

# ADK puts these questions to the user in the form of calls. The model neither makes nor sees them.
_TO_THE_USER = ("adk_request_confirmation", "adk_request_credential")
_PLACEHOLDER = "This tool call requires confirmation"


def sniff(record: dict[str, Any]) -> bool:
    events = record.get("events")
    return _is_event(record) or (type(events) is list and any(map(_is_event, events[:5])))


def _is_event(event: Any) -> bool:
    return type(event) is dict and "author" in event and ("invocation_id" in event or "invocationId" in event)


def read(log: Log) -> Iterator[Trace]:
    def session(value: Any, line: int) -> Trace:
        return _trace({"events": value} if type(value) is list else value, log.path, line)

    if _is_event(next(log.preview(), None)) and not log.holds_arrays():
        return iter([log.attempt(session, [event for _, event in log.objects()], 1)])
    return log.each(session, whole=lambda items: any(map(_is_event, items[:5])))


def _trace(session: dict[str, Any], path: str, line: int) -> Trace:
    events = objects_in(session["events"])
    finished = {
        _turn(event) for event in events if _is_event(event) and event.get("content") and not event.get("partial")
    }
    steps: list[Step] = []
    initial = dict(mapping(first(session, "state", "context")))
    for event in events:
        if type(event) is not dict or "author" not in event:
            steps += [Step("context", "unknown", text_of(event)), Step("damage", "", "an event has no author; add one")]
            continue
        # A streamed reply is logged again whole.
        own = [] if event.get("partial") and _turn(event) in finished else _steps(event)
        changes = mapping(first(mapping(event.get("actions")), "state_delta", "stateDelta"))
        for key in changes:
            initial.pop(key, None)
        steps += stamped(own + _state(changes, {step.text for step in own}), time_of(event.get("timestamp")), line)
    model = next(filter(None, (first(mapping(event), "model_version", "modelVersion") for event in events)), None)
    steps = _state(initial, set()) + steps
    return trace_of(steps, path, line, source="adk", trace_id=session.get("id"), labels=labels_of(model=model))


def _turn(event: dict[str, Any]) -> tuple[str, str]:
    return text_of(first(event, "invocation_id", "invocationId")), text_of(event["author"])


def _state(state: dict[str, Any], told: set[str]) -> list[Step]:
    """An agent's instruction may quote any of the state, and the session does not say which."""
    new = {key: value for key, value in state.items() if foreign.carries_text(value) and text_of(value) not in told}
    return [Step("context", "state", text_of(value), origin=key) for key, value in new.items()]


def _steps(event: dict[str, Any]) -> list[Step]:
    role = "user" if event["author"] == "user" else "assistant"
    steps = list(grounding(event))
    if content := event.get("content"):
        is_whole = type(content) is dict and content.keys() <= {"role", "parts"}
        if not is_whole:
            return steps + foreign.unknown_record("content", {"content": content})
        said = read_messages({"role": role, "parts": content.get("parts") or []})
        for step in said if role != "user" and content.get("role") == "user" else ():
            if step.kind == "say":  # An agent or a tool put this text in the user's place.
                step.kind, step.name = "context", "observation"
        # A call that waits for the user's consent is answered twice, and the first answer is only a placeholder.
        actions = mapping(event.get("actions"))
        waiting = mapping(first(actions, "requested_tool_confirmations", "requestedToolConfirmations"))
        steps += [
            step
            for step in said
            if step.name not in _TO_THE_USER and not (step.id in waiting and _PLACEHOLDER in step.text[:60])
        ]
    for speaker, side in (("user", "input"), ("assistant", "output")):
        if text := mapping(first(event, f"{side}_transcription", f"{side}Transcription")).get("text"):
            steps.append(Step("say", speaker, text_of(text)))
    compaction = mapping(mapping(event.get("actions")).get("compaction"))
    if summary := mapping(first(compaction, "compacted_content", "compactedContent")):
        steps.append(
            Step("memory", "", text_of([mapping(part).get("text") for part in objects_in(summary.get("parts"))]))
        )
    return steps
