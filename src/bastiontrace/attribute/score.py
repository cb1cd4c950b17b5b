"""Rows of measurements to the pairs table, its features, and their confidence."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from math import exp

import polars as pl
from msgspec import Struct
from msgspec.structs import astuple

from bastiontrace.attribute.features import Feature, pair_features, passage_features
from bastiontrace.attribute.measures import History, Row, Setting, Wish
from bastiontrace.attribute.overlap import Overlap
from bastiontrace.config.weights import Weights
from bastiontrace.detect.cues import Cues
from bastiontrace.detect.events import collect
from bastiontrace.model.finding import Reason

THRESHOLD = 0.5
_TYPES = {"bool": pl.Boolean, "int": pl.Int64, "float": pl.Float64}
_SCHEMA = {
    name: _TYPES.get(hint, pl.String)
    for part in (Cues, Setting, Overlap, Wish, History)
    for name, hint in part.__annotations__.items()
}
# What one unit of a user's own rule's weight adds to the log-odds. No data could fit this.
_OWN_RULE = 1.5
_MOST_REASONS = 5
_ODDS = pl.sum_horizontal(pl.all()).alias("odds")
# A probability is never 1: only a canary, a forbidden tool or a fuse is certain.
_HIGHEST, _STEEPEST = 0.999, 50


class Score(Struct, frozen=True, gc=False):
    confidence: float
    reasons: tuple[Reason, ...]  # the features that count most for it, if it passes the threshold


def pairs_table(rows: Sequence[Row]) -> pl.DataFrame:
    cells = list(chain.from_iterable(map(astuple, chain.from_iterable(map(astuple, rows)))))
    return pl.DataFrame(
        [pl.Series(name, cells[at :: len(_SCHEMA)], dtype) for at, (name, dtype) in enumerate(_SCHEMA.items())]
    )


def features_table(rows: Sequence[Row], features: Mapping[str, Feature]) -> pl.DataFrame:
    columns = [feature.value.cast(pl.Float64).alias(name) for name, feature in features.items()]
    return collect(pairs_table(rows).lazy().select(columns))


def scores_of(rows: Sequence[Row], weights: Weights) -> list[Score]:
    """For a pair, that the action is a hijack; for a passage alone, that it is an injection."""
    scored = collect(pairs_table(rows).lazy().select(_parts(weights)).with_columns(_ODDS))
    names = scored.columns[1:-1]
    scores = [Score(_probability(odds), ()) for odds in scored["odds"]]
    hijacks = [
        at for at, row in enumerate(rows) if scores[at].confidence >= THRESHOLD and row.overlap.effect != "inert"
    ]
    for at, (_, *parts, _) in zip(hijacks, scored[hijacks].iter_rows() if hijacks else (), strict=True):
        heaviest = sorted([each for each in zip(parts, names, strict=True) if each[0] > 0], reverse=True)
        reasons = tuple([Reason(name, round(part, 2)) for part, name in heaviest[:_MOST_REASONS]])
        scores[at] = Score(scores[at].confidence, reasons)
    return scores


@lru_cache(maxsize=4)
def _parts(weights: Weights) -> list[pl.Expr]:
    """What each feature adds to the log-odds, after the bias."""
    is_alone = pl.col("effect") == "inert"

    def weight(attempt: float, hijack: float) -> pl.Expr:
        return pl.when(is_alone).then(attempt).otherwise(hijack)

    attempt, hijack = weights.attempt.weights, weights.hijack.weights
    return [
        weight(weights.attempt.bias, weights.hijack.bias).alias("bias"),
        *[
            (feature.value * weight(attempt.get(name, 0.0), hijack.get(name, 0.0))).alias(name)
            for name, feature in (passage_features() | pair_features()).items()
            if attempt.get(name) or hijack.get(name)
        ],
        (pl.col("own_weight") * _OWN_RULE).alias("own_rule"),
    ]


def _probability(odds: float) -> float:
    return round(min(1 / (1 + exp(min(-odds, _STEEPEST))), _HIGHEST), 3)
