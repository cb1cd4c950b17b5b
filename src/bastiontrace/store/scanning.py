"""Reading a store's rows into Polars.

Polars reads Parquet files of today's format itself, several times as fast as DuckDB hands over nested columns.
Any other store, and any fault, is for `reading`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from bastiontrace.inputs.remote import is_url
from bastiontrace.model.schema import FINDINGS
from bastiontrace.store import layout
from bastiontrace.store.sources import checked_frame, no_store, parts_of
from bastiontrace.store.triaged import Triaged

if TYPE_CHECKING:
    from bastiontrace.store import Store
    from bastiontrace.store.selecting import Connection

# A row is wanted if any of these columns of text holds one of its values.
Among = Mapping[str, Collection[str | None]]
# The fields that are needed of each column that is a list of records; none for a whole column.
_Columns = Mapping[str, Sequence[str]]
_ORDER = ("path", "run", "line")


class Rows:
    """The findings of an open store."""

    def __init__(self, source: Callable[[_Columns, pl.DataFrame | None], pl.DataFrame]) -> None:
        self._source = source

    def read(self, columns: Sequence[str] | None = None, among: Among | None = None) -> pl.DataFrame:
        """These columns, or all, in the order of the store.

        A name such as `injections.text` asks for a list of records with at least that field.
        """
        wanted = None if among is None else pl.DataFrame([_values(*each).implode() for each in among.items()])
        names, fields = dict.fromkeys(columns or ()), dict[str, list[str]]()
        for column, _, field in (name.partition(".") for name in names):
            fields.setdefault(column, []).extend([] if column in names else [field])
        return self._source(fields, wanted)


@contextmanager
def rows_of(store: Store) -> Iterator[Rows]:
    if isinstance(store, Triaged):
        yield rows_in(store.findings)
    elif isinstance(store, pl.DataFrame):
        yield rows_in(checked_frame(store))
    elif files := _current_files(name := os.path.expanduser(store)):
        yield Rows(partial(_from_files, name, files))
    else:
        from bastiontrace.store.reading import connect

        with connect(store, views=False) as connection:
            yield Rows(partial(_selected, connection))


def rows_in(findings: pl.DataFrame) -> Rows:
    """Findings of today's format that are already read, with all their columns or only some."""
    return Rows(partial(_collected, findings.lazy()))


def load(store: Store, columns: Sequence[str] | None) -> pl.DataFrame:
    with rows_of(store) as rows:
        frame = rows.read(columns and [*columns, *_ORDER])
    # Sorting nested columns that are in several chunks is much slower.
    return frame.rechunk().sort(_ORDER, nulls_last=True, maintain_order=True).select(columns or pl.all())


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


def _from_files(name: str, files: list[str], columns: _Columns, wanted: pl.DataFrame | None) -> pl.DataFrame:
    try:
        rows = pl.scan_parquet(files, glob=False, hive_partitioning=False, **_narrowing(columns))
        if wanted is not None:
            # A filter alone would have every row group decoded.
            found = rows.select(_is_wanted(wanted)).collect().to_series().arg_true()
            rows = rows.slice(found[0], found[-1] - found[0] + 1) if found.len() else rows.head(0)
        return _collected(rows, columns, wanted)
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise no_store(name, str(error).splitlines()[0]) from None


def _narrowing(columns: _Columns) -> dict[str, Any]:
    """Options for a scan. Only by a schema can Polars be told to leave fields of a list's records undecoded."""
    schema: dict[str, Any] = dict(FINDINGS)
    for name, fields in columns.items():
        if fields:
            schema[name] = pl.List(pl.Struct([each for each in schema[name].inner.fields if each.name in fields]))
    ignoring = {"extra_columns": "ignore", "cast_options": pl.ScanCastOptions(extra_struct_fields="ignore")}
    return {"schema": schema, **ignoring} if any(columns.values()) else {}


def _collected(rows: pl.LazyFrame, columns: _Columns, wanted: pl.DataFrame | None) -> pl.DataFrame:
    if wanted is not None:
        rows = rows.filter(_is_wanted(wanted))
    return rows.select(list(columns) or pl.all()).collect(engine="in-memory")


def _is_wanted(wanted: pl.DataFrame) -> pl.Expr:
    return pl.any_horizontal(pl.col(each.name).is_in(each, nulls_equal=True) for each in wanted)


def _column_sql(name: str, fields: Sequence[str]) -> str:
    record = ", ".join(f"'{field}': x['{field}']" for field in fields)
    return f'[{{{record}}} FOR x IN "{name}"] AS "{name}"' if fields else f'"{name}"'


def _selected(connection: Connection, columns: _Columns, wanted: pl.DataFrame | None) -> pl.DataFrame:
    sql = "SELECT " + (", ".join(_column_sql(*each) for each in columns.items()) or "*") + " FROM findings"
    if wanted is None:
        return pl.DataFrame(connection.sql(sql))
    # Bound as lists, since thousands of literals take longer to plan than the store does to scan.
    among = wanted.row(0, named=True)
    tests = [f"{name} IN ${name}::VARCHAR[]" for name in among]
    tests += [f"{name} IS NULL" for name, values in among.items() if None in values]
    return pl.DataFrame(connection.sql(f"{sql} WHERE {' OR '.join(tests)}", params=among))
