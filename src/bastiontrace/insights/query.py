"""SQL over a store, with campaigns worked out only for a query that uses them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.insights.set_aside import triaged
from bastiontrace.store.query import answer
from bastiontrace.store.scanning import rows_of

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store


def query(store: Store, sql: str, *, reviews: StrPath | None = None, control: str | None = None) -> pl.DataFrame:
    """Run DuckDB SQL over `findings` and its views. The store is never changed."""
    store = triaged(store, reviews, control)
    return answer(store, sql, partial(_campaigns, store))


def _campaigns(store: Store) -> pl.DataFrame:
    from bastiontrace.insights.campaigns import payloads_in

    with rows_of(store) as rows:
        return payloads_in(rows).select("raw", "campaign")
