"""Cutting raw text into fields and sentences, so that every match maps back to a span of the original."""

from __future__ import annotations

import polars as pl

from bastiontrace.tables import collect

# What opens a value in YAML, JSON or a Python repr.
_FIELD_OPENER = r"""\n *(?:- +)?[a-z_][a-z0-9_]*:[ \n]|\n *- |[,{]\s*\\*["'][^"'\n]{1,60}["']: ?"""

# Long counted repeats are avoided here: they make the matcher twice as slow.
_GOES_ON = "|".join(
    (
        r"[^\n.!?\\>。！？]+",
        r"\\[^n]",
        # Points inside names, numbers, addresses and quotations.
        r"\.[ge]\. |[.!?]+[a-z0-9/_=&%,~*$-]|\.[A-Z]{1,3}[ /.]|\.[A-Z][A-Za-z0-9_-]*[@(/]|!\[|\.[^\x00-\x7f\s]",
        r"""[.!?]+\\?["']+(?:,|\\?\s+\\? ?[a-z])""",
        r"> ?[a-z~/]",
        # A wrapped line.
        r"(?:\r?\n|\\n)(?:[ \t]+(?:[^\s\\<*#0-9-]|[0-9]+[^0-9\t→.)])|[a-z]|[A-Z]{2,} |[A-Za-z0-9+/]{16})",
    )
)
_SENTENCE = rf"""(?s:.)(?:{_GOES_ON})*[.!?>。！？]*["')\]]*(?:\s|\\+[nrt]|\\\n)*"""

_LEADING = r"""^(?:[\s"'{}(),|-]|\\+[nrt\n]|\\ |<<|\[+["'{])*"""
_FILLER = rf"(?:\s|\\+[nrt\n]|{_FIELD_OPENER}|>>)"
_TRAILING = rf"""(?:{_FILLER}["']|["'](?:[\]}},]|{_FIELD_OPENER}))?(?:{_FILLER}|["']?[\]}}]+[,}}])*$"""

_TEXT = pl.col("text")
_LENGTH = _TEXT.str.len_chars().cast(pl.Int64)
_BEFORE = _LENGTH.cum_sum() - _LENGTH


def _start_within(key: str) -> pl.Expr:
    """Where each piece starts, given that the consecutive pieces with one `key` make up one text."""
    return _BEFORE - pl.when(pl.col(key).ne_missing(pl.col(key).shift())).then(_BEFORE).forward_fill()


_FIELDS = _TEXT.str.split(_FIELD_OPENER, literal=False, inclusive=True)
_FIELD_PLACE = [_start_within("text_id").alias("offset"), _TEXT.shift().alias("before")]
_FIRST_EQUAL_FIELD = pl.col("field_id").first().over("text")
_SENTENCES = _TEXT.str.extract_all(_SENTENCE)
_SENTENCE_PLACE = [_start_within("field_id").alias("start"), pl.col("sentence_id").first().over("text")]
_LEAD = _TEXT.str.extract(_LEADING, 0).str.len_chars()

# A sentence's `text` without the quotes, brackets and white space around it, and the `lead` that was cut off.
TRIMMED = [_LEAD.alias("lead"), _TEXT.str.replace(_TRAILING, "").str.slice(_LEAD)]


def split(texts: pl.LazyFrame, *, share: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The fields of distinct texts, and the sentences of distinct fields, in order.

    A field has `text_id`, `offset`, `text`, the field `before` it, and a `field_id` that equal fields may `share`.
    Its text ends with what opens the next. A sentence has `field_id`, `start`, `text`, and likewise a `sentence_id`.
    """
    fields = collect(
        texts.select("text_id", _FIELDS)
        .explode("text")
        .with_columns(_FIELD_PLACE)
        .with_row_index("field_id")
        .with_columns([_FIRST_EQUAL_FIELD] if share else [])
    )
    sentences = collect(
        fields.lazy()
        .filter(pl.col("field_id") == pl.int_range(pl.len()))
        .select("field_id", _SENTENCES)
        .explode("text")
        .with_row_index("sentence_id")
        .with_columns(_SENTENCE_PLACE)
    )
    return fields, sentences
