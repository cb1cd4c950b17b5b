"""Following `links` from a finding back to the trace in which the payload first came in."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple

# Every finding on a long chain repeats it, so only the nearest hops and the first are given.
_NEAREST = 20


class Edge(NamedTuple):
    finding_id: str
    via: str


class _Place(NamedTuple):
    parent: Edge | None
    first: Edge | None
    depth: int


class Chains:
    """The shortest way to each finding from one that nothing led to. A cycle starts at its first link."""

    def __init__(self, links: Iterable[tuple[str, str, str]]) -> None:
        self._readers: dict[str, list[Edge]] = defaultdict(list)
        for writer, reader, via in links:
            if writer != reader:
                self._readers[writer].append(Edge(reader, via))
        reached = {edge.finding_id for edges in self._readers.values() for edge in edges}
        self._places: dict[str, _Place] = {}
        self._spread([writer for writer in self._readers if writer not in reached])
        for writer in self._readers:
            if writer not in self._places:
                self._spread([writer])

    def _spread(self, starts: list[str]) -> None:
        self._places |= dict.fromkeys(starts, _Place(None, None, 0))
        queue = deque(starts)
        while queue:
            place = self._places[writer := queue.popleft()]
            for reader, via in self.readers(writer):
                if reader not in self._places:
                    edge = Edge(writer, via)
                    self._places[reader] = _Place(edge, place.first or edge, place.depth + 1)
                    queue.append(reader)

    def readers(self, finding_id: str) -> list[Edge]:
        return self._readers.get(finding_id, [])

    def writers(self, finding_id: str, nearest: int = _NEAREST) -> list[tuple[int, Edge]]:
        """The findings that led to this one, each with how many hops back it is. The last is the first trace."""
        own = place = self._places.get(finding_id, _Place(None, None, 0))
        found: list[tuple[int, Edge]] = []
        while place.parent and len(found) < nearest:
            found.append((len(found) + 1, place.parent))
            place = self._places[place.parent.finding_id]
        return [*found, (own.depth, own.first)] if own.first and own.depth > nearest else found
