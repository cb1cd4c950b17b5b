"""Values that an earlier text names: a file's next part, a query's result, what a call asked for or a field holds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from bastiontrace.secrets import fields, printers, tables
from bastiontrace.secrets.cells import (
    BRACKETED,
    PREFIX,
    RULE,
    are_headings,
    are_usual,
    bare,
    cells_of,
    escaped_texts,
    is_usual,
    items_of,
    names_in,
    packed_row,
    unquoted,
)

_MOST_OPEN = 4
_PARALLEL_CALLS = 4
_LONGEST_CALL = 4000
_SAMPLE = 3  # of a text's first lines, which must all be rows
_QUERY_OUTPUT = "(|\t,"
_SELECT = re.compile(r"(?i)\bselect (?:distinct )?([^;()]{1,500}?)\sfrom\b")
_CREATE = re.compile(r"(?i)\bcreate table (?:if not exists )?([\w.\"`]+)\s*\(((?>[^()]|\([^()]*+\)){1,4000}+)\)")
_CONSTRAINT = re.compile(r"(?i)primary|foreign|unique|constraint|check|key|index")
_ASKS = re.compile(
    r"""(?:\b(?:cat |printenv |echo "?\$\{?|auth |ecr )|^\{"\w*(?:path|file|name|id)":"(?=[^"]*+"\}$))"""
    r"""[\w./~-]*?([\w-]{1,60})(?:\.txt)?\}?"*[,}]"""
)
# Files and outputs that hold one value.
_HOLDS_SECRET = r"/run/secrets/|\b(?:master|secret|private)\.key\b|output -raw \w*(?:password|secret|token|key)"
ASKING_SIGN = f"{printers.SIGN}|{_HOLDS_SECRET}|{fields.sign()}"
_STATUS = re.compile(r"(?i)(?:done|okay|success\w*|error|fail\w*|\w+ed)[.!]?|.*[:/]")
# These more likely belong to some other table.
_NO_SECRET = re.compile(r"[$€£]?-?(?:\d{1,5}|[\d,]+\.\d+)|\d{4}-\d\d-.*|[\[{<].*|.* .*")


class Heading(NamedTuple):
    cells: tuple[str, ...]
    delimiters: str  # a bracket stands for rows as lists or tuples
    reach: int = 0  # how many of the next texts may hold its rows, or 0 for all
    table: str = ""  # its name, if its rows come only from statements that give it
    field: str = ""  # the ref of a page's password field, if its rows are what is typed there


@lru_cache(maxsize=256)
def headings_in(text: str) -> list[Heading]:
    """The headings with a secret's column that a text gives."""
    found = [Heading(tuple(cells), delimiter) for cells, delimiter in tables.headings_in(text)]
    found += [Heading(("password",), "", field=ref) for ref in fields.password_fields(text)]
    if (is_call := text.startswith('{"') and len(text) < _LONGEST_CALL) or "TABLE" in text or "e table" in text:
        flat = re.sub(r"\\+[nt]|\n", " ", text).replace("\\", "")
        found += _asked_for(flat) if is_call else ()
        found += map(_schema, _CREATE.finditer(flat))
    return [heading for heading in dict.fromkeys(found) if names_in(heading.cells)][-_MOST_OPEN:]


def _asked_for(call: str) -> Iterator[Heading]:
    for listed in _SELECT.findall(call):
        columns = tuple(bare(re.split(r"[ .]", column.strip())[-1]) for column in listed.split(","))
        yield Heading(columns, _QUERY_OUTPUT, _PARALLEL_CALLS if len(columns) > 1 else 1)
    if printers.may_print_credential(call) or re.search(_HOLDS_SECRET, call):
        yield Heading(("secret",), "\t", 1)
    for name in _ASKS.findall(call):
        if name == "htpasswd":
            yield Heading(("user", "password"), ":", 1)
        elif name != "passwd":  # /etc/passwd has none.
            yield Heading((name,), "\t", 1)


def _schema(statement: re.Match[str]) -> Heading:
    columns = (bare(words[0]) for part in re.sub(r"\([^()]*\)", "", statement[2]).split(",") if (words := part.split()))
    table = bare(statement[1].rpartition(".")[2])
    return Heading(tuple(name for name in columns if not _CONSTRAINT.fullmatch(name)), _QUERY_OUTPUT, table=table)


def named_cells(texts: Sequence[str], headed: Collection[str]) -> list[str]:
    """As `tables.named_cells`, for the texts of one trace in order. Only those in `headed` may give a heading."""
    if not any(map(headings_in, headed)):
        return []
    opened: dict[Heading, int] = {}
    found = []
    for at, text in enumerate(texts):
        own = headings_in(text) if text in headed else []
        for heading in own:
            opened.pop(heading, None)
            opened[heading] = at
        for heading, start in list(opened.items()) if opened else ():
            if len(opened) > _MOST_OPEN or 0 < heading.reach < at - start:
                del opened[heading]
            elif heading.field:
                if heading in own or heading.field not in text:
                    continue
                found.append(tables.as_lines(("password", each) for each in fields.typed_into(heading.field, text)))
                if (heading.field, False) in fields.elements(text):  # Each page numbers its elements afresh.
                    del opened[heading]
            elif heading.table:
                found.append(_pairs(heading, _of_table(heading, text, texts[at - 1] if at else "")))
            elif heading not in own:
                found.append(_pairs(heading, _rows(heading, text)))
    return list(filter(None, found))


def _pairs(heading: Heading, rows: Iterator[list[str]]) -> str:
    names = names_in(heading.cells)
    return tables.as_lines((name, row[at]) for row in rows for at, name in names if not _NO_SECRET.fullmatch(row[at]))


def _of_table(heading: Heading, text: str, before: str) -> Iterator[list[str]]:
    name = rf"""[\w.\\"`]*?\b{re.escape(heading.table)}\b[\\"`]*"""
    for layer in _layers(text) if heading.table in text else ():
        for values in re.findall(rf"(?i)\binto {name}\s+values\s*(.*(?:(?<=,)\n.*)*)", layer):
            yield from _bracketed(values, len(heading.cells))
    if heading.table in before and re.search(rf"(?i)\*\s+from {name}", before):
        yield from _rows(heading, text)


def _layers(text: str, depth: int = 2) -> Iterator[str]:
    """The text, and the output that it wraps in JSON."""
    yield text
    for inner in escaped_texts(text) if depth and text.startswith(("{", "[", '"')) else ():
        yield from _layers(inner, depth - 1)


def _rows(heading: Heading, text: str) -> Iterator[list[str]]:
    for layer in _layers(text):
        for delimiter in heading.delimiters:
            rows = _listed(layer, heading) if delimiter == "(" else _delimited(layer, delimiter, list(heading.cells))
            if (first := list(islice(rows, 2))) and not _has_own_heading(first):
                yield from first
                yield from rows
                break


def _listed(text: str, heading: Heading) -> Iterator[list[str]]:
    start = re.search(r"""(?:\A\(|\[\s*[\[(])\s*['"\d]""", text[:200])
    return _bracketed(text[start.start() :] if start else "", len(heading.cells))


def _bracketed(text: str, width: int) -> Iterator[list[str]]:
    for group in BRACKETED.finditer(text):
        if len(row := items_of(group[1].rstrip(", \n"))) == width:
            yield list(map(unquoted, row))


def _delimited(text: str, delimiter: str, headings: list[str]) -> Iterator[list[str]]:
    """The rows of a text that begins with them, perhaps after a line such as "Page 2:"."""
    if text.startswith(("{", "[")) or (len(headings) > 1 and delimiter not in text[:2000]):
        return
    lines = (line for found in re.finditer(".+", text) if (line := found[0].rstrip()) and not RULE.fullmatch(line))
    count = 0
    for index, line in enumerate(lines):
        prefix = PREFIX.match(line)
        rows = (_row(each, delimiter, headings) for each in (line, line[prefix.end() :] if prefix else ""))
        if row := next(filter(None, rows), None):
            count += 1
            yield row
        elif len(headings) == 1 or index - count >= (_SAMPLE if count else 1):
            return


def _row(line: str, delimiter: str, headings: list[str]) -> list[str]:
    if delimiter in ": ":
        row = packed_row(line, delimiter, headings)
        # Any short sentence has the width of some table.
        return [] if delimiter == " " and "  " not in line and re.fullmatch(r"[A-Z][a-z ,'.!?]*", line) else row
    if len(headings) == 1 and _STATUS.fullmatch(line):
        return []
    row = cells_of(line, delimiter) if line and not (delimiter in ",;" and f"{delimiter} " in line[:24]) else []
    return row if len(row) == len(headings) else []


def _has_own_heading(rows: list[list[str]]) -> bool:
    """Whether the first row heads some other table of the same width."""
    first = rows[0]
    if len(first) == 1 or not are_headings(first):
        return False
    columns = zip(first, rows[-1], strict=True)
    is_above_numbers = any(cell.isalpha() and re.fullmatch(r"[\d.]{1,5}", below) for cell, below in columns)
    return is_above_numbers or are_usual(first) or 2 * sum(map(is_usual, first)) >= len(list(filter(None, first)))
