"""A store that is a DuckDB database. `findings` is a view that hides the ledger's columns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import duckdb
import polars as pl

from bastiontrace.pipeline import MARK_COLUMNS
from bastiontrace.schema import FINDINGS
from bastiontrace.store import duck, layout
from bastiontrace.store.ledger import among
from bastiontrace.store.shelf import sole_writer
from bastiontrace.store.views import VIEWS, create_views

_ROWS = "bastiontrace_findings"
_NAMES = {_ROWS, duck.RECORD_TABLE, "findings", *VIEWS}
_CREATING = "STORAGE_VERSION 'v1.3.0'"  # so that clients of that age can open the file
_CACHE = "32MB"
_WRITING = "ROW_GROUP_SIZE 8192"  # the open row group is held in memory


@contextmanager
def gathering(out: str, fingerprint: str) -> Iterator[Database]:
    path = os.path.realpath(out)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        with duck.interruptible(), sole_writer(out, layout.beside(path, ".lock")):
            if not os.path.exists(path) or (os.path.isfile(path) and not os.path.getsize(path)):
                _create(path)
            # The workers have the cores, and each further thread would keep buffers of its own.
            with duck.open_memory(temp_directory=path + ".tmp", threads=1) as connection:
                duck.attach(connection, path, _WRITING)
                _prepare(connection, out, layout.record(fingerprint))
                yield Database(connection)
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise OSError(str(error).splitlines()[0]) from None


def _create(path: str) -> None:
    """A database cut short in its first blocks would never open again, so it is made under another name."""
    unfinished = layout.beside(path, layout.UNFINISHED)
    try:
        for leftover in (unfinished, path + ".wal"):
            with suppress(FileNotFoundError):
                os.unlink(leftover)
        with duck.open_memory() as connection:
            duck.attach(connection, unfinished, _CREATING)
        os.replace(unfinished, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(unfinished)


def _prepare(connection: duckdb.DuckDBPyConnection, out: str, record: dict[str, str]) -> None:
    found = duck.checked_record(connection, out)
    if found == record:
        return
    if not found and (taken := duck.relations(connection) & _NAMES):
        raise layout.not_ours(out, f"this database has a table or view of its own named {min(taken)}")
    connection.begin()
    if not found:
        connection.register("incoming", pl.DataFrame(schema={**FINDINGS, **dict.fromkeys(MARK_COLUMNS, pl.Int64)}))
        connection.execute(f"CREATE TABLE {_ROWS} AS FROM incoming")
        connection.execute(f"CREATE TABLE {duck.RECORD_TABLE} (key VARCHAR, value VARCHAR)")
        connection.execute(f"CREATE VIEW findings AS SELECT * EXCLUDE ({', '.join(MARK_COLUMNS)}) FROM {_ROWS}")
        create_views(connection)
    connection.execute(f"DELETE FROM {duck.RECORD_TABLE}")
    connection.executemany(f"INSERT INTO {duck.RECORD_TABLE} VALUES (?, ?)", list(record.items()))
    connection.commit()


class Database:
    stage = None

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def entries(self) -> pl.DataFrame:
        sums = f"SELECT file_key, any_value(file_alias) file_alias, sum(file_stamp)::BIGINT file_stamp FROM {_ROWS}"
        return pl.DataFrame(self._connection.sql(f"{sums} GROUP BY file_key"))

    def commit(self, stale: Sequence[int], findings: Iterable[pl.DataFrame | str]) -> None:
        self._connection.begin()
        if stale:
            self._connection.register("incoming", pl.DataFrame({"key": stale}, {"key": pl.Int64}))
            self._connection.execute(f"DELETE FROM {_ROWS} WHERE file_key IN (FROM incoming)")
        for frame in findings:
            self._connection.register("incoming", frame)
            self._connection.execute(f"INSERT INTO {_ROWS} BY NAME FROM incoming")
        self._connection.commit()
        # DuckDB caches every block that it writes. A lasting limit would refuse a huge row; a brief one only evicts.
        with suppress(duckdb.OutOfMemoryException):
            self._connection.execute(f"SET memory_limit = '{_CACHE}'")
        self._connection.execute("RESET memory_limit")

    def rows(self, keys: pl.Series, columns: list[str]) -> Iterator[pl.DataFrame]:
        names = ", ".join(f'"{name}"' for name in columns)
        for batch in self._connection.sql(f"SELECT file_key, {names} FROM {_ROWS}").to_arrow_reader(2**15):
            frame = pl.DataFrame(batch)
            yield frame.filter(among(frame["file_key"], keys)).drop("file_key")
