"""The rows of a CSV file, a Parquet file or a table in memory, a few at a time."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import accumulate, chain, pairwise
from typing import Any

from bastiontrace.config import limits
from bastiontrace.readers import jsontext
from bastiontrace.readers.compression import UnpackError
from bastiontrace.readers.log import Log, Record, too_large
from bastiontrace.readers.tables import csv_text

_BATCH = 64
_BUFFER = 2**20


def csv_rows(log: Log) -> Iterator[Record]:
    line = 1
    for row in csv_text.rows(csv_text.split(log.lines)):
        line = row.line
        yield row
    if log.fault:
        yield Record(line, None, log.fault)


def parquet_rows(log: Log, start: int = 0, stop: int | None = None) -> Iterator[Record]:
    """The rows from the index `start` up to `stop`."""
    import pyarrow as pa
    from pyarrow import parquet

    done = start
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
            for row in _arrow_rows(_batches(file, start, stop), start):
                done = row.line
                yield row
        except (pa.ArrowException, OSError, UnpackError, ValueError, OverflowError) as error:
            cause = f"the Parquet file cannot be read from here on ({str(error).strip():.200}); copy it again"
            yield Record(done + 1, None, cause)


def row_groups(file: Any) -> Iterator[tuple[int, int]]:
    """The index of each group's first row, and that of the next group's."""
    counts = (file.metadata.row_group(index).num_rows for index in range(file.num_row_groups))
    return pairwise(accumulate(counts, initial=0))


def _batches(file: Any, start: int, stop: int | None) -> Iterator[Any]:
    end = sys.maxsize if stop is None else stop
    for index, (position, following) in enumerate(row_groups(file)):
        for batch in file.iter_batches(_BATCH, [index], use_threads=False) if following > start else ():
            if position >= end:
                return
            skipped = max(start - position, 0)
            if skipped < len(batch):
                yield batch.slice(skipped, min(len(batch), end - position) - skipped)
            position += len(batch)


def memory_rows(table: Any) -> Iterator[Record]:
    if hasattr(table, "iloc"):
        return (Record(number, row) for number, row in enumerate(_pandas_rows(table), 1))
    parts = (table.slice(start, _BATCH) for start in range(0, len(table), _BATCH))
    return _arrow_rows(part.to_arrow() if hasattr(part, "to_arrow") else part for part in parts)


def _pandas_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """By way of JSON, since Arrow refuses a column whose messages differ in shape."""
    for start in range(0, len(frame), _BATCH):
        text = frame.iloc[start : start + _BATCH].to_json(orient="split", date_format="iso", default_handler=str)
        part = jsontext.parsed(text)
        yield from (dict(zip(map(str, part["columns"]), cells, strict=True)) for cells in part["data"])


def _arrow_rows(batches: Iterable[Any], start: int = 0) -> Iterator[Record]:
    rows = chain.from_iterable(map(_batch_rows, batches))
    return (Record(number, row) for number, row in enumerate(rows, start + 1))


def _batch_rows(batch: Any) -> Iterator[dict[str, Any]]:
    names = batch.schema.names
    return (dict(zip(names, cells, strict=True)) for cells in zip(*map(_values, batch.columns), strict=True))


def _values(array: Any) -> list[Any]:
    """As `to_pylist`, but a field at a time, which is several times quicker for lists of structs."""
    import pyarrow as pa

    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in _values(chunk)]
    if pa.types.is_struct(array.type) and (names := [field.name for field in array.type]):
        fields = zip(*map(_values, array.flatten()), strict=True)
        values: list[Any] = [dict(zip(names, cells, strict=True)) for cells in fields]
    elif pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        offsets = array.offsets.to_pylist()
        base = offsets[0]
        items = _values(array.values[base : offsets[-1]])
        values = [items[start - base : end - base] for start, end in pairwise(offsets)]
    else:
        return list(array.to_pylist(maps_as_pydicts="lossy" if array.type.num_fields else None))
    if array.null_count:
        return [value if kept else None for value, kept in zip(values, array.is_valid().to_pylist(), strict=True)]
    return values
