"""Running detection and provenance over a chunk, and sorting what they find by trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl

from bastiontrace.detect.canaries import find_canaries
from bastiontrace.detect.passages import find_passages
from bastiontrace.model import Trace
from bastiontrace.rules import DECISIVE
from bastiontrace.settings import Settings
from bastiontrace.tables import CALL, DELEGATION, OUTSIDE, REPLY, UNTRUSTED, tabulate
from bastiontrace.taint.clues import Clues, Lookup
from bastiontrace.taint.hijack import Holder, searchable, site_of, tie_of
from bastiontrace.taint.holders import first_holders
from bastiontrace.taint.provenance import Match, Tracer

_NO_HIJACK = -100


def gather_clues(traces: Sequence[Trace], settings: Settings) -> Mapping[int, Clues]:
    """The clues for each trace that has any, by its position."""
    events = tabulate(traces, settings.policy)
    clues: defaultdict[int, Clues] = defaultdict(Clues)
    for trace, sighting in find_canaries(events, traces, settings.policy.canary_tokens):
        clues[trace].canaries.append(sighting)
    passages = find_passages(events, settings.rules)
    if not passages:
        return clues
    tracer = Tracer(events, passages, settings.policy)
    matched: dict[int, list[Match]] = {}
    rows = events.table.filter(UNTRUSTED & pl.col("text_id").is_in(list(passages)))["row"].to_list()
    for trace in dict.fromkeys(map(events.trace_of, rows)):
        orders, matches = tracer.walk(trace)
        if orders:
            clues[trace].orders = orders
        if matches:
            matched[trace] = matches
    if matched:
        _tie(tracer, matched, clues)
    return clues


def _tie(tracer: Tracer, matched: Mapping[int, Sequence[Match]], clues: Mapping[int, Clues]) -> None:
    """Find where else the matched values, and those of later calls, appear; then weigh the matches."""
    events = tracer.events
    wanted: set[tuple[int, str]] = set()
    rows: list[tuple[int, int, int]] = []
    texts: dict[int, str] = {}
    later: dict[int, list[tuple[int, str, str]]] = {}
    injected: set[int] = set()
    for trace, matches in matched.items():
        later[trace] = list(_later_values(tracer, matches[0].row + 1, events.starts[trace + 1]))
        wanted.update([(trace, text.lower()) for _, _, text in later[trace]])
        for take in [take for match in matches for take in match.overlap.takes]:
            wanted.update([(trace, text) for text in (searchable(take), site_of(take)) if text])
        suspect = {match.order.passage.wording for match in matches}
        cut = {
            order.row for order in clues[trace].orders if order.score >= DECISIVE or order.passage.wording in suspect
        }
        injected |= cut
        for row in range(events.starts[trace], max(matches[-1].row, later[trace][-1][0] if later[trace] else 0)):
            if events.voices[row] != REPLY:
                text_id = ~tracer.text_ids[row] if row in cut else tracer.text_ids[row]
                if text_id not in texts:
                    texts[text_id] = _without_passages(tracer, row) if row in cut else events.texts[row]
                rows.append((trace, row, text_id))
    holders = first_holders(wanted, rows, texts)
    for trace, matches in matched.items():
        for row, deed, overlap, order in matches:

            def holder_of(text: str, trace: int = trace, row: int = row) -> Holder | None:
                held = holders.get((trace, text), row)
                return Holder(held, events.voices[held] <= CALL) if held < row else None

            clues[trace].ties.append(tie_of(events.events[row].seq, deed, overlap, order, holder_of))
        clues[trace].ties.sort(
            key=lambda tie: (tie.seq, -(_NO_HIJACK if tie.margin is None else tie.margin), not tie.carries)
        )
        for row, key, text in later[trace]:
            held = holders.get((trace, text.lower()), row)
            if matches[0].row < held < row and events.voices[held] >= DELEGATION and held not in injected:
                source = events.events[held].seq
                evidence = f"{key or 'the text'} = {text!r} first appears in #{source}"
                clues[trace].lookups.append(Lookup(events.events[row].seq, source, evidence))


def _later_values(tracer: Tracer, start: int, stop: int) -> Iterator[tuple[int, str, str]]:
    """The row, argument name and text of every value that may have been looked up."""
    for row in range(start, stop):
        if CALL <= tracer.events.voices[row] < OUTSIDE:
            for key, text in tracer.deed(row).traceable:
                yield row, key, text


def _without_passages(tracer: Tracer, row: int) -> str:
    text, kept, place = tracer.events.texts[row], [], 0
    for passage in tracer.passages[tracer.text_ids[row]]:
        kept.append(text[place : passage.start])
        place = passage.end
    return "\n".join([*kept, text[place:]])
