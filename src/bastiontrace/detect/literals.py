"""Matching literal signatures, however many, in one pass. They may span sentences."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from bastiontrace.config.rules import Rule
from bastiontrace.detect.text import readable


def _squeezed(cased: pl.Expr) -> pl.Expr:
    """Without all that escaping, folding or the cut between two sentences can change."""
    return cased.str.to_lowercase().str.replace_many(list(" \\'\"#/>+*-"), [""])


def signatures_of(rules: Sequence[Rule]) -> pl.DataFrame | None:
    rows = [(number, literal) for number, rule in enumerate(rules) for literal in rule.literals]
    if not rows:
        return None
    table = pl.DataFrame(rows, schema={"rule": pl.Int32, "literal": pl.String}, orient="row")
    return table.with_columns(_squeezed(readable(pl.col("literal")))).filter(pl.col("literal") != "").unique()


def literal_hits(
    sentences: pl.DataFrame, openers: pl.DataFrame, seen: pl.DataFrame, signatures: pl.DataFrame
) -> pl.DataFrame:
    """The sentences that hold part of a signature, with their reading and the matching `rules`."""
    readings = [pl.col("cased").str.split_exact("\n", 1).struct[0]]
    if seen["decoded"].count():
        readings.append(pl.coalesce("decoded", "cased"))
    read = sentences.with_row_index("index").join(openers, on="field_id", maintain_order="left")
    opener = pl.when(pl.col("field_id").is_last_distinct()).then(_squeezed(readable(pl.col("opener")))).fill_null("")
    spans = []
    for reading in readings:
        pieces = seen.select("sentence_id", piece=_squeezed(reading))
        joined = read.join(pieces, on="sentence_id", maintain_order="left")
        spans.append(_covered(joined.with_columns(pl.col("piece") + opener), signatures))
    hits = pl.concat(spans).group_by("index").agg(rules=pl.col("rule").unique().sort())
    return read.join(hits, on="index").join(
        seen.select("sentence_id", "decoded", "folded", "suspicion"), on="sentence_id"
    )


def _covered(sentences: pl.DataFrame, signatures: pl.DataFrame) -> pl.DataFrame:
    """`rule`, and the `index` of each sentence that one of its signatures touches."""
    piece, literal = pl.col("piece"), pl.col("literal")
    length = piece.str.len_chars().cast(pl.Int64)
    sentences = sentences.with_columns(at=length.cum_sum() - length)
    whole = sentences.group_by("text_id", maintain_order=True).agg(piece.str.join(""), pl.col("at").first())
    # With a space added, every part but the last ends in the literal.
    parts = (piece + " ").str.split(literal, inclusive=True)
    ends = parts.list.eval(pl.element().str.len_chars().cum_sum()).list.reverse().list.slice(1)
    found = (
        whole.with_columns(literal=piece.str.extract_many(signatures["literal"].implode(), overlapping=True))
        .explode("literal")
        .unique(["text_id", "literal"])
        .join(signatures, on="literal")
        .select("rule", "at", size=literal.str.len_chars(), ends=ends)
        .explode("ends")
        .with_columns(first=pl.col("at") + pl.col("ends") - pl.col("size"))
    )
    starts = sentences["at"]
    first = starts.search_sorted(found["first"], "right") - 1
    past = starts.search_sorted(found["first"] + found["size"] - 1, "right")
    return found.select("rule", index=pl.int_ranges(first, past, dtype=pl.UInt32)).explode("index")
