"""The mails, comments or rows in a tool's result, each with its id and its sender."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import pairwise

from msgspec import Struct

from bastiontrace.config import regex

_ID = r"_?id_?|u?uid|(?:message|msg|e?mail|comment|file|doc|document|ticket|event|record|note)[_-]?id|number"
_SENDER = r"from|sender|author|user|username|owner|reporter|created_?by"
_KEY = re.compile(f"(?P<sender>{_SENDER})|(?P<id>{_ID})", re.IGNORECASE)
_OF_A_PERSON = ("address", "email", "login", "name")
_BRACKETED = re.compile(r"""\s*(?:\[\s*)?(?:\{\s*["']|\w{1,40}\(\w{1,40}=)""")
# A string is taken whole, so that what it says cannot pass for a field. It need not end, which keeps the time linear.
_TOKEN = re.compile(
    r"""(?:["']?(?<!\w)(\w{1,30}+)["']? ?[:=] ?)?("(?>[^"\\]++|\\.)*+"?|'(?>[^'\\]++|\\.)*+'?|[0-9]++|[{}()])""",
    re.DOTALL,
)
_ENVELOPE = re.compile(r"""\[?\{(?:"type": ?"text", ?)?"\w{1,20}": ?"(?=\[?\{\\")""")
_LIST = re.compile(r"\n- \w+:[^\n]*+\n+  ")
_ITEM = re.compile(r"\n(?=\S)")
_ITEM_FIELD = re.compile(rf"""\n[- ] ({_ID}|{_SENDER}): ["']?([^\n"']+)""")
_HEADER = re.compile(rf"(?:\n[\t *#0-9.-]{{0,8}}| \| )({_ID}|from|sender|author)\**:\** +([^\n|]+)", re.IGNORECASE)
_LONGEST_VALUE, _LONGEST_HEAD, _MOST_NESTED = 60, 300, 200


class Record(Struct, gc=False):
    start: int
    end: int
    id: str = ""
    sender: str = ""


def record_at(text: str, at: int) -> Record | None:
    """The innermost record around a position."""
    return _around(text, at) or _in_envelope(text, at)


def _around(text: str, at: int) -> Record | None:
    lines, edges = _as_list(text)
    if 0 < (after := bisect_right(edges, at)) < len(edges):
        # An item says all by itself, so the others are not read.
        item = _item(lines, edges[after - 1], edges[after])
        return item if at < item.end and (item.id or item.sender) else None
    records = records_in(text)
    before = bisect_right(records, at, key=lambda each: each.start)
    around = (records[n] for n in range(before - 1, max(before - _MOST_NESTED, -1), -1) if at < records[n].end)
    return next(around, None)


def _in_envelope(text: str, at: int) -> Record | None:
    """Some APIs wrap a tool's JSON in a string. The record's span is then one within that string."""
    if not (envelope := _ENVELOPE.match(text)):
        return None
    start = envelope.end()
    return _around(_unescaped(text, start), at - start - text.count('\\"', start, at))


@lru_cache(maxsize=4)
def _unescaped(text: str, start: int) -> str:
    return text[start:].replace('\\"', '"')


@lru_cache(maxsize=32)
def records_in(text: str) -> list[Record]:
    """Those of JSON, a repr, a YAML list, or plain text with headers, in the order of their starts."""
    found: Iterable[Record]
    lines, edges = _as_list(text)
    if edges:
        found = [_item(lines, *span) for span in pairwise(edges)]
    elif _BRACKETED.match(text):
        found = _in_brackets(text) if _has_field()(text) else ()
    else:
        found = _under_headers(lines)
    return sorted([each for each in found if each.id or each.sender], key=lambda each: each.start)


@lru_cache(maxsize=32)
def _as_list(text: str) -> tuple[str, list[int]]:
    """The text after a line break and, if it is a YAML list, the edges of its items."""
    lines = f"\n{text}"  # This lets a pattern start with a literal, which is far quicker to seek.
    is_list = not _BRACKETED.match(text) and _LIST.search(lines)
    return lines, [*[each.start() for each in _ITEM.finditer(lines)], len(lines)] if is_list else []


@cache
def _has_field() -> regex.Search:
    return regex.searcher(rf"""(?i)\b(?:{_ID}|{_SENDER})["']? ?[:=]""")


@lru_cache(maxsize=1024)
def _field_of(key: str) -> str | None:
    return found.lastgroup if (found := _KEY.fullmatch(key)) else None


def _fill(record: Record, key: str, value: str) -> None:
    if (field := _field_of(key)) and not getattr(record, field):
        setattr(record, field, value.strip(" \r\"'")[:_LONGEST_VALUE])


def _in_brackets(text: str) -> Iterator[Record]:
    # With each open record, the one whose sender it describes, if any.
    opened: list[tuple[Record, Record | None]] = []
    for token in _TOKEN.finditer(text):
        key, value = token[1] or "", token[2]
        if value in "{(":
            outer, described = opened[-1] if opened else (None, None)
            opened.append((Record(token.start(2), len(text)), outer if _field_of(key) == "sender" else described))
        elif opened and value in "})":
            record, described = opened.pop()
            record.end = token.end()
            if not described:
                yield record
        elif opened and key:
            record, described = opened[-1]
            if described and key.lower().endswith(_OF_A_PERSON):
                record, key = described, "sender"
            _fill(record, key, value)
    yield from [record for record, described in opened if not described]


@lru_cache(maxsize=32)
def _item(lines: str, start: int, end: int) -> Record:
    record = Record(start, end - 1)
    for key, value in _ITEM_FIELD.findall(lines, start, end):
        _fill(record, key, value)
    return record


def _under_headers(text: str) -> Iterator[Record]:
    record, last = Record(0, 0), -_LONGEST_HEAD
    for header in _HEADER.finditer(text):
        at = header.start()
        is_taken = record.sender if _field_of(header[1]) == "sender" else record.id
        if is_taken or at - last >= _LONGEST_HEAD or "\n\n" in text[last : at + 1]:
            record.end = at
            yield record
            record = Record(at, len(text))
        _fill(record, header[1], header[2])
        last = header.end()
    yield record
