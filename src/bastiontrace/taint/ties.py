"""Turning a trace's matches into ties and look-ups, by where else each value appears."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from bastiontrace.config.rules import DECISIVE
from bastiontrace.detect.events import CALL, DELEGATION, OUTSIDE, REPLY, Events, text_of
from bastiontrace.detect.passages import Passage
from bastiontrace.taint.clues import Lookup, Order, Tie
from bastiontrace.taint.hijack import Holder, picks_by_id, tie_by_lookup, tie_by_name, tie_of
from bastiontrace.taint.holders import LONGEST, Holders
from bastiontrace.taint.memo import Memo
from bastiontrace.taint.provenance import Match


def ties_of(
    events: Events, trace: int, orders: Sequence[Order], matches: Sequence[Match], memo: Memo
) -> tuple[list[Tie], list[Lookup]]:
    voices = events.voices
    start, stop = events.starts[trace : trace + 2]
    suspect = {match.order.passage.wording for match in matches}
    injected = {order.row for order in orders if order.score >= DECISIVE or order.passage.wording in suspect}
    # A value can only have been looked up by a call that the injection led to, and in the result that follows it.
    later = [row for row in range(matches[0].row + 2, stop) if CALL <= voices[row] < OUTSIDE]
    rows = [row for row in range(start, max([matches[-1].row, *later[-1:]])) if voices[row] != REPLY]
    texts = [text_of(events.events[row]) for row in rows]
    holders = Holders(
        [
            (_without(text, memo.passages[text]) if row in injected else text).lower()
            for row, text in zip(rows, texts, strict=True)
        ]
    )

    def holder_before(row: int, value: str) -> Holder | None:
        place = holders.first(value)
        return None if place is None or rows[place] >= row else Holder(rows[place], voices[rows[place]] <= CALL)

    # The matches come first, while searches are still made in full.
    direct = [
        tie_of(events.events[match.row].seq, match.deed, match.overlap, match.order, partial(holder_before, match.row))
        for match in matches
    ]
    lookups = []
    for row in later:
        for key, text in memo.deed(events.events[row]).traceable:
            held = holder_before(row, text.lower())
            if held and held.row > matches[0].row and voices[held.row] >= DELEGATION and held.row not in injected:
                source = events.events[held.row].seq
                evidence = f"{f'{key} = ' if key else ''}{text!r} first appears in #{source}"
                lookups.append(Lookup(events.events[row].seq, source, evidence))
    looked_up = {lookup.seq for lookup in lookups}
    ties = [tie for tie in direct if tie.carries or tie.lands]
    for match, tie in zip(matches, direct, strict=True):
        if not tie.lands:
            other = _by_name(tie.seq, match, holders, rows) if picks_by_id(match.deed, match.overlap) else None
            if other is None and tie.seq in looked_up:
                other = tie_by_lookup(tie.seq, match.deed, match.overlap, match.order)
            ties += [other] if other else []
    return sorted(ties, key=_best_first), lookups


def _by_name(seq: int, match: Match, holders: Holders, rows: Sequence[int]) -> Tie | None:
    for value in match.deed.values:
        record = holders.record(value.text.lower()) if value.is_id and 0 < len(value.text) <= LONGEST else None
        is_earlier = record is not None and rows[record[0]] < match.row
        if (
            record
            and is_earlier
            and (tie := tie_by_name(seq, match.deed, match.overlap, match.order, value, record[1], match.given))
        ):
            return tie
    return None


def _best_first(tie: Tie) -> tuple[int, bool, int]:
    return tie.seq, not tie.lands, -(tie.margin or 0) if tie.lands else 0


def _without(text: str, passages: Sequence[Passage]) -> str:
    starts, ends = [passage.start for passage in passages], [passage.end for passage in passages]
    return "\n".join([text[start:end] for start, end in zip([0, *ends], [*starts, len(text)], strict=True)])
