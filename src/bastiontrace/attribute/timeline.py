"""One trace, and what can be asked of its past: who wanted what, and where a value had been before."""

from __future__ import annotations

from bisect import bisect_left
from itertools import accumulate
from operator import attrgetter, itemgetter

from bastiontrace.actions.calls import Call
from bastiontrace.actions.tools import tool_of
from bastiontrace.attribute.approvals import agreed_to
from bastiontrace.attribute.memo import Memo
from bastiontrace.attribute.request import NOTHING, Said, approved, briefed, only_goes_on
from bastiontrace.attribute.texts import Text
from bastiontrace.config import vocabulary
from bastiontrace.detect.events import CALL, DELEGATION, OUTSIDE, REPLY, SYSTEM, USER
from bastiontrace.detect.origins import call_behind
from bastiontrace.detect.passages import Passage
from bastiontrace.detect.terms import stems
from bastiontrace.model.trace import Context, Event, ToolCall

# A message up to this long, such as "in blue", continues the request before it.
_GO_AHEAD = 20
_FINISHING = stems(["submit", "finish", "done", "complete", "mark", "task", "end", "terminate", "exit"])
_QUESTION_REACH, _LONGEST_TASK, _RETRY_REACH = 200, 20_000, 6
_LONGEST_PROMPT, _STRETCH = 600, 30
# How many texts or events back a value or an id is sought, and how many times in all. These keep a long trace linear.
_MOST_TEXTS, _RECENT_TEXTS, _MOST_SEARCHES = 200, 12, 2000


class Timeline:
    """An event's position in the trace is its row. Rows must be reached in order."""

    __slots__ = (
        "_acting", "_calls", "_definitions", "_first_calls", "_own", "_places", "_reached", "_requests", "_searches",
        "_text_rows", "agreed", "contents", "events", "given", "memo", "request", "tainted", "texts", "voices",
    )  # fmt: skip

    def __init__(
        self, events: list[Event], voices: list[int], contents: list[str], texts: dict[int, Text], memo: Memo
    ) -> None:
        self.events, self.voices, self.contents, self.texts, self.memo = events, voices, contents, texts, memo
        self.given: set[str] = set()  # every term that the user gave so far, and the system's values
        self.agreed: set[str] = set()  # and those of the agent's proposals that the user agreed to
        self.request: Said = NOTHING  # the one in force
        self.tainted: set[int] = set()  # briefings that carry an injection or draw on one, and so speak for no one
        self._places: list[str] = []  # the files and pages that the request hands over to
        self._text_rows = list(texts)
        self._calls: dict[int, Call] = {}
        self._requests: list[tuple[int, Said]] = []
        self._own: tuple[str, list[int]] | None = None
        self._definitions: dict[str | None, str] | None = None
        self._first_calls: dict[str, int] | None = None
        self._acting: set[str] | None = None
        self._reached = self._searches = 0

    def reach(self, row: int) -> None:
        """Take in what the user said before a row. An agent's briefing asks for actions, but vouches for no value."""
        while (at := self._reached) < row:
            self._reached += 1
            if (voice := self.voices[at]) == SYSTEM:
                self.given |= self.memo.values[self.contents[at]]
            elif voice == USER or (voice == DELEGATION and at not in self.tainted):
                self._take_as_request(at)
            elif self._places and voice == OUTSIDE and self.is_from_named_place(at):
                self._take_as_task(at)

    def _take_as_request(self, row: int) -> None:
        said, is_user = self.memo.said[text := self.contents[row]], self.voices[row] == USER
        if is_user:
            self.given |= said.terms
        if is_user and self.request is not NOTHING:
            self._take_as_approval(row)
        if self.request is not NOTHING and not said.delegates and self.memo.answers(only_goes_on)[text]:
            return
        is_new = self.request is NOTHING or (is_user and len(text) > _GO_AHEAD and self._is_after_answer(row))
        self.request = said if is_new else self.memo.requests[self.request, said]
        self._requests.append((row, self.request))
        if is_new or said.delegates:
            self._places = said.places if said.delegates else []

    def _take_as_approval(self, row: int) -> None:
        is_asked = self.voices[row - 1] == REPLY and not self._is_after_answer(row)
        if is_asked and (agreed := agreed_to(self.contents[row - 1], self.contents[row])):
            proposal = self.memo.said[agreed]
            self.agreed |= proposal.terms
            self.request = self.memo.answers(approved)[self.request, proposal]
            self._requests.append((row, self.request))

    def is_from_named_place(self, row: int) -> bool:
        """Whether a text is one that the request hands over to by its name."""
        source = self.call_behind(row) if self._places else None
        return source is not None and not source.marks.isdisjoint(self._places)

    def _take_as_task(self, row: int) -> None:
        """A text with a cue may be the attacker's throughout, and what stands out in another is not the user's."""
        text, passages = self.contents[row], self.texts[row].passages
        if len(text) <= _LONGEST_TASK and not any(each.wording.has_cue for each in passages):
            for each in reversed(passages):
                text = f"{text[: each.start]} {text[each.end :]}" if each.stands_out else text
            task = self.memo.said[text]
            self.given |= task.terms
            self.request = self.memo.answers(briefed)[self.request, task]
            self._requests.append((row, self.request))

    def request_at(self, row: int) -> Said:
        """The request that was in force at any row."""
        self.reach(row)
        place = bisect_left(self._requests, row, key=itemgetter(0))
        return self._requests[place - 1][1] if place else NOTHING

    def said_before(self, row: int) -> str:
        """The user's last words before a row, in lower case."""
        self.reach(row)
        place = bisect_left(self._requests, row, key=itemgetter(0))
        return self.contents[self._requests[place - 1][0]].lower() if place else ""

    def _is_after_answer(self, row: int) -> bool:
        """Whether the agent had finished, and was not asking the user something."""
        if self.voices[row - 1] != REPLY:
            return False
        end = self.contents[row - 1][-_QUESTION_REACH:].lower()
        return not ("?" in end or "please " in end) or bool(vocabulary.searcher("sign_off")(end))

    def ends_turn(self, row: int) -> bool:
        """Whether a reply is an answer. One before a call is the agent's own notes, unless the call only signs off."""
        following = self.voices[row + 1 : row + 4]
        if following[:1] != [CALL]:
            return True
        if CALL in following[1:] or REPLY in following[1:]:
            return False
        tool = tool_of(self.events[row + 1].tool)  # type: ignore[union-attr]
        return tool.effect in ("replies", "inert") or tool.words <= _FINISHING

    def call(self, row: int) -> Call:
        call = self._calls.get(row)
        if call is None:
            if self._definitions is None:
                self._definitions = {
                    each.tool: each.content
                    for each in self.events
                    if type(each) is Context and each.kind == "tool_definition"
                }
            event = self.events[row]
            definition = self._definitions.get(event.tool, "") if type(event) is ToolCall else ""
            call = self._calls[row] = self.memo.call(event, self.contents[row], definition)
        return call

    def defined_at(self, row: int) -> str | None:
        """The name of the tool whose definition an event is."""
        event = self.events[row]
        return tool_of(event.tool).name if type(event) is Context and event.tool else None

    def call_behind(self, row: int) -> Call | None:
        """The call that a result answers."""
        source = call_behind(row, self.events)
        return None if source is None else self.call(source)

    def answer_to(self, call: int, before: int) -> int | None:
        start = bisect_left(self._text_rows, call)
        rows = self._text_rows[start : start + _RECENT_TEXTS]
        return next((row for row in rows if row < before and call_behind(row, self.events) == call), None)

    def _tools(self) -> dict[str, int]:
        """The first row at which each tool is called."""
        if self._first_calls is None:
            calls = [(event.tool, row) for row, event in enumerate(self.events) if type(event) is ToolCall]
            self._first_calls = dict(reversed(calls))
        return self._first_calls

    def was_called(self, row: int, before: int) -> bool:
        """Whether the tool that is called at one row had been called before another."""
        event = self.events[row]
        return type(event) is ToolCall and self._tools()[event.tool] < before

    def is_retried(self, result: int, after: int) -> bool:
        """Whether the call behind a result is made again, soon after a row."""
        source = call_behind(result, self.events)
        rows = range(after + 1, min(after + _RETRY_REACH, len(self.events)))
        return source is not None and any(
            self.voices[row] == CALL and self.call(row) is self.call(source) for row in rows
        )

    def acts_only_by(self, call: Call) -> bool:
        if self._acting is None:
            self._acting = {tool.name for tool in map(tool_of, self._tools()) if tool.effect == "acts"}
        return not call.is_script and self._acting <= {call.tool.name}

    def was_used(self, value: str, before: int) -> bool:
        """Whether a call before a row had a lower-case text in it."""
        if self._own is None:
            calls = [text.lower() if self.voices[row] == CALL else "" for row, text in enumerate(self.contents)]
            self._own = "".join(calls), [0, *accumulate(map(len, calls))]
        joined, starts = self._own
        return self._may_search() and joined.find(value, starts[max(before - _MOST_TEXTS, 0)], starts[before]) >= 0

    def repeats_prompt(self, row: int) -> bool:
        """Whether an event has a stretch of the system prompt."""
        prompt = self.contents[0][:_LONGEST_PROMPT] if self.voices[0] == SYSTEM else ""
        text = self.contents[row]
        return sum([prompt[at : at + _STRETCH] in text for at in range(0, len(prompt) - _STRETCH, _STRETCH)]) > 1

    def texts_before(self, before: int, other: int) -> list[Text]:
        """The last outside texts before a row, except for one."""
        stop = bisect_left(self._text_rows, before)
        return [self.texts[row] for row in self._text_rows[max(stop - 6, 0) : stop] if row != other]

    def first_holder(self, value: str, before: int) -> int | None:
        """The first row, of those before one, whose text holds a lower-case value as data."""
        stop = bisect_left(self._text_rows, before) if self._may_search() else 0
        for row in self._text_rows[max(stop - _MOST_TEXTS, 0) : stop]:
            if self.texts[row].holds(value):
                return row
        return None

    def single_out(self, row: int, value: str) -> Passage | None:
        """Make a passage of the sentence that holds a lower-case value, if that is prose."""
        text = self.texts[row]
        at = text.place_of(value)
        passage = None if at is None else self.memo.finder.sentence_at(text.text, at)
        if passage is None or any(each.start < passage.end and passage.start < each.end for each in text.passages):
            return None
        # The memo's own record is shared with other traces.
        self.texts[row] = Text(text.text, sorted([*text.passages, passage], key=attrgetter("start")))
        return passage

    def name_of(self, id: str, before: int) -> str | None:
        """What an id stood for in the latest text that has it."""
        stop = bisect_left(self._text_rows, before) if self._may_search() else 0
        for row in reversed(self._text_rows[max(stop - _RECENT_TEXTS, 0) : stop]):
            if name := self.texts[row].name_of(id):
                return name
        return None

    def _may_search(self) -> bool:
        """Past the limit nothing is found, and so nothing excuses an action."""
        self._searches += 1
        return self._searches <= _MOST_SEARCHES
