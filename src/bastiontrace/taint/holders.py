"""Where each value first appears in its trace, for a whole chunk in one search and one join."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import polars as pl

from bastiontrace.tables import collect, texts_table

# Shorter values turn up by chance, and longer ones are prose.
SHORTEST, LONGEST = 4, 200

_LOWER = pl.col("text").str.to_lowercase()
_FIRST = pl.col("row").min()


def first_holders(
    wanted: Collection[tuple[int, str]], rows: Sequence[tuple[int, int, str]]
) -> dict[tuple[int, str], int]:
    """For each wanted trace and lower-case value, the first of the `rows` (trace, row, text) whose text has it."""
    if not wanted or not rows:
        return {}
    ids: dict[str, int] = {}
    places = pl.DataFrame(
        [
            pl.Series("trace", [trace for trace, _, _ in rows], pl.UInt32),
            pl.Series("row", [row for _, row, _ in rows], pl.UInt32),
            pl.Series("text_id", [ids.setdefault(text, len(ids)) for _, _, text in rows], pl.UInt32),
        ]
    )
    values = pl.DataFrame(
        [
            pl.Series("trace", [trace for trace, _ in wanted], pl.UInt32),
            pl.Series("value", [value for _, value in wanted], pl.String),
        ]
    )
    held = _LOWER.str.extract_many(values["value"].unique().implode(), overlapping=True).list.unique()
    found = collect(
        places.lazy()
        .join(texts_table(list(ids)).select("text_id", value=held).explode("value"), on="text_id")
        .join(values.lazy(), on=["trace", "value"], how="semi")
        .group_by("trace", "value")
        .agg(_FIRST)
    )
    return {(trace, value): row for trace, value, row in found.iter_rows()}
