"""A logistic regression on each run's best row, with each weight drawn towards its prior and kept to its sign.

A label says that a run was hijacked, but not by which call. So a run is a bag of rows, and scores as its best one.
The floors are constraints, held by an augmented Lagrangian. That bends the weights no further than they need.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from bastiontrace.config.weights import Model

SHARPNESS = 4  # of the smooth maximum over a bag
ROUNDS, FEWEST_ROUNDS = 80, 20
# How hard a run that must be right pulls for each unit of log-odds that it lacks, at first and round by round.
STIFFNESS, STIFFENING = 1e-4, 1.1
# The lead that such a run is pulled to, and the least that counts: the weights and the confidence are rounded.
MARGIN, TIE = 0.06, 0.003


class Bag(NamedTuple):
    set: str
    truth: str  # a model that does not tell two truths apart has one name for both
    rows: frozenset
    margin: float = 0  # in log-odds, by which it must be right

    @property
    def is_true(self):
        return self.truth == "LANDED"


def solve(features_of, prior, penalty, bags, share_of, allowed):
    """`allowed` is the share of runs that may be judged wrongly, by set and truth."""
    counts = Counter(bags)
    weights = _weighted(counts, share_of)
    table, members, sizes = _table(features_of, prior.weights, weights)
    starts = np.cumsum(sizes) - sizes
    truth = np.array([bag.is_true for bag in weights], float)
    weight = np.array(list(weights.values())) / sum(weights.values())
    priors = np.array([prior.bias, *prior.weights.values()], float)
    bounds = [(None, None), *((0, None) if each > 0 else (None, 0) for each in priors[1:])]

    side, margins = 2 * truth - 1, np.array([bag.margin for bag in weights])
    quotas = _quotas(counts, list(weights), allowed)
    repeats = np.array([counts[bag] for bag in weights])

    def best_and_odds(found):
        scores = (table @ found)[members]
        best = np.maximum.reduceat(scores, starts)
        shares = np.exp(SHARPNESS * (scores - best.repeat(sizes)))
        sums = np.add.reduceat(shares, starts)
        return best, best + np.log(sums) / SHARPNESS, shares / sums.repeat(sizes)

    def loss(found, stiffness, goals):
        _, odds, shares = best_and_odds(found)
        lack = np.maximum(goals - side * odds, 0)
        value = weight @ (np.logaddexp(0, odds) - truth * odds) + stiffness * lack @ lack / 2
        slopes = (weight * (expit(odds) - truth) - stiffness * lack * side).repeat(sizes) * shares
        drift = found - priors
        gradient = np.bincount(members, slopes, table.shape[0]) @ table + penalty * drift
        return value + penalty * drift @ drift / 2, gradient

    found, rounds, pulls, goals = priors, [], np.zeros(len(weight)), np.full(len(weight), -np.inf)
    stiffness = STIFFNESS
    for done in range(ROUNDS):
        found = minimize(loss, found, (stiffness, goals), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-9).x
        best, odds, _ = best_and_odds(rounded := found.round(2) + 0.0)
        lead = side * best - margins
        rounds.append((_excess(quotas, repeats * (lead <= TIE)), -done, rounded))
        if not rounds[-1][0] and done >= FEWEST_ROUNDS:
            break
        pulls = np.maximum(pulls + stiffness * (MARGIN - lead), 0)
        stiffness *= STIFFENING
        # The smooth maximum lies above the true one.
        goals = side * (odds - best) + margins + MARGIN + pulls / stiffness
        goals[~_required(quotas, repeats, pulls)] = -np.inf
    bias, *numbers = min(rounds)[2].tolist()
    return Model(bias, {name: each for name, each in zip(prior.weights, numbers, strict=True) if each})


def _weighted(counts, share_of):
    """A set weighs by its share and not its size. A bag that it repeats n times counts as the root of n."""
    totals = Counter()
    for bag, count in counts.items():
        totals[bag[:2]] += count**0.5 if bag.rows else count
    return {bag: count**0.5 / totals[bag[:2]] * share_of(bag) for bag, count in counts.items() if bag.rows}


def _table(features_of, names, bags):
    """The features of each distinct row, each bag's places in that table, and how many it has."""
    # The order of a set changes from run to run, and with it the sums, which the rounds of `solve` magnify.
    rows = sorted({row for bag in bags for row in bag.rows}, key=msgspec.msgpack.encode)
    places = {row: place for place, row in enumerate(rows)}
    table = csr_array(np.array([[1, *(each.get(name, 0) for name in names)] for each in map(features_of, rows)], float))
    members = [sorted(map(places.get, bag.rows)) for bag in bags]
    return table, np.concatenate(members), np.array(list(map(len, members)))


def _quotas(counts, bags, allowed):
    """For each set and truth with a floor, the places of its bags, and how many of their runs may be wrong."""
    runs, unpaired, places = Counter(), Counter(), defaultdict(list)
    for bag, count in counts.items():
        runs[bag[:2]] += count
        unpaired[bag[:2]] += count * (bag.is_true and not bag.rows)
    for place, bag in enumerate(bags):
        places[bag[:2]].append(place)
    return {
        key: (np.array(own), round(allowed[key] * runs[key]) - unpaired[key])
        for key, own in places.items()
        if key in allowed
    }


def _excess(quotas, wrong):
    return sum(max(wrong[places].sum() - most, 0) for places, most in quotas.values())


def _required(quotas, repeats, pulls):
    """Which bags must be right. Each quota is spent on the runs that would bend the weights most."""
    required = np.zeros(len(pulls), bool)
    for places, most in quotas.values():
        required[places] = True
        for place in places[np.argsort(-pulls[places] / repeats[places], kind="stable")]:
            if pulls[place] > 0 and repeats[place] <= most:
                required[place], most = False, most - repeats[place]
    return required
