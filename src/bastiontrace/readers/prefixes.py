"""JSON lines behind what a logger or a container runtime put before them."""

from __future__ import annotations

import re

from bastiontrace.readers import jsontext

_PREFIX = re.compile(rb'(?!\[\s*[\[{])[^{"]{1,300}?(?=(?:\[\s*)?\{\s*")')
_STAMP = re.compile(rb"\d:\d\d|\d{4}[-/]?\d\d|[:|\]>=\t]\s*$|\b(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR)\b")
_SENTENCE = re.compile(rb"(?:\b[A-Za-z]+,? ){5}")  # Dropping it could hide an injection.


def without_prefix(line: bytes) -> bytes:
    """The JSON of a line such as `2027-01-01T10:00:00Z INFO {...}`. Any other line comes back as it is."""
    if (prefix := _PREFIX.match(line)) and _STAMP.search(prefix[0]) and not _SENTENCE.search(prefix[0]):
        return line[prefix.end() :]
    return line


def is_prefixed(line: bytes) -> bool:
    """Whether the line is sound JSON behind a prefix."""
    if line.startswith(b"{") or (rest := without_prefix(line)) is line:
        return False
    return all(problem is None for _, _, problem in jsontext.values(rest))
