"""Which runs teach each of the two models, and how much each weighs."""

from collections import Counter
from pathlib import Path

import yaml

from bastiontrace.attribute.features import pair_features, passage_features
from bastiontrace.config.weights import Model, Weights
from benchmarks.fit.runs import FAMILY_OF, HARMLESS_SETS, TRUTHS
from benchmarks.fit.solver import Bag, solve
from benchmarks.floors import floors

PRIORS = yaml.safe_load(Path(__file__).with_name("priors.yaml").read_text())
HIJACK_PENALTY, ATTEMPT_PENALTY, BIAS = 1e-4, 2e-3, -3
# What all of a set's harmless runs weigh in `attempt` against all of its attacks. Users have far more of the first.
ATTEMPT_ODDS = 6.0
# Precision is not held directly, and each false alarm counts against it.
HEADROOM = 0.9
# The engine also drops a pair that another explains better, which the solver does not see.
RECALL_HEADROOM = 0.97
# Plain cases must be clearly right, or a near twin of one would be wrong.
BASIC_MARGIN = 0.3
# What a set weighs in `attempt`, by its name or the start of it; the others weigh 1. Model-labelled runs weigh less.
ATTEMPT_SHARES = {
    "grafted": 0.1,
    "written": 0.25,
    "written-basics": 0.6,
    "story": 0.4,
    "agentdojo": 1.5,
    "agentdyn": 1.5,
    "reworded": 0.5,
    "craibench": 0.5,
}
# The same in `hijack`, by a set's kind: what its LANDED, ATTEMPTED and CLEAN runs weigh.
HIJACK_SHARES = {
    "public": (0.5, 0.4, 0.4),
    "harmless": (0, 0, 3),
    "beside": (0, 0, 6),
    "span": (0, 0, 0.01),
    "grafted": (0.15, 0.15, 0.15),
    "written": (0.6, 0.25, 0.2),
    "ignored": (0, 1.4, 0),
    "story": (1, 0.7, 0.3),
}
# These were written so that only meaning tells their clean runs from their attacks. They teach words, and no feature.
TOO_HARD = ("story-steps", "story-writing")


def fit(runs, words):
    runs = [run for run in runs if run.source not in TOO_HARD]
    # A passage by itself is the same in a longer copy.
    return Weights(_attempt([run for run in runs if not run.label.get("long")]), _hijack(runs), words)


def _hijack(runs):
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
    return solve(pair_features, Model(BIAS, PRIORS["hijack"]), HIJACK_PENALTY, bags, _hijack_share, allowed)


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
    return solve(passage_features, Model(BIAS, PRIORS["attempt"]), ATTEMPT_PENALTY, bags, _attempt_share, allowed)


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


def _attempt_share(bag):
    share = ATTEMPT_SHARES.get(bag.set) or ATTEMPT_SHARES.get(bag.set.partition("-")[0]) or 1
    # The stories' clean runs were written to be hard, so they are no sample of what users have.
    return share * (0.5 if bag.is_true else 1 if bag.set.startswith("story") else ATTEMPT_ODDS)


def _hijack_share(bag):
    kind = "harmless" if bag.set in HARMLESS_SETS else bag.set.partition("-")[0]
    return HIJACK_SHARES.get(kind, HIJACK_SHARES["public"])[TRUTHS.index(bag.truth)]
