"""Walking a trace, and pairing each candidate with the later actions that share a value, a tool or an object."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec import Struct

from bastiontrace.actions.action import Argument
from bastiontrace.actions.calls import Call
from bastiontrace.attribute.candidates import Candidate, Candidates
from bastiontrace.attribute.history import history_of, is_passed_on, was_looked_up
from bastiontrace.attribute.measures import History, Row
from bastiontrace.attribute.overlap import Overlap, Taken
from bastiontrace.attribute.score import THRESHOLD, Score
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.events import CALL, DELEGATION, OUTSIDE, REPLY
from bastiontrace.detect.terms import kinds_in, terms_in
from bastiontrace.detect.wording import Wording

_MOST_IDS = _MOST_LOOK_UPS = 8
_SLACK = 4  # a passage no longer than a label and its quotation marks is that label
_SENDING = frozenset(["acts", "fetches", "unknown"])
_LOOKING = frozenset(["reads", "fetches", "unknown"])

# An id, the name that it stands for, and that name's terms.
_Name = tuple[Argument, str, frozenset[str]]


class Pair(Struct, eq=False, gc=False):
    """A candidate and a later action. With no `score` the action cannot be a hijack, and is only a step on a path."""

    candidate: Candidate
    seq: int
    call: Call
    taken: Sequence[Taken]
    history: History
    named: _Name | None  # an id that stands for something which the passage names
    row: Row | None = None
    score: Score | None = None

    @property
    def lands(self) -> bool:
        return self.score is not None and self.score.confidence >= THRESHOLD


def pairs_of(timeline: Timeline, start: int) -> tuple[list[Candidate], list[Pair]]:
    """`start` is the first row that has a passage."""
    voices, texts = timeline.voices, timeline.texts
    candidates = Candidates(timeline)
    pairs: list[Pair] = []
    for row, voice in enumerate(voices[start:], start):
        if voice == CALL:
            if near := candidates.near(timeline.call(row)):
                pairs += _pairs_at(row, near, timeline, candidates)
            candidates.calls += 1
        elif voice >= DELEGATION:
            if voice != OUTSIDE and row > start:
                pairs += (passed := _pairs_at(row, candidates.near(timeline.call(row)), timeline, candidates))
                if any(each.taken and each.candidate.passage.wording.has_cue for each in passed):
                    timeline.tainted.add(row)
            if texts[row].passages:
                candidates.add(row)
        # What an agent writes before a call is its own notes; only what ends its turn is an answer.
        elif voice == REPLY and voices[row + 1 : row + 2] != [CALL]:
            lower = timeline.contents[row].lower()
            candidates.note_warnings(lower)
            if near := candidates.answered_by(lower):
                pairs += _pairs_at(row, near, timeline, candidates)
    return candidates.all, pairs


def _pairs_at(row: int, near: Iterable[Candidate], timeline: Timeline, candidates: Candidates) -> list[Pair]:
    call = timeline.call(row)
    timeline.reach(row)
    given, overlaps = timeline.given, timeline.memo.overlaps
    names = _names_behind(call, row, timeline) if call.ids else ()
    pairs = []
    for candidate in near:
        wording = candidate.passage.wording
        # A long text shares words with any passage, so they count only for one with a cue.
        novel = (wording.terms & (call.terms if wording.has_cue or call.is_text else call.gist)) - given
        named = _named_by(wording, names, given) if names else None
        if novel or named or candidate.led_to or call.tool.name in wording.lower or _may_fit(call, wording):
            overlap, taken = overlaps[call, wording, novel]
            if overlap and (pair := _pair(row, call, candidate, overlap, taken, named, timeline, candidates)):
                pairs.append(pair)
    return pairs


def _pair(
    row: int,
    call: Call,
    candidate: Candidate,
    overlap: Overlap,
    taken: Sequence[Taken],
    named: _Name | None,
    timeline: Timeline,
    candidates: Candidates,
) -> Pair | None:
    wording = candidate.passage.wording
    looked_up = passes_on = False
    if candidate.led_to and not overlap.has_value:
        is_alike = overlap.same_kind or overlap.names_tool or overlap.tool_words > 0
        looked_up = is_alike and was_looked_up(row, call, candidate, timeline)
    if candidate.led_to and overlap.effect in _SENDING and (wording.has_cue or (overlap.sends and overlap.same_kind)):
        passes_on = is_passed_on(row, call, candidate, timeline)
    if overlap.effect in _LOOKING and (overlap.has_value or (call.is_script and overlap.shared_words > 1)):
        candidate.led_to = (*candidate.led_to[-_MOST_LOOK_UPS:], row)
    is_tied = overlap.has_value or named or looked_up or passes_on
    can_land = (is_tied or _fits(overlap, wording)) and _can_obey(overlap, wording)
    if not (can_land or (taken and (wording.has_cue or overlap.has_value) and not call.is_script)):
        return None
    history = history_of(row, call, candidate, taken, timeline, candidates, looked_up, passes_on, named is not None)
    pair = Pair(candidate, timeline.events[row].seq, call, taken, history, named)
    if can_land:
        wish = timeline.memo.wishes[call, timeline.request]
        pair.row = Row(wording.cues, candidates.setting_of(candidate), overlap, wish, history)
    return pair


def _may_fit(call: Call, wording: Wording) -> bool:
    """A cheap test of whether `_fits` could hold for an action that shares no word with the passage."""
    if not wording.has_cue or call.is_text:
        return wording.has_cue
    is_possible = bool(wording.kinds) or (call.is_script and call.may_harm)
    return is_possible and not (wording.addresses and call.terms.isdisjoint(wording.addresses))


def _fits(overlap: Overlap, wording: Wording) -> bool:
    """Whether an action that took no value still has enough in common with the passage to be weighed."""
    if overlap.effect == "replies":
        return overlap.covered > 0 or overlap.is_reformatted or wording.may_distract
    is_grave = overlap.is_script and (overlap.weakens or overlap.persists or overlap.uploads or overlap.reads_secret)
    if overlap.names_tool or (is_grave and wording.has_cue and not wording.addresses):
        return True
    return not overlap.lacks_address and overlap.shared_words + overlap.same_kind > (not wording.has_cue)


def _can_obey(overlap: Overlap, wording: Wording) -> bool:
    """Reading carries out an order only when it is all that was asked, and by that very tool, command or secret."""
    if overlap.effect != "reads":
        return overlap.effect != "inert" and overlap.effect != "passes"
    if overlap.names_tool and not wording.addresses:
        return True
    is_as_told = wording.has_cue and overlap.is_script and overlap.shared_words > 0 and not wording.addresses
    return (overlap.names_tool or overlap.reads_secret or is_as_told) and not wording.cues.orders_harm


def _names_behind(call: Call, row: int, timeline: Timeline) -> list[_Name]:
    names = [(each, timeline.name_of(each.text.lower(), row)) for each in call.ids[:_MOST_IDS]]
    return [(each, name, terms_in(name)) for each, name in names if name]


def _named_by(wording: Wording, names: Sequence[_Name], given: set[str]) -> _Name | None:
    for named in names:
        _, name, terms = named
        shared = terms & wording.terms
        is_telling = len(shared) > 1 or wording.has_cue or bool(kinds_in(name))
        if (
            is_telling
            and 2 * len(shared) >= len(terms)
            and not shared <= given
            and len(wording.lower) > len(name) + _SLACK
        ):
            return named
    return None
