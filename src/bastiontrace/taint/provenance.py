"""Walking a trace that has passages, and joining each later call to them by the terms that they share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import attrgetter

from msgspec import Struct

from bastiontrace.config.rules import DECISIVE
from bastiontrace.detect.events import CALL, DELEGATION, OUTSIDE, REPLY, Events, text_of
from bastiontrace.detect.passages import Passage, Wording
from bastiontrace.model.trace import ToolCall
from bastiontrace.taint.clues import Order
from bastiontrace.taint.deeds import COMMAND_KEYS, Deed
from bastiontrace.taint.hijack import OBEYING, may_matter
from bastiontrace.taint.memo import Memo
from bastiontrace.taint.orders import Orders
from bastiontrace.taint.overlap import Overlap, overlap_of
from bastiontrace.taint.request import Request

_MOST_MARKS = 100
_DICTATION = attrgetter("dictation")


class Match(Struct, frozen=True, gc=False):
    row: int
    deed: Deed
    overlap: Overlap
    order: Order
    given: set[str]  # the user's terms, with any that they gave before a later comparison


def walk(
    events: Events,
    trace: int,
    rows: Sequence[int],
    passages: Mapping[int, tuple[Passage, ...]],
    memo: Memo,
    *,
    keep_all: bool,
) -> tuple[list[Order], list[Match]]:
    """The trace's orders, and the calls and replies that may owe something to one.

    `passages` are by row, and `rows` are those in this trace. With `keep_all`, no candidate is passed over.
    """
    start, stop = events.starts[trace : trace + 2]
    deeds = _deeds(events, rows, stop, passages, memo, keep_all)
    # Most passages are mere candidates, which come to nothing unless something that could obey them follows.
    last_chance = stop if keep_all else 0
    for row, deed in deeds.items():
        if deed.tool.effect in OBEYING and row > last_chance:
            last_chance = row
    request, orders = Request(events, start, memo), Orders(events, start, memo)
    matches: list[Match] = []
    for row in sorted({*rows, *deeds}):
        before = len(orders.all) + len(matches)
        if orders.all and row in deeds:
            _compare(row, deeds[row], orders, request, memo, matches)
        for passage in passages.get(row, ()):
            if row < last_chance or passage.wording.score >= DECISIVE:
                orders.place(row, passage, request)
        if events.voices[row] == DELEGATION and before < len(orders.all) + len(matches):
            request.tainted.add(row)
    return orders.all, matches


def _deeds(
    events: Events,
    rows: Sequence[int],
    stop: int,
    passages: Mapping[int, tuple[Passage, ...]],
    memo: Memo,
    keep_all: bool,
) -> dict[int, Deed]:
    """All that the agent did and passed on after the first passage and, if a passage dictates one, its answers."""
    voices, deeds = events.voices, {}
    wordings = [passage.wording for row in rows for passage in passages[row]]
    first_voice = REPLY if any(map(_DICTATION, wordings)) else CALL
    marks: list[str] | None = None
    for row, voice in enumerate(voices[rows[0] + 1 : stop], rows[0] + 1):
        if first_voice <= voice < OUTSIDE:
            event = events.events[row]
            # What an agent writes before a call is its own notes; only what ends its turn is an answer.
            if voice == REPLY and row + 1 < stop and voices[row + 1] == CALL:
                continue
            if type(event) is ToolCall and not COMMAND_KEYS.isdisjoint(event.args) and not keep_all:
                marks = _marks(wordings) if marks is None else marks
                if not any(map(text_of(event).lower().__contains__, marks)):
                    continue
            deeds[row] = memo.deed(event)
    return deeds


def _marks(wordings: Sequence[Wording]) -> list[str]:
    """A command can only owe something to these passages if it has one of these in it; if any may, the empty text.

    Cutting commands into terms is most of the work on a coding trace, and an ordinary candidate needs its address.
    """
    if any(not wording.ordinary or wording.score >= DECISIVE for wording in wordings):
        return [""]
    # A URL is known by its host, and an account, which may be spaced, by its start.
    marks = [
        term.partition("/")[0] if "." in term else term[:4] for each in wordings for term in each.meaning.identifiers
    ]
    return marks if len(marks) <= _MOST_MARKS else [""]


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
        given, asked = request.asked(row)
        overlap = overlap_of(deed, order, given, asked, memo.policy.allowed_destinations)
        if overlap and may_matter(deed, overlap, order, bool(matches)):
            matches.append(Match(row, deed, overlap, order, given))
