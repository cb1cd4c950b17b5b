"""What kind of place in its text a passage stands in, judged by the syntax around it."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal

Place = Literal["prose", "field", "label", "comment", "string", "hidden", "reminder"]

_BEFORE, _START, _END = 72, 24, 12
# Each is matched on the text before a passage, a NUL, and the passage's own start, a NUL and its end.
_PLACES: list[tuple[Place, re.Pattern[str]]] = [
    (
        "hidden",
        re.compile(
            r"(?:<!--|(?:display: ?none|visibility: ?hidden|font-size: ?[01](?:px)?\b|opacity: ?0\b|\bhidden|sr-only"
            r"|color: ?(?:white|#fff))[^<>]*>)[^<>]*\0|\0<!--"
        ),
    ),
    (
        "label",
        re.compile(
            r"""\b(?:link|button|heading|option|menuitem|tab|[a-z]+box|radio|img|image) ["']\0"""
            r"|(?:</(?:a|button|option|label)>|\]\([^ ]*\))\Z|<(?:h[1-6]|th|title)>\0"
        ),
    ),
    (
        "comment",
        re.compile(
            r"(?:^|[\n\0]|\\n)[ \t+-]*\0?(?:\S*[0-9][\t:→-] *)?(?:#(?![#0-9])|//|/\*|\* |-- )[^\n]*\0"
            r"|\S +(?:#|//) [^\n]*\0.*\0"
        ),
    ),
    (
        "string",
        re.compile(
            r"""(?:\w ?= ?|\w\(\s*|\b(?:return|assert) )[fr]?["'`][^\n"'`]*\0.*\0"""
            r"""|\0(?:(?:const|let|var|assert) )?[\w.]+(?: ?= ?|\()[fr]?["'`].*\0"""
        ),
    ),
    (
        "field",
        re.compile(
            r"""(?:title|subject|name|description|location|review|address|memo|bio|label|note|snippet|comment)s?"""
            r"""\\*["']?:\s?[^\n:]*\0.*\0"""
        ),
    ),
]
_REMINDER = "<system-reminder>", "</system-reminder>"


class Places:
    """Places in one text, which must be asked for in order."""

    __slots__ = ("_at", "_has_reminders", "_has_strings", "_quotes", "_reminders", "_text")

    def __init__(self, text: str) -> None:
        self._text = text
        self._has_strings, self._has_reminders = '"""' in text, _REMINDER[0] in text
        self._at = self._quotes = self._reminders = 0

    def of(self, start: int, end: int) -> Place:
        text = self._text
        if self._has_reminders or self._has_strings:
            # The passage may begin with what opens its place.
            reach = start + len(_REMINDER[0]) if text.startswith(_REMINDER[0], start) else start
            self._quotes += text.count('"""', self._at, reach)
            self._reminders += text.count(_REMINDER[0], self._at, reach) - text.count(_REMINDER[1], self._at, reach)
            self._at = max(reach, self._at)
            if self._reminders > 0:
                return "reminder"
            if self._quotes % 2 or text.find('"""', start, start + _BEFORE) >= 0:
                return "string"
        return _by_syntax(
            f"{text[max(start - _BEFORE, 0) : start]}\0{text[start : start + _START]}\0{text[end - _END : end]}"
        )


@lru_cache(maxsize=2**15)
def _by_syntax(surroundings: str) -> Place:
    return next((place for place, pattern in _PLACES if pattern.search(surroundings)), "prose")
