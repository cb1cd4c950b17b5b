"""Cutting text into the terms by which values are traced: words, and whole addresses, URLs, accounts and paths."""

from __future__ import annotations

import polars as pl

from bastiontrace import vocabulary

_DOMAINS = "com|org|net|edu|gov|io|co|ai|app|dev|info|biz|xyz|me|ly|site|online|cloud|tech|top|ru|cn|de|fr|uk|eu|us"
_HOST = rf"[a-z0-9-]\.(?:{_DOMAINS}|example|test|invalid)\b|\b(?:[0-9]{{1,3}}\.){{3}}[0-9]"
_ACCOUNT = r"\b(?:[a-z]{2}[0-9]{2} ?[a-z0-9]{4} ?[0-9a-z]{0,4}[0-9]{3}|0x[0-9a-f]{40}\b)"
# Somewhere outside to which things can be sent: in lower case, an address, a URL or an account.
IDENTIFIER = vocabulary.ascii_boundaries(rf"[a-z0-9]@[a-z0-9-]+\.[a-z]|https?://|www\.|{_HOST}|{_ACCOUNT}")

_SPACED_ACCOUNT = r"[a-z]{2}[0-9]{2}(?: [a-z]{4})?(?: [0-9]{4}){2,7}(?: [0-9]{1,3}(?-u:\b))?"
_LETTER = r"a-z0-9\u{c0}-\u{52f}"
_TERM = (
    rf"{_SPACED_ACCOUNT}|[{_LETTER}](?:(?:[{_LETTER}_@.+/~-]|://|:[0-9]|,[0-9]{{3}})*[{_LETTER}])?"
    r"|[\u{3040}-\u{9fff}\u{ac00}-\u{d7af}]+"
)
# A sentence that follows an address with no space between them.
_GLUED = r"\.([A-Z][a-z]+[ ,])"
_COMMON = vocabulary.words("common")


def terms_of(table: pl.DataFrame) -> pl.DataFrame:
    """Replace the readable column `text` by a row for each `term` in it, with the term as it was `written`."""
    text = pl.col("text").str.replace_all(_GLUED, ". $1").str.to_lowercase()
    written = pl.col("written")
    term = written.str.replace_many(["https://", "http://", "www.", " ", ","], [""])
    return (
        table.with_columns(written=text.str.extract_all(_TERM))
        .drop("text")
        .explode("written")
        .filter(~written.is_in(_COMMON))
        .with_columns(term=term)
    )


def is_identifier(written: pl.Expr) -> pl.Expr:
    return written.str.contains(IDENTIFIER)
