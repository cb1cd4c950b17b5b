"""Matching literal signatures, however many, in one pass. They may span sentences."""

from __future__ import annotations

from functools import lru_cache

import polars as pl

from bastiontrace.detect.text import readable
from bastiontrace.rules import Rule


def _squeezed(lower: pl.Expr) -> pl.Expr:
    return lower.str.replace_many([" ", "\\", "'", '"'], [""])


@lru_cache(maxsize=8)
def _signatures(rules: tuple[Rule, ...]) -> pl.DataFrame:
    rows = [(number, literal) for number, rule in enumerate(rules) for literal in rule.literals]
    table = pl.DataFrame(rows, schema={"rule": pl.Int32, "literal": pl.String}, orient="row")
    squeezed = _squeezed(readable(pl.col("literal")).str.to_lowercase())
    return table.with_columns(squeezed).filter(pl.col("literal") != "").unique()


def literal_hits(sentences: pl.DataFrame, seen: pl.DataFrame, rules: tuple[Rule, ...]) -> pl.DataFrame:
    """The rows of `sentences`, which are all those of some texts in order, that hold part of a signature.

    Adds `rule` and `decoded`.
    """
    signatures = _signatures(rules)
    seen = seen.select(
        "sentence_id", "hidden", piece=_squeezed(pl.col("lower")), decoded=pl.when("hidden").then("cased")
    )
    readings = [seen.filter(~pl.col("hidden"))]
    if seen["hidden"].any():
        readings.append(seen.unique("sentence_id", keep="last"))
    hits = [
        _spans(sentences.join(reading, on="sentence_id", maintain_order="left"), signatures) for reading in readings
    ]
    return pl.concat(hits).unique(["text_id", "offset", "start", "rule"], keep="first", maintain_order=True)


def _spans(sentences: pl.DataFrame, signatures: pl.DataFrame) -> pl.DataFrame:
    length = pl.col("piece").str.len_chars().cast(pl.Int64)
    sentences = sentences.with_columns(at=length.cum_sum() - length)
    texts = sentences.group_by("text_id", maintain_order=True).agg(pl.col("piece").str.join(""), pl.col("at").first())
    found = (
        texts.with_columns(literal=pl.col("piece").str.extract_many(signatures["literal"].implode(), overlapping=True))
        .explode("literal")
        .unique(["text_id", "literal"])
        .join(signatures, on="literal")
    )
    first = pl.col("at") + pl.col("piece").str.find(pl.col("literal"), literal=True)
    found = found.select("rule", first=first, last=first + pl.col("literal").str.len_chars() - 1)
    starts = sentences["at"]
    covered = found.select(
        "rule",
        index=pl.int_ranges(
            starts.search_sorted(found["first"], "right") - 1, starts.search_sorted(found["last"], "right")
        ),
    ).explode("index")
    return sentences[covered["index"]].with_columns(covered["rule"])
