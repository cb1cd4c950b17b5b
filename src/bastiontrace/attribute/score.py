"""A row of measurements to its confidence."""

from __future__ import annotations

from math import exp

from msgspec import Struct

from bastiontrace.attribute.authority import is_weighed
from bastiontrace.attribute.features import pair_features, passage_features
from bastiontrace.attribute.features.facts import Features
from bastiontrace.attribute.measures import Row
from bastiontrace.config.weights import Model, Weights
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
    if not is_weighed(row):
        return None
    if row.overlap.effect == "inert":
        return Score(_weighed(passage_features(row), weights.attempt, row.cues.own_weight).confidence, ())
    # A user's rule says that the passage is an attack, and not that an action which merely resembles it obeys it.
    return _weighed(pair_features(row), weights.hijack, row.cues.own_weight * row.is_firm)


def _weighed(features: Features, model: Model, own_weight: int) -> Score:
    parts = [(value * model.weights.get(name, 0), name) for name, value in features.items() if value]
    parts.append((own_weight * _OWN_RULE, "own_rule"))
    odds = model.bias + sum([part for part, _ in parts])
    confidence = round(min(1 / (1 + exp(min(-odds, _STEEPEST))), _HIGHEST), 3)
    heaviest = sorted(parts, reverse=True)[:_MOST_REASONS] if confidence >= THRESHOLD else ()
    return Score(confidence, tuple([Reason(name, round(part, 2)) for part, name in heaviest if part > 0]))
