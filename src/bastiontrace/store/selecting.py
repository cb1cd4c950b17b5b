"""The rows of a query as a Polars frame. This loads no DuckDB, which some questions do without."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.store.views import VIEWS

if TYPE_CHECKING:
    import duckdb

Connection: TypeAlias = "duckdb.DuckDBPyConnection"

TABLES = ("findings", *VIEWS)
# DuckDB types that Polars lacks or would misread, and what to cast them to.
_CASTS = {"hugeint": "BIGINT", "uhugeint": "UBIGINT"} | dict.fromkeys(
    ("interval", "uuid", "bit", "bignum", "union", "variant", "time with time zone"), "VARCHAR"
)


def select(connection: Connection, sql: str, parameters: Mapping[str, Any] | None = None) -> pl.DataFrame:
    """The rows of the last statement. Columns that share a name are numbered."""
    relation = connection.sql(sql, params=parameters or None)
    if relation is None:
        raise BastionError(f"the SQL returns no rows; end it with a SELECT from one of: {', '.join(TABLES)}")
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
