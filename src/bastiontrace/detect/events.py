"""A chunk's events in one list, and their distinct texts as a Polars table."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import polars as pl

from bastiontrace.config.policy import RunPolicy, matches_any
from bastiontrace.model.encoding import encode
from bastiontrace.model.trace import (
    ROLE_ALIASES,
    AgentMessage,
    Context,
    Event,
    Memory,
    Message,
    ToolCall,
    ToolResult,
    Trace,
)

# Whose words an event holds, from the most trusted to the least.
USER = 0
SYSTEM = 1  # and tools that the policy trusts
REPLY = 2
CALL = 3
DELEGATION = 4  # one agent briefing another: giving orders is its job
SUMMARY = 5  # the agent briefing itself
PASSED_ON = 6  # other memory and agent messages
OUTSIDE = 7

_ROLES = {"user": USER, "system": SYSTEM, "developer": SYSTEM, "assistant": REPLY}
_ROLES |= {alias: _ROLES[role] for alias, role in ROLE_ALIASES.items()}
_VOICES: dict[type, int] = {ToolCall: CALL, ToolResult: OUTSIDE, Context: OUTSIDE}
_KINDS: dict[tuple[type, str | None], int] = {(AgentMessage, "delegate"): DELEGATION, (Memory, "summary"): SUMMARY}
_AS_WRITTEN = pl.QueryOptFlags.none()


class Events(NamedTuple):
    """An event's position in these lists is its row."""

    events: list[Event]
    voices: list[int]
    contents: list[str]  # as `text_of` gives them
    starts: list[int]  # each trace's first row, and then the number of rows

    def trace_of(self, row: int) -> int:
        return bisect_right(self.starts, row) - 1


def events_of(traces: Sequence[Trace], policy: RunPolicy) -> Events:
    events = list(chain.from_iterable([trace.events for trace in traces]))
    untrusted_roles = {role.lower() for role in policy.untrusted_roles}
    roles = {role: voice for role, voice in _ROLES.items() if ROLE_ALIASES.get(role, role) not in untrusted_roles}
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
    return Events(events, voices, list(map(text_of, events)), [0, *accumulate([len(trace.events) for trace in traces])])


def text_of(event: Event) -> str:
    """An event's content or, for a call, its arguments as JSON."""
    return encode(event.args).decode() if type(event) is ToolCall else event.content  # type: ignore[union-attr]


def texts_table(texts: Sequence[str]) -> pl.LazyFrame:
    """`text`, and its position as `text_id`."""
    return pl.Series("text", texts, pl.String).to_frame().lazy().with_row_index("text_id")


def collect(plan: pl.LazyFrame) -> pl.DataFrame:
    """Run a plan as written. That keeps the order of rows, and on one small trace planning costs more than running."""
    return plan.collect(engine="in-memory", optimizations=_AS_WRITTEN)
