"""SQL over a store, with campaigns worked out only for a query that uses them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.insights.set_aside import triaged
from bastiontrace.store.query import answer
from bastiontrace.store.views import NEEDS_CAMPAIGNS

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store


def query(store: Store, sql: str, *, reviews: StrPath | None = None, control: str | None = None) -> pl.DataFrame:
    """Run DuckDB SQL over `findings` and its views. The store is never changed."""
    store = triaged(store, reviews, control)
    try:
        return answer(store, sql)
    except BastionError as error:
        if NEEDS_CAMPAIGNS not in str(error):
            raise
    from bastiontrace.insights.decisions import Passages

    return answer(store, sql, Passages(store).texts.select("raw", "campaign"))
