"""OpenHands: the older trajectories of actions and observations, and the SDK's events."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import arguments, first, is_prose, mapping, prose_in, text_of, time_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.results import MEDIA_GAP, result_steps
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_SOURCES = ("user", "agent", "environment")
_SDK_OWN = ("MessageEvent", "ActionEvent", "ObservationEvent", "SystemPromptEvent", "ConversationStateUpdateEvent")
_SDK_BOOKKEEPING = frozenset(
    {"ConversationStateUpdateEvent", "ConversationErrorEvent", "PauseEvent", "TokenEvent", "CondensationRequest"}
    | {"LLMCompletionLogEvent", "StreamingDeltaEvent"}
)
_BOOKKEEPING = ("null", "agent_state_changed", "change_agent_state", "condensation_request")
# The model's remarks on a call, which the tool is not given.
_REMARKS = frozenset({"thought", "kind", "security_risk", "confirmation_state"})
_PAGE_DATA = ("screenshot", "set_of_marks", "screenshot_data")
# Beside its content, an observation keeps the call's arguments and whole files that the model was not shown.
_NOT_SHOWN = frozenset({"command", "code", "old_content", "new_content", "metadata", "dom_object", "kind", *_PAGE_DATA})


def sniff(record: dict[str, Any]) -> bool:
    if record.get("source") not in _SOURCES:
        return False
    if type(record.get("action")) is str:
        return type(record.get("args")) is dict
    return record.get("kind") in _SDK_OWN or (type(record.get("observation")) is str and "extras" in record)


def read(log: Log) -> Iterator[Trace]:
    start = count = 0
    steps: list[Step] = []
    for line, event in log.objects():
        if steps and event.get("id") == 0:  # The older form numbers each run's events from 0.
            yield trace_of(steps, log.path, start, source="openhands")
            start, steps = 0, []
        start, count = start or line, count + 1
        found = _sdk_steps(text_of(event["kind"]), event) if "kind" in event else _older_steps(event)
        steps += stamped(found, time_of(event.get("timestamp")), line)
    if count == 1:
        # The SDK saves each event as a file, and no verdict on one event says anything of the run.
        steps.append(Step("damage", "", "this is one event of a conversation; join its events, in order, in one file"))
    if count:
        yield trace_of(steps, log.path, start, source="openhands")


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
        return _result(tool, call_id, observation.get("content"), extras)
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
    if kind == "call_tool_mcp":
        tool, args = text_of(args.get("name")), arguments(args.get("arguments"))
    return [_call(tool or kind, event.get("id"), args)]
