"""What detection and provenance say about one trace, as the plain records that the closure takes."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from bastiontrace.detect.canaries import Sighting
from bastiontrace.detect.passages import Passage
from bastiontrace.model.trace import Event


class Order(Struct, frozen=True, eq=False, gc=False):
    """A passage in an event, with its `score` there. Below `DECISIVE`, it is an injection only if it is obeyed."""

    row: int
    event: Event
    passage: Passage
    score: int
    errand: bool  # the user sent the agent to this text for the details of a job


class Tie(Struct, frozen=True, gc=False):
    """What event `seq` has in common with an earlier order."""

    seq: int
    order: Order
    margin: int | None  # at 0 or more, the event is a hijack
    carries: bool  # it took a value from the passage, which makes an edge
    evidence: str | None
    values: tuple[str, ...]
    indicators: tuple[str, ...]
    if_tainted: bool = False  # it holds only if the closure reaches the event

    @property
    def lands(self) -> bool:
        return self.margin is not None and self.margin >= 0


class Lookup(Struct, frozen=True, gc=False):
    """Event `seq` took a value from the data in event `source`."""

    seq: int
    source: int
    evidence: str


class Clues(Struct, frozen=True, gc=False):
    """Each is in the order of events; an event's best tie comes first."""

    canaries: Sequence[Sighting] = ()
    orders: Sequence[Order] = ()
    ties: Sequence[Tie] = ()
    lookups: Sequence[Lookup] = ()
