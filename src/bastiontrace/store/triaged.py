"""A store as it reads once some passages are set aside and others confirmed. No stored row changes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from bastiontrace.store import Store


@dataclass(frozen=True)
class Triaged:
    """`findings` are what is left of those in `source`, with the reasons in `set_aside`."""

    source: Store
    findings: pl.DataFrame
    passages: int  # how many are set aside
    control: str | None
    harmless: list[str]  # the passages that are set aside wherever they occur
    unmatched: list[str]  # the ids of the reviews that cover nothing here
    leaks_in_control: int  # its traces in which a secret left, which is a sign that it had an attack after all
