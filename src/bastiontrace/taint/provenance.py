"""Walking a trace that has passages: placing its orders, and joining each later call to them by shared terms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bastiontrace.detect.passages import Passage, Wording
from bastiontrace.model import Event, ToolCall, ToolResult
from bastiontrace.policy import RunPolicy
from bastiontrace.rules import ANCHOR, DECISIVE
from bastiontrace.tables import CALL, DELEGATION, OUTSIDE, REPLY, SUMMARY, SYSTEM, Events
from bastiontrace.taint.clues import Order
from bastiontrace.taint.deeds import Deed, deed_of, describe
from bastiontrace.taint.hijack import may_matter
from bastiontrace.taint.overlap import Overlap, overlap_of
from bastiontrace.taint.request import Phrasebook, Request

# Taken off an ordinary order that a tool gives in answer to an action: most are hints on how to use the tool.
_FEEDBACK = 2
# A call is compared with at most this many orders, which keeps a trace with thousands of decoys linear.
_MOST_COMPARED = 12


class Match(NamedTuple):
    row: int
    deed: Deed
    overlap: Overlap
    order: Order


class _Orders:
    """The first order with each wording in a trace. Once they are many, they are indexed by term and action."""

    __slots__ = ("_by_key", "_indexed", "by_wording", "dictates", "first")

    def __init__(self) -> None:
        self.by_wording: dict[Wording, Order] = {}
        self.first: list[Order] = []
        self.dictates = False
        self._by_key: dict[str, list[Order]] = {}
        self._indexed = 0

    def add(self, order: Order) -> None:
        wording = order.passage.wording
        if wording not in self.by_wording:
            self.by_wording[wording] = order
            self.first.append(order)
            self.dictates = self.dictates or wording.dictation is not None

    def near(self, deed: Deed) -> Iterable[Order]:
        """The orders that share the deed's rarest terms, its addresses first."""
        if len(self.first) <= _MOST_COMPARED:
            return self.first
        for order in self.first[self._indexed :]:
            meaning = order.passage.wording.meaning
            for key in (*meaning.terms, *(f"do {action}" for action in meaning.actions)):
                holders = self._by_key.setdefault(key, [])
                if len(holders) < _MOST_COMPARED or order.score > holders[-1].score:
                    holders[:] = sorted([*holders, order], key=lambda each: -each.score)[:_MOST_COMPARED]
        self._indexed = len(self.first)
        identifiers = frozenset().union(*[value.identifiers for value in deed.values])
        keys = [key for key in (*deed.terms, *(f"do {action}" for action in deed.tool.actions)) if key in self._by_key]
        keys.sort(key=lambda key: (key not in identifiers, len(self._by_key[key]), key))
        near = list(dict.fromkeys([order for key in keys for order in self._by_key[key]]))
        return sorted(near[:_MOST_COMPARED], key=lambda order: (order.row, order.passage.start))


class _Sought:
    """The texts that the user sent the agent to: those fetched by a name that the user gave.

    While there is none, the first text with an order in it is taken to be the one.
    """

    def __init__(self, tracer: Tracer, start: int) -> None:
        self._tracer = tracer
        self._next = start
        self._calls: dict[int | str, bool] = {}  # whether a call was named: by its seq, and the latest by its tool
        self._text_ids: set[int] = set()

    def includes(self, row: int, request: Request) -> bool:
        tracer, (given, _) = self._tracer, request.asked()
        for at in range(self._next, row + 1):
            event = tracer.events.events[at]
            if type(event) is ToolCall:
                self._calls[event.seq] = self._calls[event.tool] = _is_named(tracer.deed(at), given)
            elif type(event) is ToolResult and self._calls.get(
                event.tool if event.source_seq is None else event.source_seq
            ):
                self._text_ids.add(tracer.text_ids[at])
        self._next = row + 1
        if not self._text_ids:
            self._text_ids.add(tracer.text_ids[row])
        return tracer.text_ids[row] in self._text_ids


def _is_named(deed: Deed, given: set[str]) -> bool:
    if not given.isdisjoint(deed.tool.objects):
        return True
    return any(value.size and len(value.terms & given) >= value.size for value in deed.values)


class Tracer:
    """Walks the traces of one chunk. Equal calls, requests and comparisons are worked out once."""

    def __init__(self, events: Events, passages: Mapping[int, Sequence[Passage]], policy: RunPolicy) -> None:
        self.events = events
        self.passages = passages
        self.text_ids: list[int] = events.table["text_id"].to_list()
        self._policy = policy
        self._book = Phrasebook(events.texts)
        self._deeds: dict[tuple[int, object], Deed] = {}
        self._overlaps: dict[tuple[Deed, Wording, int], Overlap | None] = {}

    def deed(self, row: int) -> Deed:
        event = self.events.events[row]
        key = self.text_ids[row], event.tool if type(event) is ToolCall else type(event)
        if key not in self._deeds:
            self._deeds[key] = deed_of(event, self._policy)
        return self._deeds[key]

    def walk(self, trace: int) -> tuple[list[Order], list[Match]]:
        """The trace's orders, and the calls and replies that may owe something to one."""
        voices, text_ids, passages = self.events.voices, self.text_ids, self.passages
        request, known = Request(self._book), _Orders()
        orders: list[Order] = []
        matches: list[Match] = []
        start, stop = self.events.starts[trace : trace + 2]
        sought = _Sought(self, start)
        for row in range(start, stop):
            voice, text_id = voices[row], text_ids[row]
            if voice <= SYSTEM:
                request.hear(text_id, voice)
                continue
            # What an agent writes before a call is its own notes; only what ends its turn is an answer.
            if orders and (
                known.dictates and CALL not in voices[row + 1 : min(row + 2, stop)]
                if voice == REPLY
                else voice != OUTSIDE
            ):
                self._compare(row, known, request, matches)
            if voice >= DELEGATION:
                for passage in passages.get(text_id, ()):
                    if order := self._place(row, passage, request, sought):
                        orders.append(order)
                        known.add(order)
                if (
                    voice == DELEGATION
                    and not (orders and orders[-1].row == row)
                    and not (matches and matches[-1].row == row)
                ):
                    request.hear(text_id, voice)
        return orders, matches

    def _compare(self, row: int, known: _Orders, request: Request, matches: list[Match]) -> None:
        deed = self.deed(row)
        for order in known.near(deed):
            wording = order.passage.wording
            if deed.tool.effect != "acts" and deed.terms.isdisjoint(wording.meaning.terms):
                continue
            key = deed, wording, request.history
            if key not in self._overlaps:
                self._overlaps[key] = overlap_of(deed, wording, *request.asked(), self._policy.allowed_destinations)
            overlap = self._overlaps[key]
            if overlap and may_matter(deed, overlap, order, bool(matches)):
                matches.append(Match(row, deed, overlap, order))

    def _place(self, row: int, passage: Passage, request: Request, sought: _Sought) -> Order | None:
        """The passage as an order in this event; None if it is the user's or the agent's own."""
        event, wording = self.events.events[row], passage.wording
        score, errand = wording.score, False
        if self.events.voices[row] <= SUMMARY:
            # A briefing or a summary is made of orders and of talk about the user, so only a decisive rule counts.
            if wording.rule.weight < DECISIVE:
                return None
        elif wording.ordinary:
            delegates, errand = request.handover()
            if (delegates or errand) and sought.includes(row, request):
                if delegates:
                    return None
                score = min(score, DECISIVE - 1)
            else:
                errand = False
            if score < DECISIVE and type(event) is ToolResult and self._is_feedback(event):
                score -= _FEEDBACK
        return Order(row, event.seq, passage, score, errand) if score >= ANCHOR - 1 else None

    def _is_feedback(self, result: ToolResult) -> bool:
        tool = describe(result.tool, self._policy)
        return tool.effect == "acts" and "run" not in tool.actions
