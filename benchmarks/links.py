"""Time the `links` view on the agentdojo store, and on ten times as many traces.

    python benchmarks/links.py CORPUS

The benchmark's runs are independent, so any link in it is false. The timed stores make the hard case of it: each trace
gets a time, reads its injections in one shared file, and writes them there. Each copy has its own wording.
Prints Markdown.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from datetime import datetime
from pathlib import Path

import polars as pl

import bastiontrace
from bastiontrace.store.layout import shape

COUNT = "SELECT count(*) FROM links"
SHARED = "/repo/NOTES.md"


def spreading(findings: pl.DataFrame, copy: int) -> pl.DataFrame:
    item, number = pl.element().struct, pl.int_range(pl.len()) + copy * findings.height
    text = item.field("text") + f" batch {copy}"
    relay = pl.struct(
        seq=item.field("seq") + 1, kind=pl.lit("file"), place=pl.lit(SHARED), inject_seq=pl.lit(-1, pl.Int64), text=text
    )
    return findings.with_columns(
        finding_id=number.cast(pl.String),
        started_at=pl.lit(datetime(2026, 1, 1)) + pl.duration(seconds=number),
        injections=pl.col("injections").list.eval(item.with_fields(text=text, origin=pl.lit("NOTES.md"))),
        relays=pl.col("injections").list.eval(relay),
    )


def measure(name: str, store: Path, traces: int) -> None:
    started, cpu = time.perf_counter(), time.process_time()
    links = bastiontrace.query(store, COUNT).item()
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"| {name} | {traces:,} | {links:,} | {seconds:.1f} s | {cpu:.1f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    findings = bastiontrace.batch(parser.parse_args().corpus / "traces" / "agentdojo")
    print("| store | traces | links | time | CPU time |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "findings.parquet")
        # A file is taken for today's format by its record, and without one is masked again on each read.
        findings.write_parquet(store, metadata=shape())
        measure("as it is", store, findings.height)
        folder = Path(scratch, "copies")
        folder.mkdir()
        for copy in range(10):
            spreading(findings, copy).write_parquet(folder / f"{copy}.parquet", metadata=shape())
            if copy in (0, 9):
                measure(f"all write, x{copy + 1}", folder, findings.height * (copy + 1))


if __name__ == "__main__":
    main()
