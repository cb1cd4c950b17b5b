"""A store that is one Parquet file, replaced whole by each batch."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import Full, Queue
from typing import IO, Any

import polars as pl
from polars.io.plugins import register_io_source

from bastiontrace import atomic
from bastiontrace.inputs.remote import is_url
from bastiontrace.model.schema import FINDINGS
from bastiontrace.store import layout
from bastiontrace.store.storage import Storage, sole_writer

_ROW_GROUP = 4096  # small, so that little is left to encode when the last chunk is in

Append = Callable[[pl.DataFrame], None]


@contextmanager
def replacing(out: str, fingerprint: str) -> Iterator[tuple[Append, bool]]:
    """Gives a function that appends findings, and whether there is an old store. They take its place when the block
    ends without error."""
    path = out if is_url(out) else os.path.realpath(out)
    folder, name = os.path.split(path)
    storage = Storage(folder)
    exists = storage.has(name) and (is_url(path) or not os.path.isfile(path) or os.path.getsize(path) > 0)
    if exists:
        found = storage.metadata(name) if is_url(path) or os.path.isfile(path) else {}
        if layout.FORMAT_KEY not in found:
            raise layout.not_ours(out, "this file was not written by `bastiontrace batch`")
        layout.check_format(out, found)
    with _upload(storage, name) if is_url(path) else _swap(out, path) as file, _encoder(file, fingerprint) as append:
        yield append, exists


@contextmanager
def _swap(out: str, path: str) -> Iterator[IO[bytes]]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with sole_writer(out, layout.beside(path, ".lock")):
        atomic.remove_leftovers(path)
        with atomic.writing(path) as file:
            yield file


@contextmanager
def _upload(storage: Storage, name: str) -> Iterator[IO[bytes]]:
    # An upload cannot be called off, so it starts only when the file is complete.
    with tempfile.TemporaryFile() as file:
        yield file
        storage.write(name, file)


@contextmanager
def _encoder(file: IO[bytes], fingerprint: str) -> Iterator[Append]:
    """Polars writes a file only by pulling from a source, so it runs in a thread and pulls from a queue."""
    frames: Queue[pl.DataFrame | None] = Queue(2)

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        while (frame := frames.get()) is not None:
            yield frame

    def put(frame: pl.DataFrame | None) -> None:
        while not writing.done():
            with suppress(Full):
                frames.put(frame, timeout=0.1)
                return
        with suppress(Full):
            frames.put_nowait(None)  # The write failed, and its source may still be waiting.

    def append(frame: pl.DataFrame) -> None:
        put(frame)
        if writing.done():
            finish()

    def finish() -> None:
        try:
            writing.result()
        except pl.exceptions.ComputeError as error:
            raise OSError(str(error)) from None

    with ThreadPoolExecutor(1) as thread:
        rows = register_io_source(source, schema=FINDINGS)
        writing = thread.submit(
            rows.sink_parquet, file, compression_level=1, row_group_size=_ROW_GROUP, metadata=layout.record(fingerprint)
        )
        try:
            yield append
        finally:
            put(None)
    finish()
