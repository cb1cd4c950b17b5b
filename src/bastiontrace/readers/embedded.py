"""Calls and results that a native message holds as a model's API would, in place of events of their own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from bastiontrace.model.trace import Context, Event, Message, ToolCall, ToolResult
from bastiontrace.readers.content import text_of
from bastiontrace.readers.repair import Remarks, type_of

_CALLS_KEY = re.compile(r"(?i)(invalid_)?(tool|function)[_-]?(call|use|invocation)s?")
_RESULTS_KEY = re.compile(r"(?i)(tool|function)[_-]?(result|response|output)s?")


def split(record: dict[str, Any], remarks: Remarks) -> tuple[dict[str, Any], list[Event]]:
    """The record without its tool use, and that as events whose seq is yet to be set."""
    if type_of(record) not in ("message", "agent_message"):
        return record, []
    nested = [(key, value) for key, value in record.items() if value and type(value) in (dict, list, str)]
    if type(extra := record.get("additional_kwargs")) is dict:
        nested += extra.items()
    calls = {key: value for key, value in nested if value and _CALLS_KEY.fullmatch(key)}
    if results := [key for key, value in nested if value and _RESULTS_KEY.fullmatch(key)]:
        remarks.problems.append(f"a message's {results[0]} was not searched; log each result as a tool_result")
    blocks = record.get("content") if type_of(record) == "message" else None
    if not calls and type(blocks) not in (dict, list):
        return record, []
    from bastiontrace.readers.dialects import read_messages

    rest = {key: value for key, value in record.items() if key not in calls and key != "additional_kwargs"}
    steps = read_messages({"role": "assistant", "content": blocks}) if type(blocks) in (dict, list) else []
    if any(step.kind in ("call", "result") for step in steps):
        rest["content"] = "\n".join(step.text for step in steps if step.kind == "say")
    else:
        steps = []
    in_blocks = {step.id for step in steps if step.kind == "call" and step.id}
    listed = read_messages([{"role": "assistant", "tool_calls": value} for value in calls.values()])
    steps += [step for step in listed if step.kind != "call" or step.id not in in_blocks]
    if not calls and not steps:
        return record, []
    events: list[Event] = []
    refused = {step.id for step in steps if step.kind == "refusal"}
    for step in steps:
        if step.kind == "call" and step.name:
            remarks.tools[step.id] = step.name
            call = ToolCall(0, step.name, step.args or {}, mcp_server=step.mcp_server)
            events.append(replace(call, verdict="blocked") if step.id in refused else call)
        elif step.kind == "result":
            events.append(ToolResult(0, step.name or remarks.tools.get(step.id, "unknown"), step.text))
        elif step.kind == "gap":
            remarks.gaps[step.name or remarks.tools.get(step.id, "unknown")] = step.text
        elif step.kind in ("call", "damage"):
            remarks.problems.append("a message's tool use is in an unknown form; log each call as a tool_call")
        elif step.kind != "say" and step.text:
            events.append(Context(0, step.name or step.kind, step.text))
    if events:
        remarks.note("read the tool use within messages as events of its own")
    return rest, events


def placed(events: list[Event], message: Event) -> list[Event]:
    """The events, with the place, time and agent of their message."""
    agent = message.agent or getattr(message, "from_agent", None)
    return [replace(event, seq=message.seq, ts=message.ts, agent=agent) for event in events]


def repeats(events: Sequence[Event], embedded: set[int]) -> set[int]:
    """Of the events at these places, the calls that are logged again before the next message, where more is known."""
    found: set[int] = set()
    waiting: dict[tuple[str, str], list[int]] = {}
    for index, event in enumerate(events):
        if type(event) is Message:
            waiting = {}
        elif type(event) is ToolCall:
            same = waiting.setdefault((event.tool, text_of(dict(sorted(event.args.items())))), [])
            if index in embedded:
                same.append(index)
            elif same:
                found.add(same.pop())
    return found
