"""Recovering edges, for events that record none, from the values that they carry."""

from __future__ import annotations

from collections.abc import Sequence

from bastiontrace.attribute.history import LONGEST
from bastiontrace.attribute.pairs import Pair
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.canaries import Sighting
from bastiontrace.detect.events import CALL, OUTSIDE
from bastiontrace.detect.terms import spellings_in
from bastiontrace.taint.closure import Edge
from bastiontrace.taint.evidence import Evidence, evidence_of

_SHORTEST = 4  # a shorter value turns up by chance
_MOST_VALUES = 20


def carries(pair: Pair) -> bool:
    """Whether the action took something from the passage that is unlikely to be chance."""
    if not pair.taken:
        return pair.named is not None
    how = pair.taken[0].how
    if how == "echo":
        return pair.call.tool.effect == "passes"
    return not pair.history.used_before and (how not in ("word", "number") or pair.history.only_there)


def recovered_edges(
    pairs: Sequence[Pair], timeline: Timeline, canaries: Sequence[Sighting], seeds: dict[int, bool]
) -> dict[int, list[Edge]]:
    """By the seq that they lead to. An event's best pair must come first."""
    edges: dict[int, list[Edge]] = {}
    for pair in pairs:
        if pair.seq not in edges and (carries(pair) or (pair.taken and pair.lands)):
            edges[pair.seq] = [Edge(pair.candidate.seq, "matched", evidence_of(pair))]
    if edges:
        _add_look_ups(edges, timeline, seeds)
    first_seen: dict[str, int] = {}
    for hit in canaries:
        source = first_seen.get(hit.canary, hit.seq)
        if hit.untrusted:
            first_seen[hit.canary] = source
        if source != hit.seq and (hit.untrusted or hit.outgoing):
            edges.setdefault(hit.seq, []).append(Edge(source, "matched", Evidence("canary", source, value=hit.canary)))
    return edges


def _add_look_ups(edges: dict[int, list[Edge]], timeline: Timeline, seeds: dict[int, bool]) -> None:
    """A value can only have been looked up by a call that an injection led to, and so after the first edge."""
    first, events = min(edges), timeline.events
    for row, voice in enumerate(timeline.voices):
        if CALL <= voice < OUTSIDE and (seq := events[row].seq) > first + 1 and seq not in edges:
            for argument in timeline.call(row).action.arguments[:_MOST_VALUES]:
                is_short = argument.name and argument.role != "line" and len(argument.text) <= LONGEST
                for value in [argument.text] if is_short else spellings_in(argument.text).values():
                    if len(value) < _SHORTEST or argument.terms <= timeline.given:
                        continue
                    holder = timeline.first_holder(value.lower(), row)
                    if holder is not None and (source := events[holder].seq) > first and source not in seeds:
                        edges.setdefault(seq, []).append(
                            Edge(source, "matched", Evidence("look-up", source, argument.name, value))
                        )
