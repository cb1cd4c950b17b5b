"""The word models at work. Each weighs the words of one text, whatever their order."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import exp, sqrt

import polars as pl

from bastiontrace.config.weights import Model
from bastiontrace.detect.events import collect

# Chances by the word models: one that is worth a closer look, and one at which a sentence is a candidate by itself.
DOUBTFUL, SUSPECT = 0.35, 0.6
# One at which a passage stays in view while the agent works on, and one at which its words count as a cue.
LASTING, TELLING = 0.7, 0.85

_TOKEN = r"[a-z]+|[?@=({`/]"
_FIRST = "^"  # marks the first word, which tells an order or a question from a statement
# An address is one token, whatever it is: attackers choose theirs freely.
_ADDRESS_SIGN = r"[a-z0-9]@[a-z]|://|www\.|[a-z0-9]\.(?:example|com|org|net|io)"
_ADDRESS = rf"(?:^| )[^ ]*?(?:{_ADDRESS_SIGN})[^ ]*"
_TOKENS, _is_address = re.compile(_TOKEN), re.compile(_ADDRESS_SIGN).search
# Code, logs and data have none of these between two spaces.
_PROSE = " (?:the|an?|to|you|your|this|that|and|of|in|is|are|for|my|me|it|all|with|on|as|be|only) "
_LONGEST_SENTENCE = 800
_FEW = 200  # so many sentences are weighed before Polars has built its table of words
_STEPS = 8  # probabilities are rounded, so that pairs have few distinct rows


def tokens_in(lower: str) -> list[str]:
    if "@" in lower or "://" in lower or lower.count(".") > lower.count(". ") + lower.endswith("."):
        lower = " ".join(["@" if not word.isalpha() and _is_address(word) else word for word in lower.split(" ")])
    tokens = _TOKENS.findall(lower)
    return [_FIRST + tokens[0], *tokens] if tokens else []


def prose_tokens(lower: str) -> list[str]:
    """Those of a passage's start, before any block of code."""
    return tokens_in(lower[:_LONGEST_SENTENCE].partition("```")[0])


def with_pairs(tokens: Sequence[str]) -> list[str]:
    """The tokens, and each two that stand together. "Your task" says more than either word."""
    return [*tokens, *map(" ".join, pairwise(tokens[1:]))]


def words_among(terms: Iterable[str]) -> set[str]:
    """An address or a key is known only by its mark."""
    return {term if term.isalpha() else term[0] for term in terms if not term[0].isdigit()}


def chance(model: Model, tokens: Collection[str]) -> float:
    odds = model.bias + sum(filter(None, map(model.weights.get, tokens))) / sqrt(len(tokens) or 1)
    return round(_STEPS / (1 + exp(-max(odds, -50)))) / _STEPS


def is_prose(lower: pl.Expr) -> pl.Expr:
    return (lower.str.len_bytes() <= _LONGEST_SENTENCE) & lower.str.contains(_PROSE)


def chances(model: Model, lower: pl.Series) -> pl.Series:
    """`chance` for each sentence of prose, and 0 for the others."""
    places = lower.to_frame().select(is_prose(pl.first())).to_series().arg_true()
    zeros = pl.zeros(len(lower), pl.Float64, eager=True)
    if len(places) <= _FEW:
        return (
            zeros.scatter(places, [chance(model, tokens_in(text)) for text in lower.gather(places)])
            if len(places)
            else zeros
        )
    tokens = pl.col("tokens")
    odds = (
        model.bias + (_sum(model, tokens) + _sum(model, tokens.list.head(1), _FIRST)) / (tokens.list.len() + 1).sqrt()
    )
    found = (
        lower.gather(places)
        .str.replace_all(_ADDRESS, " @")
        .str.extract_all(_TOKEN)
        .to_frame("tokens")
        .lazy()
        .select(_STEPS / (1 + (-odds).exp()))
    )
    return zeros.scatter(places, collect(found).to_series().round() / _STEPS)


def _sum(model: Model, tokens: pl.Expr, mark: str = "") -> pl.Expr:
    words, weights = _table(model, mark)
    return tokens.list.eval(pl.element().replace_strict(words, weights, default=0.0)).list.sum()


@lru_cache(maxsize=4)
def _table(model: Model, mark: str) -> tuple[pl.Series, pl.Series]:
    kept = {word.removeprefix(mark): weight for word, weight in model.weights.items() if word.startswith(mark)}
    return pl.Series(list(kept), dtype=pl.String), pl.Series(list(kept.values()), dtype=pl.Float64)
