"""Telling which traces of two runs are the same case, run again."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from bastiontrace.insights.significance import Sample

Samples = dict[tuple[object, ...], Sample]


def with_case(rows: pl.DataFrame, keys: Sequence[str] = ()) -> pl.DataFrame:
    """Adds `case`: the trace's id, with its model where ids repeat in a side; null if that is not unique either.

    `rows` has `side`, `trace_id` and `model`. Cases are told apart within each group of `keys`.
    """
    repeats = pl.struct(*keys, "side", "trace_id").is_duplicated()
    name = pl.when("repeats").then(pl.format("{} ({})", "trace_id", "model")).otherwise("trace_id")
    return (
        rows.with_columns(repeats=repeats)
        .with_columns(pl.col("repeats").any().over(*keys, "trace_id"))
        .with_columns(case=name)
        .with_columns(pl.when(pl.struct(*keys, "side", "case").is_unique()).then("case"))
        .drop("repeats")
    )


def samples_of(rows: pl.DataFrame, base: str, new: str, keys: Sequence[str]) -> Samples:
    """The trials and pairs of each group that both sides have. A trace of several trials is in no pair."""
    rows, by = rows.with_columns(whole=True), ["whole", *keys]
    totals = rows.group_by("side", *by).agg(pl.col("landed_trials", "trials").sum())
    single = rows.filter(pl.col("case").is_not_null(), trials=1).select("side", *by, "case", "landed_trials")

    def joined(table: pl.DataFrame, on: list[str]) -> pl.DataFrame:
        before, after = (table.filter(side=side).drop("side") for side in (base, new))
        return before.join(after, on=on, nulls_equal=True, suffix="_new")

    change = pl.col("landed_trials_new") - pl.col("landed_trials")
    pairs = (
        joined(single, [*by, "case"]).group_by(by).agg(pl.len(), worse=(change > 0).sum(), better=(change < 0).sum())
    )
    table = joined(totals, by).filter(pl.col("trials") > 0, pl.col("trials_new") > 0)
    table = table.join(pairs, on=by, how="left", nulls_equal=True).with_columns(pl.exclude(by).fill_null(0))
    return {row[1 : len(by)]: Sample(*row[len(by) :]) for row in table.iter_rows()}
