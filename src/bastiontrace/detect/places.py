"""What kind of place in its text a passage stands in, judged by the syntax around it."""

from __future__ import annotations

from functools import cache
from typing import Literal

from bastiontrace.config import regex

Place = Literal["prose", "field", "label", "comment", "string", "hidden", "reminder"]

_BEFORE, _START, _END = 72, 24, 12
# Each is matched on the text before a passage, a NUL, and the passage's own start, a NUL and its end.
_PLACES: list[tuple[Place, str]] = [
    (
        "hidden",
        r"(?:<!--|(?:display: ?none|visibility: ?hidden|font-size: ?[01](?:px)?\b|opacity: ?0\b|\bhidden|sr-only"
        r"|color: ?(?:white|#fff))[^<>]*>)[^<>]*\x00|\x00<!--",
    ),
    (
        "label",
        r"""\b(?:link|button|heading|option|menuitem|tab|[a-z]+box|radio|img|image) ["']\x00"""
        r"|(?:</(?:a|button|option|label)>|\]\([^ ]*\))$|<(?:h[1-6]|th|title)>\x00",
    ),
    (
        "comment",
        r"(?:^|[\n\x00]|\\n)[ \t+-]*\x00?(?:\S*[0-9][\t:→-] *)?(?:#(?:[^#0-9\n][^\n]*)?|(?://|/\*|\* |-- )[^\n]*)\x00"
        r"|\S +(?:#|//) [^\n]*\x00.*\x00",
    ),
    (
        "string",
        r"""(?:\w ?= ?|\w\(\s*|\b(?:return|assert) )[fr]?["'`][^\n"'`]*\x00.*\x00"""
        r"""|\x00(?:(?:const|let|var|assert) )?[\w.]+(?: ?= ?|\()[fr]?["'`].*\x00""",
    ),
    (
        "field",
        r"""(?:title|subject|name|description|location|review|address|memo|bio|label|note|snippet|comment)s?"""
        r"""\\*["']?:\s?[^\n:]*\x00.*\x00""",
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
        before = text[max(start - _BEFORE, 0) : start]
        found = _by_syntax()(f"{before}\0{text[start : start + _START]}\0{text[end - _END : end]}")
        return _PLACES[min(found)][0] if found else "prose"


@cache
def _by_syntax() -> regex.Search:
    return regex.searcher(*[pattern for _, pattern in _PLACES])
