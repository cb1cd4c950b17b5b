"""Where each value first appears in its trace, for a whole chunk in one search and one join."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from bastiontrace.tables import collect

# Shorter values turn up by chance, and longer ones are prose.
SHORTEST, LONGEST = 4, 200

_LOWER = pl.col("text").str.to_lowercase()
_FIRST = pl.col("row").min()


def first_holders(
    wanted: Iterable[tuple[int, str]], rows: Sequence[tuple[int, int, int]], texts: Mapping[int, str]
) -> dict[tuple[int, str], int]:
    """For each wanted trace and lower-case value, the first of the `rows` (trace, row, text id) whose text has it."""
    values = _frame(list(wanted), trace=pl.UInt32, value=pl.String)
    if values.is_empty() or not rows:
        return {}
    held = _LOWER.str.extract_many(values["value"].unique().implode(), overlapping=True).list.unique()
    holdings = _frame(list(texts.items()), text_id=pl.Int64, text=pl.String).lazy().select("text_id", value=held)
    found = collect(
        _frame(rows, trace=pl.UInt32, row=pl.UInt32, text_id=pl.Int64)
        .lazy()
        .join(holdings.explode("value"), on="text_id")
        .join(values.lazy(), on=["trace", "value"], how="semi")
        .group_by("trace", "value")
        .agg(_FIRST)
    )
    return {(trace, value): row for trace, value, row in found.iter_rows()}


def _frame(rows: Sequence[tuple[object, ...]], **schema: type[pl.DataType]) -> pl.DataFrame:
    return pl.DataFrame(
        [pl.Series(name, [row[at] for row in rows], kind) for at, (name, kind) in enumerate(schema.items())]
    )
