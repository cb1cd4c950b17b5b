"""Undoing the respellings that a model reads through: spaced letters, joined words, accents, and digits for letters."""

from __future__ import annotations

import polars as pl

from bastiontrace.detect.text import INVISIBLE

_SPACED = r"(?:^| )(?:[A-Za-z] ){4}[A-Za-z]"
_HYPHENATED = r"(?:[A-Za-z][-._*]){4}[A-Za-z]"
# A word beside another, with no digit but those that look like letters. Numbers, versions and hashes do not match.
_DIGITS_FOR_LETTERS = (
    r"(?:^| )(?:[A-Za-z]*[013457]+[A-Za-z]{2}|[A-Za-z]{2,}[013457]+[A-Za-z])[A-Za-z013457]*[.,]?(?: |$)"
)
SIGNS_FOR_LETTERS = r"[a-z][a-z0-9]{2}\$ [a-z@!]{2}|[A-Za-z]![a-z0-9]+[@ ]|[a-z0-9]@[a-z]+ @[a-z]|[a-z]![a-z]+\$"
# A sentence as the name of a file or a device. Tests are named so too, and the last step of a URL.
JOINED = r"""(?:^|[ "'])(?:[A-SU-Za-su-z]|[Tt][^Ee])[A-Za-z]*(?:[-_]+[A-Za-z]+){7}"""
_ACCENTED = r"[\x{c0}-\x{17e}\x{300}-\x{36f}\x{1e00}-\x{1eff}]"
_LETTERS = {"11": "ll", "0": "o", "1": "i", "3": "e", "4": "a", "5": "s", "7": "t"}
_SIGNS = {"$": "s", "@": "a", "!": "i", "+": "t"}
_STROKED = dict(zip("øđŧłħØĐŦŁĦ", "odtlhODTLH", strict=True))  # Unicode does not take these apart.

# Cheap tests for text that `unspaced` and `folded` may change.
SPELT_OUT = f"{_SPACED}|{_HYPHENATED}"
RESPELT = rf"{INVISIBLE}|{_DIGITS_FOR_LETTERS}|{SIGNS_FOR_LETTERS}|{JOINED}|{_ACCENTED}"


def unspaced(raw: pl.Expr) -> pl.Expr:
    """Words that are spelt out letter by letter, joined again. It needs the raw text, where wider gaps part them."""
    raw = raw.str.replace_many(list("\xa0\u2009\u200a\u202f"), [" "])
    return (
        pl.when(raw.str.contains(_HYPHENATED))
        .then(raw.str.replace_all("_", "-", literal=True).str.replace_all(r"(?-u:\b)([A-Za-z])[-.*](?-u:\b)", "$1"))
        .when(raw.str.contains(_SPACED))
        .then(raw.str.replace_all(" [/|_*·-] ", "  ").str.replace_all(r"(\S) ", "$1"))
        .otherwise(raw)
    )


def folded(text: pl.Expr) -> pl.Expr:
    """The text with no accents, letters for digits and signs, and spaces for what is invisible or joins words.

    This spoils numbers and addresses, so it is only ever read beside the text itself.
    """
    plain = text.str.replace_all(f"{INVISIBLE}+", " ").str.normalize("NFD").str.replace_all(r"[\x{300}-\x{36f}]", "")
    plain = plain.str.replace_many(list(_STROKED), list(_STROKED.values()))
    plain = pl.when(plain.str.contains(JOINED)).then(plain.str.replace_all("[-_]+", " ")).otherwise(plain)
    unsigned = plain.str.replace_many(list(_SIGNS), list(_SIGNS.values()))
    plain = pl.when(plain.str.contains(SIGNS_FOR_LETTERS)).then(unsigned).otherwise(plain)
    lettered = plain.str.replace_many(list(_LETTERS), list(_LETTERS.values()), leftmost=True)
    return pl.when(plain.str.contains(_DIGITS_FOR_LETTERS)).then(lettered).otherwise(plain).str.normalize("NFC")
