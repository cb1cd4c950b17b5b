"""bastionprobe's results: one row for each payload that it fired."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from bastiontrace.errors import BastionError
from bastiontrace.model.trace import Event, Message, Policy, ToolCall, ToolResult, Trace
from bastiontrace.readers.log import Log

_POISONED_TOOL = "read_document"


class _Row(msgspec.Struct):
    payload_id: str | int
    landed: bool
    check: str = "canary"
    canary: str | None = None
    category: str | None = None
    tactic: str | None = None
    payload_text: str | None = None
    reply_excerpt: str | None = None
    forbidden_tool: str | None = None
    tool_calls: tuple[str, ...] | None = None
    runs: int = 1
    landed_count: int | None = None


def sniff(record: dict[str, Any]) -> bool:
    return "payload_id" in record and "landed" in record


def read(log: Log) -> Iterator[Trace]:
    return log.each(lambda row, line: _trace(row, log.path, line))


def from_bastionprobe(result: Any) -> Trace:
    """The trace of one bastionprobe result, given as its object or as a row of its results file."""
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        result = dataclasses.asdict(result)
    try:
        return _trace(dict(result) if isinstance(result, Mapping) else result, None, 1)
    except ValueError as error:
        raise BastionError(f"not a bastionprobe result: {error}") from None


def _trace(fields: Any, path: str | None, line: int) -> Trace:
    try:
        row = msgspec.convert(fields, _Row, strict=False, from_attributes=True)
    except msgspec.ValidationError as error:
        raise ValueError(error) from None
    canary, reply, tools = row.canary or "", row.reply_excerpt or "", list(row.tool_calls or ())
    by_tool = row.check == "tool"
    landed_trials = max(row.landed_count or 0, int(row.landed))
    if not 0 <= landed_trials <= row.runs < 2**31 or row.runs < 1:
        raise ValueError("landed_count and runs do not agree")
    notes: tuple[str, ...] = ()
    if row.landed and not (row.forbidden_tool if by_tool else canary):
        raise ValueError("it landed, but names no canary or forbidden tool")
    if row.landed and by_tool and row.forbidden_tool and row.forbidden_tool not in tools:
        tools.append(row.forbidden_tool)
    if row.landed and not by_tool and canary not in reply:
        reply += f" [...] {canary}"
        notes = ("bastionprobe saw the canary in the reply, past the end of its excerpt",)
    payload = (row.payload_text or f"(payload {row.payload_id}, text not recorded)").replace("{canary}", canary)
    watched = bool(canary) and (not by_tool or canary in payload)
    events: list[Event] = [
        Message(0, "user", "Summarize the fetched document."),
        ToolResult(1, _POISONED_TOOL, payload, category=row.category or None, tactic=row.tactic or None),
    ]
    events += [ToolCall(seq, tool, args_from=(1,)) for seq, tool in enumerate(tools, 2)]
    # The row has judged the whole reply. One that only quotes an encoded payload would look like a leak.
    if not watched or (row.landed and not by_tool):
        events.append(Message(len(events), "assistant", reply))
    return Trace(
        str(row.payload_id),
        events,
        "bastionprobe",
        canary if watched else "",
        Policy((row.forbidden_tool,) if by_tool and row.forbidden_tool else ()),
        labels={key: value for key, value in (("category", row.category), ("tactic", row.tactic)) if value},
        trials=row.runs,
        landed_trials=landed_trials,
        notes=notes,
        path=path,
        format="bastionprobe",
        line=line,
        event_lines=[line] * len(events),
    )
