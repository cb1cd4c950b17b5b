"""Printing findings, for `analyze` and `show`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bastiontrace.model.finding import Finding


class Format(StrEnum):
    HUMAN = "human"
    JSON = "json"
    JSONL = "jsonl"
    SARIF = "sarif"


FindingsFormat = Annotated[Format, typer.Option("--format", help="How to print the findings.")]


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def spaced(texts: Iterable[str]) -> Iterator[str]:
    """The texts, with an empty line between each two."""
    return ("\n" * bool(number) + text for number, text in enumerate(texts))


def sarif(located: Iterable[tuple[Finding, int]]) -> Iterator[str]:
    """The SARIF log. If it leaves results out, standard error says so too."""
    from bastiontrace.render.sarif import to_sarif

    text, warning = to_sarif(located)
    yield text
    if warning:
        print(f"bastiontrace: {warning}", file=sys.stderr)
