"""The cells of a table that lie under, or beside, a secret-like name. The rules then judge each as a named value."""

from __future__ import annotations

import csv
import html
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import accumulate, chain, islice, pairwise
from typing import Any

from bastiontrace.config import regex
from bastiontrace.config.secret_patterns import secret_patterns

Pair = tuple[str, str]  # a name and a value

_DEPTH = 3  # of strings within strings
_MOST_MISFITS = 3  # lines in a row, after which a table is over
_LONGEST_HEADING, _LONGEST_CELL = 20_000, 50  # in characters, and in lines
_DELIMITERS = "|│┃┆\t,;"
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.|'')*+'?"""
_STRINGS = re.compile(_STRING)
_ESCAPE = re.compile(r"""\\([nrt"'\\/])""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}
# What `cat -n`, a file tool, `grep` or a diff puts before each line.
_PREFIX = re.compile(r" *\d+(?:[→\t]|[:|] ?)|[\w/-]*\.[\w./-]+:(?:\d+:)?|[+>#] ?")
_RULE = re.compile(r"(?=.*?[=─━═-]{2})[\s|+:=,;\u2500-\u257f-]*+")
_HEADING = re.compile(r"[^\W\d][\w.#/?-]*(?: [\w.#/?-]+){0,4}(?: \([\w ]+\))?:?|#?|\d(?:[a-z]{2})?|20\d\d")
# What a table's first and last lines may be joined to: a label, a tag, or the shell command that writes it.
_LEAD_IN = re.compile(r"""[\w ]{1,40}: (?=\w)|(?:<\w+>)+|(?:echo|printf)(?: -e)? ["']""")
_LEAD_OUT = re.compile(r"""(?:</\w+>){1,4}$|["'] >>? ?[\w./~-]+$""")
_COPY = re.compile(r"COPY \S+ \((.*)\) FROM stdin;")
_WORD = re.compile(r"\S+")
# It could be a column's name, a type, a date, code or prose.
_ORDINARY = re.compile(r"(?:[^\W\d]|[ ./-])*+[,;:)]*|[a-z_]\w*+[(\[].*|[\d.:/ -]{0,5}|\W*|\d{4}-\d\d-.*|\S+ .* .*")
_BRACKETED = re.compile(rf"[\[(]((?:{_STRING}|\(\)|[^\[\]()\"'])*+)[\])]?[\s,]*")
_ITEM = re.compile(rf"\s*(?:[NEbu](?=['\"]))?((?:{_STRING}|[^,\"'])*+)(?:,|\Z)")
_BEFORE_ROWS = re.compile(
    r"""(?i)(?:(?P<sql>values)\s*|(?P<key>["']?(?:rows|data|values|results?)["']?)\s*[:=]\s*\[\s*)?(?=[\[(])"""
)
_PLURAL = re.compile(r"""\b(\w+)[sS]["']? ?[:=] ?\Z""")
_HTML_ROW, _HTML_CELL, _TAG = (re.compile(rf"(?i)<{name}[^<>]*>") for name in (r"tr\b", r"t[dh]\b", ""))


def named_cells(text: str) -> str:
    """Each such cell on a line of its own, as `"name": "value"`."""
    pairs = dict.fromkeys(_pairs(text, _DEPTH))
    return "\n".join(f'"{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in pairs)


def heading_sign() -> str:
    """A pattern for a secret-like name at the end of a cell, or before a list."""
    edge = rf"""[{_DELIMITERS}\r\n\]]|\\+[nrt]|</[a-zA-Z]|\)(?:\s|\\+n)*(?i:values|from)|\), ?\("""
    before_list = r"""[sS]\\*["']? ?[:=] ?\["""
    name = rf"(?:{secret_patterns().headings})(?: \([a-z ]+\))?"
    return rf"""{name}(?:: \||(?:\\*["'`*])*(?: ?(?:{edge})|  |{before_list}))"""


@cache
def _has_heading() -> regex.Search:
    return regex.searcher(heading_sign())


@cache
def _is_name() -> regex.Search:
    return regex.searcher(f"^[A-Za-z0-9_.]*(?:{secret_patterns().headings})$")


@lru_cache(maxsize=1024)
def _name(cell: str) -> str | None:
    name = re.sub("[ -]+", "_", cell.partition(" (")[0].strip().removesuffix(":"))
    name = "password" if re.fullmatch("(?i)pass|pw|passwords|password_(?:plain|clear)(?:text)?", name) else name
    return name if name.count("_") < 5 and _is_name()(name) else None


@cache
def _headings() -> Any:
    return regex.compiled(heading_sign())


def _pairs(text: str, depth: int) -> Iterator[Pair]:
    """Source code is full of such names, so only the text from each of them on is read."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "") + "\n"
    places = [found.end() - 1 for found in _headings().finditer(text)] if depth else []
    if not places:
        return
    lines = text.split("\n")
    counts = (text.count("\n", start, end) for start, end in pairwise([0, *places]))
    named = list(dict.fromkeys(accumulate(counts)))
    yield from _in_lines(lines, named)
    yield from _in_brackets(text, places)
    if "</t" in text or "</T" in text:
        yield from _in_html(text)
    for line in (lines[at] for at in named if "\\" in lines[at]):
        for string in _STRINGS.findall(line):
            if "\\" in string:
                inside = string[1:].removesuffix(string[0])
                yield from _pairs(_ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), inside), depth - 1)


class _Columns:
    """The secret columns of one table. Unless it is `sure` to be a table, a mere word is no value."""

    def __init__(self, headings: list[str], sure: bool) -> None:
        self.width = len(headings)
        self._names = {at: (name, sure) for at, name in _names(headings)}

    def read(self, row: list[str]) -> Iterator[Pair]:
        for at, (name, sure) in self._names.items():
            if at < len(row) and (sure or not _ORDINARY.fullmatch(row[at])):
                yield name, row[at]
        # Another table may follow with no gap, or this may be a row that holds the word "secret".
        self._names = {at: (name, False) for at, name in _names(row)} | self._names


def _names(cells: list[str]) -> list[tuple[int, str]]:
    return [(at, name) for at, cell in enumerate(cells) if 1 < len(cell) < 64 and (name := _name(cell))]


def _are_headings(cells: Iterable[str]) -> bool:
    return all(map(_HEADING.fullmatch, cells))


def _beside(row: list[str], sure: bool) -> Iterator[Pair]:
    """A row that is a name and its value."""
    filled = list(filter(None, row))
    if len(filled) == 2 and (name := _name(filled[0])) and (sure or not _ORDINARY.fullmatch(filled[1])):
        yield name, filled[1]


def _cells(line: str, delimiter: str) -> list[str]:
    cells = line.split(delimiter) if delimiter != "|" else re.split(r"(?<!\\)\|", line)
    if '"' in line and delimiter in ",;\t":
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [_bare(cell.strip().replace("\\|", "|")) for cell in cells]


def _bare(cell: str) -> str:
    for mark in ("**", "`", '"', "'"):
        if len(cell) > 2 * len(mark) and cell.startswith(mark) and cell.endswith(mark):
            cell = cell[len(mark) : -len(mark)]
    return cell


def _in_lines(lines: list[str], named: list[int]) -> Iterator[Pair]:
    """CSV, TSV, Markdown, and the tables that database clients and data frames print."""
    read_to = dict[str, int]()  # so that no line is read twice with one delimiter
    for at in named:
        if len(line := lines[at]) > _LONGEST_HEADING:
            continue
        numbered = bool(_PREFIX.match(line))
        [line] = _rows(lines, at, at + 1, numbered)
        if lead_in := _LEAD_IN.match(line):
            line = line[lead_in.end() :]
        if copy := _COPY.fullmatch(line):
            line = copy[1].replace(",", "\t") + "\t" * ("," not in line)
        delimiter = max(_DELIMITERS, key=line.count)
        delimiter = next((bar for bar in "|│" if f" {bar} " in line), delimiter if delimiter in line else " ")
        if delimiter == " ":
            yield from _beside(re.split(" {2,}", line.strip()), False)
        if at >= read_to.get(delimiter, 0):
            before = next(_rows(lines, max(at - 1, 0), at, numbered), "")
            below = _rows(lines, at + 1, len(lines), numbered)
            pairs, count = _aligned(line, below) if delimiter == " " else _delimited(line, delimiter, before, below)
            read_to[delimiter] = at + 1 + count
            yield from pairs


def _rows(lines: list[str], start: int, end: int, numbered: bool) -> Iterator[str]:
    for at in range(start, end):
        prefix = _PREFIX.match(lines[at]) if numbered else None
        yield lines[at][prefix.end() :] if prefix else lines[at]


def _delimited(line: str, delimiter: str, before: str, below: Iterator[str]) -> tuple[list[Pair], int]:
    """The pairs of the table that has this line, and how many more lines it takes."""
    headings, after = _cells(line, delimiter), next(below, "")
    if not _names(headings):
        return [], 0
    is_ruled, is_below_rule = bool(_RULE.fullmatch(after)), bool(_RULE.fullmatch(before))
    is_first = (
        is_ruled or is_below_rule or len(_cells(before, delimiter)) != len(headings) or before.endswith((":", "."))
    )
    is_code = delimiter in ",;" and (f"{delimiter} " in line or (line[0].isspace() and line.endswith(delimiter)))
    is_record = before.startswith("-[ RECORD") or (is_below_rule and not is_ruled and before[0] not in "┌╭")
    is_heading = is_first and not is_record and _are_headings(headings) and not any(_beside(headings, False))
    if is_code and (not is_heading or line[0].isspace() or line.endswith(delimiter)):
        return [], 0
    pairs = [] if is_heading else list(_beside(headings, not is_code))
    columns, doubtful = _Columns(headings, is_heading and not is_code), _Columns(headings, False)
    misfits = count = 0
    # In a list of names and values, the names are no column of secrets.
    has_columns = _are_headings(headings[1:]) and (is_heading or not pairs)
    rest = chain([after], below)
    for text in _records(rest) if delimiter in ",;" and not is_code else rest:
        if count and not text.strip():
            columns = doubtful
        if not _RULE.fullmatch(text):
            row = _cells(_LEAD_OUT.sub("", text), delimiter)
            fits = len(row) == columns.width
            # A row may be cut short, but a line that names a secret is more likely the start of something else.
            if not fits and (is_code or misfits == _MOST_MISFITS or _has_heading()(text + "\n")):
                break
            if fits and has_columns:
                pairs += columns.read(row)
            elif has_columns and len(row) > 1:
                pairs += doubtful.read(row)
            if fits and not has_columns:
                pairs += _beside(row, not is_code)
            misfits = 0 if fits else misfits + 1
        count += 1 + text.count("\n")
    return pairs, count


def _records(lines: Iterator[str]) -> Iterator[str]:
    """A quoted cell of CSV may go on for several lines."""
    for line in lines:
        held = [line]
        if line.count('"') % 2 and re.search('(?:^|[,;])"', line):
            for more in islice(lines, _LONGEST_CELL):
                held.append(more)
                if more.count('"') % 2:
                    yield "\n".join(held)
                    held = []
                    break
        yield from held


def _aligned(line: str, below: Iterator[str]) -> tuple[list[Pair], int]:
    """Columns that are padded with spaces. A value starts or ends where its heading does."""
    words = list(re.finditer(r"(?i)(?:(?:api|access|secret) (?=key|token))?\S+", line))
    names = {(words[at].start(), words[at].end()): name for at, name in _names([word[0] for word in words])}
    is_padded = len(words) == 1 or "  " in line.strip()
    if not names or not is_padded or not _are_headings(word[0] for word in words):
        return [], 0
    starts, ends = ({span[side]: name for span, name in names.items()} for side in (0, 1))
    pairs, sure, count = list[Pair](), len(words) > 1 and line.isupper(), 0
    for text in below:
        if _RULE.fullmatch(text):
            sure = sure or not count
        else:
            found = [(starts.get(word.start()) or ends.get(word.end()), word[0]) for word in _WORD.finditer(text)]
            if not found or (len(words) == 1 and len(found) > 1) or not (sure or any(name for name, _ in found)):
                break
            if len(words) == 1 and not sure and _ORDINARY.fullmatch(found[0][1]):
                break  # It is a list of words.
            pairs += [(name, value) for name, value in found if name and (sure or not _ORDINARY.fullmatch(value))]
        count += 1
    return pairs, count


def _in_brackets(text: str, places: list[int]) -> Iterator[Pair]:
    """Rows as lists or tuples, SQL's INSERT, and a list under a name such as `passwords`."""
    done = 0
    for place in places:
        start = max(text.rfind(bracket, done, place + (bracket == "[")) for bracket in "[(")
        done = max(done, place)
        if start < 0 or not (first := _BRACKETED.match(text, start)) or first.end() + len("values") < place:
            continue
        headings, done = _items(first[1]), max(done, first.end())
        if start == place and (plural := _PLURAL.search(text, max(start - 64, 0), start)):
            yield from (pair for item in headings for pair in _beside([plural[1], _unquoted(item)], False))
        gap = _BEFORE_ROWS.match(text, first.end())
        if not (gap and headings and (gap["sql"] or headings[0].startswith(("'", '"')))):
            continue
        columns, at = _Columns(list(map(_bare, headings)), bool(gap["sql"] or gap["key"])), gap.end()
        while (group := _BRACKETED.match(text, at)) and len(row := _items(group[1])) == columns.width:
            yield from columns.read(list(map(_unquoted, row)))
            at = group.end()
            done = max(done, at)


def _items(listed: str) -> list[str]:
    return [item.strip() for item in _ITEM.findall(listed)][: -1 if listed else None]


def _unquoted(item: str) -> str:
    """A string's text. Anything else is a name, a number or a placeholder."""
    if item[:1] not in ("'", '"'):
        return item if item.isdigit() else ""
    return _ESCAPE.sub(r"\1", item[1:].removesuffix(item[0]).replace(item[0] * 2, item[0]))


def _in_html(text: str) -> Iterator[Pair]:
    for table in re.split("(?i)</table", text):
        columns = None
        for at, markup in enumerate(_HTML_ROW.split(table)[1:]):
            row = [html.unescape(_TAG.sub("", cell)).strip() for cell in _HTML_CELL.split(markup)[1:]]
            if not at and _are_headings(row) and not any(_beside(row, False)):
                columns = _Columns(row, True) if _names(row) else None
            else:
                yield from columns.read(row) if columns else _beside(row, True)
