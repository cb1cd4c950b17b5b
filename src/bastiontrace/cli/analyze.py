"""bastiontrace analyze"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bastiontrace.cli import EXIT_TROUBLE, options
from bastiontrace.errors import BastionError
from bastiontrace.render.table import json_array
from bastiontrace.render.terminal import printable

if TYPE_CHECKING:
    from bastiontrace.model.finding import Finding
    from bastiontrace.model.trace import Trace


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
    from bastiontrace import engine
    from bastiontrace.config.settings import load_settings
    from bastiontrace.run import pipeline

    inputs = [*(paths or ()), *(otel or ()), *([_example(example)] if example else ())]
    if not inputs:
        raise BastionError("nothing to analyze; give a file, a folder, - for standard input, or --example exfil")
    settings = load_settings(**options.for_library(policy, forbid, canary, rules, input_format, run, label))
    settings = settings.for_inputs(inputs)
    engine.check(settings)
    errors: list[str] = []
    verdicts: set[str | None] = set()

    def judged() -> Iterator[tuple[list[Trace], list[Finding]]]:
        for traces in pipeline.trace_chunks(inputs, settings):
            findings = engine.findings_of(traces, settings)
            errors.extend(finding.error for finding in findings if finding.error)
            verdicts.update(finding.verdict for finding in findings)
            yield traces, findings

    sys.stdout.writelines(_rendered(judged(), format))
    sys.stdout.flush()
    for error in errors:
        print(f"bastiontrace: {printable(error)}", file=sys.stderr)
    raise typer.Exit(EXIT_TROUBLE if errors else int("LANDED" in verdicts))


def _rendered(chunks: Iterable[tuple[list[Trace], list[Finding]]], format: Format) -> Iterator[str]:
    judged = (pair for chunk in chunks for pair in zip(*chunk, strict=True))
    if format is Format.JSON:
        yield from json_array(finding for _, finding in judged)
    elif format is Format.SARIF:
        from bastiontrace.render.sarif import to_sarif

        yield to_sarif(judged)
    else:
        from bastiontrace.render.timeline import timelines

        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        for number, text in enumerate(text for chunk in chunks for text in timelines(*chunk, colour=colour)):
            yield "\n" * bool(number) + text


def _example(name: str) -> str:
    examples = {path.stem: path for path in sorted(Path(__file__).parents[1].joinpath("examples").glob("*.json*"))}
    if name not in examples:
        raise BastionError(f"there is no example {name!r}; choose from {', '.join(examples)}")
    return str(examples[name])
