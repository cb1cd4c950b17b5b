"""Files in which one record holds a list of traces."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.log import Log, objects_in


def each_within(
    log: Log, items_of: Callable[[dict[str, Any]], list[Any]], read: Callable[[Any, Any, int], Trace]
) -> Iterator[Trace]:
    """`read(record, item, line)` of each item of each record. A record with no items is its own only one."""
    for line, value, problem in log.records():
        records = [] if value is None else objects_in(value)
        pairs = [
            (record, item) for record in records for item in (type(record) is dict and items_of(record)) or [record]
        ]
        yield from log.attempts(lambda pair, line: read(pair[0], pair[1], line), pairs, line, problem)
