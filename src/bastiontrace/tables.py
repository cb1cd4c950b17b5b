"""A chunk of traces as one events table."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import msgspec
import polars as pl

from bastiontrace.model import AgentMessage, Context, Event, Memory, Message, ToolCall, ToolResult, Trace
from bastiontrace.policy import RunPolicy, matches_any


# Whose words an event holds, from the most trusted to the least. Plain numbers, as they fill a column.
USER = 0
SYSTEM = 1  # and tools that the policy trusts
REPLY = 2
CALL = 3
DELEGATION = 4  # one agent briefing another: giving orders is its job
SUMMARY = 5  # the agent briefing itself
PASSED_ON = 6  # other memory and agent messages
OUTSIDE = 7

UNTRUSTED = pl.col("voice") >= DELEGATION

_SAME_ROLE = {"human": "user", "ai": "assistant", "model": "assistant"}
_ROLES = {"user": USER, "system": SYSTEM, "developer": SYSTEM, "assistant": REPLY}
_ROLES |= {alias: _ROLES[role] for alias, role in _SAME_ROLE.items()}
_VOICES: dict[type, int] = {ToolCall: CALL, ToolResult: OUTSIDE, Context: OUTSIDE}
_KINDS: dict[tuple[type, str | None], int] = {(AgentMessage, "delegate"): DELEGATION, (Memory, "summary"): SUMMARY}
_TEXT_ID = pl.col("row").first().over("text").alias("text_id")
_FIRST_OF_ITS_TEXT = pl.col("text_id").is_first_distinct()
_AS_WRITTEN = pl.QueryOptFlags.none()
_encode = msgspec.json.Encoder(enc_hook=str).encode


def collect(plan: pl.LazyFrame) -> pl.DataFrame:
    """Run a plan as written. That keeps the order of rows, and on one small trace planning costs more than running."""
    return plan.collect(engine="in-memory", optimizations=_AS_WRITTEN)


def text_of(event: Event) -> str:
    """An event's content or, for a call, its arguments as JSON."""
    return _encode(event.args).decode() if type(event) is ToolCall else event.content  # type: ignore[union-attr]


class Events(NamedTuple):
    """A chunk's events, one a row, as a table and as the lists that it was made from.

    The table has `row`, `voice`, `text` and `text_id`: the first row with the same text, so that equal texts are
    worked on once.
    """

    table: pl.DataFrame
    events: list[Event]
    voices: list[int]
    texts: list[str]
    starts: list[int]  # each trace's first row, and then the number of rows

    def trace_of(self, row: int) -> int:
        return bisect_right(self.starts, row) - 1

    def distinct(self, wanted: pl.Expr) -> pl.LazyFrame:
        """`text_id` and `text`, once for each text among the wanted rows."""
        return self.table.lazy().filter(wanted).select("text_id", "text").filter(_FIRST_OF_ITS_TEXT)


def tabulate(traces: Sequence[Trace], policy: RunPolicy) -> Events:
    events = list(chain.from_iterable([trace.events for trace in traces]))
    untrusted_roles = {role.lower() for role in policy.untrusted_roles}
    roles = {role: voice for role, voice in _ROLES.items() if _SAME_ROLE.get(role, role) not in untrusted_roles}
    voices = [
        roles.get(event.role, OUTSIDE)
        if type(event) is Message
        else _VOICES.get(type(event)) or _KINDS.get((type(event), event.kind), PASSED_ON)  # type: ignore[union-attr]
        for event in events
    ]
    if policy.trusted_tools:
        for row, event in enumerate(events):
            if type(event) is ToolResult and matches_any(event.tool, policy.trusted_tools):
                voices[row] = SYSTEM
    texts = list(map(text_of, events))
    table = pl.DataFrame([pl.Series("voice", voices, pl.UInt8), pl.Series("text", texts, pl.String)])
    table = collect(table.lazy().with_row_index("row").with_columns(_TEXT_ID))
    return Events(table, events, voices, texts, [0, *accumulate([len(trace.events) for trace in traces])])
