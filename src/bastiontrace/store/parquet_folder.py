"""A store that is a folder of Parquet parts. Each part's footer holds the marks of its rows."""

from __future__ import annotations

import base64
import io
import os
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import polars as pl

from bastiontrace import atomic
from bastiontrace.config.settings import Settings
from bastiontrace.errors import BastionError
from bastiontrace.inputs.remote import is_url
from bastiontrace.store import journal, layout
from bastiontrace.store.finding_ids import with_ids
from bastiontrace.store.ledger import among
from bastiontrace.store.marks import MARK_COLUMNS, NUMBER_COLUMNS, no_marks
from bastiontrace.store.same_trace import FACTS
from bastiontrace.store.storage import Storage, sole_writer
from bastiontrace.store.upgrade import upgraded_with_marks

_MARKS_KEY = "bastiontrace.marks"


@contextmanager
def gathering(out: str, settings: Settings) -> Iterator[Folder]:
    storage = Storage(out if is_url(out) else os.path.abspath(out))
    if not is_url(out):
        if os.path.exists(out.rstrip(os.sep)) and not os.path.isdir(out):
            raise layout.not_ours(out, "this is a file and no store")
        os.makedirs(out, exist_ok=True)
    names = [name for name in storage.names() if not name.startswith(".")]
    parts = list(filter(layout.PART.fullmatch, names))
    if foreign := [name for name in set(names).difference(parts) if not parts or layout.is_parquet(name)]:
        raise layout.not_ours(out, f"this folder holds {min(foreign)}, which is no part of a store")
    with ExitStack() as stack:
        if not is_url(out):
            stack.enter_context(sole_writer(out, storage.path(".lock")))
        folder = Folder(storage, layout.record(settings.fingerprint()))
        stack.callback(folder.tidy)
        folder.open(settings)
        yield folder


class Folder:
    """`add` and `commit` make one change. `find` and `rows` give each row's marks too."""

    def __init__(self, storage: Storage, record: dict[str, str]) -> None:
        self._storage = storage
        self._writer = secrets.token_hex(4)
        self._marks: dict[str, pl.DataFrame] = {}  # the numbers among them, of the parts that were there before
        self._indexes: dict[str, pl.DataFrame] = {}
        self._parts: list[str] = []
        self._added: list[str] = []
        self.stage = partial(_stage, storage, self._writer, record)

    def open(self, settings: Settings) -> None:
        if is_url(self._storage.root):
            self._storage.write(self._claim, io.BytesIO())
        # A bucket has no locks, and a dead writer's claim looks like a live one's, so the newest evicts the rest.
        self._clear(keep=self._claim)
        self._parts = list(filter(layout.PART.fullmatch, self._storage.names()))
        older = []
        for name in self._parts:
            found = self._storage.metadata(name)
            self._marks[name] = self._marks_in(name, found).drop("trace_digest", strict=False)
            if not layout.is_current(found):
                older.append(name)
        for name in older:  # only once no part has been refused
            self._upgrade(name, settings)
        self._next = int(self._parts[-1].split("-")[1]) + 1 if self._parts else 0

    def entries(self) -> pl.DataFrame:
        marks = pl.concat([no_marks().select(NUMBER_COLUMNS), *self._marks.values()])
        return marks.group_by("file_key", "file_version").agg(pl.col("file_alias").first(), pl.col("file_stamp").sum())

    def add(self, findings: pl.DataFrame | str) -> None:
        assert isinstance(findings, str)
        self._added.append(findings)

    def columns_of(self, findings: pl.DataFrame | str, columns: list[str]) -> pl.DataFrame:
        """At least these columns of what was added, and its marks."""
        assert isinstance(findings, str)
        return self._read(findings, columns)

    def set_finding_ids(self, ids: Mapping[int, str]) -> None:
        """Change rows that were added and are not yet committed, by their row ids."""
        for number, staged in enumerate(self._added):
            rows = self._read(staged)
            if changes := {at: ids[row_id] for at, row_id in enumerate(rows["row_id"]) if row_id in ids}:
                self._added[number] = self._restage(staged, with_ids(rows, changes))
                self._storage.remove(staged)

    def commit(self, row_ids: Sequence[int]) -> None:
        """Store what was added and remove these rows, as one step."""
        self._check_claim()
        added = {f"part-{at:09}-{self._writer}.parquet": staged for at, staged in enumerate(self._added, self._next)}
        changes: journal.Changes = dict(added)
        ids = pl.Series(row_ids, dtype=pl.Int64).sort()
        for name in self._homes("row_id", ids):
            keep = ~among(self._marks[name]["row_id"], ids)
            self._marks[name] = self._marks[name].filter(keep)
            changes[name] = self._restage(name, self._read(name).filter(keep)) if keep.any() else None
            if changes[name] is None:
                self._parts.remove(name)
                del self._marks[name]
        journal.commit(self._storage, changes)
        self._parts += added
        self._next += len(added)
        self._added = []

    def find(self, wanted: Mapping[str, Sequence[int]]) -> Iterator[pl.DataFrame]:
        """The facts of the rows from earlier batches that have one of these values in one of these marks."""
        values = {column: pl.Series(each, dtype=pl.Int64).sort() for column, each in wanted.items() if each}
        for name in sorted({name for column, each in values.items() for name in self._homes(column, each)}):
            rows = self._read(name, FACTS)
            yield rows.filter(pl.any_horizontal(among(rows[column], each) for column, each in values.items()))

    def rows(
        self, wanted: Callable[[pl.DataFrame], pl.Series], columns: list[str], with_marks: bool = False
    ) -> Iterator[pl.DataFrame]:
        """`wanted` picks rows by their key and version."""
        self._check_claim()
        for name in self._parts:
            marks = self._marks[name] if name in self._marks else self._marks_in(name, self._storage.metadata(name))
            if (picked := wanted(marks)).any():
                yield (self._read if with_marks else self._storage.read)(name, columns).filter(picked)

    def tidy(self) -> None:
        with suppress(OSError, BastionError):
            self._check_claim()
            self._clear()

    def _clear(self, keep: str | None = None) -> None:
        """Finish a commit that was cut short, and remove what was never committed."""
        journal.finish(self._storage)
        for name in self._storage.names():
            if name.startswith(".") and name.endswith(atomic.SUFFIX) and name != keep:
                self._storage.remove(name)

    @property
    def _claim(self) -> str:
        return f".writer-{self._writer}{atomic.SUFFIX}"

    def _check_claim(self) -> None:
        if is_url(self._storage.root) and not self._storage.has(self._claim):
            raise BastionError(f"{self._storage.root}: another batch took over this store; run again when it is done")

    def _homes(self, column: str, values: pl.Series) -> list[str]:
        """The old parts that hold these values of a mark. An index spares searching every part for every chunk."""
        if values.is_empty() or not self._marks:
            return []
        if column not in self._indexes:
            parts = [marks.select(pl.col(column).unique(), part=pl.lit(name)) for name, marks in self._marks.items()]
            self._indexes[column] = pl.concat(parts).sort(column)
        index, homes = self._indexes[column].get_columns()
        rows = pl.int_ranges(index.search_sorted(values, "left"), index.search_sorted(values, "right"), eager=True)
        return sorted(self._marks.keys() & set(homes.gather(rows.explode()).unique()))

    def _upgrade(self, name: str, settings: Settings) -> None:
        rows = upgraded_with_marks(self._read(name), self._storage.metadata(name), settings)
        journal.commit(self._storage, {name: self._restage(name, rows)})
        self._marks[name] = rows.select(NUMBER_COLUMNS)

    def _restage(self, name: str, rows: pl.DataFrame) -> str:
        """The part keeps its record of the version and rules that judged its rows."""
        record = {key: text for key, text in self._storage.metadata(name).items() if key in layout.record("")}
        return _stage(self._storage, self._writer, record | layout.shape(), rows)

    def _read(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        return self._storage.read(name, columns).hstack(self._marks_in(name, self._storage.metadata(name)))

    def _marks_in(self, name: str, found: Mapping[str, str]) -> pl.DataFrame:
        layout.check_format(self._storage.root, found)
        if _MARKS_KEY not in found:
            raise BastionError(f"{self._storage.path(name)}: this part is damaged; delete it, and run again to redo it")
        return pl.read_parquet(base64.b64decode(found[_MARKS_KEY]))


def _stage(storage: Storage, writer: str, record: dict[str, str], rows: pl.DataFrame) -> str:
    """Write a part under a name that readers pass over. This runs in the workers."""
    marks, part = io.BytesIO(), io.BytesIO()
    rows.select(MARK_COLUMNS).write_parquet(marks, compression_level=1, statistics=False)
    rows.drop(MARK_COLUMNS).write_parquet(
        part, metadata={**record, _MARKS_KEY: base64.b64encode(marks.getvalue()).decode()}
    )
    name = f".staged-{writer}-{secrets.token_hex(8)}{atomic.SUFFIX}"
    storage.write(name, part)
    return name
