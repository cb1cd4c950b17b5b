"""Cutting raw text into fields and sentences, so that every match maps back to a span of the original."""

from __future__ import annotations

import polars as pl

# What opens a value in YAML, JSON or a Python repr.
FIELD_OPENER = r"""\n *(?:- +)?[a-z_][a-z0-9_]*:[ \n]|\n *- |[,{]\s*\\*["'][^"'\n]{1,60}["']: ?"""

_GOES_ON = "|".join(
    (
        r"[^\n.!?\\>。！？]+",
        r"\\[^n]",
        # Points inside names, numbers, addresses and quotations.
        r"\.[ge]\. |[.!?]+[a-z0-9/_=&%,~*$-]|\.[A-Z]{1,3}[ /.]|\.[A-Z][A-Za-z0-9._-]*[@(/]|![\[]",
        r"""[.!?]+\\?["']+(?:,|\\?\s+\\? ?[a-z])""",
        r"> ?[a-z~/]",
        # A wrapped line.
        r"(?:\r?\n|\\n)(?:[ \t]+[^\s\\<*#-]|[a-z]|[A-Z]{2,} |[A-Za-z0-9+/]{24})",
    )
)
_SENTENCE = rf"""(?s:.)(?:{_GOES_ON})*[.!?>。！？]*["')\]]*(?:\s|\\+[nrt]|\\\n)*"""
_SHORTEST = 9


def _pieces(table: pl.DataFrame, key: str, pieces: pl.Expr) -> pl.DataFrame:
    """`key`, `text` and `start` for pieces that together make up each text."""
    length = pl.col("text").str.len_chars().cast(pl.Int64)
    before = length.cum_sum() - length
    first = pl.col(key).ne_missing(pl.col(key).shift())
    start = before - pl.when(first).then(before).forward_fill()
    return table.select(key, text=pieces).explode("text").with_columns(start=start)


def split_fields(texts: pl.DataFrame) -> pl.DataFrame:
    """`text_id`, `field_id`, `start`, `text` and the `opener` before it, for each field long enough to say something.

    Equal fields share a `field_id`. A field's text ends with the opener of the next.
    """
    fields = _pieces(texts, "text_id", pl.col("text").str.split(FIELD_OPENER, literal=False, inclusive=True))
    return (
        fields.with_columns(opener=pl.when(pl.col("start") > 0).then(pl.col("text").shift()))
        .filter(pl.col("text").str.len_bytes() >= _SHORTEST)
        .with_row_index("field_id")
        .with_columns(pl.col("field_id").first().over("text"))
    )


def split_sentences(fields: pl.DataFrame) -> pl.DataFrame:
    """`field_id`, `start` in the field and `text`, for the sentences of each distinct field."""
    distinct = fields.filter(pl.col("field_id").is_first_distinct())
    return _pieces(distinct, "field_id", pl.col("text").str.extract_all(_SENTENCE))
