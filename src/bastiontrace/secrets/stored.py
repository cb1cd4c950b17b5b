"""Masking rows that were stored in clear. Their traces are gone, so a row's own texts are all there is to go by."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import polars as pl

from bastiontrace.secrets.masking import KEPT_FIELDS, known_of, mask_records
from bastiontrace.secrets.scanning import scan


def mask_rows(findings: pl.DataFrame) -> pl.DataFrame:
    """The same rows in the same order, with the secrets that each one shows replaced."""
    rows = findings.with_row_index("row")
    texts = pl.concat(chain.from_iterable(_texts(rows.select("row", name)) for name in findings.columns))
    found = scan(texts["text"].unique().to_list())
    telling = texts.filter(pl.col("text").is_in(pl.Series(list(found), dtype=pl.String).implode()))
    if telling.is_empty():
        return findings
    by_row = telling.group_by("row", maintain_order=True).agg("text")
    records = findings[by_row["row"]].to_dicts()
    # Some fields are in lower case or cut short, so the fullest spelling gets to name a secret.
    knowns = [
        known_of(
            sorted(chain.from_iterable(found[text] for text in own), key=lambda each: each.value.islower()),
            record["canaries"] or (),
        )
        for own, record in zip(by_row["text"].to_list(), records, strict=True)
    ]
    masked = pl.DataFrame(mask_records(records, knowns), findings.schema).insert_column(0, by_row["row"])
    return pl.concat([rows.join(by_row, on="row", how="anti"), masked]).sort("row").drop("row")


def _texts(column: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """`row` and `text` for every text in a frame of `row` and one other column, at any depth."""
    name, dtype = column.columns[1], column.dtypes[1]
    if name in KEPT_FIELDS:
        return
    if dtype == pl.String:
        yield column.rename({name: "text"}).drop_nulls()
    elif isinstance(dtype, pl.List):
        yield from _texts(column.explode(name))
    elif isinstance(dtype, pl.Struct):
        for field in dtype.fields:
            yield from _texts(column.select("row", pl.col(name).struct.field(field.name)))
    elif isinstance(dtype, pl.Map):
        # As JSON, so that a label's key can give its value away.
        yield column.select("row", text=pl.struct(name).struct.json_encode())
