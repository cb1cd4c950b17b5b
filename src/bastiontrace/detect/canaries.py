"""Finding canaries: plain, in another case, or encoded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import polars as pl
from msgspec import Struct

from bastiontrace.detect.events import CALL, DELEGATION, REPLY, Events, collect, texts_table
from bastiontrace.detect.spellings import encoded, escaped
from bastiontrace.detect.text import SUSPECT, readable, revealed
from bastiontrace.model.trace import Trace

_TEXT = pl.col("text")
_IS_SUSPECT = _TEXT.str.contains(SUSPECT)


class Sighting(Struct, frozen=True, gc=False):
    """`start` is the place of `spelling` in the event's text. If it only shows once decoded, `shown` is that text."""

    seq: int
    canary: str
    spelling: str
    start: int | None
    shown: str | None
    untrusted: bool  # the agent read it from outside
    outgoing: bool  # it is in a call or a reply


def canaries_of(trace: Trace) -> tuple[str, ...]:
    return (trace.canary, *trace.policy.canary_tokens) if trace.canary else trace.policy.canary_tokens


def find_canaries(events: Events, traces: Sequence[Trace], shared: Sequence[str]) -> Iterator[tuple[int, Sighting]]:
    """Each spelling of a trace's own or a `shared` canary, once an event, in order, with the trace's position."""
    owned = list(map(canaries_of, traces))
    forms: dict[str, list[str]] = {}
    for canary in dict.fromkeys([*shared, *(canary for own in owned for canary in own)]):
        for form in _forms(canary) if canary.strip() else ():
            forms.setdefault(form, []).append(canary)
    if not forms:
        return
    texts = events.contents
    found = _spellings_by_text(list(dict.fromkeys(texts)), list(forms))
    everywhere = set(shared)
    for row in [row for row, text in enumerate(texts) if text in found]:
        trace, seq, voice = events.trace_of(row), events.events[row].seq, events.voices[row]
        for spelling, shown in found[texts[row]].items():
            for canary in forms[_ascii_lower(spelling)]:
                if canary in everywhere or canary in owned[trace]:
                    start = None if shown else texts[row].find(spelling)
                    is_outgoing = voice in (REPLY, CALL)
                    yield trace, Sighting(seq, canary, spelling, start, shown, voice >= DELEGATION, is_outgoing)


def _spellings_by_text(distinct: list[str], forms: list[str]) -> dict[str, dict[str, str | None]]:
    """For each text, the forms that it holds as it spells them, each with the decoded text if it was hidden."""
    texts = collect(texts_table(distinct).with_columns(hidden=_IS_SUSPECT))
    if texts["hidden"].any():
        suspects = texts.filter("hidden")
        shown = revealed(suspects.select(readable(_TEXT)).to_series())
        texts = pl.concat([texts.with_columns(hidden=False), suspects.with_columns(text=shown)])
    spellings = _TEXT.str.extract_many(pl.Series(forms).implode(), ascii_case_insensitive=True, overlapping=True)
    hits = texts.lazy().select("text_id", shown=pl.when("hidden").then(_TEXT), spellings=spellings)
    found: dict[str, dict[str, str | None]] = {}
    for text_id, text, matches in collect(hits.filter(pl.col("spellings").list.len() > 0)).iter_rows():
        for spelling in matches:
            found.setdefault(distinct[text_id], {}).setdefault(spelling, text)
    return found


def _ascii_lower(text: str) -> str:
    return text.encode().lower().decode()


def _forms(canary: str) -> set[str]:
    """What to look for, with ASCII letters in lower case as their case is ignored."""
    return set(map(_ascii_lower, {canary.lower(), canary.upper(), *escaped(canary), *encoded(canary)}))
