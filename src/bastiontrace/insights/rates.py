"""Landing rates by any columns or labels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.insights.groups import PERIODS, Grouped, as_names, columns_for, grouped, named
from bastiontrace.insights.set_aside import triaged
from bastiontrace.store import connect
from bastiontrace.store.selecting import Connection, select
from bastiontrace.store.triaged import Triaged
from bastiontrace.store.views import RATED, rates_sql

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store

NARROW = (*RATED, "trace_id", "analysed_with")
# These only tell copies of a session apart, and would be most of the table.
_SLIM = {
    **{name: f"if(history IS NULL, NULL, {name})" for name in ("request", "inject_text", "path")},
    "labels": "MAP {'model': labels['model']}",
}


def stats(
    store: Store, by: str | Iterable[str] | None = None, *, reviews: StrPath | None = None, control: str | None = None
) -> pl.DataFrame:
    """Counts and landing rates with Wilson 95% intervals: worst group first, or in order of time if grouped by it."""
    names = as_names(by)
    store = triaged(store, reviews, control, rated_columns(names))
    if isinstance(store, Triaged):
        store = replace(store, findings=countable(store.findings))
    with connect(store, views=False) as connection:
        groups = narrowed(connection, grouped(connection, names))
        table = rates(connection, groups)
    if not {*PERIODS, "started_at"}.intersection(names):
        table = table.sort("landing_rate", descending=True, nulls_last=True, maintain_order=True)
    return named(table, groups.keys, names)


def rated_columns(names: Iterable[str]) -> list[str]:
    """The columns that rates by these names need."""
    return [*NARROW, "injections", *columns_for(names)]


def countable(findings: pl.DataFrame) -> pl.DataFrame:
    """Rates need only the number of injections, and DuckDB is slow to take in records."""
    return findings.drop("landings").with_columns(injections=pl.int_ranges(pl.col("injections").list.len()))


def narrowed(connection: Connection, groups: Grouped, also: Iterable[str] = ()) -> Grouped:
    """The same groups over a small table that serves for rates, so that the store is scanned only once."""
    columns = ", ".join([*groups.keys, *also, *(f"{_SLIM.get(name, name)} AS {name}" for name in NARROW)])
    columns += ", range(len(injections)) AS injections"
    connection.execute(f"CREATE OR REPLACE TEMP TABLE rated AS SELECT {columns} FROM {groups.sql}", groups.parameters)
    return Grouped("temp.rated", groups.keys, {})


def rates(connection: Connection, groups: Grouped) -> pl.DataFrame:
    """The rates of each group, in the order of the groups."""
    table = select(connection, rates_sql(groups.sql, groups.keys), groups.parameters)
    return table.sort(groups.keys, nulls_last=True) if groups.keys else table
