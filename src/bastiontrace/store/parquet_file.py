"""A store that is one Parquet file, replaced whole by each batch."""

from __future__ import annotations

import os
import shutil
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
from bastiontrace.store.renumbering import kept_ids, renumbered
from bastiontrace.store.storage import Storage, sole_writer

_ROW_GROUP = 4096  # small, so that little is left to encode when the last chunk is in

Append = Callable[[pl.DataFrame], None]


@contextmanager
def replacing(out: str, fingerprint: str, changed_ids: dict[str, str]) -> Iterator[tuple[Append, bool]]:
    """Gives a function that appends findings, and whether there is an old store. They take its place when the block
    ends without error. `changed_ids` then has the ids that gave way to those which their traces had there."""
    path = out if is_url(out) else os.path.realpath(out)
    folder, name = os.path.split(path)
    storage = Storage(folder)
    exists = storage.has(name) and (is_url(path) or not os.path.isfile(path) or os.path.getsize(path) > 0)
    if exists:
        found = storage.metadata(name) if is_url(path) or os.path.isfile(path) else {}
        if layout.FORMAT_KEY not in found:
            raise layout.not_ours(out, "this file was not written by `bastiontrace batch`")
        layout.check_format(out, found)
    with _upload(storage, name) if is_url(path) else _swap(out, path) as file:
        with _encoder(file, fingerprint) as append:
            yield append, exists
        if exists:
            file.flush()
            changed_ids.update(kept_ids(storage.source(name), file.name))
        if changed_ids:
            _rewrite(file, changed_ids, fingerprint)


def _rewrite(file: IO[bytes], ids: dict[str, str], fingerprint: str) -> None:
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfile(file.name, copy.name)
        file.seek(0)
        file.truncate()
        rows = pl.scan_parquet(copy.name, glob=False, hive_partitioning=False)
        _sink(renumbered(rows, ids), file, fingerprint)


def _sink(rows: pl.LazyFrame, file: IO[bytes], fingerprint: str) -> None:
    try:
        rows.sink_parquet(file, compression_level=1, row_group_size=_ROW_GROUP, metadata=layout.record(fingerprint))
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error)) from None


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
    with tempfile.NamedTemporaryFile() as file:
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
            writing.result()

    with ThreadPoolExecutor(1) as thread:
        rows = register_io_source(source, schema=FINDINGS)
        writing = thread.submit(_sink, rows, file, fingerprint)
        try:
            yield append
        finally:
            put(None)
    writing.result()
