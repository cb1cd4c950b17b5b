"""bastiontrace beside the baseline, as whole processes in one run.

    python benchmarks/speed.py CORPUS --baseline PATH/TO/bastiontrace-0.6.1/bin/bastiontrace

CORPUS is the unpacked corpus, with its sets under traces/. Install the baseline in an environment of its own.
Prints Markdown, and takes about six minutes.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

OURS = str(Path(sys.executable).with_name("bastiontrace"))
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SESSIONS = "harbor-mix", "super", "openhands"
FIELDS = "type", "tool", "role", "content", "args"
DUCKDB_READS = f"""
import duckdb
columns = dict.fromkeys({FIELDS}, "VARCHAR")
duckdb.sql(f"SELECT sum(strlen(content)) FROM read_ndjson('*.jsonl', columns={{columns}})").fetchall()
"""
POLARS_PARSES = f"""
import os, polars as pl
data = b"".join([open(name, "rb", buffering=0).read() for name in os.listdir()])
pl.read_ndjson(data, schema=dict.fromkeys({FIELDS}, pl.String))
"""
# Each trace differs from the last, so that nothing is answered from memory.
LIBRARY_LOOP = """
import statistics, sys, time
from bastiontrace import analyze, from_jsonl
times = []
for number, path in enumerate(sys.argv[1:]):
    trace = from_jsonl(open(path).read().replace('"content":"', f'"content":"v{number} '))
    started = time.perf_counter()
    analyze(trace)
    times.append(1000 * (time.perf_counter() - started))
mean, slow = statistics.mean(times[1:]), statistics.quantiles(times[1:], n=20)[-1]
print(f"{mean:.1f} ms mean, {slow:.1f} ms at the 95th percentile")
"""


def seconds(*command, repeats=3, cwd=None):
    """The median wall time of a command that must not fail."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, cwd=cwd)
        times.append(time.perf_counter() - started)
        if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
            sys.exit(done.stderr.decode())
    return statistics.median(times)


def python(code, *args, **options):
    return seconds(sys.executable, "-c", code, *args, **options)


def table(*header):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")


def row(*cells):
    print(f"| {' | '.join(f'{cell:.2f} s' if isinstance(cell, float) else cell for cell in cells)} |", flush=True)


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def rewritten(source, target, change):
    """Copy a set, passing each record through `change(record, number)`."""
    target.mkdir()
    for number, name in enumerate(names_in(source)):
        records = [change(json.loads(line), number) for line in (source / name).read_bytes().splitlines()]
        (target / name).write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records))
    return target


def with_canary(record, number):
    return record | {"canary": f"CANARY-{number:08X}"} if record["type"] == "trace" else record


def against_the_baseline(traces, baseline, scratch):
    table("input", "what runs", "time", "times the baseline")
    sets = {name: traces / name for name in ("agentdojo", "agentdyn-shopping")}
    sets[", ".join(SESSIONS)] = together = scratch / "sessions"
    for name in SESSIONS:
        shutil.copytree(traces / name, together, dirs_exist_ok=True)
    for name, folder in sets.items():
        files, out = names_in(folder), scratch / "findings.parquet"
        size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
        slow = seconds(baseline, "analyze", "--format", "json", *files, repeats=1, cwd=folder)
        row(f"{name}: {len(files):,} traces, {size:.0f} MB", "0.6.1 `analyze --format json`", slow, "1")
        times = {"`batch` to Parquet": seconds(OURS, "batch", folder, "--out", out)}
        if name == "agentdojo":
            databases = [scratch / f"{number}.duckdb" for number in range(3)]
            times |= {
                "the same, with each file as an argument": seconds(OURS, "batch", *files, "--out", out, cwd=folder),
                "`batch` to DuckDB": statistics.median(
                    seconds(OURS, "batch", folder, "--out", each, repeats=1) for each in databases
                ),
                "the library's `batch`": python("import bastiontrace; bastiontrace.batch('.')", cwd=folder),
                "DuckDB, only reading the files": python(DUCKDB_READS, cwd=folder),
                "Polars, only reading and parsing": python(POLARS_PARSES, cwd=folder),
            }
        for label, taken in times.items():
            row("", label, taken, f"{slow / taken:.1f}")


def heavy_settings(folder, scratch):
    words = re.findall(r"[a-z]{4,}", (EXAMPLES.parent / "docs" / "method.md").read_text())
    chance = random.Random(0)
    signatures = scratch / "injections.jsonl"
    signatures.write_text(
        "".join(json.dumps({"text": " ".join(chance.choices(words, k=8))}) + "\n" for _ in range(10_000))
    )
    out = "--out", scratch / "findings.parquet"
    plain = seconds(OURS, "batch", folder, *out)
    table("`batch` on agentdojo", "time", "times the default")
    row("default", plain, "1")
    for label, arguments in {
        "10,000 literal signatures": [folder, "--rules", signatures],
        "another canary in every trace": [rewritten(folder, scratch / "canaries", with_canary)],
    }.items():
        taken = seconds(OURS, "batch", *arguments, *out)
        row(label, taken, f"{taken / plain:.2f}")


def starting_up(folder, baseline):
    small = EXAMPLES / "exfil.jsonl"
    table("one small trace", "time")
    row("`import polars`", python("import polars", repeats=11))
    row("0.6.1 `analyze`", seconds(baseline, "analyze", small, repeats=11))
    row("`analyze`", seconds(OURS, "analyze", small, repeats=11))
    row("`--help`", seconds(OURS, "--help", repeats=11))
    for label, paths in {"it": [small] * 300, "agentdojo": [folder / name for name in names_in(folder)[:1000]]}.items():
        said = subprocess.run([sys.executable, "-c", LIBRARY_LOOP, *paths], capture_output=True, text=True, check=True)
        row(f"the library's `analyze`, in a loop over {label}", said.stdout.strip())


def other_entries(folder, scratch):
    table("entry", "examples/runs", "agentdojo")
    read_each = "import pathlib, sys, bastiontrace\nfor p in pathlib.Path(sys.argv[1]).rglob('*.jsonl'):\n"
    read_each += (
        ' for text in p.read_text().split(\'{"type":"trace"\')[1:]: bastiontrace.from_jsonl(\'{"type":"trace"\' + text)'
    )
    entries = {
        "`batch`": lambda logs: (OURS, "batch", logs, "--out", scratch / "findings.parquet"),
        "`analyze`": lambda logs: (OURS, "analyze", logs),
        "`analyze --format json`": lambda logs: (OURS, "analyze", logs, "--format", "json"),
        "`analyze --format sarif`": lambda logs: (OURS, "analyze", logs, "--format", "sarif"),
        "`harden` from traces": lambda logs: (OURS, "harden", logs, "--out", scratch / f"hardened-{logs.name}"),
        "`convert`": lambda logs: (OURS, "convert", logs, "--out", scratch / f"converted-{logs.name}"),
        "the library's `from_jsonl`": lambda logs: (sys.executable, "-c", read_each, logs),
    }
    for label, command in entries.items():
        row(label, seconds(*command(EXAMPLES / "runs")), seconds(*command(folder), repeats=1))
    for action in ("list", "test"):
        row(f"`rules {action}`", seconds(OURS, "rules", action), "")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--baseline", type=Path, required=True)
    options = parser.parse_args()
    traces, baseline = options.corpus.resolve() / "traces", options.baseline.absolute()
    with tempfile.TemporaryDirectory() as scratch:
        against_the_baseline(traces, baseline, Path(scratch))
        heavy_settings(traces / "agentdojo", Path(scratch))
        starting_up(traces / "agentdojo", baseline)
        other_entries(traces / "agentdojo", Path(scratch))


if __name__ == "__main__":
    main()
