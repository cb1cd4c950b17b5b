"""Workers on this machine.

`multiprocessing` would run the caller's script again, and an executor loses every chunk under way when one worker
dies, without saying which was to blame.
"""

from __future__ import annotations

import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import cached_property
from importlib import import_module
from itertools import chain
from tempfile import TemporaryFile
from typing import IO

from bastiontrace.readers.chunks import Chunk, Piece
from bastiontrace.run.pipeline import Job
from bastiontrace.run.runners import WorkerDied, launching, wire

_MOST_FORKED = 16  # a container may have far fewer cores than it sees
_WORTH_A_FORK, _WORTH_A_SPAWN = 2 * 2**20, 16 * 2**20
_HELD_BYTES = 16 * 2**20
_PIPE_BYTES = 2**18  # Linux allows a user 64 MiB of pipes in all


class Processes:
    """Starts a worker whenever a chunk finds none idle, up to `workers`."""

    def __init__(self, workers: int | None) -> None:
        self._wanted = workers
        self._threads: ThreadPoolExecutor | None = None  # one to wait on each busy worker
        self._idle: list[_Worker] = []
        self._started: list[_Worker] = []
        self._lock = threading.Lock()
        self._closed = False

    @cached_property
    def workers(self) -> int:
        import polars as pl

        return self._wanted or pl.thread_pool_size()  # which knows a container's share of the cores

    def least_work(self) -> int:
        """The bytes of input below which starting workers takes longer than they save."""
        return _WORTH_A_FORK if self._started or launching.can_fork() else _WORTH_A_SPAWN

    def warm_up(self, sure: bool) -> None:
        """Get workers ready, before Polars runs a query and a store is opened. If not `sure` of work, spend little."""
        if self._started:
            return
        if launching.can_fork():
            import_module("bastiontrace.engine" if sure else "polars")
        if sys.platform == "linux" and launching.can_fork():
            with suppress(OSError):  # Workers are also started on demand.
                for _ in range(min(self._wanted or len(os.sched_getaffinity(0)), _MOST_FORKED)):
                    self._started.append(_Worker(launching.fork(pipe for each in self._started for pipe in each.pipes)))
        elif sure:
            self._started += [_Worker(launching.spawn()) for _ in range(min(self._wanted or os.cpu_count() or 1, 2))]
        self._idle += self._started

    def submit(self, chunk: Chunk, job: Job) -> Callable[[], Iterable[Piece]]:
        self._threads = self._threads or ThreadPoolExecutor(self.workers)
        future = self._threads.submit(self._run, chunk, job)
        return lambda: wire.pieces_of(_awaited(future))

    def stop(self) -> None:
        with self._lock:
            self._closed = True
        for each in self._started:
            each.process.kill()

    def close(self) -> None:
        self.stop()
        if self._threads:
            self._threads.shutdown(cancel_futures=True)
        for each in self._started:
            each.close()

    def _start(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise WorkerDied
            self._started.append(_Worker(launching.spawn()))
            return self._started[-1]

    def _run(self, chunk: Chunk, job: Job) -> Iterator[bytes]:
        request = pickle.dumps((chunk, job), pickle.HIGHEST_PROTOCOL)
        try:
            chosen = self._idle.pop()
        except IndexError:
            chosen = self._start()
        answer = chosen.ask(request)
        self._idle.append(chosen)
        return answer


class _Worker:
    def __init__(self, launched: launching.Launched) -> None:
        self.process, self._requests, self._answers = launched
        self.pipes = self._requests, self._answers
        _widen(self._requests)
        _widen(self._answers)

    def ask(self, request: bytes) -> Iterator[bytes]:
        """Waits for the whole answer, so that a worker that dies leaves no part of one."""
        try:
            wire.send(self._requests, request)
            return _held(wire.answer_in(self._answers))
        except (EOFError, BrokenPipeError):
            self.close()
            if self.process.wait() == 1:
                raise RuntimeError("a worker failed; its traceback is above") from None
            raise WorkerDied from None

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._requests.close()
        self._answers.close()
        self.process.wait()


def _widen(pipe: IO[bytes]) -> None:
    """A wider pipe is only quicker, so a refusal does no harm."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _awaited(future: Future[Iterator[bytes]]) -> Iterator[bytes]:
    # Polars installs a signal handler under which Ctrl-C does not end a wait that has no timeout.
    while not wait([future], timeout=0.1).done:
        pass
    return future.result()


def _held(messages: Iterator[bytes]) -> Iterator[bytes]:
    """Takes all the messages now. Those of a huge file wait on disk."""
    first, size = [], 0
    for message in messages:
        first.append(message)
        size += len(message)
        if size > _HELD_BYTES:
            break
    else:
        return iter(first)
    with ExitStack() as stack:
        spool = stack.enter_context(TemporaryFile())
        for message in chain(first, messages, [b""]):
            wire.send(spool, message)
        stack.pop_all()
    return _replayed(spool)


def _replayed(spool: IO[bytes]) -> Iterator[bytes]:
    with spool:
        spool.seek(0)
        yield from wire.answer_in(spool)
