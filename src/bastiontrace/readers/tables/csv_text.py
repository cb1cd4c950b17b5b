"""The header and the rows of a CSV file."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from bastiontrace.config import limits
from bastiontrace.readers.log import OVERLONG, Record, too_large
from bastiontrace.readers.tables import USUAL_COLUMNS
from bastiontrace.readers.unknown import shows_a_sign

_SEPARATORS = ",;\t|"
_CELL = re.compile(rf'[^{_SEPARATORS}\s"][^{_SEPARATORS}\r\n"]*')
_ESCAPED = re.compile(rf'(?:^|[{_SEPARATORS}])"\[?\{{\\"\w')  # Spark writes a quote as \", not as ""
_LONGEST_PREAMBLE = 10


def split(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Some spreadsheets end a line with a lone carriage return."""
    for line in lines:
        yield from line.splitlines(keepends=True) if line.find(b"\r", 0, -2) >= 0 else (line,)


def rows(lines: Iterator[bytes]) -> Iterator[Record]:
    """The lines begin with the header, perhaps below a title or comments."""
    csv.field_size_limit(max(csv.field_size_limit(), min(limits.MAX_TRACE_BYTES, 2**31 - 1)))
    texts: Iterator[str] = map(_decoded, lines)
    line = 1
    try:
        head = [text.removeprefix("\ufeff") for text in islice(texts, _LONGEST_PREAMBLE)]
        skipped = _preamble(head)
        line, texts = line + skipped, chain(head[skipped:], texts)
        separator = max(_SEPARATORS, key="".join(head[skipped : skipped + 1]).count)
        escape = "\\" if any(map(_ESCAPED.search, head)) else None
        reader = csv.reader(texts, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True)
        first, names = line, _unique(next(reader, []))
        if any(name.startswith(("[", "{")) and shows_a_sign([name.encode()]) for name in names):
            yield Record(line, None, "the table has no header; add a first line that names its columns")
            return
        line = first + reader.line_num
        for cells in reader:
            if any(map(str.strip, cells)):
                fits = len(cells) == len(names)
                problem = None if fits else f"the row has {len(cells)} cells and the header {len(names)}; mend it"
                yield Record(line, dict(zip(names, cells, strict=False)), problem)
            line = first + reader.line_num
    except csv.Error as error:
        yield Record(line, None, f"the CSV cannot be read from here on ({error}); mend it, or export it as Parquet")


def _preamble(head: list[str]) -> int:
    """How many lines come before the header. The header is never taken from among the rows with JSON in them."""
    for index, text in enumerate(head):
        if "[" in text or "{" in text:
            return max((at for at in range(index) if _CELL.search(head[at])), default=0)
        cells = _CELL.findall(text)
        if not text.startswith("#") and (len(cells) > 1 or "".join(cells).strip().lower() in USUAL_COLUMNS):
            return index
    return 0


def _unique(cells: list[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for name in map(str.strip, cells):
        names[f"{name}_{len(names) + 1}" if name in names else name] = None
    return tuple(names)


def _decoded(line: bytes) -> str:
    if line is OVERLONG:
        raise csv.Error(too_large("a line"))
    return line.decode(errors="replace")
