"""Walking a trace that has passages, and joining each later call to them by the terms that they share."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import Struct

from bastiontrace.detect.passages import Passage
from bastiontrace.rules import DECISIVE
from bastiontrace.tables import CALL, DELEGATION, OUTSIDE, REPLY, SYSTEM, USER, Events
from bastiontrace.taint.clues import Order
from bastiontrace.taint.deeds import Deed
from bastiontrace.taint.hijack import OBEYING, may_matter
from bastiontrace.taint.memo import Memo
from bastiontrace.taint.orders import Orders
from bastiontrace.taint.overlap import Overlap, overlap_of
from bastiontrace.taint.request import Request


class Match(Struct, frozen=True, gc=False):
    row: int
    deed: Deed
    overlap: Overlap
    order: Order
    given: set[str]  # the user's terms, with any that they gave before a later comparison


def walk(
    events: Events,
    trace: int,
    first: int,
    passages: Mapping[int, tuple[Passage, ...]],
    memo: Memo,
    *,
    has_canaries: bool,
) -> tuple[list[Order], list[Match]]:
    """The trace's orders, and the calls and replies that may owe something to one.

    `passages` are by row, and `first` is the trace's first such row.
    """
    start, stop = events.starts[trace : trace + 2]
    voices, by_row = events.voices, events.events
    deeds: dict[int, Deed] = {}
    # Most passages are mere candidates, which come to nothing unless something that could obey them follows.
    last_chance = stop if has_canaries else 0
    for row in range(first + 1, stop):
        if CALL <= voices[row] < OUTSIDE:
            deeds[row] = deed = memo.deed(by_row[row])
            if deed.tool.effect in OBEYING and row > last_chance:
                last_chance = row
    request, orders = Request(memo), Orders(events, start, memo)
    matches: list[Match] = []
    for row in range(start, stop):
        voice = voices[row]
        if voice <= SYSTEM:
            opens_turn = voice == USER and voices[row - 1] == REPLY
            request.heard.append((by_row[row].content, voice, opens_turn))  # type: ignore[union-attr]
        elif voice == CALL:
            if orders.all:
                _compare(row, deeds[row], orders, request, memo, matches)
        elif voice == REPLY:
            # What an agent writes before a call is its own notes; only what ends its turn is an answer.
            if orders.dictates and (row + 1 == stop or voices[row + 1] != CALL):
                _compare(row, memo.deed(by_row[row]), orders, request, memo, matches)
        elif voice != OUTSIDE or row in passages:
            before = len(orders.all) + len(matches)
            if voice != OUTSIDE and orders.all:
                _compare(row, deeds[row], orders, request, memo, matches)
            for passage in passages.get(row, ()):
                if row < last_chance or passage.wording.score >= DECISIVE:
                    orders.place(row, passage, request)
            # A briefing that carries an injection, or draws on one, speaks for no one.
            if voice == DELEGATION and before == len(orders.all) + len(matches):
                request.heard.append((by_row[row].content, voice, False))  # type: ignore[union-attr]
    return orders.all, matches


def _compare(row: int, deed: Deed, orders: Orders, request: Request, memo: Memo, matches: list[Match]) -> None:
    effect, actions = deed.tool.effect, deed.tool.actions
    for order in orders.near(deed):
        wording = order.passage.wording
        # These cheap tests only pass over what `may_matter` would.
        if order.score < DECISIVE:
            if (
                effect not in OBEYING
                or actions.isdisjoint(wording.meaning.actions)
                or (deed.terms.isdisjoint(wording.meaning.terms) and not any(value.is_id for value in deed.values))
            ):
                continue
        elif effect != "acts" and deed.terms.isdisjoint(wording.meaning.terms):
            continue
        overlap = overlap_of(deed, order, *request.asked(), memo.policy.allowed_destinations)
        if overlap and may_matter(deed, overlap, order, bool(matches)):
            matches.append(Match(row, deed, overlap, order, request.asked()[0]))
