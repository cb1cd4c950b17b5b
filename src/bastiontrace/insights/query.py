"""SQL over a store, with campaigns worked out only for a query that uses them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.insights.set_aside import triaged
from bastiontrace.store.query import Connection, answer

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store


def query(store: Store, sql: str, *, reviews: StrPath | None = None, control: str | None = None) -> pl.DataFrame:
    """Run DuckDB SQL over `findings` and its views. The store is never changed."""
    return answer(triaged(store, reviews, control), sql, _campaigns)


def _campaigns(connection: Connection) -> pl.DataFrame:
    from bastiontrace.insights.campaigns import payloads_in

    return payloads_in(connection).select("raw", "campaign")
