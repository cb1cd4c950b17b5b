"""Rows that an earlier version stored, brought to today's columns. Reading and adding both go through here."""

from __future__ import annotations

import polars as pl

from bastiontrace.schema import FINDINGS

BATCH_ROWS = 2**14  # how many to upgrade at a time


def upgraded(rows: pl.DataFrame, format_version: int) -> pl.DataFrame:
    """The rows with every declared column, null where they lack one at any depth. Other columns follow unchanged."""
    declared = rows.select(
        (pl.col(name) if name in rows.columns else pl.repeat(None, pl.len())).cast(dtype, strict=False).alias(name)
        for name, dtype in FINDINGS.items()
    )
    return declared.hstack(rows.drop(FINDINGS.names(), strict=False).get_columns())
