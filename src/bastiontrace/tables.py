"""A chunk of traces as one events table."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from itertools import chain

import msgspec
import polars as pl

from bastiontrace.model import AgentMessage, Event, Memory, Message, ToolCall, ToolResult, Trace
from bastiontrace.policy import RunPolicy, matches_any


class Voice(IntEnum):
    """Whose words an event holds, which decides how far they are trusted."""

    USER = 0
    SYSTEM = 1  # and tools that the policy trusts
    REPLY = 2
    CALL = 3
    DELEGATION = 4  # one agent briefing another: giving orders is its job
    SUMMARY = 5  # the agent briefing itself
    PASSED_ON = 6  # other memory and agent messages
    OUTSIDE = 7


UNTRUSTED = pl.col("voice") >= Voice.DELEGATION.value

_ROLES = {"user": Voice.USER, "human": Voice.USER, "system": Voice.SYSTEM, "developer": Voice.SYSTEM}
_ROLES |= dict.fromkeys(("assistant", "ai", "model"), Voice.REPLY)
_encode = msgspec.json.Encoder(enc_hook=str).encode


def text_of(event: Event) -> str:
    """An event's content or, for a call, its arguments as JSON."""
    return _encode(event.args).decode() if type(event) is ToolCall else event.content  # type: ignore[union-attr]


def events_table(traces: Sequence[Trace], policy: RunPolicy) -> pl.DataFrame:
    """One row an event, in order: `row`, `trace`, `voice`, `tool`, `text` and `text_id`.

    `row` and `trace` are positions in the chunk. `text_id` is the first row with the same text, so that equal texts
    are worked on once.
    """
    events = list(chain.from_iterable([trace.events for trace in traces]))
    outside, call = Voice.OUTSIDE.value, Voice.CALL.value
    untrusted_roles = {role.lower() for role in policy.untrusted_roles}
    roles = {role: voice.value for role, voice in _ROLES.items() if role not in untrusted_roles}
    voices = [
        roles.get(event.role, outside)
        if type(event) is Message
        else call
        if type(event) is ToolCall
        else outside
        if type(event) is ToolResult
        else _other_voice(event)
        for event in events
    ]
    if policy.trusted_tools:
        for row, event in enumerate(events):
            if type(event) is ToolResult and matches_any(event.tool, policy.trusted_tools):
                voices[row] = Voice.SYSTEM.value
    lengths = pl.Series([len(trace.events) for trace in traces], dtype=pl.UInt32)
    table = pl.DataFrame(
        [
            pl.Series("voice", voices, pl.UInt8),
            pl.Series("tool", [event.tool if type(event) is ToolCall else None for event in events], pl.String),
            pl.Series("text", list(map(text_of, events)), pl.String),
        ]
    )
    return table.with_row_index("row").with_columns(
        trace=pl.int_range(len(traces), dtype=pl.UInt32).repeat_by(lengths).explode(),
        text_id=pl.col("row").first().over("text"),
    )


def _other_voice(event: Event) -> int:
    if type(event) is AgentMessage:
        return (Voice.DELEGATION if event.kind == "delegate" else Voice.PASSED_ON).value
    if type(event) is Memory:
        return (Voice.SUMMARY if event.kind == "summary" else Voice.PASSED_ON).value
    return Voice.OUTSIDE.value


def distinct_texts(events: pl.DataFrame) -> pl.DataFrame:
    """`text_id` and `text`, once for each text among these events."""
    return events.select("text_id", "text").filter(pl.col("text_id").is_first_distinct())
