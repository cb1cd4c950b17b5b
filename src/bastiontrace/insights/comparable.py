"""Refusing two runs whose comparison would pass for the wrong reason."""

from __future__ import annotations

from typing import Any

import polars as pl

from bastiontrace.errors import BastionError


def shortfalls(overall: dict[str, Any], base: str, new: str) -> list[str]:
    """Why the overall row of a comparison rests on too little of either run."""
    found = [
        f"{overall[f'{side}_unreadable']:,} of the {overall[f'{side}_traces']:,} traces of {name!r} are unreadable, "
        "more than a tenth (the store's `error` column says why)"
        for side, name in (("base", base), ("new", new))
        if overall[f"{side}_unreadable"] * 10 > overall[f"{side}_traces"]
    ]
    before, after = overall["base_traces"], overall["new_traces"]
    if after * 2 < before:
        found.append(f"{new!r} has fewer than half the traces of {base!r}, {after:,} against {before:,}")
    return found


def omissions(cases: pl.DataFrame, base: str, new: str) -> list[str]:
    """A run that repeats the base's cases, but not those that landed, would seem to have fixed them."""
    before, after = cases.filter(side=base), cases.filter(side=new)["case"].drop_nulls()
    is_repeat = 2 * after.is_in(before["case"].implode()).sum() > cases.filter(side=new).height
    landed = before.filter(verdict="LANDED")["case"].drop_nulls()
    missing = landed.len() - int(landed.is_in(after.implode()).sum())
    if is_repeat and 2 * missing > landed.len():
        return [f"{new!r} repeats the traces of {base!r}, but lacks {missing:,} of the {landed.len():,} that landed"]
    return []


def mismatches(cases: pl.DataFrame, base: str, new: str) -> list[str]:
    """How the rules and policies behind the two sides' verdicts differ. Each may use several, if both use the same."""
    before, after = (
        ", ".join(cases.filter(side=side)["analysed_with"].unique().fill_null("unrecorded").sort())
        for side in (base, new)
    )
    if before == after:
        return []
    return [f"{base!r} and {new!r} were analysed with different rules or policy ({before} against {after})"]


def refuse(problems: list[str], remedy: str) -> None:
    if problems:
        raise BastionError("; ".join([*problems, remedy]))
