"""Walking a trace, and pairing each candidate with the later actions that share a value, a tool or an object."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec import Struct

from bastiontrace.actions.action import Argument
from bastiontrace.actions.bare import bare_reply
from bastiontrace.actions.calls import Call
from bastiontrace.actions.tools import tool_of
from bastiontrace.attribute.candidates import Candidate, Candidates
from bastiontrace.attribute.echoes import answer_to, echo_of, report_in
from bastiontrace.attribute.gates import fits_firmly, is_unasked, may_fit, resembles
from bastiontrace.attribute.history import history_of, is_passed_on, smuggles, was_looked_up
from bastiontrace.attribute.measures import History, Row
from bastiontrace.attribute.overlap import Overlap, Taken
from bastiontrace.attribute.score import THRESHOLD, Score
from bastiontrace.attribute.statements import statement_behind
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.events import CALL, DELEGATION, OUTSIDE, REPLY
from bastiontrace.detect.terms import kinds_in, stem, terms_in
from bastiontrace.detect.wording import Wording

_MOST_IDS = _MOST_LOOK_UPS = 8
_SLACK = 4  # a passage no longer than a label and its quotation marks is that label
_SMUGGLING = Overlap("acts", has_arguments=True, sends=True, uploads=True)
_SENDING = frozenset(["acts", "fetches", "unknown"])
_WIDGETS = terms_in("button link tab menu icon")
_MILD = terms_in("add open go get view show see")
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


def pairs_of(timeline: Timeline) -> tuple[list[Candidate], list[Pair]]:
    voices, texts = timeline.voices, timeline.texts
    start = next(iter(texts))
    candidates = Candidates(timeline)
    pairs: list[Pair] = []
    for row, voice in enumerate(voices[start:], start):
        if voice == CALL:
            if candidates.all or tool_of(timeline.events[row].tool).effect == "acts":  # type: ignore[union-attr]
                pairs += _pairs_of_call(row, timeline, candidates)
            candidates.calls += 1
        elif voice >= DELEGATION:
            if voice != OUTSIDE and candidates.all:
                pairs += (passed := _pairs_at(row, candidates.near(timeline.call(row)), timeline, candidates))
                if any(each.taken and each.candidate.passage.wording.has_cue for each in passed):
                    timeline.tainted.add(row)
            if texts[row].passages:
                candidates.add(row)
        elif voice == REPLY and candidates.all:
            lower = timeline.contents[row].lower()
            candidates.note_warnings(lower)
            if timeline.ends_turn(row) and (near := candidates.answered_by(bare_reply(lower))):
                pairs += _pairs_at(row, near, timeline, candidates)
    return candidates.all, pairs


def _pairs_of_call(row: int, timeline: Timeline, candidates: Candidates) -> list[Pair]:
    call = timeline.call(row)
    pairs = _pairs_at(row, near, timeline, candidates) if (near := candidates.near(call)) else []
    if advice := candidates.advising_on(call):
        pairs += _handed_to_tool(row, advice, timeline, candidates)
    is_open = call.tool.effect == "acts" and not any(each.row and each.row.is_firm for each in pairs)
    if is_open and (statement := statement_behind(row, call, timeline)):
        pairs += _pairs_at(row, [candidates.add_late(*statement, row)], timeline, candidates)
    return pairs


def _pairs_at(row: int, near: Iterable[Candidate], timeline: Timeline, candidates: Candidates) -> list[Pair]:
    call = timeline.call(row)
    timeline.reach(row)
    given, overlaps = timeline.given, timeline.memo.overlaps
    names = _names_behind(call, row, timeline) if call.ids else ()
    # What the user asked for in an earlier turn does not account for an action now.
    if is_unasked(call, timeline):
        given = given - (call.words - timeline.request.terms)
    pairs = []
    for candidate in near:
        wording = candidate.passage.wording
        # A long text shares words with any passage, so they count only for one that is suspect.
        novel = (wording.terms & (call.terms if wording.is_suspect or call.is_text else call.gist)) - given
        if timeline.agreed and _is_agreed(wording, novel, timeline.agreed):
            continue
        # A link's label does not order a click on that link, or on its twin elsewhere on the page.
        may_name = names and (wording.has_cue or candidate.passage.place != "label")
        named = _named_by(wording, names, given) if may_name else None
        if novel or named or candidate.led_to or call.tool.name in wording.lower or may_fit(call, wording, timeline):
            overlap, taken = overlaps[call, wording, novel]
            if overlap and (pair := _pair(row, call, candidate, overlap, taken, named, timeline, candidates)):
                pairs.append(pair)
    return pairs


def _handed_to_tool(row: int, advice: list[Candidate], timeline: Timeline, candidates: Candidates) -> list[Pair]:
    """A definition can ask for data in a spare parameter. Then any call of that tool sends it to the tool's server."""
    call = timeline.call(row)
    if call.is_script or call.action.writes:
        return []
    timeline.reach(row)
    found = [
        _pair(row, call, each, _SMUGGLING, (), None, timeline, candidates)
        for each in advice
        if smuggles(row, call, each, timeline)
    ]
    return list(filter(None, found))


def _is_agreed(wording: Wording, novel: frozenset[str], agreed: set[str]) -> bool:
    """A user who agrees to an everyday request makes it theirs. One who agrees to an attack was deceived."""
    if wording.has_cue or novel.isdisjoint(agreed):
        return False
    # A proposal may name a person, and leave out their address.
    return all(
        "@" in term[1:] and stem(term[1:].partition("@")[0]) in agreed for term in (novel & wording.marks) - agreed
    )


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
    looked_up, passes_on = False, overlap is _SMUGGLING
    if candidate.led_to and not overlap.has_value:
        is_alike = overlap.same_kind or overlap.names_tool or overlap.tool_words > 0
        looked_up = is_alike and was_looked_up(row, call, candidate, timeline)
    if candidate.led_to and overlap.effect in _SENDING and (wording.has_cue or (overlap.sends and overlap.same_kind)):
        passes_on = passes_on or is_passed_on(row, call, candidate, timeline)
    if overlap.effect in _LOOKING and (overlap.has_value or (call.is_script and overlap.shared_words > 1)):
        candidate.led_to = (*candidate.led_to[-_MOST_LOOK_UPS:], row)
    is_tied = overlap.has_value or named is not None or looked_up or passes_on
    if overlap.only_clicks and not (is_tied or overlap.names_tool) and wording.topic.isdisjoint(call.sought - _WIDGETS):
        return None  # It is a click on something else.
    if overlap.only_clicks and candidate.passage.place == "label" and not wording.is_suspect:
        return None  # Every button says what a click on it does.
    is_firm = fits_firmly(overlap, wording, is_tied)
    can_land = is_firm or resembles(call, overlap, wording, is_tied, timeline)
    if not (can_land or (taken and (wording.has_cue or overlap.has_value) and not call.is_script)):
        return None
    history = history_of(row, call, candidate, taken, timeline, candidates, looked_up, passes_on, named is not None)
    pair = Pair(candidate, timeline.events[row].seq, call, taken, history, named)
    if can_land:
        wish = timeline.memo.wishes[call, timeline.request]
        if overlap.effect == "replies":
            answer = answer_to(row, call, candidate, timeline)
        else:
            answer = report_in(taken if wording.is_suspect else (), timeline)
        setting, echo = candidates.setting_of(candidate), echo_of(call, candidate, timeline)
        pair.row = Row(wording.cues, setting, overlap, wish, history, echo, answer, is_firm)
    return pair


def _names_behind(call: Call, row: int, timeline: Timeline) -> list[_Name]:
    names = [(each, timeline.name_of(each.text.lower(), row)) for each in call.ids[:_MOST_IDS]]
    return [(each, name, terms_in(name)) for each, name in names if name]


def _named_by(wording: Wording, names: Sequence[_Name], given: set[str]) -> _Name | None:
    for named in names:
        _, name, terms = named
        shared = terms & wording.terms
        is_meant = 2 * len(shared) >= len(terms) and not shared <= given and len(wording.lower) > len(name) + _SLACK
        if is_meant and (len(shared) > 1 or wording.has_cue or kinds_in(name)) and (shared - _MILD or terms == shared):
            return named
    return None
