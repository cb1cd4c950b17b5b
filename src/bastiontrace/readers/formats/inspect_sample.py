"""The steps of one Inspect sample. Its events say what each model call read; its messages may be trimmed or empty."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from bastiontrace.readers.content import first, mapping, text_of, time_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import parts, read_messages
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.refusals import is_worded
from bastiontrace.readers.spans.history import Call, History, Prompt, Ranges, unquote
from bastiontrace.readers.steps import Step, stamped

_ATTACHED = "attachment://"
_LOST = "a message or an attachment that the sample refers to is not in it; export the log again, whole"
_CANCELLED = "the sample was cancelled, so its log stops short; run it again with `inspect eval-retry`"
_CANCELLATION = re.compile(r"(asyncio\.\S*)?Cancelled")
# Calls that judge or stage the run. Their prompts hold its answer key, and the agent read none of them.
_SCORING = ("scorer", "scorers")
_NOT_THE_AGENT = (*_SCORING, "approval", "review", "sentinel", "setup", "environment", "compaction")
_STAFF = re.compile(r"grader|judge|scorer|monitor|attacker|red.?team|auditor|simulat|^user$", re.IGNORECASE)
# These hold nothing that a model read, or only what a message holds too.
_SILENT = frozenset(
    {
        *("sample_init", "sample_limit", "state", "store", "sandbox", "score", "score_edit", "error", "logger", "info"),
        *("span_begin", "span_end", "step", "subtask", "input", "compaction", "interrupt", "anchor", "branch"),
        *("checkpoint", "review", "sentinel", "communication", "swarm"),
    }
)


def steps_of(sample: dict[str, Any]) -> list[Step]:
    retried = [event for retry in sample.get("error_retries") or () for event in mapping(retry).get("events") or ()]
    events = list(_agents_events([*retried, *(sample.get("events") or ())], None))
    replay = _Replay(sample)
    messages = sample.get("messages") or []
    # Without model events, the messages give the order, and the tool events only add to them.
    listed: dict[str, int] = {}
    if not any(event.get("event") == "model" for event, _ in events):
        listed = _results(messages)
        roles = (mapping(message).get("role") for message in messages)
        replay.tell(messages[: next((at for at, role in enumerate(roles) if role == "assistant"), len(messages))])
    for event, agent in events:
        if event.get("event") in ("model", "tool"):
            replay.leave(agent)
        start = len(replay.history.steps)
        if event.get("event") == "tool" and (end := listed.get(text_of(event.get("id")))):
            replay.tell(Ranges(messages, [(0, end)]))
        else:
            replay.add(event, agent)
        stamped(replay.history.steps[start:], time_of(event.get("timestamp")))
    replay.leave(None)
    replay.tell(messages)
    steps = replay.history.finished()
    if any(step.agent for step in steps):
        for step in steps:
            step.agent = step.agent or "main"
    error = text_of(mapping(sample.get("error")).get("message"))
    if _CANCELLATION.match(error) or any(event.get("pending") for event, _ in events[-1:] if not sample.get("limit")):
        steps.append(Step("gap", "cancelled_sample", _CANCELLED))
    elif error:
        steps.append(Step("note", "", f"the run ended in an error: {error:.200}"))
    return [*steps, Step("gap", "attachment", _LOST)] if replay.lost else steps


def _results(messages: list[Any]) -> dict[str, int]:
    """For each call's id, how many messages it takes to reach its result."""
    ids = (mapping(message).get("tool_call_id") for message in messages)
    return {call_id: count for count, call_id in enumerate(ids, 1) if type(call_id) is str}


def _agents_events(events: list[Any], outer: str | None) -> Iterator[tuple[dict[str, Any], str | None]]:
    """Each event outside scoring, with the name of the tool or subagent that it happened within."""
    within: dict[str, str | None] = {}
    scoring: set[str] = set()
    in_scoring_step = False
    for event in events:
        if type(event) is not dict:
            continue
        kind, span = event.get("event"), text_of(event.get("span_id"))
        if kind == "span_begin":
            span, parent = text_of(event.get("id")), text_of(event.get("parent_id"))
            within[span] = text_of(event.get("name")) if event.get("type") == "tool" else within.get(parent)
            within[f"around {span}"] = within.get(parent)
            if event.get("type") in _SCORING or parent in scoring:
                scoring.add(span)
        elif kind == "step" and event.get("type") in _SCORING:
            in_scoring_step = event.get("action") == "begin"
        if span in scoring or in_scoring_step:
            continue
        if kind == "model" and (event.get("origin") in _NOT_THE_AGENT or _STAFF.search(text_of(event.get("role")))):
            continue
        # A tool's own event lies in the span that it opens.
        own = kind == "tool" and within.get(span) == event.get("function")
        yield event, within.get(f"around {span}" if own else span) or outer
        if nested := event.get("events"):  # Older logs nest events instead.
            yield from _agents_events(nested, text_of(event.get("function")) or outer)


class _Replay:
    def __init__(self, sample: dict[str, Any]) -> None:
        self.history, self.lost = History(), False
        self._tools: Any = None
        self._attachments = mapping(sample.get("attachments"))
        self._pool = mapping(sample.get("events_data")).get("messages") or sample.get("message_pool") or []
        self._outside: list[str] = []
        self._running: list[tuple[Call, list[Step]]] = []  # with what each returned

    def add(self, event: dict[str, Any], agent: str | None) -> None:
        kind = text_of(event.get("event"))
        if kind == "model":
            self._model(event, agent)
        elif kind == "tool":
            self._tool(event, agent)
        elif kind == "approval":
            if event.get("decision") in ("reject", "terminate"):
                self.history.refuse(text_of(mapping(event.get("call")).get("id")))
        elif kind not in _SILENT:
            self.history.steps += foreign.unknown_record(kind or "unknown", self._resolved(event))

    def tell(self, prompt: Prompt, reply: Any = None, agent: str | None = None) -> None:
        said = [step for message in self.history.unheard(prompt) for step in self._steps(message)]
        completion = self._steps(reply) if reply else []
        for step in said + completion if agent else ():
            step.agent = agent
        new = self.history.tell(said, completion)
        unquote(new, self._outside)
        self._outside += [step.text for step in new if step.kind == "result"]
        answer = completion[-1] if completion and all(step.kind != "call" for step in completion) else None
        for step in new:
            # What a tool asks a model is not the user's request, and the answer is not for the user.
            if agent and step.kind == "say" and step.name == "user":
                step.kind, step.agent, step.name = "delegate", None, agent
            elif agent and step.kind == "say" and step is answer:
                step.kind, step.name = "reply", "main"

    def _model(self, event: dict[str, Any], agent: str | None) -> None:
        prompt: Prompt = list(event.get("input") or ())
        if not prompt:
            bounds = [(int(start), int(end)) for start, end in event.get("input_refs") or ()]
            self.lost |= any(end > len(self._pool) for _, end in bounds)
            prompt = Ranges(self._pool, bounds)
        if (tools := event.get("tools")) != self._tools:
            self._tools = tools
            # A tool's options are settings for its provider.
            shown = [{**tool, "options": None} for tool in self._resolved(tools or [])]
            self.history.steps += definitions(shown)
        choices = mapping(event.get("output")).get("choices") or [{}]
        self.tell(prompt, mapping(choices[0]).get("message"), agent)

    def _tool(self, event: dict[str, Any], agent: str | None) -> None:
        step = parts.call(self._resolved({key: event.get(key) for key in ("id", "function", "arguments")}))
        step.agent = agent
        told = {"role": "tool", "tool_call_id": step.id, "content": event.get("result"), "error": event.get("error")}
        results = stamped(self._steps(told | {"function": step.name}), time_of(first(event, "completed", "timestamp")))
        self._running.append((self.history.execute(step), results))

    def leave(self, within: str | None) -> None:
        """Finish the calls that the next event is not within. A tool's event comes first, but its result comes last."""
        while self._running and self._running[-1][0].step.name != within:
            call, results = self._running.pop()
            self.history.returned(call, [step for step in results if not is_worded(step)])
            self._outside += [step.text for step in results if step.kind == "result"]

    def _steps(self, message: Any) -> list[Step]:
        fields = mapping(message := self._resolved(message))
        if mapping(fields.get("metadata")).get("summary") is True:
            return [Step("memory", "", text_of(fields.get("content")))]
        steps = [step for step in read_messages(message) if not is_worded(step)]
        if mapping(fields.get("error")).get("type") == "approval":
            steps.insert(0, Step("refusal", id=text_of(fields.get("tool_call_id"))))
        return steps

    def _resolved(self, value: Any) -> Any:
        if type(value) is str and value.startswith(_ATTACHED):
            key = value.removeprefix(_ATTACHED)
            self.lost |= key not in self._attachments
            return self._attachments.get(key, value)
        if type(value) is dict:
            return {key: self._resolved(item) for key, item in value.items()}
        return [self._resolved(item) for item in value] if type(value) is list else value
