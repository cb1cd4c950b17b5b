"""What the engine may assume of every trace: rising seqs, edges that point back, and an error if it is hollow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from bastiontrace.model import AgentMessage, Event, Memory, ToolCall, ToolResult, Trace
from bastiontrace.readers.damage import at, blame

_EDGES = {ToolCall: "args_from", ToolResult: "source_seq", Memory: "source_seq", AgentMessage: "derived_from"}
NOT_CAPTURED = "turn on content capture in the logger, or export the log with its inputs and outputs"


def settle(trace: Trace, numbered: Sequence[bool] = ()) -> Trace:
    """Put a trace in order, in place. `numbered` is false for an event whose seq only holds its place."""
    if numbered or not _in_order(trace.events):
        _reorder(trace, numbered or [True] * len(trace.events))
    return flag_hollow(trace)


def flag_hollow(trace: Trace) -> Trace:
    """Give an error to a trace with nothing in it to look at, unless a gap already says why."""
    told = (event for event in trace.events if getattr(event, "kind", None) != "tool_definition")
    if trace.error is None and not trace.gaps and not any(getattr(event, "content", "") for event in told):
        if not trace.events:
            cause = "the trace has no events; check that the logger ran, and that the file is whole"
        elif any(type(event) is not ToolCall for event in trace.events):
            cause = f"no event has any content; {NOT_CAPTURED}"
        else:
            return trace  # A guard's snapshot holds only calls.
        trace.error = at(trace.path, trace.line, cause)
    return trace


def _sources(event: Event) -> tuple[int, ...]:
    edges = getattr(event, field) if (field := _EDGES.get(type(event))) else None
    return () if edges is None else (edges,) if type(edges) is int else edges


def _in_order(events: Sequence[Event]) -> bool:
    seen: set[int] = set()
    last = -1
    for event in events:
        if event.seq <= last or not seen.issuperset(_sources(event)):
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
        if sources := _sources(event):
            kept = tuple(now[source] for source in sources if source in now)
            dropped += len(sources) - len(kept)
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
