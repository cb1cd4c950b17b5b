"""A store that is a DuckDB database. `findings` is a view that hides the marks."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import duckdb
import polars as pl

from bastiontrace import atomic
from bastiontrace.config.settings import Settings
from bastiontrace.model.schema import FINDINGS
from bastiontrace.store import duck, layout
from bastiontrace.store.marks import MARK_COLUMNS, no_marks
from bastiontrace.store.same_trace import FACTS
from bastiontrace.store.storage import sole_writer
from bastiontrace.store.upgrade import upgraded_with_marks
from bastiontrace.store.views import VIEWS, store_views

_ROWS = duck.ROWS_TABLE
_NAMES = {_ROWS, duck.RECORD_TABLE, "findings", *VIEWS}
_CREATING = "STORAGE_VERSION 'v1.3.0'"  # so that clients of that age can open the file
_TO_REWRITE = "bastiontrace.to_rewrite"  # in the record from an upgrade until `_rewrite` has finished
_CACHE = "32MB"
_WRITING = "ROW_GROUP_SIZE 8192"  # the open row group is held in memory


@contextmanager
def gathering(out: str, settings: Settings) -> Iterator[Database]:
    path = os.path.realpath(out)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        with duck.interruptible(), sole_writer(out, layout.beside(path, ".lock")):
            atomic.remove_leftovers(path)
            if not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path)):
                _create(path)
            with _opened(path) as connection:
                if not _prepare(connection, out, settings):
                    yield Database(connection)
                    return
                _rewrite(connection, path)
            with _opened(path) as connection:
                yield Database(connection)
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise OSError(str(error).splitlines()[0]) from None


@contextmanager
def _opened(path: str) -> Iterator[duckdb.DuckDBPyConnection]:
    # The workers have the cores, and each further thread would keep buffers of its own.
    with duck.open_memory(temp_directory=path + ".tmp", threads=1) as connection:
        duck.attach(connection, path, _WRITING)
        yield connection


def _create(path: str) -> None:
    """A database cut short in its first blocks would never open again, so it is made under another name."""
    with suppress(FileNotFoundError):
        os.unlink(path + ".wal")
    with atomic.replacing(path) as unfinished, duck.open_memory() as connection:
        duck.attach(connection, str(unfinished), _CREATING)


def _rewrite(connection: duckdb.DuckDBPyConnection, path: str) -> None:
    """The blocks that an upgrade frees still hold the old rows' secrets, so the database is copied without them."""
    connection.execute("CHECKPOINT store")
    # A view of the user's that no longer binds cannot be copied, which is no reason to refuse the batch.
    with suppress(duckdb.CatalogException, duckdb.BinderException), atomic.replacing(path) as unfinished:
        connection.execute(f"ATTACH {duck.literal(str(unfinished))} AS fresh (TYPE duckdb, {_CREATING}, {_WRITING})")
        try:
            connection.execute("COPY FROM DATABASE store TO fresh")
            connection.execute(f"DELETE FROM fresh.{duck.RECORD_TABLE} WHERE key = '{_TO_REWRITE}'; CHECKPOINT fresh")
        finally:
            connection.execute("DETACH fresh")


def _prepare(connection: duckdb.DuckDBPyConnection, out: str, settings: Settings) -> bool:
    """Make the tables, or bring them up to date, in one transaction. Returns whether it is to be rewritten."""
    found, record = duck.checked_record(connection, out), layout.record(settings.fingerprint())
    if found == record:
        return False
    if not found and (taken := duck.relations(connection) & _NAMES):
        raise layout.not_ours(out, f"this database has a table or view of its own named {min(taken)}")
    older = bool(found) and not layout.is_current(found)
    if older or _TO_REWRITE in found:
        record = {**record, _TO_REWRITE: "yes"}
    connection.begin()
    if not found:
        connection.register("incoming", FINDINGS.to_frame().hstack(no_marks()))
        connection.execute(f"CREATE TABLE {_ROWS} AS FROM incoming")
        connection.execute(f"CREATE TABLE {duck.RECORD_TABLE} (key VARCHAR, value VARCHAR)")
    elif older:
        _upgrade(connection, found, settings)
    connection.execute(f"CREATE OR REPLACE VIEW findings AS SELECT * EXCLUDE ({', '.join(MARK_COLUMNS)}) FROM {_ROWS}")
    store_views(connection, duck.relations(connection))
    connection.execute(f"DELETE FROM {duck.RECORD_TABLE}")
    connection.executemany(f"INSERT INTO {duck.RECORD_TABLE} VALUES (?, ?)", list(record.items()))
    connection.commit()
    return _TO_REWRITE in record


def _upgrade(connection: duckdb.DuckDBPyConnection, record: dict[str, str], settings: Settings) -> None:
    new = f"{_ROWS}_upgraded"
    with connection.cursor() as reader:
        for number, rows in enumerate(duck.frames(reader.sql(f"FROM store.{_ROWS}"))):
            connection.register("incoming", upgraded_with_marks(rows, record, settings))
            connection.execute(f"INSERT INTO {new} FROM incoming" if number else f"CREATE TABLE {new} AS FROM incoming")
    connection.execute(f"DROP TABLE {_ROWS}; ALTER TABLE {new} RENAME TO {_ROWS}")


class Database:
    """Has the methods of `Folder`."""

    stage = None

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._in_transaction = False

    def entries(self) -> pl.DataFrame:
        sums = "file_key, file_version, any_value(file_alias) file_alias, sum(file_stamp)::BIGINT file_stamp"
        return pl.DataFrame(self._connection.sql(f"SELECT {sums} FROM {_ROWS} GROUP BY file_key, file_version"))

    def add(self, findings: pl.DataFrame | str) -> None:
        self._begin()
        self._connection.register("incoming", findings)
        self._connection.execute(f"INSERT INTO {_ROWS} BY NAME FROM incoming")

    def columns_of(self, findings: pl.DataFrame | str, columns: list[str]) -> pl.DataFrame:
        assert not isinstance(findings, str)
        return findings

    def set_finding_ids(self, ids: Mapping[int, str]) -> None:
        self._connection.register("new_ids", pl.DataFrame({"of_row": list(ids), "id": list(ids.values())}))
        self._connection.execute(f"UPDATE {_ROWS} SET finding_id = id FROM new_ids WHERE row_id = of_row")

    def commit(self, row_ids: Sequence[int]) -> None:
        self._begin()
        if row_ids:
            self._connection.execute(f"DELETE FROM {_ROWS} WHERE {self._among('row_id', row_ids)}")
        self._connection.commit()
        self._in_transaction = False
        # DuckDB caches every block that it writes. A lasting limit would refuse a huge row; a brief one only evicts.
        with suppress(duckdb.OutOfMemoryException):
            self._connection.execute(f"SET memory_limit = '{_CACHE}'")
        self._connection.execute("RESET memory_limit")

    def find(self, wanted: Mapping[str, Sequence[int]]) -> Iterator[pl.DataFrame]:
        if tests := [self._among(column, values) for column, values in wanted.items() if values]:
            # Picking the ids first spares reading the facts of every row.
            ids = f"SELECT row_id FROM {_ROWS} WHERE {' OR '.join(tests)}"
            yield from self._select([*MARK_COLUMNS, *FACTS], f"row_id IN ({ids})")

    def rows(
        self, wanted: Callable[[pl.DataFrame], pl.Series], columns: list[str], with_marks: bool = False
    ) -> Iterator[pl.DataFrame]:
        for frame in self._select([*(MARK_COLUMNS if with_marks else ("file_key", "file_version")), *columns]):
            rows = frame.filter(wanted(frame))
            yield rows if with_marks else rows.select(columns)

    def _select(self, columns: list[str], test: str = "true") -> Iterator[pl.DataFrame]:
        names = ", ".join(f'"{name}"' for name in columns)
        return duck.frames(self._connection.sql(f"SELECT {names} FROM {_ROWS} WHERE {test}"))

    def _among(self, column: str, values: Sequence[int]) -> str:
        self._connection.register(f"wanted_{column}", pl.DataFrame({"value": values}, {"value": pl.Int64}))
        return f"{column} IN (FROM wanted_{column})"

    def _begin(self) -> None:
        if not self._in_transaction:
            self._connection.begin()
            self._in_transaction = True
