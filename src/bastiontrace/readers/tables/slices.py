"""Cutting one large table between rows, so that every core can work on it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

from msgspec.structs import replace

from bastiontrace.config import limits
from bastiontrace.model.logfile import LogFile
from bastiontrace.model.trace import Trace
from bastiontrace.readers import tables
from bastiontrace.readers.log import OVERLONG, Log, Record
from bastiontrace.readers.tables import Slice, csv_text, rows, sources

_TEXT_PER_STORED_BYTE = 8
_MOST_PER_GROUP = 8  # Each slice of a Parquet row group decodes the group's rows before its own.


class _Lines:
    """A CSV stream's lines up to an offset, and how far they have been taken."""

    def __init__(self, stream: BinaryIO, start: int = 0, stop: int | None = None) -> None:
        self._stream, self._stop = stream, stop
        self.offset, self.count = stream.seek(start), 0

    def __iter__(self) -> Iterator[bytes]:
        limit = limits.MAX_LINE_BYTES
        for line in csv_text.split(iter(partial(self._stream.readline, limit), b"")):
            if self.offset == self._stop:
                return
            self.offset, self.count = self.offset + len(line), self.count + 1
            yield line if len(line) < limit else OVERLONG


def cut(file: LogFile, size: int) -> Iterator[LogFile]:
    """Parts that hold about `size` bytes of text; or the file itself, if it is not plainly a table of traces."""
    try:
        with file.opener(file.path) as stream:
            is_parquet = stream.read(4) == b"PAR1"
            parts = list((_parquet_parts if is_parquet else _csv_parts)(file, stream, size))
    except OSError:
        parts = []  # Reading the whole file meets the same fault, and reports it.
    return iter(parts if len(parts) > 1 else [file])


def _parquet_parts(file: LogFile, stream: BinaryIO, size: int) -> Iterator[LogFile]:
    from pyarrow import parquet

    stream.seek(0)
    log = Log(file, stream)
    if (column := rows.sole_column(sources.parquet_rows(log))) is None:
        return
    groups = list(sources.row_groups(parquet.ParquetFile(stream)))
    total, starts = groups[-1][1], [0]
    wanted = max(total * size // (file.size * _TEXT_PER_STORED_BYTE), 1)
    for first, following in groups:
        for start in range(first, following, max(wanted, -((first - following) // _MOST_PER_GROUP))):
            starts += [start] * (start - starts[-1] >= wanted)
    for start, stop in zip(starts, [*starts[1:], total], strict=True):
        share = file.size * (stop - start) // total
        yield replace(file, size=share, opener=Slice(file.opener, column, start, stop), first_line=start + 1)


def _csv_parts(file: LogFile, stream: BinaryIO, size: int) -> Iterator[LogFile]:
    opening = next(csv_text.rows(iter(_Lines(stream))), None)
    records = csv_text.rows(iter(lines := _Lines(stream)))
    if opening is None or (column := rows.sole_column(records)) is None:
        return
    cuts = [(0, 1)]
    end = lines.offset, lines.count + 1
    for _ in records:  # A cut is made only once a row follows it, so that no slice is empty.
        cuts += [end] * (end[0] - cuts[-1][0] >= size)
        end = lines.offset, lines.count + 1
    header = b"".join(islice(_Lines(stream), opening.line - 1))
    for (start, line), stop in zip(cuts, [*(offset for offset, _ in cuts[1:]), None], strict=True):
        part = Slice(file.opener, column, start, stop, header if start else b"")
        yield replace(file, size=max((stop or file.size) - start, 0), opener=part, first_line=line)


def read(file: LogFile, part: Slice, input_format: str | None) -> Iterator[Trace]:
    chosen = tables.named_column(input_format)
    with part(file.path) as stream:
        for row in _rows(file, part, stream):
            yield from rows.read_row(row, chosen or part.column, file.path, bool(chosen))


def _rows(file: LogFile, part: Slice, stream: BinaryIO) -> Iterator[Record]:
    if part.header is None:
        return sources.parquet_rows(Log(file, stream), part.start, part.stop)
    header = part.header.splitlines(keepends=True)
    records = csv_text.rows(chain(header, _Lines(stream, part.start, part.stop)))
    return (row._replace(line=row.line + file.first_line - 1 - len(header)) for row in records)
