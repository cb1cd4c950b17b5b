"""Rows that an earlier version stored, brought to today's columns. Reading and adding both go through here."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.model.schema import FINDINGS
from bastiontrace.secrets.stored import mask_rows
from bastiontrace.store import layout
from bastiontrace.store.marks import MARK_COLUMNS, marks_frame, recipe_hash

if TYPE_CHECKING:
    from bastiontrace.config.settings import Settings


def upgraded(rows: pl.DataFrame, format_version: int) -> pl.DataFrame:
    """The rows with every declared column, null where they lack one at any depth. Other columns follow unchanged."""
    declared = rows.select(
        (pl.col(name) if name in rows.columns else pl.repeat(None, pl.len())).cast(dtype, strict=False).alias(name)
        for name, dtype in FINDINGS.items()
    )
    if format_version < 2:  # format 1 kept secrets in clear
        declared = mask_rows(declared)
    return declared.hstack(rows.drop(FINDINGS.names(), strict=False).get_columns())


def upgraded_with_marks(rows: pl.DataFrame, record: Mapping[str, str], settings: Settings) -> pl.DataFrame:
    """The same, for the rows of a folder or database that has this record."""
    if (format_version := int(record.get(layout.FORMAT_KEY, 1))) == 1:
        # Its stamps can show that a file is unchanged, given what else went into them. Labels were not recorded.
        recipe = recipe_hash(record.get(layout.VERSION_KEY, ""), record.get(layout.RULES_KEY, ""), settings)
        files = rows.with_columns(file_version=pl.lit(recipe, pl.Int64))
        marks = marks_frame(files, rows["run"].to_list(), [None] * len(rows))
    else:
        marks = rows.select(MARK_COLUMNS)
    return upgraded(rows.drop(MARK_COLUMNS, strict=False), format_version).hstack(marks)
