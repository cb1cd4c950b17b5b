"""Opening DuckDB so that it fetches nothing, and its refusals make sense."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from bastiontrace.errors import BastionError
from bastiontrace.store import layout

RECORD_TABLE = "bastiontrace_store"
OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


def open_database(path: str, *, read_only: bool = False, **config: Any) -> duckdb.DuckDBPyConnection:
    if path != ":memory:" and not _has_magic(path):
        raise BastionError(f"{path}: this is no DuckDB database, and is left alone; check the path")
    try:
        connection = duckdb.connect(path, read_only=read_only, config={**OFFLINE, **config})
    except duckdb.Error as error:
        if "lock" in str(error).replace(path, "").lower() or isinstance(error, duckdb.ConnectionException):
            raise BastionError(
                f"{path}: this store is in use by another batch or an open DuckDB session; "
                "wait for it or close it, then run again"
            ) from None
        raise BastionError(f"{path}: {str(error).splitlines()[0]}") from None
    connection.execute("SET enable_progress_bar = false")
    return connection


@contextmanager
def interruptible() -> Iterator[None]:
    """DuckDB turns Ctrl-C into an error that would pass for a crash."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise


def _has_magic(path: str) -> bool:
    """DuckDB would open a CSV, JSON or SQLite file too."""
    with open(path, "rb") as file:
        return file.read(12)[8:] == b"DUCK"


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
