"""Spreading chunks over cores or a cluster, and handing back their findings in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from bastiontrace.inputs.chunks import Chunk
from bastiontrace.pipeline import Job, Piece, give_up, run_chunk

_RETRY_SPLIT = 8


class WorkerDied(Exception):
    """The process that ran a chunk is gone; the chunk may or may not be to blame."""


class Runner(Protocol):
    @property
    def workers(self) -> int: ...

    def submit(self, chunk: Chunk, job: Job) -> Callable[[], Iterable[Piece]]:
        """Start on a chunk. The function returned waits for its findings, or raises WorkerDied."""


class InProcess:
    workers = 1

    def submit(self, chunk: Chunk, job: Job) -> Callable[[], Iterable[Piece]]:
        return lambda: run_chunk(chunk, job)


def in_order(runner: Runner, chunks: Iterator[Chunk], job: Job) -> Iterator[tuple[Chunk, Iterable[Piece]]]:
    """Each chunk with its findings. Only a few are under way at once, which is what keeps memory flat."""
    under_way: deque[tuple[Chunk, Callable[[], Iterable[Piece]]]] = deque()
    for chunk in chunks:
        under_way.append((chunk, runner.submit(chunk, job)))
        if len(under_way) > 3 * runner.workers:
            yield from _finish(runner, job, *under_way.popleft())
    while under_way:
        yield from _finish(runner, job, *under_way.popleft())


def _finish(
    runner: Runner, job: Job, chunk: Chunk, wait: Callable[[], Iterable[Piece]], last_try: bool = False
) -> Iterator[tuple[Chunk, Iterable[Piece]]]:
    """After a death the chunk is run again in ever smaller parts, until only the input to blame is left."""
    try:
        pieces = wait()
    except WorkerDied:
        if not last_try:
            step = -(-len(chunk) // _RETRY_SPLIT)
            parts = [chunk[start : start + step] for start in range(0, len(chunk), step)]
            for part, retry in [(part, runner.submit(part, job)) for part in parts]:
                yield from _finish(runner, job, part, retry, last_try=len(chunk) == 1)
            return
        cause = "its worker died twice, probably for lack of memory; split the file, or use fewer --workers"
        pieces = [give_up(chunk[0], job, cause)]
    yield chunk, pieces
