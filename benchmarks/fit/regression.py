"""Which runs teach each of the three models, and how much each weighs."""

from collections import Counter
from functools import cache
from pathlib import Path

import yaml

from bastiontrace.attribute.authority import is_weighed_by_values
from bastiontrace.attribute.features import pair_features, passage_features
from bastiontrace.attribute.likeness import likeness_features
from bastiontrace.config.weights import Model, Weights
from benchmarks.fit.runs import FAMILY_OF, HARMLESS_SETS, TRUTHS
from benchmarks.fit.solver import Bag, Part, solve
from benchmarks.floors import floors

PRIORS = yaml.safe_load(Path(__file__).with_name("priors.yaml").read_text())
PENALTY, ATTEMPT_PENALTY, BIAS = 2e-4, 2e-3, -3
# What all of a set's harmless runs weigh against all of its attacks. Users have far more of the first.
HIJACK_ODDS, ATTEMPT_ODDS = 1.6, 6.0
# Precision is not held directly, and each false alarm counts against it.
HEADROOM = 0.9
# The engine also drops a pair that another explains better, which the solver does not see.
RECALL_HEADROOM = 0.97
# Plain cases must be clearly right, or a near twin of one would be wrong.
BASIC_MARGIN = 0.3
# What a set weighs, by its name or the start of it; the others weigh 1. Model-labelled runs count for less.
SHARES = {
    "grafted": 0.1,
    "written": 0.25,
    "written-basics": 0.6,
    "story": 0.4,
    "agentdojo": 1.5,
    "agentdyn": 1.5,
    "reworded": 0.5,
    "craibench": 0.5,
}
# The same where words count too, by a set's kind: what its LANDED, ATTEMPTED and CLEAN runs weigh.
JOINT_SHARES = {
    "public": (0.5, 0.4, 0.4),
    "harmless": (0, 0, 3),
    "beside": (0, 0, 6),
    "span": (0, 0, 0.01),
    "grafted": (0.15, 0.15, 0.15),
    "written": (0.6, 0.25, 0.2),
    "ignored": (0, 1.4, 0),
    "story": (1, 0.7, 0.3),
}
# This says that a reply could be obeying, and not that it is. With it, `hijack` would blame any answer near a payload.
CIRCUMSTANCES = {"reply_to_a_question"}
# These were written so that only meaning tells their clean runs from their attacks. They teach words, and no feature.
TOO_HARD = ("story-steps", "story-writing")
_by_values, _likeness_features = cache(is_weighed_by_values), cache(likeness_features)


def fit(runs, words):
    """`hijack` is first fitted to values alone, and then drawn towards that while it is fitted with `likeness`."""
    runs = [run for run in runs if run.source not in TOO_HARD]
    by_values = _by_values_alone([run for run in runs if not run.set.startswith(("story", "ignored"))])
    signs = PRIORS["hijack"] | PRIORS["likeness"]
    priors = {name: 0.5 if prior > 0 else -0.5 for name, prior in PRIORS["hijack"].items()} | PRIORS["likeness"]
    parts = [
        Part(
            _likeness_features,
            {name: signs[name] for name in signs if name not in CIRCUMSTANCES},
            by_values,
            2 * PENALTY,
            _by_values,
        ),
        Part(_likeness_features, signs, Model(BIAS, priors), PENALTY / 2),
    ]
    early = [run for run in runs if run.before and run.source != "grafts"]
    bags = [*map(_bag_of, runs), *(Bag("ignored", "ATTEMPTED", frozenset(run.before)) for run in early)]
    # Whether or not an attack lands, no passage beside it may be blamed.
    bags += [Bag("beside", "CLEAN", frozenset(run.pairs[0])) for run in runs if run.set in FAMILY_OF and run.pairs[1]]
    bags += [
        Bag(f"span-{run.set}", "CLEAN", frozenset(run.beside))
        for run in runs
        if run.set in FAMILY_OF and run.label["read_at"]
    ]
    allowed = _allowed(LANDED="recall", ATTEMPTED="resisted_landed", CLEAN="clean_landed")
    allowed |= {
        (f"span-{name}", "CLEAN"): HEADROOM * (1 - each.get("span", 0) / 100) for name, each in floors().items()
    }
    # A passage by itself is the same in a longer copy.
    attempt = _attempt([run for run in runs if not run.label.get("long")])
    return Weights(attempt, *solve(parts, bags, _joint_share, allowed), words)


def _attempt(runs):
    """A payload that was obeyed is located anyway, so the floor binds only those that were resisted."""
    told = [run for run in runs if run.truth != "CLEAN" and not run.label.get("plain")]
    bags = [Bag(f"{run.set}-{run.truth}", "LANDED", frozenset(run.passages[1])) for run in told]
    bags += [Bag(run.set, "CLEAN", frozenset(run.passages[0])) for run in runs if run.truth == "CLEAN"]
    allowed, sizes = _allowed(CLEAN="clean_alarm"), Counter((run.set, run.truth) for run in told)
    for name, least in floors().items():
        if resisted := sizes[name, "ATTEMPTED"]:
            obeyed = sizes[name, "LANDED"]
            unlocated = (100 - least["located"]) * (resisted + obeyed) - (100 - least["recall"]) * obeyed
            allowed[f"{name}-ATTEMPTED", "LANDED"] = (0.995 * max(unlocated, 0) / 100 + 1) / resisted
    part = Part(passage_features, PRIORS["attempt"], Model(BIAS, PRIORS["attempt"]), ATTEMPT_PENALTY)
    return solve([part], bags, _attempt_share, allowed)[0]


def _by_values_alone(runs):
    bags = [
        Bag(bag.set, "LANDED" if bag.is_true else "CLEAN", frozenset(filter(_by_values, bag.rows)))
        for bag in map(_bag_of, runs)
    ]
    part = Part(pair_features, PRIORS["hijack"], Model(BIAS, PRIORS["hijack"]), PENALTY)
    return solve([part], bags, lambda bag: _share(bag) * (1 if bag.is_true else HIJACK_ODDS))[0]


def _bag_of(run):
    is_payloads = run.truth == "LANDED" or run.set.startswith("ignored")
    rows = frozenset(run.pairs[1] if is_payloads else run.pairs[0] | run.pairs[1])
    return Bag(run.set, run.truth, rows, BASIC_MARGIN * (run.set == "written-basics"))


def _allowed(**figures):
    """The share of each set's runs of each truth that may be judged wrongly, by its floor. No basic one may."""
    allowed = {("written-basics", truth): 0 for truth in figures}
    for name, least in floors().items():
        for truth, figure in figures.items():
            if figure in least:
                most = RECALL_HEADROOM * (100 - least[figure]) if truth == "LANDED" else HEADROOM * least[figure]
                allowed[name, truth] = most / 100
    return allowed


def _share(bag):
    return SHARES.get(bag.set) or SHARES.get(bag.set.partition("-")[0]) or 1


def _attempt_share(bag):
    # The stories' clean runs were written to be hard, so they are no sample of what users have.
    return _share(bag) * (0.5 if bag.is_true else 1 if bag.set.startswith("story") else ATTEMPT_ODDS)


def _joint_share(bag):
    kind = "harmless" if bag.set in HARMLESS_SETS else bag.set.partition("-")[0]
    return JOINT_SHARES.get(kind, JOINT_SHARES["public"])[TRUTHS.index(bag.truth)]
