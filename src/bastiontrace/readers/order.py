"""What the engine may assume of every trace: rising seqs, edges that point back, and no verdict if it is hollow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from bastiontrace.config.policy_entries import ALL_CONTENT
from bastiontrace.model.trace import AgentMessage, Context, Event, Gap, Memory, ToolCall, ToolResult, Trace
from bastiontrace.readers.damage import at, blame

_EDGES = {ToolCall: "args_from", ToolResult: "source_seq", Memory: "source_seq", AgentMessage: "derived_from"}
NOT_CAPTURED = "turn on content capture in the logger, or export the log with its inputs and outputs"


def settle(trace: Trace, numbered: Sequence[bool] = ()) -> Trace:
    """Put a trace in order, in place. `numbered` is false for an event whose seq only holds its place."""
    if numbered or not _in_order(trace.events):
        _reorder(trace, numbered or [True] * len(trace.events))
    return flag_hollow(trace)


def flag_hollow(trace: Trace) -> Trace:
    """Give an error to a trace with no events, and a gap to one whose events hold nothing to look at."""
    if trace.error is not None:
        return trace
    if not trace.events and not trace.gaps:
        cause = "the trace has no events; check that the logger ran, and that the file is whole"
        trace.error = at(trace.path, trace.line, cause)
        return trace
    hollow = False
    for event in trace.events:
        # A guard's snapshot holds only calls, and a logger that withholds content may still list the tools.
        if not isinstance(event, ToolCall) and not (isinstance(event, Context) and event.kind == "tool_definition"):
            if event.content:
                return trace
            hollow = True
    hollow = hollow or not any(isinstance(event, ToolCall) for event in trace.events)
    if hollow and all(gap.tool != ALL_CONTENT for gap in trace.gaps):
        trace.gaps += (Gap(ALL_CONTENT, at(trace.path, trace.line, f"no event has any content; {NOT_CAPTURED}")),)
    return trace


def sources(event: Event) -> tuple[int, ...]:
    """The seqs that the event is recorded to come from."""
    edges = getattr(event, field) if (field := _EDGES.get(type(event))) else None
    return () if edges is None else (edges,) if type(edges) is int else edges


def _in_order(events: Sequence[Event]) -> bool:
    seen: set[int] = set()
    last = -1
    for event in events:
        if event.seq <= last or not seen.issuperset(sources(event)):
            return False
        seen.add(last := event.seq)
    return True


def _reorder(trace: Trace, numbered: Sequence[bool]) -> None:
    order = sorted(range(len(trace.events)), key=lambda index: trace.events[index].seq)
    lines = trace.event_lines
    now: dict[int, int] = {}  # the seq that each logged seq has become
    events: list[Event] = []
    problems = []
    dropped = moved = 0
    for index in order:
        event = trace.events[index]
        changes: dict[str, Any] = {"seq": max(event.seq, events[-1].seq + 1 if events else 0)}
        if edges := sources(event):
            kept = tuple(now[source] for source in edges if source in now)
            dropped += len(edges) - len(kept)
            field = _EDGES[type(event)]
            changes[field] = kept if field != "source_seq" else kept[0] if kept else None
        if numbered[index]:
            if event.seq in now:
                cause = f"seq {event.seq} is used twice; number the events apart, and begin each trace with a header"
                problems.append(at(trace.path, lines[index] if lines else trace.line, cause))
            now[event.seq] = changes["seq"]
            moved += changes["seq"] != event.seq
        events.append(replace(event, **changes))
    trace.events, trace.event_lines = tuple(events), [lines[index] for index in order] if lines else ()
    counts = {
        "events with no seq, placed by their order in the file": numbered.count(False),
        "events renumbered": moved,
        "edges dropped because they name no earlier event": dropped,
    }
    trace.notes += tuple(f"{what}: {count}" for what, count in counts.items() if count)
    blame(trace, problems)
