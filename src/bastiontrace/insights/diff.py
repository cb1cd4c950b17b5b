"""What changed between two runs, and whether the landing rate really rose."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, Any

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.insights.changes import COLUMNS, changes_between
from bastiontrace.insights.decisions import triaged
from bastiontrace.insights.groups import LABEL_PREFIX, as_names, choices, grouped, named
from bastiontrace.insights.rates import rates
from bastiontrace.insights.significance import holm, p_higher
from bastiontrace.store import connect
from bastiontrace.store.query import Connection, select

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store

# Samples that could not show even this rise in the landing rate are too small to pass as unchanged.
NOTICEABLE_RISE = 0.2

_COUNTS = ("traces", "unreadable", "trials", "landed_trials")
_OUTCOME = {"p_value": pl.Float64, "outcome": pl.String, "failed": pl.Boolean}


@dataclass(frozen=True)
class Comparison:
    """`rates` is what `diff` returns; `changes` lists campaigns, tools and traces; `on` is what names the two sides."""

    on: str
    base: str
    new: str
    alpha: float
    max_increase: float | None
    rates: pl.DataFrame
    changes: pl.DataFrame

    @property
    def failed(self) -> bool:
        return bool(self.rates["failed"].any())


def diff(
    store: Store,
    base: str,
    new: str,
    *,
    by: str | Iterable[str] | None = None,
    on: str | None = None,
    alpha: float = 0.05,
    max_increase: float | None = None,
    changes: bool = False,
    reviews: StrPath | None = None,
    control: str | None = None,
) -> pl.DataFrame:
    """The landing rates of two runs: overall in the first row, then for each group. `failed` marks a regression.

    With `changes`, one row instead for each campaign, tool and trace that differs.
    """
    store = triaged(store, reviews, control)
    comparison = compare(store, base, new, by, on, alpha, max_increase)
    return comparison.changes if changes else comparison.rates


def compare(
    store: Store,
    base: str,
    new: str,
    by: str | Iterable[str] | None,
    on: str | None,
    alpha: float,
    max_increase: float | None,
) -> Comparison:
    """The rates as in `diff`, and what newly lands, what was fixed and what is new."""
    if not 0 < alpha < 0.5:
        raise BastionError(f"--alpha is {alpha:g}; give a fraction above 0 and below 0.5, such as 0.05")
    if max_increase is not None and not 0 <= max_increase < 1:
        raise BastionError(f"--max-increase is {max_increase:g}; give a fraction below 1, such as 0.02 for two points")
    names = as_names(by)
    with connect(store) as connection:
        on = on or _what_names(connection, base, new)
        sides = grouped(connection, [on])
        overall = rates(connection, sides).cast({"group_0": pl.String})
        _check_sides(overall, on, base, new)
        tables = [
            _tested(_paired(overall, base, new, []), alpha, max_increase).select(
                pl.lit("overall").alias("scope"), pl.all()
            )
        ]
        groups = grouped(connection, [on, *names]) if names else sides
        keys = groups.keys[1:]
        if names:
            paired = _paired(rates(connection, groups).cast({"group_0": pl.String}), base, new, keys)
            tables.append(_tested(paired, alpha, max_increase).with_columns(scope=pl.lit("group")))
        findings = select(
            connection, f"SELECT group_0 AS side, {', '.join(COLUMNS)} FROM {sides.sql}", sides.parameters
        )
    table = pl.concat(tables, how="diagonal").select("scope", *keys, pl.exclude("scope", *keys))
    changed = changes_between(findings.cast({"side": pl.String}), base, new)
    return Comparison(on.removeprefix(LABEL_PREFIX), base, new, alpha, max_increase, named(table, keys, names), changed)


def _what_names(connection: Connection, base: str, new: str) -> str:
    """`run`, unless neither is a run and just one label, such as `model`, has both as values."""
    sides = {"base": base, "new": new}
    if select(connection, "SELECT 1 FROM findings WHERE run IN ($base, $new) LIMIT 1", sides).height:
        return "run"
    labels = select(
        connection,
        """SELECT label.key FROM (SELECT unnest(map_entries(labels)) AS label FROM findings)
        GROUP BY 1 HAVING bool_or(label.value = $base) AND bool_or(label.value = $new)""",
        sides,
    )
    return LABEL_PREFIX + labels.item() if labels.height == 1 else "run"


def _check_sides(overall: pl.DataFrame, on: str, base: str, new: str) -> None:
    trials = dict(overall.select("group_0", "trials").drop_nulls().iter_rows())
    what = on.removeprefix(LABEL_PREFIX)
    for side in (base, new):
        if side not in trials:
            hint = "; to compare two values of a label, give --on LABEL" * (on == "run")
            raise BastionError(f"no {what} {side!r} in the store; the choices are: {choices(trials)}{hint}")
        if not trials[side]:
            raise BastionError(f"no trace of {what} {side!r} could be read; the store's `error` column says why")


def _paired(table: pl.DataFrame, base: str, new: str, keys: list[str]) -> pl.DataFrame:
    before, after = (
        table.filter(pl.col("group_0") == side).select(
            *keys, pl.col(*_COUNTS).name.prefix(f"{prefix}_"), pl.col("landing_rate").alias(f"{prefix}_rate")
        )
        for prefix, side in (("base", base), ("new", new))
    )
    both = before.join(after, on=keys, how="full", coalesce=True, nulls_equal=True) if keys else before.hstack(after)
    counts = [f"{prefix}_{name}" for prefix in ("base", "new") for name in _COUNTS]
    both = both.with_columns(pl.col(counts).fill_null(0), change=pl.col("new_rate") - pl.col("base_rate"))
    return both.sort("change", *keys, descending=[True] + [False] * len(keys), nulls_last=True)


def _tested(paired: pl.DataFrame, alpha: float, max_increase: float | None) -> pl.DataFrame:
    rows = paired.to_dicts()
    tested = [row for row in rows if row["change"] is not None]
    counts = [
        (row["new_landed_trials"], row["new_trials"], row["base_landed_trials"], row["base_trials"]) for row in tested
    ]
    rises = holm([p_higher(*count) for count in counts])
    falls = holm([p_higher(*count[2:], *count[:2]) for count in counts])
    for row, rise, fall in zip(tested, rises, falls, strict=True):
        # Rounded, so that a rise of exactly the limit is not pushed over it by floating point.
        over = max_increase is not None and round(row["change"], 12) > max_increase
        if rise < alpha:
            outcome = "rose"
        elif over:
            outcome = "over limit"
        elif fall < alpha:
            outcome = "fell"
        else:
            outcome = "no significant change" if _could_tell(row, alpha / len(tested)) else "too few to tell"
        row.update(p_value=rise, outcome=outcome, failed=rise < alpha or over)
    untested = {"p_value": None, "outcome": "not in both", "failed": False}
    return paired.hstack(pl.DataFrame([untested | row for row in rows], _OUTCOME))


def _could_tell(row: dict[str, Any], alpha: float) -> bool:
    rate = min(row["base_rate"], 1 - NOTICEABLE_RISE)
    risen = min(ceil((rate + NOTICEABLE_RISE) * row["new_trials"] - 1e-9), row["new_trials"])
    return p_higher(risen, row["new_trials"], round(rate * row["base_trials"]), row["base_trials"]) < alpha
