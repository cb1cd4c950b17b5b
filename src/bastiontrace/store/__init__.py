"""Where findings are kept: a Parquet file, a folder of Parquet parts, or a DuckDB database."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from bastiontrace.store.layout import is_store

if TYPE_CHECKING:
    import os

    import duckdb
    import polars as pl

    from bastiontrace.store.triaged import Triaged

    Store = str | os.PathLike[str] | pl.DataFrame | Triaged

__all__ = ["connect", "is_store", "load"]


def connect(store: Store, views: bool = True) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
    """A connection with `findings` and the views over it, which can reach no other file and no network."""
    from bastiontrace.store import reading

    return reading.connect(store, views)


def load(store: Store, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """The findings, or some of their columns, in order of path, run and line."""
    from bastiontrace.store import scanning

    return scanning.load(store, columns)
