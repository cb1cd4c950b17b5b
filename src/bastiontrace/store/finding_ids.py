"""Keeping finding ids apart.

An id comes from what stays the same as a log grows or moves, which two trials can share. The later of two such traces
gets `-2` after it, the next `-3`. Copies, whose findings are alike, keep one id.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import polars as pl
from msgspec.structs import replace

from bastiontrace.model.finding import Finding

_LIKENESS = {
    **dict.fromkeys(("line", "n_events", "inject_seq", "landing_seq"), pl.Int64),
    **dict.fromkeys(("verdict", "inject_text", "landing_signal", "evidence"), pl.String),
}
COLUMNS = ["finding_id", *_LIKENESS]


class FindingIds:
    """`stored` has the `COLUMNS` and `row_id` of the rows that are there already."""

    def __init__(self, stored: Iterable[pl.DataFrame] = ()) -> None:
        self._tiers: list[pl.DataFrame] = []  # of entries, each sorted, and less than half the size of the one before
        self._gone: set[int] = set()
        for rows in stored:
            rows = rows.drop_nulls("finding_id")
            parts = rows["finding_id"].str.split_exact("-", 1).struct.unnest()
            numbers = parts.to_series(1).cast(pl.Int64, strict=False).fill_null(1)
            self._remember(_entries(rows.with_columns(finding_id=parts.to_series())).with_columns(number=numbers))

    def in_frame(self, findings: pl.DataFrame) -> pl.DataFrame:
        changes = self.changes(findings)
        return with_ids(findings, changes) if changes else findings

    def in_records(self, findings: Sequence[Finding]) -> list[Finding]:
        schema = {"finding_id": pl.String, **_LIKENESS}
        changes = self.changes(
            pl.DataFrame({name: [getattr(row, name) for row in findings] for name in schema}, schema)
        )
        return [replace(row, finding_id=changes[at]) if at in changes else row for at, row in enumerate(findings)]

    def changes(self, rows: pl.DataFrame, gone: Collection[int] = (), heirs: Mapping[int, int] = {}) -> dict[int, str]:
        """The ids that these new rows must take in place of their own, by position.

        `gone` are the row ids that leave the store as these come, and `heirs` says which new row replaces which.
        """
        self._gone.update(gone)
        news = _entries(rows)
        olds = self._holding(news["key"])
        if olds.is_empty() and news["key"].n_unique() == len(news):
            self._remember(news)
            return {}
        holders: defaultdict[int, _Holders] = defaultdict(_Holders)
        before = {}
        for key, likeness, row_id, number in olds.iter_rows():
            before[key, row_id] = number
            if row_id not in self._gone:
                holders[key].add(likeness, number)
        entries = news.rows()
        inherited = [before.get((key, heirs.get(row_id, -1))) for key, _, row_id, _ in entries]
        numbers = [1] * len(news)
        for at in sorted(range(len(news)), key=lambda at: inherited[at] is None):
            numbers[at] = holders[entries[at][0]].take(entries[at][1], inherited[at])
        self._remember(news.with_columns(number=pl.Series(numbers, dtype=pl.Int64)))
        ids = rows["finding_id"].to_list()
        return {at: f"{ids[at]}-{number}" for at, number in enumerate(numbers) if number > 1 and ids[at]}

    def _holding(self, keys: pl.Series) -> pl.DataFrame:
        found, keys = [], keys.unique()
        for tier in self._tiers:
            starts, ends = tier["key"].search_sorted(keys, "left"), tier["key"].search_sorted(keys, "right")
            if not starts.equals(ends):
                found.append(tier[pl.int_ranges(starts, ends, eager=True).explode()])
        return pl.concat(found) if found else pl.DataFrame()

    def _remember(self, entries: pl.DataFrame) -> None:
        while self._tiers and len(self._tiers[-1]) <= 2 * len(entries):
            entries = self._tiers.pop().vstack(entries)
        self._tiers.append(entries[entries["key"].arg_sort()])


class _Holders:
    """The rows whose ids differ only in the number."""

    def __init__(self) -> None:
        self._numbers: dict[int, int] = {}  # by likeness
        self._likenesses: dict[int, int] = {}  # by number
        self._highest = 0

    def add(self, likeness: int, number: int) -> None:
        self._numbers[likeness], self._likenesses[number] = number, likeness
        self._highest = max(self._highest, number)

    def take(self, likeness: int, inherited: int | None) -> int:
        if inherited is None or self._likenesses.get(inherited, likeness) != likeness:
            inherited = self._numbers.get(likeness, self._highest + 1)
        self.add(likeness, inherited)
        return inherited


def with_ids(rows: pl.DataFrame, changes: Mapping[int, str]) -> pl.DataFrame:
    return rows.with_columns(rows["finding_id"].clone().scatter(list(changes), list(changes.values())))


def _entries(rows: pl.DataFrame) -> pl.DataFrame:
    """The hashes are never stored, so they may differ from one Polars to the next."""
    ones = pl.Series([1]).new_from_index(0, len(rows))
    return pl.DataFrame(
        {
            "key": rows["finding_id"].hash(),
            "likeness": rows[list(_LIKENESS)].hash_rows(),
            "row_id": rows.get_column("row_id", default=ones),
            "number": ones,
        }
    )
