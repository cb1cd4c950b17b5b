"""Starting a worker: as a fork where that is safe, which spares it every import, or else as a fresh interpreter."""

from __future__ import annotations

import os
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from bastiontrace.run.runners import worker

# Importing Polars starts these, and a fork does without them. It hangs without those that the first query starts.
_SPARE_THREADS = ("(jemalloc_bg_thd)", "(polars-ooc-clea)")
_HOLD_CONNECTIONS = ("pyarrow", "duckdb", "ray")
_LOOKS = 3


class Process(Protocol):
    def kill(self) -> None: ...
    def wait(self) -> int: ...


class Launched(NamedTuple):
    process: Process
    requests: IO[bytes]
    answers: IO[bytes]


def can_fork() -> bool:
    """Whether no other thread could be holding a lock or be missed. Only Linux tells."""
    if sys.platform != "linux" or any(name in sys.modules for name in _HOLD_CONNECTIONS):
        return False
    for _ in range(_LOOKS):
        try:
            tasks = set(os.listdir("/proc/self/task")) - {str(os.getpid())}
            threads = [Path(f"/proc/self/task/{task}/stat").read_text(errors="replace").split()[1:3] for task in tasks]
        except OSError:
            return False
        if any(name not in _SPARE_THREADS for name, _ in threads):
            return False
        if all(state == "S" for _, state in threads):
            return True
        time.sleep(0.001)
    return False


def fork(others: Iterable[IO[bytes]]) -> Launched:
    """`others` are the pipes to earlier workers, which would miss the parent's end if this one held them open."""
    (requests, to_worker), (from_worker, answers) = os.pipe(), os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about the spare threads
        pid = os.fork()
    if not pid:
        try:
            os.setsid()  # Ctrl-C is for the parent to handle.
            for descriptor in (to_worker, from_worker, *(pipe.fileno() for pipe in others)):
                os.close(descriptor)
            worker.serve(requests, answers)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(requests)
    os.close(answers)
    return Launched(_Forked(pid), open(to_worker, "wb"), open(from_worker, "rb"))


def spawn() -> Launched:
    import subprocess

    package_home = str(Path(worker.__file__).parents[3])
    process = subprocess.Popen(
        # -P keeps the current folder, which may hold anything that an agent wrote, off the import path.
        [sys.executable, "-P", "-m", worker.__name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join([*filter(None, map(str, sys.path)), package_home])},
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    return Launched(process, process.stdin, process.stdout)


class _Forked:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._status: int | None = None

    def kill(self) -> None:
        if self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        if self._status is None:
            try:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
            except ChildProcessError:  # The caller ignores SIGCHLD.
                self._status = 0
        return self._status
