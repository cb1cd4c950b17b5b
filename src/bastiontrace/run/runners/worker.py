"""A worker process: takes chunks on standard input and answers with their findings on standard output."""

from __future__ import annotations

import gc
import itertools
import os
import pickle
import sys
import threading
import traceback
from queue import SimpleQueue

from bastiontrace.errors import BastionError
from bastiontrace.run.runners import wire

_CHUNKS_A_COLLECTION = 16


def _listen(requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and then this process ends too, even in the middle of a chunk."""
    with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
        try:
            while True:
                requests.put(wire.receive(stream))
        except EOFError:
            os._exit(0)


def _serve() -> None:
    # Reading makes millions of objects and next to no cycles, so they are looked for only now and then.
    gc.disable()
    answers = open(os.dup(sys.stdout.fileno()), "wb")  # noqa: SIM115 (open for life)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()

    from bastiontrace import engine  # noqa: F401 (loaded while the parent is still listing)
    from bastiontrace.run import pipeline

    gc.freeze()
    for served in itertools.count(1):
        request = requests.get()
        try:
            for piece in pipeline.run_chunk(*pickle.loads(request)):
                wire.send_piece(answers, piece)
        except BrokenPipeError:
            os._exit(0)
        except MemoryError:
            os._exit(2)
        except (BastionError, OSError) as error:
            wire.send_error(answers, error)
        except Exception:
            wire.send_error(answers, RuntimeError(f"in a worker:\n{traceback.format_exc()}"))
        wire.send(answers, b"")
        if served % _CHUNKS_A_COLLECTION == 0:
            gc.collect()


if __name__ == "__main__":
    _serve()
