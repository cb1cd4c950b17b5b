"""Deciding which inputs a store already holds, from the marks of its rows; see `marks`."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import msgspec
import polars as pl

from bastiontrace.config.settings import Settings
from bastiontrace.inputs.openers import MISSING
from bastiontrace.model.trace import Trace
from bastiontrace.readers.chunks import Mark, Unit
from bastiontrace.store import layout
from bastiontrace.store.marks import hash_text, recipe_hash
from bastiontrace.store.places import Places, version_of
from bastiontrace.version import __version__

_NO_SUCH_FILE = 0  # the key of a mistyped path's error row, which the next batch clears
_STAMP_MASK = 2**52 - 1  # leaves room for sums
_STAMP_BIT = 2**40  # keeps a stamp above the number of slices
_BLOCK = 4096


class Ledger:
    """`entries` has a row for each version of each stored file: key, alias, version and the sum of its stamps."""

    def __init__(self, entries: pl.DataFrame, places: Places, settings: Settings) -> None:
        # A state is one number for one version of one file.
        self._stamps = entries.select((pl.col("file_key") ^ pl.col("file_version")).alias("state"), "file_stamp").sort(
            "state"
        )
        self._versions = entries.select("file_key", "file_version").sort("file_key")
        self._stored_keys, self._stored_aliases = self._versions["file_key"], entries["file_alias"].sort()
        self._places, self._settings = places, settings
        self._recipe = recipe_hash(__version__, settings.fingerprint(), settings) ^ hash_text(str(layout.shape()))
        self._folders_met: set[int] = set()
        self._keys, self._states = array("q"), array("q")
        self.is_empty = entries.is_empty()
        self.reread: dict[int, int] = {}  # the present version of each stored file that is read again, by key
        self.same_as_format_1: set[int] = set()  # the keys of those that are as a store of format 1 knew them
        self.unchanged = 0

    def test_of_inputs(self) -> Callable[[pl.DataFrame], pl.Series]:
        """A test of marks, for whether a row stands for one of the inputs met so far, unchanged or not."""
        states = pl.Series(self._states, dtype=pl.Int64).unique().sort()
        return lambda marks: among(marks["file_key"] ^ marks["file_version"], states)

    def keys(self) -> set[int]:
        """The keys of the same inputs."""
        return set(self._keys)

    def holds(self, key: int, version: int) -> bool:
        """Whether an earlier batch read this version of the file."""
        return _look_up(self._stamps, [key ^ version])[0] is not None

    def to_do(self, units: Iterable[Unit], on_skip: Callable[[int], None]) -> Iterator[Unit]:
        """The units that are new or changed, with their marks."""
        units = iter(units)
        leftovers = (_NO_SUCH_FILE,) if _NO_SUCH_FILE in self._stored_keys.head(1) else ()
        while block := list(islice(units, _BLOCK)):
            marks = [self._mark(unit) for unit in block]
            states = [mark.key ^ mark.version for mark in marks]
            self._keys.extend([mark.key for mark in marks])
            self._states.extend(states)
            if self.is_empty:
                yield from (Unit(unit.source, unit.weight, mark) for unit, mark in zip(block, marks, strict=True))
                continue
            others = _present([key for mark in marks for key in mark.replaces], self._stored_keys)
            stamps = _look_up(self._stamps, states)
            skipped, changed = 0, []
            for unit, mark, stamp in zip(block, marks, stamps, strict=True):
                replaces = (*leftovers, *filter(others.__contains__, mark.replaces)) if mark.replaces else leftovers
                leftovers = ()
                if stamp == mark.stamp and not replaces and mark.key != _NO_SUCH_FILE:
                    self.unchanged += 1 if isinstance(unit.source, Trace) else len(unit.source)
                    skipped += unit.weight
                    continue
                changed.append(Unit(unit.source, unit.weight, msgspec.structs.replace(mark, replaces=replaces)))
            if changed:
                self._note_reread([unit.mark for unit in changed if unit.mark])
                self._compare_with_format_1(changed)
            on_skip(skipped)
            yield from changed

    def _note_reread(self, marks: list[Mark]) -> None:
        known = _present([mark.key for mark in marks], self._stored_keys)
        aliases = _present([mark.alias for mark in marks], self._stored_aliases)
        for mark in marks:
            if mark.key != _NO_SUCH_FILE and (mark.key in known or mark.alias in aliases):
                self.reread[mark.key] = mark.version

    def _compare_with_format_1(self, units: list[Unit]) -> None:
        files = {unit.mark.key: unit.source for unit in units if unit.mark and unit.mark.key in self.reread}
        recipes = [recipe or 0 for recipe in _look_up(self._versions, list(files))]
        stamps = _look_up(self._stamps, [key ^ recipe for key, recipe in zip(files, recipes, strict=True)])
        for (key, source), recipe, stamp in zip(files.items(), recipes, stamps, strict=True):
            if isinstance(source, Trace) or stamp == version_of(source, recipe) & _STAMP_MASK | _STAMP_BIT:
                self.same_as_format_1.add(key)

    def _mark(self, unit: Unit) -> Mark:
        """`replaces` holds, for now, the keys of rows that this unit would supersede if the store had them."""
        source = unit.source
        if isinstance(source, Trace):
            key = hash_text(f"{self._settings.run_of(source.path)}\0{source.path}\0{source.to_jsonl()}")
            return Mark(key, key, 1, self._recipe & _STAMP_MASK | _STAMP_BIT)
        if source[0].size == MISSING:
            return Mark(_NO_SUCH_FILE, _NO_SUCH_FILE, 1, 1)
        key, alias, folder_key = self._places.keys_of(source[0])
        # Each relative may have been stored by itself, before its parent was there.
        supersedes = tuple(self._places.keys_of(file)[0] for file in source[1:]) if len(source) > 1 else ()
        if folder_key not in self._folders_met and not self.is_empty:
            self._folders_met.add(folder_key)
            if folder_key != key:
                supersedes += (folder_key,)  # the error row of a folder that could not be listed
        version = version_of(source)
        # Beside a folder of the same name, a file's run has a longer name, and its rows must follow.
        run = self._places.longer_run(source[0].path) if self._settings.namesakes else 0
        return Mark(key, alias, version, hash((self._recipe, version, run)) & _STAMP_MASK | _STAMP_BIT, supersedes)


def among(values: pl.Series, sorted_keys: pl.Series) -> pl.Series:
    """`is_in`, at a cost that does not grow with the number of keys."""
    if sorted_keys.is_empty():
        return values.is_null()
    return sorted_keys.gather(sorted_keys.search_sorted(values).clip(0, len(sorted_keys) - 1)) == values


def _present(keys: list[int], sorted_keys: pl.Series) -> set[int]:
    if not keys:
        return set()
    wanted = pl.Series(keys, dtype=pl.Int64)
    return set(wanted.filter(among(wanted, sorted_keys)).to_list())


def _look_up(table: pl.DataFrame, keys: list[int]) -> list[int | None]:
    """For each key, the second column of the row that has it in the first, by which the table is sorted."""
    if table.is_empty():
        return [None] * len(keys)
    wanted, index = pl.Series(keys, dtype=pl.Int64), table.to_series()
    rows = index.search_sorted(wanted).clip(0, len(index) - 1)
    found = pl.when(index.gather(rows) == wanted).then(table.to_series(1).gather(rows))
    return pl.select(found).to_series().to_list()
