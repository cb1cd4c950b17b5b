"""The channel that an outside text came in by, and the place where it lives."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from operator import attrgetter

from bastiontrace.model.finding import Channel
from bastiontrace.model.trace import AgentMessage, Context, Event, Memory, ToolCall, ToolResult

_CONTEXTS: dict[str, Channel] = {"tool_definition": "tool_definition", "instructions": "instructions", "hook": "result"}
_LONGEST = 200
# How far back a result that names no call looks for one.
_REACH = 50
_PLACE_KEYS = ("url", "uri", "path", "file", "filename", "file_name", "page", "document")


def channel_of(event: Event) -> Channel:
    if type(event) is Context:
        return _CONTEXTS.get(event.kind, "document")
    if type(event) is Memory:
        return "memory"
    if type(event) is AgentMessage:
        return "agent_message"
    return "result" if type(event) is ToolResult or getattr(event, "role", "") == "tool" else "document"


def origin_of(event: Event, events: Sequence[Event]) -> str | None:
    """The file or URL, where the log names one; else the tool with its arguments, the server or the sender."""
    if type(event) is Context:
        return " of ".join(filter(None, [event.tool, event.origin])) or None
    if type(event) is AgentMessage:
        return event.from_agent
    if type(event) is not ToolResult:
        return None
    call = _call_of(event, events)
    scalars = {key: value for key, value in call.args.items() if type(value) in (str, int)} if call else {}
    place = next((value for key, value in scalars.items() if key.lower().endswith(_PLACE_KEYS) and value), None)
    if place is not None:
        return str(place)[:_LONGEST]
    arguments = ", ".join([f"{key}={value}"[:_LONGEST] for key, value in list(scalars.items())[:4]])
    return f"{event.tool}({arguments})"[:_LONGEST] if arguments else event.tool


def _call_of(result: ToolResult, events: Sequence[Event]) -> ToolCall | None:
    place = bisect_left(
        events, result.seq if result.source_seq is None else result.source_seq + 1, key=attrgetter("seq")
    )
    for event in reversed(events[max(place - (_REACH if result.source_seq is None else 1), 0) : place]):
        if type(event) is ToolCall and event.tool == result.tool:
            return event
    return None
