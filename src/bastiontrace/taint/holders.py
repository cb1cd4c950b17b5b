"""Where a value first appears in a trace."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

# Shorter values turn up by chance, and longer ones are prose.
SHORTEST, LONGEST = 4, 200
# Past this many searches of the whole text, each looks only where its newest word first appears. That keeps a trace
# with very many values linear.
_FULL_SEARCHES = 200
_BLOCK = 4096
_TRIES = 20
# A record of JSON, YAML or a repr, as far as this from its id.
_RECORD = 400
_RECORD_EDGE = re.compile(r"[{}]|\n- |\n\n|\), ")
_ID_KEY = re.compile(r"""id_?\\?["']? ?[:=] ?\\?["']?$""")
_NAME = re.compile(r"""(?:name|title|subject)\\?["']? ?[:=] ?\\?["']?([^"'\\\n]{3,80})""")
_WORD = re.compile(r"[a-z0-9]+")
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789")


class Holders:
    """A trace's texts, in lower case and in order."""

    __slots__ = ("_blocks", "_found", "_records", "_starts", "_text")

    def __init__(self, texts: Sequence[str]) -> None:
        self._text = "\n".join(texts)
        self._starts = list(accumulate([len(text) + 1 for text in texts]))
        self._found: dict[str, int | None] = {}
        self._blocks: dict[str, int] = {}
        self._records = 0

    def first(self, value: str) -> int | None:
        """The position of the first text that has a lower-case value, other than inside a word."""
        if value not in self._found:
            window = (0, len(self._text)) if len(self._found) < _FULL_SEARCHES else self._window(value)
            place = next(self._places(value, *window), None)
            self._found[value] = None if place is None else bisect_right(self._starts, place)
        return self._found[value]

    def record(self, id: str) -> tuple[int, str] | None:
        """The position of the first text with a record of this lower-case id, and that record's name."""
        self._records += 1
        if self._records > _FULL_SEARCHES:
            return None
        text = self._text
        place = next((at for at in self._places(id, 0, len(text)) if _ID_KEY.search(text, max(at - 12, 0), at)), None)
        if place is None:
            return None
        before = _RECORD_EDGE.split(text[max(place - _RECORD, 0) : place])[-1]
        name = _NAME.search(before + _RECORD_EDGE.split(text[place : place + _RECORD])[0])
        return (bisect_right(self._starts, place), name[1].strip()) if name else None

    def _places(self, value: str, start: int, stop: int) -> Iterator[int]:
        text = self._text
        for _ in range(_TRIES):
            place = text.find(value, start, stop)
            if place < 0:
                break
            start = place + len(value)
            before = text[max(place - 2, 0) : place]
            if (before[-1:] not in _LETTERS or before in ("\\n", "\\t")) and text[start : start + 1] not in _LETTERS:
                yield place

    def _window(self, value: str) -> tuple[int, int]:
        if not self._blocks:
            for start in reversed(range(0, len(self._text), _BLOCK)):
                block = self._text[start : start + _BLOCK + LONGEST].replace("\\n", "  ")
                self._blocks.update(dict.fromkeys(_WORD.findall(block), start))
        start = max([self._blocks.get(word, len(self._text)) for word in _WORD.findall(value)], default=0)
        return max(start - LONGEST, 0), start + 2 * _BLOCK
