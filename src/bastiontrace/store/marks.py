"""The hidden values that a folder or database keeps with each row, so that a later batch knows what it holds.

file_key      a hash of the file's real path, and of `--run` or else its folder's name
file_alias    the same with the path taken from the store, which still fits after both were moved together
file_version  a hash of the file's size and times when it was read; in rows of format 1, of the settings
file_stamp    0 but on the last row of each slice. The rows of one version add up to a hash of that version and the
              settings only when all of it was read and stored, once
row_id        unique in the store
trace_key     a hash of the run and the first request, by which a trace is looked for in other files
trace_digest  two bytes for the first request, then two for each event: too few to test guesses at a secret against

Stored marks depend on every hash here, so none may change within a format version.
"""

from __future__ import annotations

import os
import struct
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import TYPE_CHECKING
from zlib import crc32

import msgspec

from bastiontrace.model.trace import Message, ToolCall, Trace

if TYPE_CHECKING:
    import polars as pl

    from bastiontrace.config.settings import Settings

FILE_COLUMNS = ("file_key", "file_alias", "file_version", "file_stamp")
NUMBER_COLUMNS = (*FILE_COLUMNS, "row_id", "trace_key")
MARK_COLUMNS = (*NUMBER_COLUMNS, "trace_digest")
FAILED = -1  # the stamp of a file that is to be tried again
_NO_DIGEST = 2**16  # in place of the first request's two bytes


def hash_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()) >> 1


def recipe_hash(version: str, fingerprint: str, settings: Settings) -> int:
    """A hash of all but the log that decides a row."""
    recipe = (version, fingerprint, settings.labels, settings.input_format)
    return hash_text(msgspec.json.encode(recipe, order="sorted").decode())


def digest_of(trace: Trace) -> bytes:
    from bastiontrace.detect.events import text_of

    codes = [
        crc32((event.tool + text_of(event) if type(event) is ToolCall else event.content).encode("utf-8", "replace"))  # type: ignore[union-attr]
        & 0xFFFF
        for event in trace.events
    ]
    requests = (at for at, event in enumerate(trace.events) if type(event) is Message and event.role == "user")
    return struct.pack(f"<{len(codes) + 1}H", codes[next(requests, 0)] if codes else 0, *codes)


@lru_cache(256)
def _run_hash(run: str | None) -> int:
    return hash_text(str(run))


def trace_key(run: str | None, digest: bytes | None) -> int:
    return _run_hash(run) ^ (_NO_DIGEST if digest is None else int.from_bytes(digest[:2]))


def marks_frame(files: pl.DataFrame, runs: Sequence[str | None], digests: Sequence[bytes | None]) -> pl.DataFrame:
    """All the marks of some rows, from their `FILE_COLUMNS`, runs and digests."""
    import polars as pl

    first_id = int.from_bytes(os.urandom(8)) >> 2
    return files.select(FILE_COLUMNS).with_columns(
        row_id=pl.int_range(first_id, first_id + len(files), dtype=pl.Int64, eager=True),
        trace_key=pl.Series(list(map(trace_key, runs, digests)), dtype=pl.Int64),
        trace_digest=pl.Series(digests, dtype=pl.Binary),
    )


def no_marks() -> pl.DataFrame:
    import polars as pl

    return marks_frame(pl.DataFrame(schema=dict.fromkeys(FILE_COLUMNS, pl.Int64)), [], [])
