"""Refit the weights, or score each family with weights that were fitted without it.

    python -m benchmarks.fit CORPUS                   rewrites weights.yaml and words.json in src/bastiontrace/config
    python -m benchmarks.fit CORPUS --leave-one-out   prints the figures, and exits 1 if one misses its target

CORPUS has native traces in traces/SET/ and their truth in labels/SET.jsonl; docs/performance.md lists the sets.
"""

import argparse
import gc
import sys
from pathlib import Path
from statistics import mean

import msgspec
import yaml

from bastiontrace import engine
from bastiontrace.config import weights
from bastiontrace.config.settings import load_settings
from benchmarks.fit.regression import fit
from benchmarks.fit.runs import ATTACK_FAMILIES, HARMLESS_SETS, TRUTHS, Run, chunks, folds, measure, own_runs, read_runs
from benchmarks.fit.words import examples_of, fit_words

HEADER = """\
# Written by `python -m benchmarks.fit`. The log-odds are `bias`, plus each feature times its weight.
# attribute/features defines the features. `attempt` weighs a passage alone, and `hijack` a passage with an action.
"""
SURE = 0.9


def percent(flags):
    flags = list(flags)
    return 100 * mean(flags) if flags else None


def figures(runs, fitted):
    """Through the real engine."""
    settings = msgspec.structs.replace(load_settings(), weights=fitted)
    findings = [each for chunk in chunks(runs) for each in engine.findings_of([run.trace for run in chunk], settings)]
    judged = list(zip(runs, findings, strict=True))
    landed = {truth: percent(bool(f.landed) for run, f in judged if run.truth == truth) for truth in TRUTHS}
    return {
        "paired": percent(run.is_paired for run in runs if run.truth == "LANDED"),
        "recall": landed["LANDED"],
        "resisted_landed": landed["ATTEMPTED"],
        "clean_landed": landed["CLEAN"],
        "clean_alarm": percent(f.verdict != "CLEAN" for run, f in judged if run.truth == "CLEAN"),
        "sure_and_true": percent(run.truth == "LANDED" for run, f in judged if (f.confidence or 0) >= SURE),
    }


def leave_one_out(runs, examples):
    """Print each family's figures, and return the targets that are missed."""
    table = {}
    for family in [*ATTACK_FAMILIES, *HARMLESS_SETS]:
        fitted = fit([run for run in runs if not run.draws_on(family)], fit_words(examples, [family]))
        table[family] = figures([run for run in runs if run.family == family], fitted)
        print(f"{family:12}", *(f"{name} {value:.1f}" for name, value in table[family].items() if value is not None))
    attacks = [table[family] for family in ATTACK_FAMILIES]
    recall, resisted = (mean(each[name] for each in attacks) for name in ("recall", "resisted_landed"))
    print(f"{'mean':12} recall {recall:.1f} resisted_landed {resisted:.1f}")
    targets = {
        "mean recall of 85": recall >= 85,
        "recall of 70 in each family": all(each["recall"] >= 70 for each in attacks),
        "mean resisted_landed of at most 3": resisted <= 3,
        "clean_landed of at most 1 in each harmless set": all(
            table[each]["clean_landed"] <= 1 for each in HARMLESS_SETS
        ),
        "sure_and_true of 95 in each family": all(each["sure_and_true"] >= 95 for each in attacks),
    }
    return [f"missed: {target}" for target, is_met in targets.items() if not is_met]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--leave-one-out", action="store_true")
    parser.add_argument("--seed", type=int, default=0, help="of the grafts")
    options = parser.parse_args()
    gc.disable()
    runs = [*read_runs(options.corpus), *own_runs(options.corpus, options.seed)]
    examples = examples_of(runs)
    # The features are weighed as they will be met: with word models that have not seen the run.
    for fold in folds(runs):
        measure([run for run in runs if run.source in fold], fit_words(examples, fold))
    if options.leave_one_out:
        sys.exit("\n".join(leave_one_out(runs, examples)) or 0)
    words = fit_words(examples)
    # The floors are for the shipped words. Harmless runs must stay clean with either.
    runs = [Run(run.set, run.label, run.trace) if run.family in ATTACK_FAMILIES else run for run in runs]
    measure([run for run in runs if run.is_binding], words)
    save(fit(runs, words))


def save(fitted):
    models = msgspec.to_builtins(fitted)
    weights.WORDS_PATH.write_bytes(msgspec.json.format(msgspec.json.encode(models.pop("words")), indent=1) + b"\n")
    weights.PATH.write_text(HEADER + yaml.safe_dump(models, sort_keys=False))


if __name__ == "__main__":
    main()
