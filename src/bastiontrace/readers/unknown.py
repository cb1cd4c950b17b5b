"""A file in no known format: either plainly not a log, or a row that says what was seen."""

from __future__ import annotations

import re

from bastiontrace.readers.damage import at
from bastiontrace.readers.log import Log

_LOG_NAME = re.compile(r"\.(jsonl|ndjson|eval)(\.\d+)?(\.gz|\.zstd?)?$", re.IGNORECASE)
_JSON_NAME = re.compile(r"\.json(\.gz|\.zstd?)?$", re.IGNORECASE)
_CAPTURE_NAME = re.compile(r"\.(log|out)(\.\d+)?(\.gz|\.zstd?)?$")  # may have a banner before its records
_LOG_KEY = re.compile(
    rb'"(role|messages|conversations?|events|steps|turns|history|trajectory|spans|observations?'
    rb'|tool|tool_?(calls?|results?|name|use)|trace_?id)"\s*:\s*["\[{]',
    re.IGNORECASE,
)
# Claude Code leaves such a file behind for a session in which nothing was said.
_SESSION_NAME = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.jsonl$")
_ADVICE = "docs/formats.md lists the formats; name one with --input-format, or write native traces"


def may_be_log(log: Log) -> bool:
    """Whether a file that a folder walk came across deserves a closer look."""
    start = log.opening().lstrip(b"\xef\xbb\xbf \t\r\n")
    if start.startswith((b"{", b"[")) or _LOG_NAME.search(log.path) or _JSON_NAME.search(log.path):
        return True
    return bool(log.fault and not start) or bool(_CAPTURE_NAME.search(log.path) and b'\n{"' in start)


def complaint(log: Log, named: bool) -> str | None:
    """Why the file cannot be read; None if it is to be passed over."""
    opening = log.opening()
    record = next(log.preview(), None)
    line, _, problem = next(log.records(), (1, None, None))
    suspect = _LOG_NAME.search(log.path) or _LOG_KEY.search(opening) or (_JSON_NAME.search(log.path) and problem)
    if log.fault:
        return at(log.path, line, log.fault)
    if not opening.strip():
        expected = named or ((suspect or _JSON_NAME.search(log.path)) and not _SESSION_NAME.search(log.path))
        return at(log.path, 1, "the file is empty; check that the logger ran") if expected else None
    if not named and not suspect:
        return None
    if problem:
        return at(log.path, line, f"{problem}. No known format was recognised: {_ADVICE}")
    seen = f"an object with the keys {', '.join(list(record)[:8]):.200}" if record else "no JSON object"
    return at(log.path, line, f"unknown format: saw {seen}; {_ADVICE}")
