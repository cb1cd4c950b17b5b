"""The options that every command which reads traces shares."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bastiontrace.errors import BastionError

if TYPE_CHECKING:
    from bastiontrace.config.settings import Options

PATHS = typer.Argument(metavar="PATH...", help="Log files, folders or globs; - is standard input.")
Paths = Annotated[list[str], PATHS]
PolicyFile = Annotated[
    list[Path] | None, typer.Option("--policy", metavar="FILE", help="A YAML policy for every trace.")
]
Forbid = Annotated[
    list[str] | None, typer.Option("--forbid", metavar="TOOL", help="A tool that must not be called; takes globs.")
]
Canary = Annotated[list[str] | None, typer.Option("--canary", metavar="TOKEN", help="A secret that must not leak.")]
RuleFiles = Annotated[
    list[Path] | None, typer.Option("--rules", metavar="FILE", help="More rules: YAML, or harden's injections.jsonl.")
]
InputFormat = Annotated[
    str | None,
    typer.Option("--input-format", metavar="NAME", help="Read every file as this format; table:COLUMN names a column."),
]
Run = Annotated[
    str | None, typer.Option("--run", metavar="NAME", help="The run's name; by default, each file's folder.")
]
Labels = Annotated[list[str] | None, typer.Option("--label", metavar="K=V", help="A label to put on every trace.")]
ListPassedOver = Annotated[
    bool, typer.Option("--list-passed-over", help="Name each file that was passed over as not a log.")
]


def for_library(
    policy: PolicyFile,
    forbid: Forbid,
    canary: Canary,
    rules: RuleFiles,
    input_format: InputFormat,
    run: Run = None,
    label: Labels = None,
) -> Options:
    """These options as the keyword arguments of a library function."""
    return {
        "policy": policy,
        "forbid": forbid,
        "canary": canary,
        "rules": rules,
        "input_format": input_format,
        "run": run,
        "labels": parse_labels(label),
    }


def parse_labels(pairs: list[str] | None) -> dict[str, str]:
    labels = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise BastionError(f"--label {pair!r} is not of the form KEY=VALUE")
        labels[key] = value
    return labels
