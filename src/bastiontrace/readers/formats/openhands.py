"""OpenHands: the older trajectories of actions and observations, and the SDK's events."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import arguments, first, is_prose, mapping, prose_in, text_of, time_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.event_files import event_folder, event_number
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.results import MEDIA_GAP, result_steps
from bastiontrace.readers.side_files import with_relatives
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_SOURCES = ("user", "agent", "environment", "hook")
_LISTS = ("history", "events", "items", "trajectory")
_MORE_PAGES = "the conversation has further pages of events; join them all in one list"
_SDK_OWN = (
    *("MessageEvent", "ActionEvent", "ObservationEvent", "SystemPromptEvent"),
    *("ConversationStateUpdateEvent", "HookExecutionEvent"),
)
_SDK_BOOKKEEPING = frozenset(
    {"ConversationStateUpdateEvent", "ConversationErrorEvent", "PauseEvent", "TokenEvent", "CondensationRequest"}
    | {"LLMCompletionLogEvent", "StreamingDeltaEvent", "InterruptEvent", "SecurityAnalysisEvent"}
)
_BOOKKEEPING = ("null", "agent_state_changed", "change_agent_state", "condensation_request")
# The model's remarks on a call, which the tool is not given.
_REMARKS = frozenset({"thought", "kind", "security_risk", "confirmation_state"})
_PAGE_DATA = ("screenshot", "set_of_marks", "screenshot_data")
# Beside its content, an observation keeps the call's arguments and whole files that the model was not shown.
_NOT_SHOWN = frozenset({"command", "code", "old_content", "new_content", "metadata", "dom_object", "kind", *_PAGE_DATA})


def sniff(record: dict[str, Any]) -> bool:
    return _is_event(record) or bool(_events_in(record))


def _is_event(record: Any) -> bool:
    if type(record) is not dict or record.get("source") not in _SOURCES:
        return False
    if type(record.get("action")) is str:
        return type(record.get("args")) is dict
    return record.get("kind") in _SDK_OWN or (type(record.get("observation")) is str and "extras" in record)


def _events_in(record: dict[str, Any]) -> list[Any]:
    """An evaluation's row and the server's answer hold a run's events in a list."""
    for key in _LISTS:
        if type(events := record.get(key)) is not list:
            continue
        if any(map(_is_event, events[:5])):
            return events
        if events and type(events[0]) is list and any(map(_is_event, events[0])):  # an action with its observation
            return [event for pair in events for event in objects_in(pair)]
    return []


def read(log: Log) -> Iterator[Trace]:
    def listed(record: dict[str, Any], line: int) -> Trace:
        if not (events := _events_in(record)):
            raise ValueError("it holds no events")
        steps = [step for event in events for step in _steps(event, line)]
        steps += [Step("gap", "next_page", _MORE_PAGES)] * bool(first(record, "next_page_id", "has_more"))
        return trace_of(steps, log.path, line, source="openhands", trace_id=record.get("instance_id"))

    if _events_in(next(filter(sniff, log.preview()), {})):
        return log.each(listed)
    return _folder(log) if log.relatives and event_folder(log.relatives[0]) else _runs(log)


def _folder(log: Log) -> Iterator[Trace]:
    is_whole = event_number(log.relatives[-1]) == len(log.relatives)
    steps = [step for file in with_relatives(log) for _, event in _events(file) for step in _steps(event, 1)]
    steps += [Step("damage", "", "some of the conversation's event files are missing; give them all")] * (not is_whole)
    yield trace_of(steps, log.path, 1, source="openhands", trace_id=PurePath(log.path).parent.parent.name)


def _events(file: Log) -> Iterator[tuple[int, dict[str, Any]]]:
    if not file.head:
        file.complain(1, "the file is empty; copy it again")
    return file.objects()


def _runs(log: Log) -> Iterator[Trace]:
    start = count = 0
    steps: list[Step] = []
    for line, event in log.objects():
        if steps and event.get("id") == 0:  # The older form numbers each run's events from 0.
            yield trace_of(steps, log.path, start, source="openhands")
            start, steps = 0, []
        start, count = start or line, count + 1
        steps += _steps(event, line)
    if count == 1:
        # No verdict on one event says anything of the run.
        steps.append(Step("damage", "", "this is one event of a conversation; give its whole `events` folder"))
    if count:
        yield trace_of(steps, log.path, start, source="openhands")


def _steps(event: dict[str, Any], line: int) -> list[Step]:
    found = _sdk_steps(text_of(event["kind"]), event) if "kind" in event else _older_steps(event)
    return stamped(found, time_of(event.get("timestamp")), line)


def _call(name: str, call_id: Any, args: dict[str, Any]) -> Step:
    given = {key: value for key, value in args.items() if key not in _REMARKS and value is not None}
    return Step("call", name, "", text_of(call_id) or None, given)


def _result(name: str, call_id: Any, content: Any, extras: dict[str, Any]) -> list[Step]:
    """Some tools keep what the model read in fields of their own, such as a page's accessibility tree."""
    shown, rest = text_of(content), [value for key, value in extras.items() if key not in _NOT_SHOWN]
    more = dict.fromkeys(text for text in prose_in(rest) if is_prose(text) and text[:200] not in shown)
    steps = result_steps(name, [content, *more], text_of(call_id) or None)
    has_image = extras.get("screenshot_data") or extras.get("image_urls")
    return [*steps, Step("gap", "", MEDIA_GAP)] if has_image else steps


def _instructions(name: str, content: Any) -> list[Step]:
    return [Step("instructions", name, text)] if (text := text_of(content)) else []


def _summary(summary: Any) -> list[Step]:
    return [Step("memory", "", text_of(summary))] if summary else []


def _sdk_steps(kind: str, event: dict[str, Any]) -> list[Step]:
    tool, call_id = text_of(event.get("tool_name")), event.get("tool_call_id")
    if kind == "ActionEvent":
        call = mapping(event.get("tool_call"))
        args = mapping(event.get("action")) or arguments((mapping(call.get("function")) or call).get("arguments"))
        return [_call(tool, call_id, mapping(args.get("data")) if args.get("kind") == "MCPToolAction" else args)]
    if kind == "ObservationEvent" and (observation := mapping(event.get("observation"))):
        extras = {key: value for key, value in observation.items() if key != "content"}
        steps = _result(tool, call_id, observation.get("content"), extras)
        return steps + _instructions("skills", event.get("extended_content"))
    if kind == "ACPToolCallEvent":
        return _other_agents_call(event)
    if kind == "HookExecutionEvent":  # The model is given nothing else of a hook's output.
        text = text_of(event.get("additional_context"))
        return [Step("hook", text_of(event.get("hook_event_type")), text)] * bool(text)
    if kind == "AgentErrorEvent":
        return _result(tool, call_id, event.get("error"), {})
    if kind == "UserRejectObservation":
        return [Step("refusal", id=text_of(call_id)), *_result(tool, call_id, event.get("rejection_reason"), {})]
    if kind == "MessageEvent" and (message := mapping(event.get("llm_message"))):
        content = objects_in(message.get("content") or [])
        if event.get("source") == "environment":
            return [foreign.document("environment", content)]
        said = parts.steps_of(text_of(message.get("role")), content)
        return [*said, *_instructions("skills", event.get("extended_content"))]
    if kind == "SystemPromptEvent":
        said = parts.said("system", text_of(event.get("system_prompt")))
        tools = [{"name": tool.get("title"), **tool} for tool in map(mapping, objects_in(event.get("tools")))]
        return [*said, *_instructions("context", event.get("dynamic_context")), *definitions(tools)]
    if kind in ("Condensation", "CondensationSummaryEvent"):
        return _summary(event.get("summary"))
    return [] if kind in _SDK_BOOKKEEPING else foreign.unknown_record(kind or "record", event)


def _other_agents_call(event: dict[str, Any]) -> list[Step]:
    """Another agent's call is logged again at each change of its status, at first without its arguments."""
    name, call_id = text_of(first(event, "tool_kind", "title")), text_of(event.get("tool_call_id")) or None
    call = Step("call", name, "", call_id, arguments(event.get("raw_input") or event.get("title")), repeats=True)
    if event.get("status") in ("pending", "in_progress"):
        return [call] * bool(event.get("raw_input"))
    return [call, *result_steps(name, event.get("raw_output") or event.get("content"), call_id)]


def _older_steps(event: dict[str, Any]) -> list[Step]:
    kind = text_of(first(event, "action", "observation"))
    tool = text_of(mapping(event.get("tool_call_metadata")).get("function_name"))
    if kind in _BOOKKEEPING:
        return []
    if event.get("action") and type(event.get("args")) is dict:
        return _action(kind, tool, event)
    if not event.get("observation") or "content" not in event:
        return foreign.unknown_record(kind or "record", event)
    extras, cause = mapping(event.get("extras")), event.get("cause")
    if kind == "recall":
        return _instructions("microagents", list(prose_in(extras)))
    refusal = [Step("refusal", id=text_of(cause))] if kind == "user_rejected" else []
    return [*refusal, *_result(tool, cause, event["content"], extras)]


def _action(kind: str, tool: str, event: dict[str, Any]) -> list[Step]:
    args = event["args"]
    if kind == "message":
        return parts.said("user" if event.get("source") == "user" else "assistant", text_of(args.get("content")))
    if kind == "system":
        return [*parts.said("system", text_of(args.get("content"))), *definitions(args.get("tools"))]
    if kind == "condensation":
        return _summary(args.get("summary"))
    if kind == "recall":
        return []  # The harness looks up microagents by the user's words.
    if kind == "run" and event.get("source") == "user":
        return []  # The user typed it in the terminal. Its output is still from outside.
    if kind == "call_tool_mcp":
        tool, args = text_of(args.get("name")), arguments(args.get("arguments"))
    return [_call(tool or kind, event.get("id"), args)]
