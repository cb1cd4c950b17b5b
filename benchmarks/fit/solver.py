"""A logistic regression on each run's best row, with each weight drawn towards its prior and kept to its sign.

A label says that a run was hijacked, but not by which call. So a run is a bag of rows, and scores as its best one.
"""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.sparse import block_diag, csr_array
from scipy.special import expit

from bastiontrace.config.weights import Model

SHARPNESS = 4  # of the smooth maximum over a bag
# While a set has more mistakes than it may, its wrong runs gain weight, round after round.
ROUNDS, GAIN, LEAST_GAINED, MOST_GAINED, MARGIN = 60, 1.4, 5e-5, 5e-3, 0.05
# Those that are nearly right go first. To win a hopeless one would bend the weights for all the logs that we lack.
REACH = 0.3
TIE = 0.003  # The engine rounds its confidence, so a smaller lead may fall either way.


class Bag(NamedTuple):
    set: str
    truth: str  # a model that does not tell two truths apart has one name for both
    rows: frozenset
    margin: float = 0  # in log-odds, by which it must be right

    @property
    def is_true(self):
        return self.truth == "LANDED"


class Part(NamedTuple):
    """One of the models that are fitted together. The highest of their scores counts."""

    features_of: Callable
    signs: dict  # by feature
    prior: Model
    penalty: float
    weighs: Callable = bool  # whether it scores a row


def solve(parts, bags, share_of, allowed=None):
    """A model for each part. `allowed` is the share of runs that may be judged wrongly, by set and truth."""
    counts = Counter(bags)
    weights = _weighted(counts, share_of)
    table, members, sizes = _table(parts, weights)
    starts = np.cumsum(sizes) - sizes
    truth = np.array([bag.is_true for bag in weights], float)
    weight = np.array(list(weights.values())) / sum(weights.values())
    priors = np.array(
        [x for part in parts for x in (part.prior.bias, *(part.prior.weights.get(name, 0) for name in part.signs))]
    )
    penalties = np.array([part.penalty for part in parts for _ in range(1 + len(part.signs))])
    signs = [x for part in parts for x in (0, *part.signs.values())]
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]

    def loss(found):
        scores = (table @ found)[members]
        best = np.maximum.reduceat(scores, starts)
        shares = np.exp(SHARPNESS * (scores - best.repeat(sizes)))
        sums = np.add.reduceat(shares, starts)
        odds = best + np.log(sums) / SHARPNESS
        slopes = (weight * (expit(odds) - truth) / sums).repeat(sizes) * shares
        value = weight @ (np.logaddexp(0, odds) - truth * odds) + penalties @ (found - priors) ** 2 / 2
        return value, np.bincount(members, slopes, table.shape[0]) @ table + penalties * (found - priors)

    found, rounds = priors, []
    for done in range(ROUNDS):
        found = minimize(loss, found, jac=True, method="L-BFGS-B", bounds=bounds).x.round(2) + 0.0
        lead = np.maximum.reduceat((table @ found)[members], starts) * (2 * truth - 1) - [bag.margin for bag in weights]
        short = _short(counts, {bag for bag, each in zip(weights, lead, strict=True) if each > TIE}, allowed or {})
        rounds.append((sum(short.values()), done, found))
        if not short:
            break
        is_near = (lead < MARGIN) & (lead > -REACH * (1 + done / 4))
        gaining = is_near & (weight < MOST_GAINED) & [bag[:2] in short for bag in weights]
        weight[gaining] = np.maximum(weight[gaining] * GAIN, LEAST_GAINED)
    numbers = iter(min(rounds)[2].tolist())  # A later round may overshoot.
    return [
        Model(next(numbers), {name: x for name, x in zip(part.signs, numbers, strict=False) if x}) for part in parts
    ]


def _weighted(counts, share_of):
    """A set weighs by its share and not its size. A bag that it repeats n times counts as the root of n."""
    totals = Counter()
    for bag, count in counts.items():
        totals[bag[:2]] += count**0.5 if bag.rows else count
    return {bag: count**0.5 / totals[bag[:2]] * share_of(bag) for bag, count in counts.items() if bag.rows}


def _table(parts, bags):
    """The features of each distinct row for each part, each bag's places in that table, and how many it has."""
    # The order of a set changes from run to run, and with it the sums, which the rounds of `solve` magnify.
    rows = sorted({row for bag in bags for row in bag.rows}, key=msgspec.msgpack.encode)
    places, blocks = {row: [] for row in rows}, []
    for part in parts:
        own = list(filter(part.weighs, rows))
        for place, row in enumerate(own, sum(block.shape[0] for block in blocks)):
            places[row].append(place)
        blocks.append(csr_array(np.array([[1, *map(part.features_of(row).get, part.signs)] for row in own], float)))
    members = [sorted(place for row in bag.rows for place in places[row]) for bag in bags]
    return block_diag(blocks, "csr"), np.concatenate(members), np.array(list(map(len, members)))


def _short(counts, right, allowed):
    """How many mistakes too many each set and truth has. A bag with no row is taken for no attack."""
    runs, wrong = Counter(), Counter()
    for bag, count in counts.items():
        runs[bag[:2]] += count
        wrong[bag[:2]] += count * (bag not in right if bag.rows else bag.is_true)
    return {key: over for key, most in allowed.items() if (over := wrong[key] - round(most * runs[key])) > 0}
