"""bastiontrace analyze"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bastiontrace.cli import EXIT_TROUBLE, options, output
from bastiontrace.cli.output import FindingsFormat, Format
from bastiontrace.errors import BastionError
from bastiontrace.render.table import json_array, json_lines
from bastiontrace.render.terminal import printable

if TYPE_CHECKING:
    from bastiontrace.model.finding import Finding
    from bastiontrace.model.trace import Trace


def command(
    paths: Annotated[list[str] | None, options.PATHS] = None,
    format: FindingsFormat = Format.HUMAN,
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
    from bastiontrace.readers.archive_folders import folders_of
    from bastiontrace.run import pipeline
    from bastiontrace.store.finding_ids import FindingIds

    inputs = [*(paths or ()), *(otel or ()), *([_example(example)] if example else ())]
    if not inputs:
        raise BastionError("nothing to analyze; give a file, a folder, - for standard input, or --example exfil")
    settings = load_settings(**options.for_library(policy, forbid, canary, rules, input_format, run, label))
    settings = settings.for_folders(folders_of(inputs))
    engine.check(settings)
    errors: list[str] = []
    verdicts: set[str | None] = set()

    def judged() -> Iterator[tuple[list[Trace], list[Finding]]]:
        ids = FindingIds()
        for traces in pipeline.trace_chunks(inputs, settings):
            findings = ids.in_records(engine.findings_of(traces, settings.for_traces(traces)))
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
    if format is Format.SARIF:
        from bastiontrace.render.sarif import traced_line

        return output.sarif((finding, traced_line(trace, finding)) for trace, finding in judged)
    if format is Format.HUMAN:
        from bastiontrace.render.timeline import timelines

        return output.spaced(text for chunk in chunks for text in timelines(*chunk, colour=output.wants_colour()))
    return (json_array if format is Format.JSON else json_lines)(finding for _, finding in judged)


def _example(name: str) -> str:
    examples = {path.stem: path for path in sorted(Path(__file__).parents[1].joinpath("examples").glob("*.json*"))}
    if name not in examples:
        raise BastionError(f"there is no example {name!r}; choose from {', '.join(examples)}")
    return str(examples[name])
