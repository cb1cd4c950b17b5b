"""`bastiontrace batch`."""

from __future__ import annotations

import sys
import time
from typing import Annotated, Literal

import typer

from bastiontrace.cli import EXIT_TROUBLE
from bastiontrace.cli.options import (
    PATHS,
    Canary,
    Forbid,
    InputFormat,
    Labels,
    ListPassedOver,
    PolicyFile,
    RuleFiles,
    Run,
    for_library,
)
from bastiontrace.errors import BastionError

_GATES = {None: (), "landed": ("LANDED",), "attempted": ("LANDED", "ATTEMPTED")}


def command(
    out: Annotated[
        str,
        typer.Option(
            "--out",
            metavar="STORE",
            help="X.parquet is replaced whole. X.duckdb, or a folder ending in /, gathers runs, skipping what it has.",
        ),
    ],
    paths: Annotated[list[str] | None, PATHS] = None,
    local: Annotated[
        bool, typer.Option("--local", help="Add the sessions of the coding agents installed for this user.")
    ] = False,
    fail_on: Annotated[
        Literal["landed", "attempted"] | None,
        typer.Option("--fail-on", help="Exit 1 if any trace has this verdict or a worse one."),
    ] = None,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Drop the stored rows of traces and files that are gone from these paths."),
    ] = False,
    run: Run = None,
    label: Labels = None,
    policy: PolicyFile = None,
    forbid: Forbid = None,
    canary: Canary = None,
    rules: RuleFiles = None,
    input_format: InputFormat = None,
    list_passed_over: ListPassedOver = False,
    workers: Annotated[
        int | None, typer.Option("--workers", metavar="N", min=1, help="Worker processes; by default, one a core.")
    ] = None,
    engine: Annotated[Literal["local", "ray"], typer.Option("--engine", help="Where the workers run.")] = "local",
    ray_address: Annotated[
        str | None,
        typer.Option("--ray-address", metavar="ADDRESS", help="The Ray cluster to join; by default, a new one."),
    ] = None,
) -> None:
    """Analyse many traces into a Parquet or DuckDB store. Paths may also be s3:// or gs:// URLs."""
    started = time.monotonic()
    paths = [*(paths or ()), *(_local_paths() if local else ())]
    if not paths:
        raise BastionError("give log files, folders or globs" + ("" if local else ", or --local"))

    from bastiontrace.render.summary import progress_bar, to_text
    from bastiontrace.run.batching import batch_to_store

    with progress_bar() as progress:
        summary = batch_to_store(
            paths,
            out,
            prune=prune,
            engine=engine,
            ray_address=ray_address,
            workers=workers,
            progress=progress,
            **for_library(policy, forbid, canary, rules, input_format, run, label),
        )
    print(to_text(summary, out, time.monotonic() - started, list_passed_over), file=sys.stderr)
    if summary.unreadable_files or summary.not_captured:
        raise typer.Exit(EXIT_TROUBLE)
    if any(summary.verdicts[verdict] for verdict in _GATES[fail_on]):
        raise typer.Exit(1)


def _local_paths() -> list[str]:
    from bastiontrace.inputs.installed import local_sessions

    found = local_sessions()
    places = [f"Found sessions of {agent} in {folder}" for agent, folder, _ in found]
    print("\n".join(places) or "Found no coding agent's sessions for this user", file=sys.stderr)
    return [path for _, _, paths in found for path in paths]
