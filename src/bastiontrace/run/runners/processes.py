"""Workers on this machine.

They are fresh interpreters. A fork hangs once its parent has used Polars, `multiprocessing` runs the caller's script
again, and an executor loses every chunk under way when one worker dies, without saying which was to blame.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from bastiontrace.readers.chunks import Chunk, Piece
from bastiontrace.run.pipeline import Job
from bastiontrace.run.runners import WorkerDied, wire, worker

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

    def warm_up(self) -> None:
        """Let the workers load their libraries while the caller gets the first chunks ready."""
        self._idle += [self._start() for _ in range(min(self._wanted or os.cpu_count() or 1, 2) - len(self._started))]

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
            self._started.append(_Worker())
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
    def __init__(self) -> None:
        # -P keeps the current folder, which may hold anything that an agent wrote, off the import path.
        package_home = str(Path(worker.__file__).parents[3])
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", worker.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "POLARS_MAX_THREADS": "1",
                # Each chunk needs the memory that the last one freed, so glibc had better keep it.
                "MALLOC_TRIM_THRESHOLD_": str(2**28),
                "MALLOC_MMAP_THRESHOLD_": str(2**24),
                "PYTHONPATH": os.pathsep.join([*filter(None, map(str, sys.path)), package_home]),
            },
            start_new_session=True,  # Ctrl-C is for the parent to handle
        )
        assert self.process.stdin and self.process.stdout
        self._requests, self._answers = self.process.stdin, self.process.stdout
        _widen(self._requests)
        _widen(self._answers)

    def ask(self, request: bytes) -> Iterator[bytes]:
        """Waits for the whole answer, so that a worker that dies leaves no part of one."""
        try:
            wire.send(self._requests, request)
            return _held(wire.answer_in(self._answers))
        except (EOFError, BrokenPipeError):
            self.close()
            if self.process.returncode == 1:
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
