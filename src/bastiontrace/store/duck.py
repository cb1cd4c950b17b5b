"""Opening DuckDB so that it fetches nothing, and its refusals make sense."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import duckdb

from bastiontrace.errors import BastionError
from bastiontrace.store import layout

if TYPE_CHECKING:
    import polars as pl

ROWS_TABLE = "bastiontrace_findings"
RECORD_TABLE = "bastiontrace_store"
_BATCH_ROWS = 2**14


def open_memory(**config: Any) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False, **config}
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def attach(connection: duckdb.DuckDBPyConnection, path: str, options: str) -> None:
    """Make the file the connection's database. Without `TYPE`, DuckDB would take a CSV or SQLite file too."""
    try:
        connection.execute(f"ATTACH {literal(os.path.abspath(path))} AS store (TYPE duckdb, {options}); USE store")
    except duckdb.Error as error:
        cause = str(error).replace(os.path.abspath(path), "").splitlines()[0]
        if isinstance(error, duckdb.ResourceInUseException) or re.search(r"\block\b|another process", cause):
            raise BastionError(
                f"{path}: this store is in use by another batch or an open DuckDB session; "
                "wait for it or close it, then run again"
            ) from None
        if "not a valid DuckDB" in cause:
            raise BastionError(f"{path}: this is no DuckDB database, so it is left alone; check the path") from None
        raise OSError(str(error).splitlines()[0]) from None


def frames(rows: duckdb.DuckDBPyRelation) -> Iterator[pl.DataFrame]:
    """The rows, a bounded frame at a time. With no rows there is one empty frame."""
    import polars as pl

    reader = rows.to_arrow_reader(_BATCH_ROWS)
    return map(pl.DataFrame, chain([next(reader, reader.schema.empty_table())], reader))


def register(connection: duckdb.DuckDBPyConnection, name: str, frame: pl.DataFrame) -> None:
    """Make the frame a view. Given the frame itself, DuckDB would import PyArrow, which takes longer than a query."""
    connection.register(name, SimpleNamespace(__arrow_c_stream__=frame.__arrow_c_stream__))


def literal(text: str) -> str:
    """For the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into an error that would pass for a crash."""
    try:
        yield
    except (RuntimeError, duckdb.Error) as error:
        if re.search("^Query interrupted|failed: KeyboardInterrupt", str(error)):
            raise KeyboardInterrupt from None
        raise


def relations(connection: duckdb.DuckDBPyConnection) -> set[str]:
    listing = "SELECT lower(table_name) FROM information_schema.tables WHERE table_schema = 'main'"
    return {name for (name,) in connection.sql(listing).fetchall()}


def checked_record(connection: duckdb.DuckDBPyConnection, path: str) -> dict[str, str]:
    """What the database says of the batch that last wrote it; nothing if it is not one of our stores."""
    try:
        found = dict(connection.sql(f"SELECT key, value FROM {RECORD_TABLE}").fetchall())
    except (duckdb.CatalogException, duckdb.BinderException):
        return {}
    layout.check_format(path, found)
    return found
