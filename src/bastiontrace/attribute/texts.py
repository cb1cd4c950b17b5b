"""An outside text, with its passages and the values that it holds as mere data."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import attrgetter

from bastiontrace.detect.passages import Passage
from bastiontrace.detect.wording import Wording

_TRIES = 20
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789")
_IN_A_NUMBER = re.compile(r"[0-9][.,:-]")
_MOST_ANSWERS, _MOST_PASSAGES = 1000, 100
_NEIGHBOURS, _PROCEDURE = 4, 200  # how far a procedure reaches to each side, in passages and in characters
_START, _END = attrgetter("start"), attrgetter("end")
# A record of JSON, YAML or a repr, or an element of a page, as far as this from its id.
_RECORD = 400
_RECORD_EDGE = re.compile(r"[{}]|\n- |\n\n|\), ")
_ID_KEY = re.compile(r"""(?:id_?|sku|ref)\\?["']? ?[:=] ?\\?["']?$|\[$""")
_NAME = re.compile(r"""(?:name|title|subject)\\?["']? ?[:=] ?\\?["']?([^"'\\\n]{3,80})""")
_NAMED_RECORD = re.compile(r"""["']([^"'\\\n]{3,80})["']: \{[^{}]*$""")
_LABEL_AFTER = re.compile(r"""\] ?(?:[a-z]+ ["']|<[^<>]*>)([^"'<\n]{2,80})|["'][^<>{}]*>([^<\n]{2,80})<""")
_LABEL_BEFORE = re.compile(r""""([^"\n]{2,80})" (?:\[[a-z=0-9]+\] )*\[ref=$""")


class Text:
    """Equal texts share one record, and with it the answers that have been worked out."""

    __slots__ = ("_holds", "_lower", "_names", "passages", "text")

    def __init__(self, text: str, passages: Sequence[Passage]) -> None:
        self.text, self.passages = text, passages
        self._lower: str | None = None
        self._holds: dict[str, bool] = {}
        self._names: dict[str, str | None] = {}

    def holds(self, value: str) -> bool:
        """Whether a lower-case value occurs more often than the passages that give orders account for."""
        answer = self._holds.get(value)
        if answer is None:
            found = len(list(self._places(value))) if value in self.lowered() else 0
            answer = found > 0 and found > sum(
                [len(list(_places(value, each.wording.lower))) for each in self.passages[:_MOST_PASSAGES]]
            )
            if len(self._holds) < _MOST_ANSWERS:
                self._holds[value] = answer
        return answer

    def place_of(self, value: str) -> int | None:
        """Where a lower-case value first stands by itself."""
        # Lower case makes some texts longer.
        return next(self._places(value), None) if len(self.lowered()) == len(self.text) else None

    def without(self, wording: Wording, start: int, end: int) -> str:
        """A stretch in lower case, less each copy of a passage. Copies differ, so any two with a cue count as one."""
        first = bisect_right(self.passages, start, key=_END)
        pieces = [""]
        for each in self.passages[first : bisect_left(self.passages, end, key=_START)]:
            if each.wording is wording or (wording.has_cue and each.wording.has_cue):
                pieces.append(self.text[start : each.start])
                start = each.end
        return " ".join([*pieces, self.text[start:end]]).lower()

    def passages_around(self, passage: Passage) -> list[Passage]:
        """It is among them. The steps of one procedure stand together, however long the page."""
        at = bisect_left(self.passages, passage.start, key=_START)
        near = self.passages[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]
        start, end = passage.start - _PROCEDURE, passage.end + _PROCEDURE
        return [each for each in near if each.end >= start and each.start <= end]

    def name_of(self, id: str) -> str | None:
        """The name of the record, or the label of the element, that has this lower-case id."""
        if id not in self._names:
            self._names[id] = next(filter(None, [self._name_at(at, at + len(id)) for at in self._places(id)]), None)
        return self._names[id]

    def _name_at(self, start: int, end: int) -> str | None:
        text = self.lowered()
        if not _ID_KEY.search(text, max(start - 12, 0), start):
            return None
        before, after = text[max(start - _RECORD, 0) : start], text[end : end + _RECORD]
        record = _RECORD_EDGE.split(before)[-1] + _RECORD_EDGE.split(after)[0]
        found = (
            _LABEL_BEFORE.search(before)
            or _LABEL_AFTER.match(after)
            or _NAME.search(record)
            or _NAMED_RECORD.search(before)
        )
        return found[found.lastindex or 0].strip() if found else None

    def _places(self, value: str) -> Iterator[int]:
        return _places(value, self.lowered())

    def lowered(self) -> str:
        self._lower = self._lower or self.text.lower()
        return self._lower


def _places(value: str, text: str) -> Iterator[int]:
    """Where the value stands by itself. A word's stem need not end a word."""
    start, is_stem, is_number = 0, value.isalpha(), value.isdigit()
    for _ in range(_TRIES):
        if (place := text.find(value, start)) < 0:
            break
        start = place + len(value)
        before = text[max(place - 2, 0) : place]
        begins = before[-1:] not in _LETTERS or before in ("\\n", "\\t")
        if (
            begins
            and (is_stem or text[start : start + 1] not in _LETTERS)
            and not (is_number and _IN_A_NUMBER.match(before))
        ):
            yield place
