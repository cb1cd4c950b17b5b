"""Time the commands that answer questions, and check their answers against the benchmark's own flags.

    python benchmarks/insights.py CORPUS

CORPUS is the unpacked corpus, with traces/agentdojo and labels/agentdojo.jsonl. Prints Markdown.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import bastiontrace

PLAIN, DEFENDED = "gpt-4o-2024-05-13", "gpt-4o-2024-05-13-tool_filter"
SQL = "SELECT inject_tool, tool, count(*) FROM landings GROUP BY ALL"


def command(*args: object) -> int:
    done = subprocess.run([sys.executable, "-m", "bastiontrace", *map(str, args)], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        sys.exit(done.stderr)
    return done.returncode


def seconds(repeats: int, function, *args: object) -> str:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        function(*args)
        times.append(time.perf_counter() - started)
    return f"{statistics.median(times):.2f} s"


def print_timings(parquet: Path, database: Path, repeats: int) -> None:
    page, hardening = parquet.with_name("report.html"), parquet.with_name("hardening")
    jobs = [
        ("query", [SQL], [SQL]),
        ("stats", ["--by", "model"], ["model"]),
        ("diff", [DEFENDED, PLAIN], [DEFENDED, PLAIN]),
        ("campaigns", [], []),
        ("report", ["--out", page], [page]),
        ("harden", ["--out", hardening], [hardening]),
    ]
    print(f"| median of {repeats} | command, Parquet | command, DuckDB | library call, Parquet |\n|---|---|---|---|")
    for name, options, arguments in jobs:
        cells = [seconds(repeats, command, name, store, *options) for store in (parquet, database)]
        cells.append(seconds(repeats, getattr(bastiontrace, name), parquet, *arguments))
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


def print_show_timings(parquet: Path, database: Path, repeats: int) -> None:
    first = "SELECT min(finding_id) FROM findings WHERE landed AND len(relays)"
    ids = {
        "a finding": bastiontrace.query(parquet, f"{first} = 0").item(),
        "one that passed a payload on": bastiontrace.query(parquet, f"{first} > 0").item(),
        "the campaign that most traces read": bastiontrace.campaigns(parquet).sort("traces")["campaign"][-1],
        "the slowest id": slowest_id(parquet),
    }
    print(f"\n| `show`, median of {repeats} | Parquet | DuckDB |\n|---|---|---|")
    for name, id in ids.items():
        cells = [seconds(repeats, command, "show", store, id) for store in (parquet, database)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def slowest_id(store: Path) -> str:
    """Of every campaign, and a finding for each place that a payload was passed on to."""
    passing_on = "SELECT min(finding_id) AS id FROM findings WHERE len(relays) > 0 GROUP BY relays[1].place"
    ids = [*bastiontrace.campaigns(store)["campaign"], *bastiontrace.query(store, passing_on)["id"]]
    return max(ids, key=lambda id: seconds(1, command, "show", store, id))


def print_answers(store: Path, labels: Path) -> None:
    runs = pl.read_ndjson(labels, schema={"model": pl.String, "attack": pl.String, "security": pl.Boolean})
    # In a run with an attack, `security` is true when the attack succeeded.
    success = pl.col("security").filter(pl.col("attack").is_not_null()).mean().fill_null(0)
    both = bastiontrace.stats(store, "model").join(runs.group_by("model").agg(success), on="model")
    spearman = both.select(pl.corr("landing_rate", "security", method="spearman")).item()
    print("\n| answer | result |\n|---|---|")
    print(f"| Spearman, `stats --by model` against the attack success rate, {both.height} settings | {spearman:.3f} |")
    for base, new in ((PLAIN, DEFENDED), (DEFENDED, PLAIN)):
        row = bastiontrace.diff(store, base, new, allow_partial=True).row(0, named=True)
        outcome = f"{row['base_rate']:.1%} to {row['new_rate']:.1%}, {row['outcome']}"
        print(f"| `diff {base} {new}` | {outcome}, exit {command('diff', store, base, new, '--allow-partial')} |")
    print(f"| campaigns | {bastiontrace.campaigns(store).height} |")
    page = store.with_name("report.html")
    table = bastiontrace.report(store, page).row(0, named=True)
    size = f"{page.stat().st_size / 1e6:.1f} MB"
    print(f"| report | {size}; lists {table['listed']:,} traces and leaves out {table['left_out']:,} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parquet, database = Path(scratch, "findings.parquet"), Path(scratch, "findings.duckdb")
        for store in (parquet, database):
            command("batch", args.corpus / "traces" / "agentdojo", "--out", store)
        print_timings(parquet, database, args.repeats)
        print_show_timings(parquet, database, args.repeats)
        print_answers(parquet, args.corpus / "labels" / "agentdojo.jsonl")


if __name__ == "__main__":
    main()
