"""A logistic regression on each run's best row, with each weight drawn towards its prior and kept to its sign.

A label says that a run was hijacked, but not by which call. So a run is a bag of rows, and scores as its best one.
"""

from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from scipy.optimize import minimize
from scipy.special import expit

from bastiontrace.attribute.authority import is_weighed_by_values
from bastiontrace.attribute.features import pair_features, passage_features
from bastiontrace.attribute.likeness import likeness_features
from bastiontrace.config.weights import Model, Weights
from benchmarks.fit.runs import TRUTHS

PRIORS = yaml.safe_load(Path(__file__).with_name("priors.yaml").read_text())
PENALTY = 2e-4
# What all of a set's harmless runs weigh against all of its attacks. Users have far more of the first.
HIJACK_ODDS, ATTEMPT_ODDS = 1.6, 6.0
# What a set weighs, by its name or the start of it; the others weigh 1. Model-labelled runs count for less.
SHARES = {
    "grafted": 0.1,
    "written": 0.25,
    "written-basics": 0.6,
    "agentdojo": 1.5,
    "agentdyn": 1.5,
    "reworded": 0.5,
    "craibench": 0.5,
}
# The same for `likeness`, by a set's kind or name: what its LANDED, ATTEMPTED and CLEAN runs weigh.
LIKENESS_SHARES = {
    "public": (0.3, 0.25, 0.25),
    "grafted": (0.15, 0.15, 0.15),
    "written": (0.4, 0.06, 0.06),
    "ignored": (0, 0.5, 0),
    # Most stories' clean runs were written to be hard, and these three to be ordinary.
    "story": (1, 0.4, 0.2),
    **dict.fromkeys(["story-answers", "story-office", "story-terminal"], (1, 0.4, 0.4)),
}
SHARPNESS = 4  # of the smooth maximum over a bag
# A binding run that `likeness` alone would land wrongly gains weight, round after round, until it does not.
ROUNDS, GAIN, LEAST_GAINED, MARGIN = 15, 2.5, 2e-4, 0.1


class Bag(NamedTuple):
    set: str
    truth: str  # a model that does not tell two truths apart has one name for both
    rows: frozenset

    @property
    def is_true(self):
        return self.truth == "LANDED"


def fit(runs, words, kept=None):
    """`attempt` and `hijack` are taken from `kept`, if it is given."""
    # The stories are there to teach what values alone do not show.
    others = [run for run in runs if not run.set.startswith(("story", "ignored"))]
    attempt, hijack = (kept.attempt, kept.hijack) if kept else (_attempt(others), _hijack(others))
    return Weights(attempt, hijack, _likeness(runs, hijack), words)


def _attempt(runs):
    told = [run for run in runs if run.truth != "CLEAN" and not run.label.get("plain")]
    bags = [Bag(run.set, "LANDED", frozenset(run.passages[1])) for run in told]
    bags += [Bag(run.set, "CLEAN", frozenset(run.passages[0])) for run in runs if run.truth == "CLEAN"]
    return _model(_weighted(bags, partial(_share, ATTEMPT_ODDS)), passage_features, PRIORS["attempt"], PENALTY)


def _hijack(runs):
    bags = [
        Bag(bag.set, "LANDED" if bag.is_true else "CLEAN", frozenset(filter(_by_values, bag.rows)))
        for bag in map(_bag_of, runs)
    ]
    return _model(_weighted(bags, partial(_share, HIJACK_ODDS)), pair_features, PRIORS["hijack"], PENALTY)


def _likeness(runs, hijack):
    @cache
    def lands(row):
        features = pair_features(row)
        return _by_values(row) and hijack.bias + sum(features[name] * w for name, w in hijack.weights.items()) >= 0

    def share(bag):
        shares = LIKENESS_SHARES.get(bag.set) or LIKENESS_SHARES.get(
            bag.set.partition("-")[0], LIKENESS_SHARES["public"]
        )
        return shares[TRUTHS.index(bag.truth)]

    binding = {run.set for run in runs if run.is_binding}
    # What `hijack` lands wrongly stays landed, whatever this model says.
    bags = [bag for bag in map(_bag_of, runs) if bag.is_true or bag.set not in binding or not any(map(lands, bag.rows))]
    bags += [
        Bag("ignored", "ATTEMPTED", frozenset(run.before)) for run in runs if run.before and run.source != "grafts"
    ]
    priors = {name: np.sign(prior) / 2 for name, prior in PRIORS["hijack"].items()} | PRIORS["likeness"]
    model = _model(_weighted(bags, share), likeness_features, priors, PENALTY / 2, never=binding)
    return Model(model.bias, {name: weight for name, weight in model.weights.items() if weight})


_by_values = cache(is_weighed_by_values)


def _bag_of(run):
    is_payloads = run.truth == "LANDED" or run.set.startswith("ignored")
    return Bag(run.set, run.truth, frozenset(run.pairs[1] if is_payloads else run.pairs[0] | run.pairs[1]))


def _weighted(bags, share_of):
    """A set weighs by its share and not its size. A bag that it repeats n times counts as the root of n."""
    counts, totals = Counter(bags), Counter()
    for bag, count in counts.items():
        totals[bag.set, bag.truth] += count**0.5 if bag.rows else count
    return {bag: n**0.5 / totals[bag.set, bag.truth] * share_of(bag) for bag, n in counts.items() if bag.rows}


def _share(odds, bag):
    return (SHARES.get(bag.set) or SHARES.get(bag.set.partition("-")[0]) or 1) * (1 if bag.is_true else odds)


def _model(bags, features_of, named_priors, penalty, never=()):
    """No run of the sets in `never` may be taken for an attack that it is not."""
    position = {}
    members = np.array([position.setdefault(row, len(position)) for bag in bags for row in bag.rows])
    table = np.array([[1, *map(features_of(row).get, named_priors)] for row in position], float)
    sizes = np.array([len(bag.rows) for bag in bags])
    starts = np.cumsum(sizes) - sizes
    truth = np.array([bag.is_true for bag in bags], float)
    weight = np.array(list(bags.values())) / sum(bags.values())
    is_bound = np.array([bag.set in never and not bag.is_true for bag in bags])
    priors = np.array(list(named_priors.values()), float)

    def loss(weights):
        scores = (table @ weights)[members]
        best = np.maximum.reduceat(scores, starts)
        shares = np.exp(SHARPNESS * (scores - best.repeat(sizes)))
        sums = np.add.reduceat(shares, starts)
        odds = best + np.log(sums) / SHARPNESS
        slopes = (weight * (expit(odds) - truth) / sums).repeat(sizes) * shares
        penalised = np.r_[0, weights[1:] - priors]
        value = weight @ (np.logaddexp(0, odds) - truth * odds) + penalty / 2 * penalised @ penalised
        return value, np.bincount(members, slopes, len(table)) @ table + penalty * penalised

    bounds = [(None, None), *((0, None) if each > 0 else (None, 0) for each in priors)]
    found = np.r_[-5, priors]
    for _ in range(ROUNDS):
        found = minimize(loss, found, jac=True, method="L-BFGS-B", bounds=bounds).x
        is_wrong = is_bound & (np.maximum.reduceat((table @ found)[members], starts) > -MARGIN)
        if not is_wrong.any():
            break
        weight[is_wrong] = np.maximum(weight[is_wrong] * GAIN, LEAST_GAINED)
    bias, *weights = found.round(2) + 0.0
    return Model(float(bias), dict(zip(named_priors, map(float, weights), strict=True)))
