"""The forward closure from a trace's injections: what each later event owes to which, and by what steps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bastiontrace.finding import Link
from bastiontrace.model import AgentMessage, Event, Memory, ToolCall, ToolResult


class Edge(NamedTuple):
    source: int
    link: Link
    evidence: str | None = None


class Taint(NamedTuple):
    """Ordered so that the better cause is the lesser: an order before a bare canary, then the earlier."""

    bare: bool
    origin: int
    edge: Edge | None  # None at the origin itself


def reader_of(event: Event) -> str | None:
    """The agent that has the event before it."""
    return event.to_agent if type(event) is AgentMessage else event.agent


def author_of(event: Event) -> str | None:
    return event.from_agent if type(event) is AgentMessage else event.agent


def recorded_sources(event: Event) -> Sequence[int]:
    if type(event) is ToolCall:
        return event.args_from
    if type(event) is ToolResult or type(event) is Memory:
        return () if event.source_seq is None else (event.source_seq,)
    return event.derived_from if type(event) is AgentMessage else ()


def spread(events: Sequence[Event], seeds: Mapping[int, bool], recovered: Mapping[int, list[Edge]]) -> dict[int, Taint]:
    """The taint of every event that follows from the `seeds`, in order. A seed's value says that it is a bare canary.

    `recovered` edges count only for events that record none. One pass is enough, as edges point backwards.
    """
    taints: dict[int, Taint] = {}
    readers: dict[int, str | None] = {}
    last_heard: dict[str | None, int] = {}  # by each agent, the last tainted message from another
    last_call: dict[tuple[str, str | None], int] = {}
    first = min(seeds)
    for event in events:
        seq = event.seq
        if seq < first:
            continue
        edges = [Edge(source, "linked") for source in recorded_sources(event)]
        if not edges:
            edges = recovered.get(seq, edges)
            if type(event) is ToolResult and (event.tool, event.agent) in last_call:
                edges = [Edge(last_call.pop((event.tool, event.agent)), "matched", "it answers that call")]
        if type(event) is ToolCall:
            last_call[event.tool, event.agent] = seq
        best = Taint(seeds[seq], seq, None) if seq in seeds else None
        for edge in edges:
            if edge.source in taints:
                author = author_of(event)
                # One agent cannot see what another read, so the value came by what it was told.
                if edge.link == "matched" and readers[edge.source] != author and author in last_heard:
                    edge = edge._replace(source=last_heard[author])
                bare, origin, _ = taints[edge.source]
                if best is None or (bare, origin) < best[:2]:
                    best = Taint(bare, origin, edge)
        if best:
            taints[seq] = best
            readers[seq] = reader_of(event)
            if type(event) is AgentMessage:
                last_heard[event.to_agent] = seq
    return taints


def path_to(seq: int, last: Edge, taints: Mapping[int, Taint], origin: int) -> list[tuple[int, Edge | None]]:
    """Each event from `origin` to `seq`, with the edge that leads to it."""
    path: list[tuple[int, Edge | None]] = []
    edge: Edge | None = last
    while edge:
        path.append((seq, edge))
        seq = edge.source
        edge = None if seq == origin else taints[seq].edge
    return [(seq, None), *reversed(path)]
