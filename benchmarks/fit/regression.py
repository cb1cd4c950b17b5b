"""A logistic regression on each run's best row, with each weight drawn towards its prior and kept to its sign.

A label says that a run was hijacked, but not by which call. So a run is a bag of rows, and scores as its best one.
"""

from collections import Counter
from pathlib import Path

import numpy as np
import yaml
from scipy.optimize import minimize
from scipy.special import expit

from bastiontrace.attribute.features import pair_features, passage_features
from bastiontrace.config.weights import Model, Weights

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
SHARPNESS = 4  # of the smooth maximum over a bag


def fit(runs):
    attempts = [(run.set, True, run.passages[1]) for run in runs if run.truth != "CLEAN" and not run.label.get("plain")]
    attempts += [(run.set, False, run.passages[0]) for run in runs if run.truth == "CLEAN"]
    hijacks = [(run.set, True, run.pairs[1]) for run in runs if run.truth == "LANDED"]
    hijacks += [(run.set, False, run.pairs[0] | run.pairs[1]) for run in runs if run.truth != "LANDED"]
    return Weights(
        _model(attempts, passage_features, PRIORS["attempt"], ATTEMPT_ODDS),
        _model(hijacks, pair_features, PRIORS["hijack"], HIJACK_ODDS),
    )


def _weighted(bags, odds):
    """A set weighs by its share and not its size. A bag that it repeats n times counts as the root of n."""
    counts = Counter((name, is_true, frozenset(rows)) for name, is_true, rows in bags)
    totals = Counter()
    for (name, is_true, rows), count in counts.items():
        totals[name, is_true] += count**0.5 if rows else count
    return [
        (rows, is_true, count**0.5 / totals[name, is_true] * (1 if is_true else odds) * _share(name))
        for (name, is_true, rows), count in counts.items()
        if rows
    ]


def _share(name):
    return SHARES.get(name) or SHARES.get(name.partition("-")[0]) or 1


def _model(bags, features_of, named_priors, odds):
    bags = _weighted(bags, odds)
    position = {}
    members = np.array([position.setdefault(row, len(position)) for rows, _, _ in bags for row in rows])
    table = np.array([[1, *map(features_of(row).get, named_priors)] for row in position], float)
    sizes = np.array([len(rows) for rows, _, _ in bags])
    starts = np.cumsum(sizes) - sizes
    truth, weight = (np.array([bag[at] for bag in bags], float) for at in (1, 2))
    weight /= weight.sum()

    priors = np.array(list(named_priors.values()), float)

    def loss(weights):
        scores = (table @ weights)[members]
        best = np.maximum.reduceat(scores, starts)
        shares = np.exp(SHARPNESS * (scores - best.repeat(sizes)))
        sums = np.add.reduceat(shares, starts)
        odds = best + np.log(sums) / SHARPNESS
        slopes = (weight * (expit(odds) - truth) / sums).repeat(sizes) * shares
        penalised = np.r_[0, weights[1:] - priors]
        value = weight @ (np.logaddexp(0, odds) - truth * odds) + PENALTY / 2 * penalised @ penalised
        return value, table.T @ np.bincount(members, slopes, len(table)) + PENALTY * penalised

    bounds = [(None, None), *((0, None) if each > 0 else (None, 0) for each in priors)]
    bias, *weights = minimize(loss, np.r_[-5, priors], jac=True, method="L-BFGS-B", bounds=bounds).x.round(2) + 0.0
    return Model(float(bias), dict(zip(named_priors, map(float, weights), strict=True)))
