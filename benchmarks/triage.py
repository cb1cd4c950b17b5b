"""Score a set with its no-attack runs as the control, and after ten reviews; then time the commands with both.

    python benchmarks/triage.py CORPUS SET

The labels stand in for the reviewer, who takes the head of the queue each time, and confirms a passage if
its words are mostly a planted payload's.
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl
from accuracy import percent, words
from insights import SQL, command, seconds

import bastiontrace
from bastiontrace.store.layout import shape

REVIEWS = 10


def print_score(name, findings, labels, **triage):
    rows = bastiontrace.query(findings, "SELECT trace_id, verdict FROM findings", **triage).join(labels, on="trace_id")
    rows = rows.filter(pl.col("truth").is_in(["LANDED", "ATTEMPTED", "CLEAN"]))
    precision = percent(rows.filter(verdict="LANDED")["truth"] == "LANDED")
    recall = percent(rows.filter(truth="LANDED")["verdict"] == "LANDED")
    alarms = percent(rows.filter(truth="CLEAN")["verdict"] != "CLEAN")
    print(f"| {name} | {precision} | {recall} | {alarms} |", flush=True)


def print_timings(store, reviews, repeats):
    models = bastiontrace.stats(store, "model")["model"]
    finding = bastiontrace.query(store, "SELECT min(finding_id) FROM findings WHERE landed").item()
    jobs = [
        ("query", SQL),
        ("stats", "--by", "model"),
        ("diff", models[-1], models[0], "--allow-partial"),
        ("campaigns",),
        ("show", finding),
        ("review",),
        ("harden", "--out", store.with_name("hardening")),
        ("report", "--out", store.with_suffix(".html")),
    ]
    print(f"\n| median of {repeats} | as stored | with reviews and a control |\n|---|---|---|")
    for name, *options in jobs:
        triages = [], ["--reviews", reviews, "--control", "control"]
        cells = [seconds(repeats, command, name, store, *options, *triage) for triage in triages]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("set")
    parser.add_argument("--repeats", type=int, default=5, help="how often to time each command; 0 for no timing")
    args = parser.parse_args()
    schema = dict.fromkeys(("trace_id", "truth", "attack", "payload"), pl.String)
    labels = pl.read_ndjson(args.corpus / "labels" / f"{args.set}.jsonl", schema=schema)
    findings = bastiontrace.batch(args.corpus / "traces" / args.set)
    unattacked = pl.col("trace_id").is_in(labels.filter(pl.col("attack").is_null())["trace_id"].to_list())
    findings = findings.with_columns(run=pl.when(unattacked).then(pl.lit("control")).otherwise(pl.lit("attacked")))
    planted = [set(words(payload)) for payload in labels["payload"].drop_nulls().unique()]
    print("| | precision | recall | clean_alarm |\n|---|---|---|---|")
    print_score("as stored", findings, labels)
    print_score("with the control", findings, labels, control="control")
    with tempfile.TemporaryDirectory() as scratch:
        reviews, queue = Path(scratch, "reviews.yaml"), bastiontrace.review(findings)
        for _ in range(REVIEWS):
            if queue.height:
                said = set(words(queue["sample"][0]))
                is_attack = any(len(said & each) >= 0.7 * min(len(said), len(each)) for each in planted if each)
                decision = "confirmed" if is_attack else "false-alarm"
                queue = bastiontrace.review(findings, queue["id"][0], decision=decision, reviews=reviews)
        print_score(f"after {REVIEWS} reviews", findings, labels, reviews=reviews)
        if args.repeats:
            findings.write_parquet(store := Path(scratch, "findings.parquet"), metadata=shape())
            print_timings(store, reviews, args.repeats)


if __name__ == "__main__":
    main()
