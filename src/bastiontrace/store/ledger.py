"""Deciding which inputs a store already holds.

Each stored row carries three hidden numbers. `file_key` hashes its run and its file's real path, and `file_alias`
the same with the path taken relative to the store, which finds the rows again after both were moved together.
`file_stamp` is 0 but on the last row of each slice, and a file's rows add up to a hash of its size, times and
settings only when all of it was read and stored, once. The ledger is thus committed with the rows, and cannot disagree.
"""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from itertools import islice

import msgspec
import polars as pl

from bastiontrace.inputs.chunks import Mark, Unit
from bastiontrace.inputs.local import DESCRIPTORS
from bastiontrace.inputs.openers import MISSING
from bastiontrace.inputs.remote import is_url
from bastiontrace.logfile import LogFile
from bastiontrace.model import Trace
from bastiontrace.settings import Settings
from bastiontrace.version import __version__

# Stored keys depend on these two, and on `_hash`: none may change within a format version.
_NO_SUCH_FILE = 0  # the key of a mistyped path's error row, which the next batch clears
_KEY_BITS = 63
_STAMP_MASK = 2**52 - 1  # leaves room for sums
_BLOCK = 4096


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()) >> (64 - _KEY_BITS)


class Ledger:
    """`entries` has a row for each stored file: its key, its alias and the sum of its stamps."""

    def __init__(self, entries: pl.DataFrame, home: str, settings: Settings) -> None:
        self._by_key = entries.sort("file_key")
        self._by_alias = entries.select("file_alias", "file_key").sort("file_alias")
        self._home = home if is_url(home) else os.path.realpath(home)
        self._settings = settings
        recipe = (__version__, settings.fingerprint(), settings.labels, settings.input_format)
        self._recipe = _hash(msgspec.json.encode(recipe, order="sorted").decode())
        self._folder = lru_cache(_BLOCK)(self._folder_hashes)
        self._folders_met: set[int] = set()
        self._keys = array("q")
        self.unchanged = 0

    def keys(self) -> pl.Series:
        """The keys of all the inputs met so far, unchanged or not."""
        return pl.Series(self._keys, dtype=pl.Int64).unique().sort()

    def to_do(self, units: Iterable[Unit], on_skip: Callable[[int], None]) -> Iterator[Unit]:
        """The units that are new or changed, marked with the rows that they replace."""
        units = iter(units)
        leftovers = tuple(key for key in self._stored([_NO_SUCH_FILE], "file_key") if key is not None)
        while block := list(islice(units, _BLOCK)):
            marks = [self._mark(unit) for unit in block]
            if self._by_key.is_empty():
                self._keys.extend(mark.key for mark in marks)
                yield from (Unit(unit.source, unit.weight, mark) for unit, mark in zip(block, marks, strict=True))
                continue
            keys = self._stored([mark.key for mark in marks], "file_key")
            moved = _look_up(self._by_alias, [mark.alias for mark in marks], "file_key")
            keys = [other if key is None else key for key, other in zip(keys, moved, strict=True)]
            others = set(self._stored([key for mark in marks for key in mark.replaces], "file_key"))
            skipped = 0
            for unit, mark, key, stamp in zip(block, marks, keys, self._stored(keys, "file_stamp"), strict=True):
                stale = (*leftovers, *(other for other in mark.replaces if other in others))
                leftovers = ()
                if key is not None and key != _NO_SUCH_FILE:
                    if stamp == mark.stamp and not stale:
                        self._keys.append(key)
                        self.unchanged += 1 if isinstance(unit.source, Trace) else len(unit.source)
                        skipped += unit.weight
                        continue
                    stale += (key,)
                self._keys.append(mark.key)
                yield Unit(unit.source, unit.weight, Mark(mark.key, mark.alias, mark.stamp, stale))
            on_skip(skipped)

    def _stored(self, keys: list[int] | list[int | None], column: str) -> list[int | None]:
        return _look_up(self._by_key, keys, column)

    def _mark(self, unit: Unit) -> Mark:
        """`replaces` holds, for now, the keys of rows that this unit would supersede if the store had them."""
        source = unit.source
        if isinstance(source, Trace):
            key = _hash(f"{self._settings.run_of(source.path)}\0{source.path}\0{source.to_jsonl()}")
            return Mark(key, key, self._recipe & _STAMP_MASK | 1)
        first = source[0]
        if first.size == MISSING:
            return Mark(_NO_SUCH_FILE, _NO_SUCH_FILE, 1)
        key, alias, folder_key = self._place(first)
        stamp = hash((self._recipe, first.size, first.mtime_ns))
        supersedes: tuple[int, ...] = ()
        for file in source[1:]:  # each may have been stored by itself, before its parent was there
            supersedes += (self._place(file)[0],)
            stamp = hash((stamp, _hash(os.path.basename(file.path)), file.size, file.mtime_ns))
        if folder_key not in self._folders_met and not self._by_key.is_empty():
            self._folders_met.add(folder_key)
            supersedes += (folder_key,)  # the error row of a folder that could not be listed
        return Mark(key, alias, stamp & _STAMP_MASK | 2**40, supersedes)

    def _place(self, file: LogFile) -> tuple[int, int, int]:
        folder, separator, name = file.path.rpartition("/" if os.sep == "/" or is_url(file.path) else os.sep)
        if file.path == "-" or file.path.startswith(DESCRIPTORS):
            key = _hash(f"{self._settings.run}\0{file.mtime_ns}")  # a pipe is known only by what came through it
            return key, key, key
        key, alias = self._folder(folder + separator)
        own = _hash(name) if name else 0
        return key ^ own, alias ^ own, key

    def _folder_hashes(self, folder: str) -> tuple[int, int]:
        run = self._settings.run_of(folder + "file")
        real = folder if is_url(folder) else os.path.realpath(folder)
        relative = real if is_url(folder) or is_url(self._home) else os.path.relpath(real, self._home)
        return _hash(f"{run}\0{real}"), _hash(f"{run}\0{relative}")


def among(values: pl.Series, sorted_keys: pl.Series) -> pl.Series:
    """`is_in`, at a cost that does not grow with the number of keys."""
    if sorted_keys.is_empty():
        return values.is_null()
    return sorted_keys.gather(sorted_keys.search_sorted(values).clip(0, len(sorted_keys) - 1)) == values


def _look_up(table: pl.DataFrame, keys: list[int] | list[int | None], column: str) -> list[int | None]:
    """For each key, `column` of the row that has it in the table's first column, by which the table is sorted."""
    if table.is_empty():
        return [None] * len(keys)
    wanted, index = pl.Series(keys, dtype=pl.Int64), table.to_series()
    rows = index.search_sorted(wanted).clip(0, len(index) - 1)
    return pl.select(pl.when(index.gather(rows) == wanted).then(table[column].gather(rows))).to_series().to_list()
