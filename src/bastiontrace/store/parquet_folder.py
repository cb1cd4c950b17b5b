"""A store that is a folder of Parquet parts. Each part's footer holds the ledger's numbers for its rows."""

from __future__ import annotations

import base64
import io
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.inputs.remote import is_url
from bastiontrace.pipeline import MARK_COLUMNS
from bastiontrace.store import layout
from bastiontrace.store.ledger import among
from bastiontrace.store.shelf import Shelf, sole_writer

_MARKS_KEY = "bastiontrace.marks"
_STAGED = ".staged-"
_CLAIM = ".writer-"


@contextmanager
def gathering(out: str, fingerprint: str) -> Iterator[Folder]:
    shelf = Shelf(out if is_url(out) else os.path.abspath(out))
    if not is_url(out):
        if os.path.exists(out.rstrip(os.sep)) and not os.path.isdir(out):
            raise layout.not_ours(out, "this is a file and no store")
        os.makedirs(out, exist_ok=True)
    names = [name for name in shelf.names() if not name.startswith(".")]
    parts = list(filter(layout.PART.fullmatch, names))
    if foreign := [name for name in set(names).difference(parts) if not parts or layout.is_parquet(name)]:
        raise layout.not_ours(out, f"this folder holds {min(foreign)}, which is no part of a store")
    with ExitStack() as stack:
        if not is_url(out):
            stack.enter_context(sole_writer(out, shelf.path(".lock")))
        folder = Folder(shelf, layout.record(fingerprint))
        stack.callback(folder.tidy)
        folder.open()
        yield folder


class Folder:
    def __init__(self, shelf: Shelf, record: dict[str, str]) -> None:
        self._shelf = shelf
        self._writer = secrets.token_hex(4)
        self._marks: dict[str, pl.DataFrame] = {}  # of the parts that were there before
        self._parts: list[str] = []
        self.stage = partial(_stage, shelf, self._writer, record)

    def open(self) -> None:
        if is_url(self._shelf.root):
            self._shelf.write(self._own(_CLAIM), io.BytesIO())
        # A bucket has no locks, and a dead writer's claim looks like a live one's, so the newest evicts the rest.
        for name in self._shelf.names():
            if name.startswith((_CLAIM, _STAGED)) and name != self._own(_CLAIM):
                self._shelf.remove(name)
        self._parts = list(filter(layout.PART.fullmatch, self._shelf.names()))
        self._marks = {name: self._read_marks(name) for name in self._parts}
        self._next = int(self._parts[-1].split("-")[1]) + 1 if self._parts else 0

    def entries(self) -> pl.DataFrame:
        marks = pl.concat([pl.DataFrame(schema=dict.fromkeys(MARK_COLUMNS, pl.Int64)), *self._marks.values()])
        return marks.group_by("file_key").agg(pl.col("file_alias").first(), pl.col("file_stamp").sum())

    def commit(self, stale: Sequence[int], findings: Iterable[pl.DataFrame | str]) -> None:
        """Old rows go before new ones come, so that a crash between the two leaves work to redo and no duplicate."""
        self._check_claim()
        if stale:
            self._drop(pl.Series(stale, dtype=pl.Int64).sort())
        for staged in findings:
            assert isinstance(staged, str)
            name = f"part-{self._next:09}-{self._writer}.parquet"
            self._shelf.rename(staged, name)
            self._parts.append(name)
            self._next += 1

    def rows(self, keys: pl.Series, columns: list[str]) -> Iterator[pl.DataFrame]:
        self._check_claim()
        for name in self._parts:
            wanted = among((self._marks[name] if name in self._marks else self._read_marks(name))["file_key"], keys)
            if wanted.any():
                yield self._shelf.read(name, columns).filter(wanted)

    def tidy(self) -> None:
        with suppress(OSError, BastionError):
            self._check_claim()
            for name in self._shelf.names():
                if name.startswith((f"{_STAGED}{self._writer}", self._own(_CLAIM))):
                    self._shelf.remove(name)

    def _own(self, prefix: str) -> str:
        return f"{prefix}{self._writer}{layout.UNFINISHED}"

    def _check_claim(self) -> None:
        if is_url(self._shelf.root) and not self._shelf.has(self._own(_CLAIM)):
            raise BastionError(f"{self._shelf.root}: another batch took over this store; run again when it is done")

    @cached_property
    def _homes(self) -> pl.DataFrame:
        """Which of the old parts hold each key, so that replacing rows does not mean searching every part."""
        keys = [marks.select(pl.col("file_key").unique(), part=pl.lit(name)) for name, marks in self._marks.items()]
        return pl.concat(keys).sort("file_key")

    def _drop(self, keys: pl.Series) -> None:
        homes, index = self._homes, self._homes["file_key"]
        rows = pl.int_ranges(index.search_sorted(keys, "left"), index.search_sorted(keys, "right"), eager=True)
        for name in sorted(self._marks.keys() & set(homes["part"].gather(rows.explode()).unique())):
            marks = self._marks[name]
            keep = ~among(marks["file_key"], keys)
            if not keep.any():
                self._shelf.remove(name)
                self._parts.remove(name)
                del self._marks[name]
            elif not keep.all():
                kept = self._shelf.read(name).hstack(marks).filter(keep)
                record = {key: text for key, text in self._shelf.metadata(name).items() if key in layout.record("")}
                self._shelf.rename(_stage(self._shelf, self._writer, record, kept), name)
                self._marks[name] = marks.filter(keep)

    def _read_marks(self, name: str) -> pl.DataFrame:
        found = self._shelf.metadata(name)
        layout.check_format(self._shelf.root, found)
        if _MARKS_KEY not in found:
            raise BastionError(f"{self._shelf.path(name)}: this part is damaged; delete it, and run again to redo it")
        return pl.read_parquet(base64.b64decode(found[_MARKS_KEY]))


def _stage(shelf: Shelf, writer: str, record: dict[str, str], rows: pl.DataFrame) -> str:
    """Write a part under a name that readers pass over. This runs in the workers."""
    marks, part = io.BytesIO(), io.BytesIO()
    rows.select(MARK_COLUMNS).write_parquet(marks, compression="uncompressed", statistics=False)
    rows.drop(MARK_COLUMNS).write_parquet(
        part, metadata={**record, _MARKS_KEY: base64.b64encode(marks.getvalue()).decode()}
    )
    name = f"{_STAGED}{writer}-{secrets.token_hex(8)}{layout.UNFINISHED}"
    shelf.write(name, part)
    return name
