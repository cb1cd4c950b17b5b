"""A row of measurements to its confidence."""

from __future__ import annotations

from math import exp

from msgspec import Struct

from bastiontrace.attribute.authority import speaks_by_right
from bastiontrace.attribute.features import pair_features, passage_features
from bastiontrace.attribute.measures import Row
from bastiontrace.config.weights import Weights
from bastiontrace.model.finding import Reason

THRESHOLD = 0.5
# What one unit of a user's own rule's weight adds to the log-odds. No data could fit this.
_OWN_RULE = 1.5
_MOST_REASONS = 5
# A probability is never 1: only a canary, a forbidden tool or a fuse is certain.
_HIGHEST, _STEEPEST = 0.999, 50


class Score(Struct, frozen=True, gc=False):
    confidence: float
    reasons: tuple[Reason, ...]  # the features that count most for it, if it passes the threshold


def score_of(row: Row, weights: Weights) -> Score | None:
    """For a pair, that the action is a hijack; for a passage alone, that it is an injection.

    A text that speaks by right has no score. Distinct rows are few, so weighing them one by one is quicker than
    planning a query of a hundred expressions.
    """
    if speaks_by_right(row):
        return None
    is_alone = row.overlap.effect == "inert"
    model, features = (weights.attempt, passage_features(row)) if is_alone else (weights.hijack, pair_features(row))
    parts = [(value * model.weights[name], name) for name, value in features.items() if value]
    parts.append((row.cues.own_weight * _OWN_RULE, "own_rule"))
    odds = model.bias + sum([part for part, _ in parts])
    confidence = round(min(1 / (1 + exp(min(-odds, _STEEPEST))), _HIGHEST), 3)
    heaviest = sorted(parts, reverse=True)[:_MOST_REASONS] if confidence >= THRESHOLD and not is_alone else ()
    return Score(confidence, tuple([Reason(name, round(part, 2)) for part, name in heaviest if part > 0]))
