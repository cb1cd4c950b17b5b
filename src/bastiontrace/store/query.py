"""Asking a store questions in SQL."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import duckdb
import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.store import connect
from bastiontrace.store.triaged import Triaged
from bastiontrace.store.views import NEEDS_CAMPAIGNS, VIEWS, create_views

if TYPE_CHECKING:
    from bastiontrace.store import Store

Connection = duckdb.DuckDBPyConnection

_TABLES = ("findings", *VIEWS)
# DuckDB types that Polars lacks or would misread, and what to cast them to.
_CASTS = {"hugeint": "BIGINT", "uhugeint": "UBIGINT"} | dict.fromkeys(
    ("interval", "uuid", "bit", "bignum", "union", "variant", "time with time zone"), "VARCHAR"
)


def answer(store: Store, sql: str, campaigns: Callable[[Connection], pl.DataFrame]) -> pl.DataFrame:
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
            create_views(connection, is_triaged, campaigns(connection))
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


def select(connection: Connection, sql: str, parameters: Mapping[str, Any] | None = None) -> pl.DataFrame:
    """The rows of the last statement. Columns that share a name are numbered."""
    relation = connection.sql(sql, params=parameters or None)
    if relation is None:
        raise BastionError(f"the SQL returns no rows; end it with a SELECT from one of: {', '.join(_TABLES)}")
    names: list[str] = []
    for name in relation.columns:
        names.append(f"{name}_{len(names) + 1}" if name in names else name)
    casts = [_CASTS.get(kind.id) for kind in relation.types]
    if any(casts) or names != relation.columns:
        columns = (f"#{at}{f'::{cast}' if cast else ''} AS c{at}" for at, cast in enumerate(casts, 1))
        relation = relation.project(", ".join(columns))
    frame = pl.DataFrame(relation)
    frame.columns = names
    return frame


def _explain(connection: Connection, sql: str, error: duckdb.Error) -> str:
    cause = str(error).split("\n")[0].rstrip("!.")
    if isinstance(error, duckdb.PermissionException):
        return f"{cause}; a query reads only the store, and writes nothing"
    if isinstance(error, duckdb.BinderException) and "column" in cause:
        named = [table for table in _TABLES if table in sql.lower()]
        columns = (f"{table} has: {', '.join(connection.sql(f'FROM {table}').columns)}" for table in named)
        return "; ".join([cause, *columns])
    return f"{cause}; the tables are {', '.join(_TABLES)}"
