"""Giving traces that share an id the numbers that they had in the single file which is being replaced.

Such a file has no marks, so a trace is known by its finding and its place. Without this, a new trial would take the
id of one that was rotated, and with it the review.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import IO, Any, TypeVar

import polars as pl

from bastiontrace.store.finding_ids import COLUMNS

Row = dict[str, Any]
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)

_ID = pl.col("finding_id")
_STEM = _ID.str.split("-").list.first()
_FINDING = ("verdict", "inject_seq", "inject_text", "landing_seq", "landing_signal", "evidence")


def _of(*columns: str) -> Callable[[Row], Hashable]:
    return lambda row: tuple(row[name] for name in ("stem", *columns))


# From the surest to the loosest.
_NAMES = (
    _of(*_FINDING, "n_events", "line", "path"),
    _of(*_FINDING, "n_events", "line"),
    _of(*_FINDING, "n_events"),
    _of(*_FINDING, "line"),
    _of("inject_seq", "inject_text"),
    _of("path", "line"),
)


def kept_ids(old: str | IO[bytes], new: str) -> dict[str, str]:
    """The ids in the new file that must change, and what to."""
    files = [pl.scan_parquet(each, glob=False, hive_partitioning=False) for each in (old, new)]
    # An old file that is damaged, or of format 1, has no numbers to keep.
    with suppress(pl.exceptions.PolarsError):
        numbered = pl.concat(file.select(_ID).filter(_ID.str.contains("-", literal=True)) for file in files)
        stems = numbered.select(_STEM.unique()).collect().to_series()
        if len(stems):
            shared = [file.filter(_STEM.is_in(stems.implode())).select(*COLUMNS, "path", stem=_STEM) for file in files]
            olds, news = (rows.collect().unique("finding_id", keep="first", maintain_order=True) for rows in shared)
            return {id: kept for id, kept in _paired(olds.to_dicts(), news.to_dicts()).items() if id != kept}
    return {}


def _paired(olds: list[Row], news: list[Row]) -> dict[str, str]:
    highest = defaultdict[str, int](int)
    for old in olds:
        highest[old["stem"]] = max(highest[old["stem"]], int(old["finding_id"].partition("-")[2] or 1))
    ids: dict[str, str] = {}
    for name_of in _NAMES:
        waiting, taken = defaultdict[Hashable, deque[Row]](deque), set(ids.values())
        for old in olds:
            if old["finding_id"] not in taken:
                waiting[name_of(old)].append(old)
        for new in news:
            alike = waiting[name_of(new)]
            if new["finding_id"] not in ids and alike and alike[0]["n_events"] <= new["n_events"]:
                ids[new["finding_id"]] = alike.popleft()["finding_id"]
    for new in news:
        if new["finding_id"] not in ids:
            number = highest[new["stem"]] = highest[new["stem"]] + 1
            ids[new["finding_id"]] = new["stem"] + f"-{number}" * (number > 1)
    return ids


def renumbered(findings: Frame, ids: dict[str, str]) -> Frame:
    return findings.with_columns(_ID.replace(ids)) if ids else findings
