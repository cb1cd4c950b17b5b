"""Spreading chunks over cores or a cluster, and handing back their findings in order."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from bastiontrace.errors import BastionError
from bastiontrace.readers.chunks import Chunk, Piece
from bastiontrace.run.pipeline import Job, give_up, run_chunk

_RETRY_SPLIT = 8
_MOST_FATAL_IN_A_ROW = 20
_REMEDY = "the usual cause is lack of memory, so free some or use fewer --workers"

Wait = Callable[[], Iterable[Piece]]


class WorkerDied(Exception):
    """The process that ran a chunk is gone; the chunk may or may not be to blame."""


class Runner(Protocol):
    @property
    def workers(self) -> int: ...

    def submit(self, chunk: Chunk, job: Job) -> Wait:
        """Start on a chunk. The function returned waits for its findings, or raises WorkerDied."""


class InProcess:
    workers = 1

    def submit(self, chunk: Chunk, job: Job) -> Wait:
        return lambda: run_chunk(chunk, job)


def in_order(runner: Runner, chunks: Iterator[Chunk], job: Job) -> Iterator[tuple[Chunk, Iterable[Piece]]]:
    """Each chunk with its findings. An input that no worker survives comes alone, with an error row."""
    fatal_in_a_row = 0
    for submitted in _ahead(runner, chunks, job):
        for chunk, pieces in _finish(runner, job, *submitted):
            fatal_in_a_row = fatal_in_a_row + 1 if pieces is None else 0
            if fatal_in_a_row > _MOST_FATAL_IN_A_ROW:
                raise BastionError(f"workers keep dying, whatever they are given; {_REMEDY}")
            yield chunk, [give_up(chunk[0], job, f"its worker died twice; {_REMEDY}")] if pieces is None else pieces


def _ahead(runner: Runner, chunks: Iterator[Chunk], job: Job) -> Iterator[tuple[Chunk, Wait]]:
    """Only a few chunks are under way at once, which is what keeps memory flat."""
    under_way: deque[tuple[Chunk, Wait]] = deque()
    for chunk in chunks:
        under_way.append((chunk, runner.submit(chunk, job)))
        if len(under_way) > 3 * runner.workers:
            yield under_way.popleft()
    while under_way:
        yield under_way.popleft()


def _finish(
    runner: Runner, job: Job, chunk: Chunk, wait: Wait, last_try: bool = False
) -> Iterator[tuple[Chunk, Iterable[Piece] | None]]:
    """After a death the chunk is run again in ever smaller parts, until only the input to blame is left."""
    try:
        pieces = wait()
    except WorkerDied:
        pieces = None
    if pieces is not None or last_try:
        yield chunk, pieces
        return
    step = math.ceil(len(chunk) / _RETRY_SPLIT)
    parts = [chunk[start : start + step] for start in range(0, len(chunk), step)]
    for part, retry in [(part, runner.submit(part, job)) for part in parts]:
        yield from _finish(runner, job, part, retry, last_try=len(chunk) == 1)
