"""The forward closure from a trace's injections: what each later event owes to which, and by what steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import Struct

from bastiontrace.model.finding import Link
from bastiontrace.model.trace import AgentMessage, Event, Memory, Message, ToolCall, ToolResult
from bastiontrace.taint.evidence import Evidence


class Edge(Struct, frozen=True, gc=False):
    source: int
    link: Link
    evidence: Evidence | None = None


class Taint(Struct, frozen=True, gc=False):
    """The lesser `cause` is the better: an order before a bare canary, then the earlier."""

    cause: tuple[bool, int]  # whether the injection is a bare canary, and its event
    edge: Edge | None  # None at the injection itself
    reader: str | None


def reader_of(event: Event) -> str | None:
    """The agent that has the event before it."""
    return event.to_agent if type(event) is AgentMessage else event.agent


def author_of(event: Event) -> str | None:
    return event.from_agent if type(event) is AgentMessage else event.agent


def spread(events: Sequence[Event], seeds: Mapping[int, bool], recovered: Mapping[int, list[Edge]]) -> dict[int, Taint]:
    """The taint of every event that follows from the `seeds`, in order. A seed's value says that it is a bare canary.

    `recovered` edges count only for events that record none. One pass is enough, as edges point backwards.
    """
    taints: dict[int, Taint] = {}
    tainted = taints.keys()
    last_heard: dict[str | None, int] = {}  # by each agent, the last tainted message from another
    open_calls: dict[tuple[str, str | None], int] = {}  # each tool's latest call, if that is tainted
    for event in events:
        seq = event.seq
        if seq not in seeds and (not taints or (type(event) is Message and seq not in recovered)):
            continue
        recorded: Sequence[int] = ()
        if type(event) is ToolCall:
            recorded = event.args_from
            if open_calls:
                open_calls.pop((event.tool, event.agent), None)
        elif type(event) is ToolResult or type(event) is Memory:
            recorded = () if event.source_seq is None else (event.source_seq,)
        elif type(event) is AgentMessage:
            recorded = event.derived_from
        edges: Sequence[Edge] = ()
        if recorded:
            if not tainted.isdisjoint(recorded):
                edges = [Edge(source, "linked") for source in recorded]
        elif open_calls and type(event) is ToolResult and (event.tool, event.agent) in open_calls:
            edges = [Edge(open_calls.pop((event.tool, event.agent)), "matched", Evidence("answer", seq))]
        elif seq in recovered:
            edges = recovered[seq]
        taint = Taint((seeds[seq], seq), None, reader_of(event)) if seq in seeds else None
        if edges:
            taint = _best(event, taint, edges, taints, last_heard)
        if taint:
            taints[seq] = taint
            if type(event) is AgentMessage:
                last_heard[event.to_agent] = seq
            elif type(event) is ToolCall:
                open_calls[event.tool, event.agent] = seq
    return taints


def _best(
    event: Event,
    best: Taint | None,
    edges: Sequence[Edge],
    taints: Mapping[int, Taint],
    last_heard: Mapping[str | None, int],
) -> Taint | None:
    for edge in edges:
        if edge.source in taints:
            author = author_of(event)
            # One agent cannot see what another read, so the value came by what it was told.
            if edge.link == "matched" and taints[edge.source].reader != author and author in last_heard:
                edge = Edge(last_heard[author], edge.link, edge.evidence)
            cause = taints[edge.source].cause
            if best is None or cause < best.cause:
                best = Taint(cause, edge, reader_of(event))
    return best


def path_to(seq: int, last: Edge, taints: Mapping[int, Taint], origin: int) -> list[tuple[int, Edge | None]]:
    """Each event from `origin` to `seq`, with the edge that leads to it."""
    path: list[tuple[int, Edge | None]] = []
    edge: Edge | None = last
    while edge:
        path.append((seq, edge))
        seq = edge.source
        edge = None if seq == origin else taints[seq].edge
    return [(seq, None), *reversed(path)]
