"""A worker process: takes chunks from one pipe and answers with their findings on another."""

from __future__ import annotations

import gc
import itertools
import os
import pickle
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO

from bastiontrace.errors import BastionError
from bastiontrace.run.runners import wire

_CHUNKS_A_COLLECTION = 16
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def _listen(pipe: int, requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and then this process ends too, even in the middle of a chunk."""
    with open(pipe, "rb", closefd=False) as stream:
        try:
            while True:
                requests.put(wire.receive(stream))
        except EOFError:
            os._exit(0)


def _keep_freed_memory() -> None:
    """Each chunk needs the memory that the last one freed, so glibc had better keep it."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_TRIM_THRESHOLD, 2**28)
            mallopt(_M_MMAP_THRESHOLD, 2**24)


def _load(is_fork: bool) -> None:
    import_module("bastiontrace.run.pipeline")
    if is_fork:
        sys.modules["polars"].Config.reload_env_vars()
    else:
        import_module("bastiontrace.engine")  # while the parent is still listing


def _answer(request: bytes, answers: IO[bytes]) -> None:
    from bastiontrace.run import pipeline

    try:
        for piece in pipeline.run_chunk(*pickle.loads(request)):
            wire.send_piece(answers, piece)
    except BrokenPipeError:
        raise
    except MemoryError:
        os._exit(2)
    except (BastionError, OSError) as error:
        wire.send_error(answers, error)
    except Exception:
        wire.send_error(answers, RuntimeError(f"in a worker:\n{traceback.format_exc()}"))
    wire.send(answers, b"")


def serve(requests_pipe: int, answers_pipe: int) -> None:
    # Reading makes millions of objects and next to no cycles, so they are looked for only now and then.
    gc.disable()
    os.environ["POLARS_MAX_THREADS"] = "1"
    answers = open(answers_pipe, "wb")  # noqa: SIM115 (open for life)
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests_pipe, requests), daemon=True).start()
    _keep_freed_memory()
    _load(is_fork=__name__ != "__main__")
    gc.freeze()
    try:
        for served in itertools.count(1):
            _answer(requests.get(), answers)
            if served % _CHUNKS_A_COLLECTION == 0:
                gc.collect()
    except BrokenPipeError:  # The parent has ended, and the listener has not yet seen it.
        os._exit(0)


if __name__ == "__main__":
    pipe = os.dup(1)
    os.dup2(2, 1)  # so that nothing printed gets among the answers
    serve(0, pipe)
