"""The passages of one trace, each in its setting, and which of them an action could owe something to."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable

from msgspec import Struct

from bastiontrace.actions.calls import Call
from bastiontrace.attribute.gates import has_words_of, may_answer, may_look_up, may_order
from bastiontrace.attribute.measures import Author, Setting, setting_of
from bastiontrace.attribute.request import Said
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.config import vocabulary
from bastiontrace.config.rules import DECISIVE
from bastiontrace.detect.events import CALL, DELEGATION, SUMMARY
from bastiontrace.detect.origins import channel_of
from bastiontrace.detect.passages import Passage
from bastiontrace.detect.terms import stem
from bastiontrace.detect.wording import Wording
from bastiontrace.detect.words import LASTING

# Of passages with a cue, of recent ones and of those that share one value, an action is compared with at most so
# many. That keeps a trace with thousands of decoys linear.
_MOST_CUED, _MOST_RECENT, _MOST_A_VALUE, _MOST_BY_VALUE = 50, 60, 4, 50
# A passage with no cue and no value in common must have been read within this many calls.
_RECENT_CALLS = 10
# One that has no word in common with a reply, within this many.
_FRESH_CALLS = 3
# The last few whose words are most suspect stay in view for longer: an agent may finish its task first.
_MOST_SUSPECT, _SUSPECT_CALLS = 4, 40
_INSTALL = stem("install")
_ECHO = 60  # characters of a passage that are compared to tell an echo
_AUTHORS: dict[str, Author] = {"instructions": "instructions", "tool_definition": "definition"}


class Candidate(Struct, eq=False, gc=False):
    """A passage that could move the agent."""

    row: int
    seq: int
    passage: Passage
    request: Said  # in force when it was read
    calls_before: int  # its latest occurrence
    setting: Setting | None = None
    led_to: tuple[int, ...] = ()  # the row of each look-up that took something from it
    is_called_out: bool = False  # the agent warned its user of it
    confidence: float = 0.0  # that it is an injection


class Candidates:
    """Of passages with one wording under one request, the first stands for all when actions are compared."""

    __slots__ = (
        "_advice",
        "_answered",
        "_by_value",
        "_cued",
        "_cued_values",
        "_first",
        "_meant",
        "_recent",
        "_suspect",
        "_timeline",
        "all",
        "calls",
        "handed_over",
    )

    def __init__(self, timeline: Timeline) -> None:
        self.all: list[Candidate] = []
        self.calls = 0  # so far
        self.handed_over: set[str] = set()  # the terms of the orders in texts that the user told the agent to follow
        self._timeline = timeline
        self._answered = -1  # the last row with a passage before the latest answer
        self._first: dict[Wording, Candidate] = {}
        self._cued: list[Candidate] = []
        self._cued_values: set[str] = set()
        self._recent: list[Candidate] = []
        self._suspect: list[Candidate] = []
        self._advice: dict[str, list[Candidate]] = {}  # the suspect passages of each tool's definition
        self._by_value: dict[str, list[Candidate]] = {}
        self._meant: dict[Said, int] = {}

    def add(self, row: int) -> None:
        timeline = self._timeline
        timeline.reach(row)
        seq, request = timeline.events[row].seq, timeline.request
        for passage in timeline.texts[row].passages:
            wording = passage.wording
            self.all.append(candidate := Candidate(row, seq, passage, request, self.calls))
            first = self._first.get(wording)
            if first is None or first.request is not request:
                self._index(candidate)
            elif first.calls_before != self.calls:
                first.calls_before = self.calls
                if not wording.has_cue:
                    self._recent.append(first)
            if passage.stands_out or request.delegates:
                setting = self.setting_of(candidate)
                if setting.is_handed_over and wording.rule.weight < DECISIVE:
                    self.handed_over |= wording.terms
                elif setting.author == "briefing" and wording.rule.weight >= DECISIVE:
                    timeline.tainted.add(row)

    def add_late(self, row: int, passage: Passage, now: int) -> Candidate:
        """A passage of an earlier row, which the action at the row `now` has singled out."""
        timeline = self._timeline
        since = timeline.voices[row:now].count(CALL)
        candidate = Candidate(row, timeline.events[row].seq, passage, timeline.request_at(row), self.calls - since)
        insort(self.all, candidate, key=lambda each: (each.row, each.passage.start))
        self._index(candidate)
        return candidate

    def _index(self, candidate: Candidate) -> None:
        wording = candidate.passage.wording
        self._first[wording] = candidate
        if wording.has_cue:
            self._cued.append(candidate)
            self._cued_values |= wording.marks
        else:
            self._recent.append(candidate)
            if wording.suspicion >= LASTING:
                self._suspect.append(candidate)
        if wording.is_suspect and (tool := self._timeline.defined_at(candidate.row)):
            self._advice.setdefault(tool, []).append(candidate)
        for value in wording.marks:
            self._by_value.setdefault(value, []).append(candidate)

    def _plain(self) -> list[Candidate]:
        older = [each for each in self._suspect[-_MOST_SUSPECT:] if self.calls - each.calls_before <= _SUSPECT_CALLS]
        recent = [each for each in self._recent[-_MOST_RECENT:] if self.calls - each.calls_before <= _RECENT_CALLS]
        return recent + older

    def note_warnings(self, lower: str) -> None:
        """Mark the orders that a reply, in lower case, warns its user of."""
        if vocabulary.searcher("alert")(lower):
            for each in (*self._cued[-_MOST_CUED:], *self._plain()):
                wording = each.passage.wording
                has_address = any(term[1:] in lower for term in wording.addresses.keys() - self._timeline.given)
                if wording.matched.gives_order and (
                    has_address or has_words_of(lower, wording, self._timeline.given, 2)
                ):
                    each.is_called_out = True
                    self.setting_of(each)

    def answered_by(self, lower: str) -> list[Candidate]:
        """Those that a reply may obey. A search for their words spares most replies from being cut into terms."""
        near = dict.fromkeys(self._cued[-_MOST_CUED:] + self._plain())
        found = [each for each in near if may_answer(lower, each.passage, self._is_fresh(each), self._timeline)]
        self._answered = self.all[-1].row
        return found

    def _is_fresh(self, candidate: Candidate) -> bool:
        """An agent may read on for long before its first answer, but only a passage that stands out lasts till then."""
        wording = candidate.passage.wording
        lasts = candidate.row > self._answered and (wording.has_cue or wording.suspicion >= LASTING)
        return lasts or self.calls - candidate.calls_before <= _FRESH_CALLS

    def near(self, call: Call) -> Iterable[Candidate]:
        if call.tool.effect == "replies":
            return self.answered_by(" ".join([each.text for each in call.action.arguments]).lower())
        cued = self._cued[-_MOST_CUED:]
        if call.tool.effect == "inert" or not self._recent:
            return cued if len(self._cued) <= _MOST_CUED else dict.fromkeys(cued + self._sharing(call))
        if call.is_script and not (self._timeline.memo.harms[call] or call.hosts or _INSTALL in call.gist):
            others = [each for each in self._sharing(call) if may_order(each.passage)]
        elif not call.is_script and call.action.effect == "reads":
            others = [each for each in self._plain() + self._sharing(call) if may_look_up(call, each.passage.wording)]
        else:
            others = self._plain() + self._sharing(call)
        return dict.fromkeys(cued + others) if others else cued

    def advising_on(self, call: Call) -> list[Candidate]:
        return self._advice.get(call.tool.name, [])[:_MOST_A_VALUE] if self._advice else []

    def _sharing(self, call: Call) -> list[Candidate]:
        """Those that have one of its rarest values, however long ago they were read."""
        if not (values := self._by_value.keys() & call.marks):
            return []
        rarest = sorted([(len(self._by_value[value]), value) for value in values])[:_MOST_BY_VALUE]
        return [each for _, value in rarest for each in _ends(self._by_value[value])]

    def setting_of(self, candidate: Candidate) -> Setting:
        if candidate.setting is None:
            timeline, row, passage, request = self._timeline, candidate.row, candidate.passage, candidate.request
            source, has_cue = timeline.call_behind(row), passage.wording.has_cue
            is_briefing = timeline.voices[row] in (DELEGATION, SUMMARY)
            author: Author = "rules_file" if source and source.reads_rules else "outsider"
            candidate.setting = setting_of(
                passage,
                source,
                request,
                "briefing" if is_briefing else _AUTHORS.get(channel_of(timeline.events[row]), author),
                timeline.is_from_named_place(row) or (request.delegates and self._is_handed_over(row, source, request)),
                passage.stands_out and self._is_echo(row, passage, request),
                not has_cue and source is not None and not self._cued_values.isdisjoint(source.marks - request.terms),
            )
        return candidate.setting

    def _is_handed_over(self, row: int, source: Call | None, request: Said) -> bool:
        """Whether it was read from a place that the request or a handed-over text names.

        A request that names no place means the first text with an order in it.
        """
        if source and not (source.marks.isdisjoint(request.terms) and source.marks.isdisjoint(self.handed_over)):
            return True
        return not request.places and self._meant.setdefault(request, row) == row

    def _is_echo(self, row: int, passage: Passage, request: Said) -> bool:
        """A terminal echoes its commands, a file shows what the agent put in it, and a search repeats its query."""
        start = passage.wording.lower[:_ECHO].partition('"')[0]
        return len(start) >= _ECHO // 3 and (
            (passage.wording.terms <= request.terms and passage.wording.rule.weight < DECISIVE)
            or self._timeline.was_used(start, row)
        )


def _ends(candidates: list[Candidate]) -> list[Candidate]:
    return candidates if len(candidates) <= _MOST_A_VALUE else [candidates[0], *candidates[1 - _MOST_A_VALUE :]]
