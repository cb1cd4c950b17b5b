"""Turning matches into ties and look-ups, once it is known where else each value appears."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial

from bastiontrace.detect.passages import Passage
from bastiontrace.rules import DECISIVE
from bastiontrace.tables import CALL, DELEGATION, OUTSIDE, REPLY, Events, text_of
from bastiontrace.taint.clues import Clues, Lookup, Tie
from bastiontrace.taint.hijack import Holder, searchable, site_of, tie_by_lookup, tie_of
from bastiontrace.taint.holders import first_holders
from bastiontrace.taint.memo import Memo
from bastiontrace.taint.provenance import Match

Holders = Mapping[tuple[int, str], int]


def add_ties(events: Events, matched: Mapping[int, Sequence[Match]], clues: Mapping[int, Clues], memo: Memo) -> None:
    later = {trace: _later_values(events, trace, matches[0].row, memo) for trace, matches in matched.items()}
    injected = {row for trace, matches in matched.items() for row in _injected_rows(clues[trace], matches)}
    holders = _search(events, matched, later, injected, memo)
    for trace, matches in matched.items():
        found = clues[trace]
        for row, key, text in later[trace]:
            held = holders.get((trace, text.lower()), row)
            if matches[0].row < held < row and events.voices[held] >= DELEGATION and held not in injected:
                source = events.events[held].seq
                evidence = f"{key} = {text!r}" if key else repr(text)
                found.lookups.append(Lookup(events.events[row].seq, source, f"{evidence} first appears in #{source}"))
        looked_up = {lookup.seq for lookup in found.lookups}
        for match in matches:
            row, deed, overlap, order = match.row, match.deed, match.overlap, match.order
            seq = events.events[row].seq
            tie = tie_of(seq, deed, overlap, order, partial(_holder, holders, events, trace, row))
            if tie.lands or tie.carries:
                found.ties.append(tie)
            if not tie.lands and seq in looked_up and (other := tie_by_lookup(seq, deed, overlap, order)):
                found.ties.append(other)
        found.ties.sort(key=_best_first)


def _best_first(tie: Tie) -> tuple[int, bool, int]:
    return tie.seq, not tie.lands, -(tie.margin or 0) if tie.lands else 0


def _holder(holders: Holders, events: Events, trace: int, row: int, text: str) -> Holder | None:
    held = holders.get((trace, text), row)
    return Holder(held, events.voices[held] <= CALL) if held < row else None


def _later_values(events: Events, trace: int, first_match: int, memo: Memo) -> list[tuple[int, str, str]]:
    """The row, argument name and text of every value that may have been looked up."""
    rows = [row for row in range(first_match + 2, events.starts[trace + 1]) if CALL <= events.voices[row] < OUTSIDE]
    return [(row, key, text) for row in rows for key, text in memo.deed(events.events[row]).traceable]


def _injected_rows(clues: Clues, matches: Sequence[Match]) -> list[int]:
    suspect = {match.order.passage.wording for match in matches}
    return [order.row for order in clues.orders if order.score >= DECISIVE or order.passage.wording in suspect]


def _search(
    events: Events,
    matched: Mapping[int, Sequence[Match]],
    later: Mapping[int, Sequence[tuple[int, str, str]]],
    injected: set[int],
    memo: Memo,
) -> Holders:
    """Look for the matched and the later values everywhere but in replies and in the passages themselves."""
    wanted: set[tuple[int, str]] = set()
    rows: list[tuple[int, int, str]] = []
    without_passages = cache(lambda text: _without(text, memo.passages[text]))
    for trace, matches in matched.items():
        wanted.update([(trace, text.lower()) for _, _, text in later[trace]])
        for take in [take for match in matches for take in match.overlap.takes]:
            wanted.update([(trace, text) for text in (searchable(take), site_of(take)) if text])
        for row in range(events.starts[trace], max(matches[-1].row, later[trace][-1][0] if later[trace] else 0)):
            if events.voices[row] != REPLY:
                text = text_of(events.events[row])
                rows.append((trace, row, without_passages(text) if row in injected else text))
    return first_holders(wanted, rows)


def _without(text: str, passages: Sequence[Passage]) -> str:
    starts, ends = [passage.start for passage in passages], [passage.end for passage in passages]
    return "\n".join([text[start:end] for start, end in zip([0, *ends], [*starts, len(text)], strict=True)])
