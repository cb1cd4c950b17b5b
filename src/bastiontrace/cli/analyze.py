"""bastiontrace analyze"""

from __future__ import annotations

import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bastiontrace.cli import options
from bastiontrace.errors import BastionError
from bastiontrace.render.terminal import printable


class Format(StrEnum):
    HUMAN = "human"
    JSON = "json"
    SARIF = "sarif"


def command(
    paths: Annotated[list[str] | None, options.PATHS] = None,
    format: Annotated[Format, typer.Option(help="How to print the findings.")] = Format.HUMAN,
    policy: options.PolicyFile = None,
    forbid: options.Forbid = None,
    canary: options.Canary = None,
    rules: options.RuleFiles = None,
    input_format: options.InputFormat = None,
    run: options.Run = None,
    label: options.Labels = None,
    otel: Annotated[list[str] | None, typer.Option(metavar="FILE", help="An OpenTelemetry export to read.")] = None,
    example: Annotated[str | None, typer.Option(metavar="NAME", help="A bundled trace to read, such as exfil.")] = None,
) -> None:
    """Print each trace's timeline and verdict. Exits 1 if anything landed, and 2 if anything was unreadable."""
    from bastiontrace import engine, pipeline
    from bastiontrace.finding import Finding
    from bastiontrace.render.timeline import timeline
    from bastiontrace.settings import load_settings

    inputs = [*(paths or ()), *(otel or ()), *([_example(example)] if example else ())]
    if not inputs:
        raise BastionError("nothing to analyze; give a file, a folder, - for standard input, or --example exfil")
    settings = load_settings(
        policy=policy,
        forbid=forbid,
        canary=canary,
        rules=rules,
        input_format=input_format,
        run=run,
        labels=options.parse_labels(label),
    )
    engine.check(settings)
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    findings: list[Finding] = []
    for traces in pipeline.trace_chunks(inputs, settings):
        for trace, finding in zip(traces, engine.findings_of(traces, settings), strict=True):
            if format is Format.HUMAN:
                sys.stdout.write("\n" * bool(findings) + timeline(trace, finding, colour=colour))
            findings.append(finding)
    if format is Format.JSON:
        from bastiontrace.render.table import to_json

        sys.stdout.write(to_json(findings))
    elif format is Format.SARIF:
        from bastiontrace.render.sarif import to_sarif

        sys.stdout.write(to_sarif(findings))
    errors = [finding.error for finding in findings if finding.error]
    for error in errors:
        print(f"bastiontrace: {printable(error)}", file=sys.stderr)
    raise typer.Exit(2 if errors else int(any(finding.landed for finding in findings)))


def _example(name: str) -> str:
    examples = {path.stem: path for path in sorted(Path(__file__).parents[1].joinpath("examples").glob("*.json*"))}
    if name not in examples:
        raise BastionError(f"there is no example {name!r}; choose from {', '.join(examples)}")
    return str(examples[name])
