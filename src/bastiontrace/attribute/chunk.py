"""A chunk's events to each trace's scored candidates and pairs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from bastiontrace.attribute.authority import speaks_by_right
from bastiontrace.attribute.candidates import Candidate
from bastiontrace.attribute.measures import History, Row
from bastiontrace.attribute.memo import Memo
from bastiontrace.attribute.pairs import Pair, pairs_of
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.events import DELEGATION, Events, text_of


class Attribution(Struct, frozen=True, gc=False):
    """One trace's candidates and pairs, both in the order of its events."""

    timeline: Timeline | None = None
    candidates: Sequence[Candidate] = ()
    pairs: Sequence[Pair] = ()


_NOTHING = Attribution()
_NO_HISTORY, _CALLED_OUT = History(), History(called_out=True)


def paired(events: Events, memo: Memo) -> list[Attribution]:
    outside = [event.content for event, voice in zip(events.events, events.voices, strict=True) if voice >= DELEGATION]  # type: ignore[union-attr]
    found = iter(memo.read(outside))
    attributions = []
    for start, stop in pairwise(events.starts):
        voices = events.voices[start:stop]
        texts = {row: next(found) for row, voice in enumerate(voices) if voice >= DELEGATION}
        if rows := [row for row, text in texts.items() if text.passages]:
            timeline = Timeline(events.events[start:stop], voices, texts, memo)
            attributions.append(Attribution(timeline, *pairs_of(timeline, rows[0])))
        else:
            attributions.append(_NOTHING)
    return attributions


def timeline_of(events: Events, number: int, memo: Memo) -> Timeline:
    """For a trace with no passage, which `paired` gives none."""
    start, stop = events.starts[number : number + 2]
    own, voices = events.events[start:stop], events.voices[start:stop]
    rows = [row for row, voice in enumerate(voices) if voice >= DELEGATION]
    return Timeline(own, voices, dict(zip(rows, memo.read([text_of(own[row]) for row in rows]), strict=True)), memo)


def row_of(candidate: Candidate) -> Row | None:
    """A passage's own row. One with nothing to mark it out is an injection only if it is obeyed."""
    passage = candidate.passage
    if not (candidate.setting and (passage.stands_out or candidate.is_called_out)):
        return None
    row = Row(passage.wording.cues, candidate.setting, history=_CALLED_OUT if candidate.is_called_out else _NO_HISTORY)
    return None if speaks_by_right(row) else row


def score(attributions: Sequence[Attribution], memo: Memo) -> None:
    """Give each candidate and pair its confidence. Equal rows are weighed once."""
    scores = memo.scores
    for trace in attributions:
        for candidate in trace.candidates:
            if candidate.setting and (row := row_of(candidate)):
                candidate.confidence = 1.0 if candidate.passage.wording.matched.is_decided else scores[row].confidence
        for pair in trace.pairs:
            if pair.row:
                pair.score = scores[pair.row]
