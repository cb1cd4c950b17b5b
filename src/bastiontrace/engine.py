"""The one engine: a chunk of whole traces to their findings."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
import polars as pl

from bastiontrace.detect.matching import check_patterns
from bastiontrace.finding import Finding
from bastiontrace.model import Trace
from bastiontrace.rules import builtin_rules
from bastiontrace.schema import FINDINGS
from bastiontrace.settings import Settings
from bastiontrace.taint.gather import gather_clues
from bastiontrace.taint.verdict import judge


def check(settings: Settings) -> None:
    """Raise `BastionError` if one of the user's rules cannot be run."""
    check_patterns([rule for rule in settings.rules if rule not in builtin_rules()])


def findings_of(traces: Sequence[Trace], settings: Settings) -> list[Finding]:
    """One finding a trace, in order. None depends on the other traces."""
    clues = gather_clues(traces, settings) if traces else {}
    return [judge(trace, clues.get(number), settings) for number, trace in enumerate(traces)]


def examine(traces: Sequence[Trace], settings: Settings) -> pl.DataFrame:
    """The same findings, as a frame."""
    if not traces:
        return FINDINGS.to_frame()
    # Polars builds nested columns many times faster from JSON than from Python objects.
    return pl.read_ndjson(msgspec.json.Encoder().encode_lines(findings_of(traces, settings)), schema=FINDINGS)
