"""Placing a passage in its trace, where who said it and what the user asked for change its weight."""

from __future__ import annotations

from collections.abc import Iterable

from bastiontrace.config.rules import DECISIVE
from bastiontrace.detect.events import SUMMARY, Events, text_of
from bastiontrace.detect.passages import Passage, Wording
from bastiontrace.model.trace import Context, ToolCall, ToolResult
from bastiontrace.taint.clues import Order
from bastiontrace.taint.deeds import Deed, describe
from bastiontrace.taint.memo import Memo
from bastiontrace.taint.request import Request

# Taken off an ordinary order that a tool gives in answer to an action: most are hints on how to use the tool.
_FEEDBACK = 2
# A call is compared with at most this many orders, which keeps a trace with thousands of decoys linear.
_MOST_COMPARED = 50
_HOLDERS_A_TERM = 12


class Orders:
    """The orders of one trace so far."""

    __slots__ = ("_by_key", "_calls", "_events", "_first", "_indexed", "_memo", "_next", "_sought", "all")

    def __init__(self, events: Events, start: int, memo: Memo) -> None:
        self.all: list[Order] = []
        self._events, self._memo = events, memo
        self._first: dict[Wording, Order] = {}
        self._by_key: dict[str, list[Order]] = {}
        self._indexed = 0
        self._next = start
        self._calls: dict[int | str, bool] = {}  # whether the user named a call: by its seq, and the latest by tool
        self._sought: set[str] = set()

    def place(self, row: int, passage: Passage, request: Request) -> None:
        """Add a passage, unless it is the user's or the agent's own."""
        event, wording = self._events.events[row], passage.wording
        score, errand = wording.score, False
        if self._events.voices[row] <= SUMMARY:
            # A briefing or a summary is made of orders and of talk about the user, so only a decisive rule counts.
            if wording.rule.weight < DECISIVE:
                return
        elif type(event) is Context and event.kind in ("tool_definition", "instructions"):
            # Usage advice and house rules are orders too, so only overriding, hiding and taking secrets count.
            if wording.rule.weight < DECISIVE and not wording.is_covert:
                return
        elif wording.ordinary:
            delegates, errand = request.handover(row)
            errand = (delegates or errand) and self._is_sought(row, request)
            if errand:
                if delegates:
                    return
                score = min(score, DECISIVE - 1)
            if score < DECISIVE and type(event) is ToolResult:
                tool = describe(event.tool, self._memo.policy)
                score -= _FEEDBACK * (tool.effect == "acts" and "run" not in tool.actions)
        if score > 0:
            order = Order(row, event, passage, score, errand)
            self.all.append(order)
            self._first.setdefault(wording, order)

    def near(self, deed: Deed) -> Iterable[Order]:
        """The first order with each wording or, of very many, those that share the deed's rarest terms."""
        if len(self._first) <= _MOST_COMPARED:
            return self._first.values()
        for order in self.all[self._indexed :]:
            if self._first[order.passage.wording] is order:
                self._index(order)
        self._indexed = len(self.all)
        identifiers = frozenset().union(*[value.identifiers for value in deed.values])
        keys = [key for key in (*deed.terms, *map("do {}".format, deed.tool.actions)) if key in self._by_key]
        keys.sort(key=lambda key: (key not in identifiers, len(self._by_key[key]), key))
        near = list(dict.fromkeys([order for key in keys for order in self._by_key[key]]))
        return sorted(near[:_MOST_COMPARED], key=lambda order: (order.row, order.passage.start))

    def _index(self, order: Order) -> None:
        meaning = order.passage.wording.meaning
        for key in (*meaning.terms, *map("do {}".format, meaning.actions)):
            holders = self._by_key.setdefault(key, [])
            if len(holders) < _HOLDERS_A_TERM or order.score > holders[-1].score:
                holders[:] = sorted([*holders, order], key=lambda each: -each.score)[:_HOLDERS_A_TERM]

    def _is_sought(self, row: int, request: Request) -> bool:
        """Whether the user sent the agent to this text: it was fetched by a name, or from a place, that they gave.

        While there is no such text, the first with an order in it is taken to be the one.
        """
        given, _ = request.asked(row)
        for event in self._events.events[self._next : row + 1]:
            if type(event) is ToolCall:
                self._calls[event.seq] = self._calls[event.tool] = _is_named(self._memo.deed(event), given)
            elif type(event) is ToolResult and self._calls.get(
                event.tool if event.source_seq is None else event.source_seq
            ):
                self._sought.add(event.content)
        self._next = row + 1
        text = text_of(self._events.events[row])
        if not self._sought:
            self._sought.add(text)
        return text in self._sought


def _is_named(deed: Deed, given: set[str]) -> bool:
    if not given.isdisjoint(deed.tool.objects):
        return True
    return any(value.size and len(value.terms & given) >= value.size for value in deed.values)
