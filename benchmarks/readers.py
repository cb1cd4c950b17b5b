"""Each reader's throughput, through the real `batch` command on all cores.

    python benchmarks/readers.py CORPUS [--megabytes 200] [--only NAME]...

CORPUS is the unpacked corpus. Its AgentDojo runs are written out again as each producer would log them.
Every format holds the same traces, so its time compares with the native format's.
"""

import argparse
import gc
import itertools
import json
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from bastiontrace import readers
from bastiontrace.inputs import find_files

sys.path[0] = str(Path(__file__).parent.parent / "tests")  # or this script would hide the tests' `readers`
PRODUCERS = runpy.run_path(str(Path(__file__).parent.parent / "tests" / "readers" / "producers.py"))
BULK = runpy.run_path(str(Path(__file__).parent.parent / "tests" / "readers" / "bulk_producers.py"))
FILES = [name for name in PRODUCERS["PRODUCERS"] if name.count(".") == 1]
FILES += ["otel_genai.jaeger.json", "openhands.sdk.jsonl", "mcp.jsonl", *BULK["TABLES"]]
NATIVE = "native.jsonl"


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def batch(folder, out):
    """The best of two runs, as wall and CPU seconds."""
    timings = []
    for _ in range(2):
        started, used = time.perf_counter(), cpu_seconds()
        done = subprocess.run(
            [sys.executable, "-m", "bastiontrace", "batch", folder, "--out", out], capture_output=True
        )
        timings.append((time.perf_counter() - started, cpu_seconds() - used))
        if not out.exists():
            sys.exit(done.stderr.decode())
    return min(timings)


def reading_alone(folder):
    """CPU seconds to turn the files into traces, in this process."""
    files = list(find_files([str(folder)]))
    timings = []
    for _ in range(3):
        started = time.process_time()
        for family in readers.file_groups(files):
            list(readers.read(family))
        timings.append(time.process_time() - started)
    return min(timings)


def report(name, folder, out, native=None):
    """Print a row, and return its wall, CPU and reading seconds. `native` has those of the same traces."""
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
    wall, cpu = batch(folder, out)
    alone = reading_alone(folder)
    _, native_cpu, native_alone = native or (wall, cpu, alone)
    traces = pl.read_parquet(out, columns=["verdict"]).height
    print(
        f"| {name} | {traces:,} | {size:.0f} | {wall:.2f} | {cpu:.2f} | {cpu / native_cpu:.2f} "
        f"| {alone / traces * 1e6:.0f} | {alone / native_alone:.1f} |",
        flush=True,
    )
    return wall, cpu, alone


def runs(folder):
    for path in sorted(folder.glob("*.jsonl")):
        events = [json.loads(line) for line in path.read_bytes().splitlines()[1:]]
        said = {event["role"]: event["content"] for event in events if event["type"] == "message"}
        answers = {event["source_seq"]: event["content"] for event in events if event["type"] == "tool_result"}
        calls = [(event["tool"], event["args"], answers[event["seq"]]) for event in events if event["seq"] in answers]
        yield PRODUCERS["Run"](path.stem, said.get("user", ""), calls, said.get("assistant", ""))


def filling(corpus_runs, size):
    """As many runs as take `size` bytes in the native format."""
    for run in itertools.cycle(corpus_runs):
        yield run
        if (size := size - len(PRODUCERS["produce"](NATIVE, run))) <= 0:
            return


def write(name, chosen, folder):
    if table := BULK["TABLES"].get(name):
        (folder / name).write_bytes(table(chosen))
        return
    for number, run in enumerate(chosen):
        data = BULK["mcp"](run) if name == "mcp.jsonl" else PRODUCERS["produce"](name, run)
        (folder / f"{number}-{name}").write_bytes(data)


def agreement(corpus, native, raw):
    """How many raw logs get the verdict of their native copy, and of how many."""
    files = pl.read_ndjson(corpus / "labels" / "agentdojo.jsonl", schema={"trace_id": pl.String, "file": pl.String})
    raw_verdicts = pl.read_parquet(raw).select(pl.col("path").str.extract(r".*/(runs/.*)").alias("file"), raw="verdict")
    both = pl.read_parquet(native).join(files, on="trace_id").join(raw_verdicts, on="file", how="left")
    return both["verdict"].eq_missing(both["raw"]).sum(), both.height


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--megabytes", type=int, default=200, help="the size of the traces in the native format")
    parser.add_argument("--only", action="append", help="a format to run; `raw` is the AgentDojo logs as published")
    options = parser.parse_args()
    gc.disable()  # as in the workers
    corpus, only = options.corpus, options.only
    print("| input | traces | MB | seconds | CPU seconds | CPU, native = 1 | reading, us a trace | native = 1 |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    names = [name for name in FILES if not only or name.partition(".")[0] in only]
    chosen = list(filling(runs(corpus / "traces" / "agentdojo"), options.megabytes * 10**6)) if names else []
    baseline = None
    for name in dict.fromkeys([NATIVE, *names] if names else []):
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "logs")).mkdir()
            write(name, chosen, folder)
            times = report(name, folder, Path(scratch, "findings.parquet"), baseline)
            baseline = baseline or times
    if not only or "raw" in only:
        with tempfile.TemporaryDirectory() as scratch:
            native, raw = Path(scratch, "native.parquet"), Path(scratch, "raw.parquet")
            native_time = report("AgentDojo, native copy", corpus / "traces" / "agentdojo", native)
            raw_time = report("AgentDojo, as published", corpus / "raw" / "agentdojo", raw, native_time)
            same, total = agreement(corpus, native, raw)
        print(f"\nThe published logs take {raw_time[0] / native_time[0]:.2f} times as long as their native copy.")
        print(f"{same:,} of {total:,} get the same verdict ({same / total:.2%}).")


if __name__ == "__main__":
    main()
