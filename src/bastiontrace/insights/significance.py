"""Whether one landing rate is really higher than another."""

from __future__ import annotations

from collections.abc import Sequence
from math import exp, lgamma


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
