"""The rows of a CSV file, a Parquet file or a table in memory, a few at a time."""

from __future__ import annotations

import csv
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

from bastiontrace.config import limits
from bastiontrace.readers.compression import UnpackError
from bastiontrace.readers.log import OVERLONG, Log, Record, too_large

_BATCH = 64
_BUFFER = 2**20


def csv_rows(log: Log) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), min(limits.MAX_TRACE_BYTES, 2**31 - 1)))
    lines = map(_decoded, log.lines)
    line = 1
    try:
        header = next(lines).removeprefix("\ufeff")
        reader = csv.reader(chain([header], lines), delimiter=max(",;\t|", key=header.count), strict=True)
        names: list[str] = []
        for name in map(str.strip, next(reader)):
            names.append(f"{name}_{len(names) + 1}" if name in names else name)
        line = reader.line_num + 1
        for cells in reader:
            if cells:
                fits = len(cells) == len(names)
                problem = None if fits else f"the row has {len(cells)} cells and the header {len(names)}; mend it"
                yield Record(line, dict(zip(names, cells, strict=False)), problem)
            line = reader.line_num + 1
    except csv.Error as error:
        yield Record(line, None, f"the CSV cannot be read from here on ({error}); mend it, or export it as Parquet")
    if log.fault:
        yield Record(line, None, log.fault)


def _decoded(line: bytes) -> str:
    if line is OVERLONG:
        raise csv.Error(too_large("a line"))
    return line.decode(errors="replace")


def parquet_rows(log: Log) -> Iterator[Record]:
    import pyarrow as pa
    from pyarrow import parquet

    done = 0
    with ExitStack() as stack:
        try:
            stream: Any = log.stream
            if log.is_compressed or not stream.seekable():  # Parquet's index is at its end.
                stream = stack.enter_context(tempfile.TemporaryFile())
                while block := log.text.read(_BUFFER):
                    if stream.tell() > limits.MAX_TRACE_BYTES:
                        raise UnpackError(too_large("the packed Parquet file"))
                    stream.write(block)
            file = parquet.ParquetFile(stream, buffer_size=_BUFFER, pre_buffer=False)
            for row in _arrow_rows(file.iter_batches(_BATCH, use_threads=False)):
                done = row.line
                yield row
        except (pa.ArrowException, OSError, UnpackError, ValueError, OverflowError) as error:
            cause = f"the Parquet file cannot be read from here on ({str(error).strip():.200}); copy it again"
            yield Record(done + 1, None, cause)


def memory_rows(table: Any) -> Iterator[Record]:
    parts = (table.slice(start, _BATCH) for start in range(0, len(table), _BATCH))
    return _arrow_rows(part.to_arrow() if hasattr(part, "to_arrow") else part for part in parts)


def _arrow_rows(batches: Iterable[Any]) -> Iterator[Record]:
    rows = chain.from_iterable(batch.to_pylist(maps_as_pydicts="lossy") for batch in batches)
    return (Record(number, row) for number, row in enumerate(rows, 1))
