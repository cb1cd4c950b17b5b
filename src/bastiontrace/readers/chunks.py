"""Packing the inputs into chunks of work, sized by bytes."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from bastiontrace.model.logfile import LogFile
from bastiontrace.model.trace import Trace
from bastiontrace.readers.slices import slices

if TYPE_CHECKING:
    import polars as pl

CHUNK_BYTES = 12 * 2**20
_COMPRESSED = (
    ".gz",
    ".zst",
    ".zstd",
    ".bz2",
    ".xz",
    ".lzma",
    ".zip",
    ".tgz",
    ".tbz2",
    ".txz",
    ".tzst",
    ".eval",
    ".parquet",
)
_COMPRESSION_RATIO = 8
_FILE_OVERHEAD = 512  # so that a chunk of tiny files has a bound too
_SMALLEST_SHARE = 6  # below this fraction of a chunk, the engine's fixed cost outweighs a better balance

Source = tuple[LogFile, ...] | Trace


class Mark(Struct, frozen=True, gc=False, array_like=True):
    """What ties an input to its rows in a store that gathers runs; see `marks`."""

    key: int
    alias: int
    version: int
    stamp: int
    replaces: tuple[int, ...] = ()  # the keys of other files, whose rows this one's take in
    more: bool = False  # a further slice of the file follows


class Unit(Struct, frozen=True, gc=False):
    """What is read as one: a group of files, a slice of a large file, or a trace given as an object."""

    source: Source
    weight: int  # about how many bytes of text it holds
    mark: Mark | None = None


Chunk = list[Unit]


class Piece(NamedTuple):
    """Some of a chunk's findings, or the name of the file that holds them."""

    findings: pl.DataFrame | str | None
    passed_over: list[str]


def is_compressed(file: LogFile) -> bool:
    return file.path.lower().endswith(_COMPRESSED)


def _text_bytes(trace: Trace) -> int:
    return sum(128 + len(getattr(event, "content", "") or str(getattr(event, "args", ""))) for event in trace.events)


def unit_of(source: Source) -> Unit:
    if isinstance(source, Trace):
        return Unit(source, _FILE_OVERHEAD + _text_bytes(source))
    weight = 0
    for file in source:
        weight += _FILE_OVERHEAD + (file.size * _COMPRESSION_RATIO if is_compressed(file) else file.size)
    return Unit(source, weight)


def sliced(units: Iterable[Unit], size: int) -> Iterator[Unit]:
    """The units, with each large native file cut up. The stamps of a file's slices add up to its own."""
    for unit in units:
        if unit.weight <= size // 2 or isinstance(unit.source, Trace) or len(unit.source) > 1:
            yield unit
            continue
        parts, mark = slices(unit.source[0], max(size // _SMALLEST_SHARE, 1)), unit.mark
        previous = unit_of((next(parts),))
        for part in parts:
            yield replace(previous, mark=mark and replace(mark, stamp=1, more=True))
            previous, mark = unit_of((part,)), mark and replace(mark, stamp=mark.stamp - 1)
        yield replace(previous, mark=mark)


def pack(units: Iterable[Unit], size: int, workers: int = 1) -> Iterator[Chunk]:
    """Chunks of at most `size` bytes, in order. They shrink towards the end, so that all workers finish together."""
    waiting: deque[Unit] = deque()
    weight = 0

    def take(limit: int) -> Chunk:
        nonlocal weight
        chunk = [waiting.popleft()]
        taken = chunk[0].weight
        while waiting and taken + waiting[0].weight <= limit:
            taken += waiting[0].weight
            chunk.append(waiting.popleft())
        weight -= taken
        return chunk

    shares, smallest = 2 * workers - 1, size // _SMALLEST_SHARE
    for unit in units:
        waiting.append(unit)
        weight += unit.weight
        while weight > size * shares:
            yield take(size)
    smallest = min(smallest, weight // workers)  # A small job is still shared.
    while waiting:
        yield take(weight if weight < smallest * 3 // 2 else max(weight // shares, smallest))
