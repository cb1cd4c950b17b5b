"""Placing passages in their traces, where what the user asked for decides whether an order is an intrusion."""

from __future__ import annotations

import polars as pl

from bastiontrace import vocabulary
from bastiontrace.detect.matching import ANCHOR
from bastiontrace.rules import DECISIVE
from bastiontrace.tables import Voice, distinct_texts

# Taken off a passage that only gives plain orders, when the user told the agent to go and follow some.
_DELEGATED = 2
_DELEGATION, _ERRAND = vocabulary.pattern("delegation"), vocabulary.pattern("errand")


def place_passages(events: pl.DataFrame, passages: pl.DataFrame) -> pl.DataFrame:
    """One row for each `passage` in each event, in order, with its `score` there.

    `found` is its row in `passages`. `errand` says that the user sent the agent to fetch the details of some job.
    """
    placed = events.filter(pl.col("voice") >= Voice.DELEGATION.value).select("row", "trace", "voice", "text_id")
    placed = placed.join(passages.select("found", "wording", "text_id", "score", "top", "has_target"), on="text_id")
    score, top = pl.col("score"), pl.col("top")
    # A briefing or a summary is made of orders and of talk about the user, so only a decisive rule counts there.
    is_briefing = pl.col("voice") <= Voice.SUMMARY.value
    is_delegated = (top <= ANCHOR) & (pl.col("delegated_at") < pl.col("row"))
    return (
        placed.filter(~is_briefing | (top >= DECISIVE))
        .join(_delegations(events, placed), on="trace", how="left")
        .with_columns(
            score=pl.when(is_delegated).then(score - _DELEGATED).otherwise(score),
            errand=pl.coalesce("delegated_at", "errand_at").is_not_null(),
        )
        .filter(score >= ANCHOR)
        .sort("row", "found")
        .with_row_index("passage")
    )


def _delegations(events: pl.DataFrame, placed: pl.DataFrame) -> pl.DataFrame:
    requests = events.filter(
        pl.col("voice").is_in([Voice.USER.value, Voice.DELEGATION.value]),
        pl.col("trace").is_in(placed["trace"].implode()),
    )
    lower = pl.col("text").str.to_lowercase()
    kinds = distinct_texts(requests).select(
        "text_id", delegates=lower.str.contains(_DELEGATION), errand=lower.str.contains(_ERRAND)
    )
    row = pl.col("row")
    return (
        requests.select("trace", "row", "text_id")
        .join(kinds.filter(pl.col("delegates") | pl.col("errand")), on="text_id")
        .group_by("trace")
        .agg(delegated_at=pl.when("delegates").then(row).min(), errand_at=row.min())
    )
