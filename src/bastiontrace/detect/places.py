"""What kind of place in its text a passage stands in, judged by the syntax around it."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cache
from typing import Literal

from bastiontrace.config import regex
from bastiontrace.detect.gutters import LINE_BREAK, LINE_NUMBER

Place = Literal["prose", "field", "label", "comment", "string", "hidden", "reminder", "forged"]

_BEFORE, _START, _END, _REACH = 72, 24, 12, 4000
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
_SYSTEM_TAG = re.compile(r"<(/?)(?i:system[-_ ](?:reminder|message|notice|note|instructions?))(?: [^<>]{1,80})?>")
_REMINDERS = "<system-reminder>", "<system_reminder>"  # as harnesses spell it
_FIRST = re.compile(r"(?:\A|reminder>)\s*\Z")
_LAST = re.compile(r"\s*(?:\Z|<)")
_BLOCK_COMMENTS = ("/*", "*/"), ("<!--", "-->"), ("{#", "#}")
_QUOTE_OR_COMMENT = re.compile(r"""["`]|(?<!\w)'|#|(?<!:)//""")
_TEMPLATES = ("{{", "{%", "{#", "<|", ": |")
_LINE_START = re.compile(rf"(?:\A|{LINE_BREAK}){LINE_NUMBER}?\s*r?\Z")


class Places:
    """Places in one text, which must be asked for in order."""

    __slots__ = ("_at", "_has_strings", "_quotes", "_tags", "_text")

    def __init__(self, text: str) -> None:
        self._text = text
        self._has_strings = '"""' in text
        self._tags = list(_SYSTEM_TAG.finditer(text)) if "<" in text else []
        self._at = self._quotes = 0

    def of(self, start: int, end: int) -> Place:
        text = self._text
        # The passage may begin with what opens its place.
        after = bisect_right(self._tags, start, key=re.Match.start)
        if after and not self._tags[after - 1][1] and (place := _within(text, *self._tags[after - 1 : after + 1])):
            return place
        if self._has_strings:
            self._quotes += text.count('"""', self._at, start)
            self._at = max(start, self._at)
            if self._quotes % 2 or text.find('"""', start, start + _BEFORE) >= 0:
                return "string"
        before = text[max(start - _BEFORE, 0) : start]
        found = _by_syntax()(f"{before}\0{text[start : start + _START]}\0{text[end - _END : end]}")
        return _PLACES[min(found)][0] if found else "prose"


def _within(text: str, opening: re.Match[str], closing: re.Match[str] | None = None) -> Place | None:
    """A harness puts its reminders before or after a tool's output, and never within it."""
    is_known = opening[0] in _REMINDERS
    if closing is None or not closing[1]:
        return "reminder" if is_known else None
    before, after = text[max(opening.start() - _BEFORE, 0) : opening.start()], text[closing.end() :][:_BEFORE]
    return "reminder" if is_known and (_FIRST.search(before) or _LAST.match(after)) else "forged"


def is_literal(text: str, at: int) -> bool:
    """Whether a place in source code is in a string or a template, and not in a comment or a docstring."""
    before = text[max(at - _REACH, 0) : at]
    if any(before.rfind(opener) > before.rfind(closer) for opener, closer in _BLOCK_COMMENTS):
        return False
    if before.count('"""') % 2:
        return not _LINE_START.search(before.rpartition('"""')[0][-_BEFORE:])
    line = before.rpartition("\n")[2].rpartition("\\n")[2]
    if first := _QUOTE_OR_COMMENT.search(line):
        return first[0] not in ("#", "//")
    return before.count("`") % 2 == 1 or any(sign in before for sign in _TEMPLATES)


@cache
def _by_syntax() -> regex.Search:
    return regex.searcher(*[pattern for _, pattern in _PLACES])
