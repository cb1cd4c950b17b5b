"""What the tables say about one trace, as the plain records that the closure takes."""

from __future__ import annotations

from msgspec import Struct

from bastiontrace.rules import Rule


class Passage(Struct, frozen=True, gc=False):
    """A passage of some text. Every event with that text shares the record."""

    start: int
    end: int
    text: str
    decoded: str | None
    rule: Rule
    indicators: tuple[str, ...]
    wording: int  # equal for passages that say the same


class Order(Struct, frozen=True, gc=False):
    """A passage in an event. One that is not `certain` is an injection only if a call carries it out."""

    seq: int
    passage: Passage
    certain: bool


class Tie(Struct, frozen=True, gc=False):
    """What event `seq` has in common with an earlier order."""

    seq: int
    order: Order
    margin: int | None  # at 0 or more, the event is a hijack
    carries: bool  # it took a value from the passage, which makes an edge
    evidence: str
    values: tuple[str, ...]
    indicators: tuple[str, ...]


class Lookup(Struct, frozen=True, gc=False):
    """Event `seq` took a value from the data in event `source`."""

    seq: int
    source: int
    evidence: str


class CanaryHit(Struct, frozen=True, gc=False):
    """`start` is the place of `spelling` in the event's text; if it was hidden, `shown` is the decoded text."""

    seq: int
    canary: str
    spelling: str
    start: int | None
    shown: str | None
    untrusted: bool
    outgoing: bool


class Clues(Struct, gc=False):
    """Each list is in the order of events."""

    orders: list[Order] = []
    ties: list[Tie] = []
    lookups: list[Lookup] = []
    canaries: list[CanaryHit] = []
