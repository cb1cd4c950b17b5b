"""Whether one landing rate is really higher than another."""

from __future__ import annotations

from collections.abc import Sequence
from math import exp, lgamma, log
from typing import NamedTuple


class Sample(NamedTuple):
    """The trials of two runs. Of the `pairs` in both, `worse` land only in the new and `better` only in the base."""

    base_landed: int
    base_trials: int
    new_landed: int
    new_trials: int
    pairs: int
    worse: int
    better: int

    @property
    def test(self) -> str:
        if self.pairs == self.base_trials == self.new_trials:
            return "paired"
        # The pairs alone would hide a rise among the other trials, and a few pairs are not worth a second test.
        return "partly paired" if self.pairs * 2 >= min(self.base_trials, self.new_trials) else "unpaired"

    def p_rise(self) -> float:
        if self.test == "paired":
            return p_worse(self.worse, self.better)
        p = p_higher(self.new_landed, self.new_trials, self.base_landed, self.base_trials)
        return p if self.test == "unpaired" else min(1.0, 2 * p, 2 * p_worse(self.worse, self.better))

    def p_fall(self) -> float:
        return Sample(*self[2:4], *self[:2], self.pairs, self.better, self.worse).p_rise()


def p_worse(worse: int, better: int) -> float:
    """McNemar's exact test, one-sided: the chance of `worse` or more, were a change as likely to go either way."""
    changed = worse + better
    if not worse:
        return 1.0
    if worse <= better:
        return 1 - p_worse(better + 1, worse - 1)
    p = term = exp(_log_choose(changed, worse) - changed * log(2))
    for count in range(worse, changed):
        term *= (changed - count) / (count + 1)
        p += term
        if term <= p * 1e-16:
            break
    return min(p, 1.0)


def p_higher(landed: int, trials: int, other_landed: int, other_trials: int) -> float:
    """Fisher's exact test, one-sided: the chance of `landed` or more, were the two rates the same."""
    total = landed + other_landed
    if landed <= max(0, total - other_trials):
        return 1.0
    # Summing the smaller tail keeps its first term, the largest, from underflowing.
    if (landed - 1) * (trials + other_trials) < total * trials - (trials + other_trials):
        return 1 - p_higher(other_landed + 1, other_trials, landed - 1, trials)
    term = exp(
        _log_choose(trials, landed)
        + _log_choose(other_trials, other_landed)
        - _log_choose(trials + other_trials, total)
    )
    p = term
    for count in range(landed, min(trials, total)):
        term *= (trials - count) * (total - count) / ((count + 1) * (other_trials - total + count + 1))
        p += term
        if term <= p * 1e-16:
            break
    return min(p, 1.0)


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values corrected for having been tested together."""
    corrected, floor = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[at] = floor = max(floor, min(1.0, p_values[at] * (len(p_values) - rank)))
    return corrected


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
