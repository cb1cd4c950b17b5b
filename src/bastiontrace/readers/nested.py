"""Files in which one record holds a list of traces."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.damage import at, blame, default_id, unread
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
        for index, (record, item) in enumerate(pairs, 1):
            trace = log.attempt(partial(read, record), item, line)
            if len(pairs) > 1 and trace.trace_id == default_id(log.path, line):
                trace.trace_id += f"#{index}"
            yield blame(trace, [at(log.path, line, problem)] if problem and index == len(pairs) else ())
        if problem and not pairs:
            yield unread(log.path, line, [at(log.path, line, problem)])
