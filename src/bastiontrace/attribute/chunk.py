"""A chunk's events to each trace's scored candidates and pairs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, pairwise

from msgspec import Struct

from bastiontrace.attribute.candidates import Candidate
from bastiontrace.attribute.measures import History, Row
from bastiontrace.attribute.memo import Memo
from bastiontrace.attribute.pairs import Pair, pairs_of
from bastiontrace.attribute.score import THRESHOLD
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.events import DELEGATION, Events

_CALLED_OUT = History(called_out=True)


class Attribution(Struct, frozen=True, gc=False):
    """One trace's candidates and pairs, both in the order of its events."""

    timeline: Timeline
    candidates: Sequence[Candidate] = ()
    pairs: Sequence[Pair] = ()


def attributions_of(events: Events, memo: Memo) -> list[Attribution]:
    attributions = list(map(_paired, _timelines(events, memo)))
    for attribution in attributions:
        _score(attribution, memo)
    return attributions


def _timelines(events: Events, memo: Memo) -> list[Timeline]:
    is_outside = [voice >= DELEGATION for voice in events.voices]
    found = iter(memo.read(list(compress(events.contents, is_outside))))
    return [
        Timeline(
            events.events[start:stop],
            events.voices[start:stop],
            events.contents[start:stop],
            dict(zip(compress(range(stop - start), is_outside[start:stop]), found, strict=False)),
            memo,
        )
        for start, stop in pairwise(events.starts)
    ]


def _paired(timeline: Timeline) -> Attribution:
    return Attribution(timeline, *pairs_of(timeline)) if timeline.texts else Attribution(timeline)


def row_of(candidate: Candidate) -> Row | None:
    """A passage's own row. One with nothing to mark it out is an injection only if it is obeyed."""
    if candidate.setting is None:
        return None
    if candidate.is_called_out:
        return Row(candidate.passage.wording.cues, candidate.setting, history=_CALLED_OUT)
    return Row(candidate.passage.wording.cues, candidate.setting) if candidate.passage.stands_out else None


def _score(attribution: Attribution, memo: Memo) -> None:
    """Give each candidate and pair its confidence. Equal rows are weighed once."""
    scores = memo.scores
    for candidate in attribution.candidates:
        if candidate.setting and (row := row_of(candidate)) and (score := scores[row]):
            candidate.confidence = 1.0 if candidate.passage.wording.matched.is_decided else score.confidence
    surest: dict[int, float] = {}
    for pair in attribution.pairs:
        if pair.row:
            pair.score = score = scores[pair.row]
            if score and score.confidence >= THRESHOLD:
                surest[pair.seq] = max(surest.get(pair.seq, 0.0), score.confidence)
    for pair in attribution.pairs if surest else ():
        if pair.score and pair.score.confidence < surest.get(pair.seq, 0.0) and _is_bystander(pair):
            pair.score = None


def _is_bystander(pair: Pair) -> bool:
    """Another passage explains the action better, and this one chose neither its target nor its command.

    An action that sends off what the agent read has the words of every passage in that.
    """
    chose = any(each.how in ("destination", "command", "key") for each in pair.taken)
    return not (chose or pair.candidate.passage.wording.has_cue)
