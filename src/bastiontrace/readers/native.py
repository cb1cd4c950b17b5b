"""The native format: a header line, then one event a line."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from bastiontrace.model import Event, Header, Trace

_decode = msgspec.json.Decoder(Header | Event).decode


def read(path: str, data: bytes) -> Iterator[Trace]:
    records = list(map(_decode, data.rstrip().split(b"\n")))
    starts = [index for index, record in enumerate(records) if type(record) is Header]
    for start, stop in zip(starts, [*starts[1:], len(records)], strict=True):
        _, trace_id, *fields = msgspec.structs.astuple(records[start])
        yield Trace(trace_id, records[start + 1 : stop], *fields, path, "native", start + 1, range(start + 2, stop + 1))
