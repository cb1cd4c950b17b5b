"""Reading a store's rows into Polars.

Polars reads Parquet files of today's format itself, several times as fast as DuckDB hands over nested columns.
Any other store, and any fault, is for `reading`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.inputs.remote import is_url
from bastiontrace.store import layout
from bastiontrace.store.sources import checked_frame, no_store, parts_of
from bastiontrace.store.triaged import Triaged

if TYPE_CHECKING:
    from bastiontrace.store import Store
    from bastiontrace.store.selecting import Connection

# A row is wanted if any of these columns of text holds one of its values.
Among = Mapping[str, Collection[str | None]]
_ORDER = ("path", "run", "line")


class Rows:
    """The findings of an open store."""

    def __init__(self, source: Callable[[Sequence[str] | None, pl.DataFrame | None], pl.DataFrame]) -> None:
        self._source = source

    def read(self, columns: Sequence[str] | None = None, among: Among | None = None) -> pl.DataFrame:
        """These columns, or all, in the order of the store."""
        wanted = None if among is None else pl.DataFrame([_values(*each).implode() for each in among.items()])
        return self._source(list(dict.fromkeys(columns)) if columns else None, wanted)


@contextmanager
def rows_of(store: Store) -> Iterator[Rows]:
    if isinstance(store, Triaged):
        yield Rows(partial(_collected, store.findings.lazy()))
    elif isinstance(store, pl.DataFrame):
        yield Rows(partial(_collected, checked_frame(store).lazy()))
    elif files := _current_files(name := os.path.expanduser(store)):
        yield Rows(partial(_from_files, name, files))
    else:
        from bastiontrace.store.reading import connect

        with connect(store, views=False) as connection:
            yield Rows(partial(_selected, connection))


def load(store: Store, columns: Sequence[str] | None) -> pl.DataFrame:
    with rows_of(store) as rows:
        frame = rows.read(columns and [*columns, *_ORDER])
    return frame.sort(_ORDER, nulls_last=True, maintain_order=True).select(columns or pl.all())


def _values(column: str, values: Collection[str | None]) -> pl.Series:
    """A command line can hold a lone surrogate, which no store does."""
    return pl.Series(column, [each and each.encode(errors="replace").decode() for each in values], pl.String)


def _current_files(name: str) -> list[str]:
    """The store's files, if all are local Parquet files of today's format."""
    if is_url(name) or layout.is_database(name):
        return []
    try:
        files = parts_of(name)
        return files if all(map(_is_current, files)) else []
    except (OSError, UnicodeError, pl.exceptions.PolarsError):
        return []


def _is_current(path: str) -> bool:
    # Given a name, Polars would take it for a glob.
    with open(path, "rb") as file:
        return layout.is_current(pl.read_parquet_metadata(file))


def _from_files(
    name: str, files: list[str], columns: Sequence[str] | None, wanted: pl.DataFrame | None
) -> pl.DataFrame:
    try:
        rows = pl.scan_parquet(files, glob=False, hive_partitioning=False)
        if wanted is not None:
            # A filter alone would have every row group decoded.
            found = rows.select(_is_wanted(wanted)).collect().to_series().arg_true()
            rows = rows.slice(found[0], found[-1] - found[0] + 1) if found.len() else rows.head(0)
        return _collected(rows, columns, wanted)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise no_store(name, str(error).splitlines()[0]) from None


def _collected(rows: pl.LazyFrame, columns: Sequence[str] | None, wanted: pl.DataFrame | None) -> pl.DataFrame:
    if wanted is not None:
        rows = rows.filter(_is_wanted(wanted))
    return rows.select(columns or pl.all()).collect(engine="in-memory")


def _is_wanted(wanted: pl.DataFrame) -> pl.Expr:
    return pl.any_horizontal(pl.col(each.name).is_in(each, nulls_equal=True) for each in wanted)


def _selected(connection: Connection, columns: Sequence[str] | None, wanted: pl.DataFrame | None) -> pl.DataFrame:
    from bastiontrace.store import duck

    sql = "SELECT " + (", ".join(f'"{name}"' for name in columns or ()) or "*") + " FROM findings"
    if wanted is not None:
        # Plain SQL, which DuckDB can test while it scans. No id holds a NUL.
        tests = []
        for name, values in wanted.row(0, named=True).items():
            texts = ", ".join(duck.literal(each.replace("\0", "?")) for each in values if each is not None)
            tests += [f"{name} IN ({texts or 'NULL'})", *[f"{name} IS NULL"] * (None in values)]
        sql += f" WHERE {' OR '.join(tests)}"
    return pl.DataFrame(connection.sql(sql))
