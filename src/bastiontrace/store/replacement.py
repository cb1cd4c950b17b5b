"""Which stored rows go: those that new rows replace, and, on request, those whose traces have left their files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from bastiontrace.readers.chunks import Mark
from bastiontrace.store.ledger import Ledger
from bastiontrace.store.marks import FAILED, trace_key
from bastiontrace.store.places import Places, version_now
from bastiontrace.store.same_trace import FACTS, Row, continues, earlier_states, pair_off, revises, rows_of

if TYPE_CHECKING:
    import polars as pl

    from bastiontrace.store.database import Database
    from bastiontrace.store.parquet_folder import Folder


class Replacement:
    """A stored row goes only for a new row of the same trace, unless it merely tells of a failed read."""

    def __init__(self, store: Folder | Database, ledger: Ledger, places: Places) -> None:
        self._store, self._ledger, self._places = store, ledger, places
        self._marks: list[Mark] = []
        self._news: list[Row] = []
        self._departed: dict[int, dict[int, Row]] = {}  # by trace key and row id; each key is fetched once
        self._failed: set[int] = set()  # the keys and aliases of files that could not be read to the end
        self.heirs: dict[int, int] = {}  # for the rows of the last `take_replaced`; see `pair_off`
        self._holds = lru_cache(4096)(ledger.holds)

    def note_rows(self, findings: pl.DataFrame | str) -> None:
        if not self._ledger.is_empty:
            self._news += rows_of([self._store.columns_of(findings, FACTS)])

    def note_files(self, marks: Sequence[Mark]) -> None:
        self._marks += marks

    def take_replaced(self) -> list[int]:
        """The ids of the stored rows that give way to the rows and files noted since the last call."""
        marks, news, self._marks, self._news = self._marks, self._news, [], []
        self.heirs = {}
        new_ids = {new.row_id for new in news}
        by_file = _grouped(news, "file_key")
        self._failed.update(key for new in news if new.file_stamp == FAILED for key in (new.file_key, new.file_alias))
        files = {mark.key: mark for mark in marks if mark.key in self._ledger.reread}
        relatives = {key: mark for mark in marks for key in mark.replaces}
        wanted = {"file_key": [*files, *relatives], "file_alias": [mark.alias for mark in files.values()]}
        olds = [old for old in rows_of(self._store.find(wanted)) if old.row_id not in new_ids]
        by_key, by_alias = _grouped(olds, "file_key"), _grouped(olds, "file_alias")

        gone = [
            old
            for key, mark in relatives.items()
            for old in by_key[key]
            if old.is_placeholder or mark.key not in self._failed
        ]
        for key, mark in files.items():
            own = {old.row_id: old for old in (*by_key[key], *by_alias[mark.alias])}
            replaced, by_file[key] = self._in_file(mark, list(own.values()), by_file[key])
            gone += replaced
        unpaired = [new for rows in by_file.values() for new in rows if not (new.is_placeholder and new.n_events)]
        self._fetch_departed(unpaired)
        self._forget(gone)
        return [old.row_id for old in gone + self._in_other_files(unpaired)]

    def prunable(self) -> Iterator[int]:
        """The ids of the rows whose trace has left an input file, or whose file is gone from among the inputs."""
        is_input, keys = self._ledger.test_of_inputs(), self._ledger.keys()
        for frame in self._store.rows(lambda marks: ~is_input(marks), FACTS, with_marks=True):
            for old in rows_of([frame]):
                if self._failed.isdisjoint((old.file_key, old.file_alias)) and (path := self._places.locate(old)):
                    was_input = self._places.key_at(path) in keys
                    if was_input or (self._places.is_covered(path) and version_now(path) is None):
                        yield old.row_id

    def _in_file(self, mark: Mark, olds: list[Row], news: list[Row]) -> tuple[list[Row], list[Row]]:
        """The rows of one file that its new rows replace, and the new rows that replace none."""
        gone = [old for old in olds if old.is_placeholder]
        olds = [old for old in olds if not old.is_placeholder]
        all_news = news = [new for new in news if not new.is_placeholder]
        if same_bytes := [old for old in olds if self._is_unchanged(old, mark)]:
            # Only the settings changed, or a batch was cut short.
            replaced, news = pair_off(same_bytes, news, lambda *_: True, self.heirs)
            gone += replaced if mark.key in self._failed else same_bytes
            olds = [old for old in olds if not self._is_unchanged(old, mark)]
        if not olds or not all_news:
            return gone, news
        replaced, news = pair_off(olds, news, continues, self.heirs)
        # An alias may lead to another file, when the store was moved by itself.
        taken = {old.row_id for old in replaced}
        olds = [old for old in olds if old.row_id not in taken and old.file_key == mark.key]
        if olds and not self._places.is_rotated(self._places.locate(olds[0]) or ""):
            revised, news = pair_off(olds, news, revises, self.heirs)
            replaced += revised + earlier_states(olds, all_news)
        return gone + replaced, news

    def _is_unchanged(self, old: Row, mark: Mark) -> bool:
        if old.trace_digest is None:
            return old.file_key == mark.key and mark.key in self._ledger.same_as_format_1
        return (old.file_key, old.file_version) == (mark.key, mark.version)

    def _in_other_files(self, news: list[Row]) -> list[Row]:
        """The rows of traces that came to these files by renaming or rotation."""
        gone = []
        for key, group in _grouped(news, "trace_key").items():
            for each in (key, trace_key(group[0].run, None)):
                replaced, group = pair_off(self._departed[each].values(), group, continues, self.heirs)
                self._forget(replaced)
                gone += replaced
        return gone

    def _fetch_departed(self, news: list[Row]) -> None:
        keys = {key for new in news for key in (new.trace_key, trace_key(new.run, None))}.difference(self._departed)
        self._departed.update({key: {} for key in keys})
        for frame in self._store.find({"trace_key": list(keys)}):
            for old in filter(self._has_left, rows_of([frame])):
                self._departed[old.trace_key][old.row_id] = old

    def _forget(self, olds: list[Row]) -> None:
        for old in olds:
            self._departed.get(old.trace_key, {}).pop(old.row_id, None)

    def _has_left(self, old: Row) -> bool:
        """A file that this batch has yet to read may still hold the trace; it then gets a new row there."""
        if old.file_key in self._ledger.same_as_format_1:
            return False
        if old.file_key in self._ledger.reread:
            return old.file_version != self._ledger.reread[old.file_key]
        if (path := self._places.locate(old)) is None:
            return False
        if (version := version_now(path)) is None:
            return True
        if version in (0, old.file_version):
            return False
        return self._places.is_rotated(path) or self._holds(old.file_key, version)


def _grouped(rows: Iterable[Row], column: str) -> defaultdict[int, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return groups
