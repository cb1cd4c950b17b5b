"""Asking a store questions in SQL."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import duckdb
import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.store import connect
from bastiontrace.store.selecting import TABLES, Connection, select
from bastiontrace.store.triaged import Triaged
from bastiontrace.store.views import NEEDS_CAMPAIGNS, create_views

if TYPE_CHECKING:
    from bastiontrace.store import Store


def answer(store: Store, sql: str, campaigns: Callable[[], pl.DataFrame]) -> pl.DataFrame:
    """Run DuckDB SQL over `findings` and its views. The store is never changed.

    `campaigns` gives the `campaign` of each `raw` passage. It is called only if the query needs it.
    """
    is_triaged = isinstance(store, Triaged)
    with connect(store, views=False) as connection:
        try:
            _refuse_copy(sql)
            # A second try would meet what the first one's statements made, so several statements get only one.
            if len(connection.extract_statements(sql)) == 1 and not re.search(r"(?i)\bcampaign\b", sql):
                create_views(connection, is_triaged)
                try:
                    return select(connection, sql)
                except (duckdb.Error, pl.exceptions.PolarsError) as error:
                    if NEEDS_CAMPAIGNS not in str(error):
                        raise
            create_views(connection, is_triaged, campaigns())
            return select(connection, sql)
        except duckdb.Error as error:
            raise BastionError(_explain(connection, sql, error)) from None
        except pl.exceptions.PolarsError as error:
            raise BastionError(f"the query failed: {str(error).splitlines()[0]}") from None


def _refuse_copy(sql: str) -> None:
    """DuckDB lets a connection write to any file that it may read, so COPY could overwrite a Parquet store."""
    data = sql.encode()
    if any(
        kind == duckdb.token_type.keyword and data[at : at + 4].lower() == b"copy" for at, kind in duckdb.tokenize(sql)
    ):
        raise BastionError("a query writes no file, so COPY is refused; to export, use --format csv or json")


def _explain(connection: Connection, sql: str, error: duckdb.Error) -> str:
    cause = str(error).split("\n")[0].rstrip("!.")
    if isinstance(error, duckdb.PermissionException):
        return f"{cause}; a query reads only the store, and writes nothing"
    if isinstance(error, duckdb.BinderException) and "column" in cause:
        named = [table for table in TABLES if table in sql.lower()]
        columns = (f"{table} has: {', '.join(connection.sql(f'FROM {table}').columns)}" for table in named)
        return "; ".join([cause, *columns])
    return f"{cause}; the tables are {', '.join(TABLES)}"
