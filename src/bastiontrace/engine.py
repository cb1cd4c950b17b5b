"""The one engine: a chunk of whole traces to their findings."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from bastiontrace.attribute.chunk import paired, score, timeline_of
from bastiontrace.attribute.memo import borrowed
from bastiontrace.config.rules import builtin_rules
from bastiontrace.config.settings import Settings
from bastiontrace.detect.canaries import Sighting, find_canaries
from bastiontrace.detect.events import events_of
from bastiontrace.detect.matching import check_patterns
from bastiontrace.model.finding import Finding
from bastiontrace.model.schema import to_frame
from bastiontrace.model.trace import Trace
from bastiontrace.secrets.masking import mask_records
from bastiontrace.secrets.traces import secrets_to_mask
from bastiontrace.taint.consequences import with_consequences
from bastiontrace.taint.targets import with_targets
from bastiontrace.taint.verdict import judge


def check(settings: Settings) -> None:
    """Raise `BastionError` if one of the user's rules cannot be run."""
    builtin = set(builtin_rules())
    check_patterns([rule for rule in settings.rules if rule not in builtin])


def findings_of(traces: Sequence[Trace], settings: Settings) -> list[Finding]:
    """One finding a trace, in order, with its secrets masked. None depends on the other traces."""
    events = events_of(traces, settings.policy)
    canaries: dict[int, list[Sighting]] = {}
    for number, sighting in find_canaries(events, traces, settings.policy.canary_tokens):
        canaries.setdefault(number, []).append(sighting)
    with borrowed(settings) as memo:
        attributions = paired(events, memo)
        score(attributions, memo)
        findings = [judge(trace, attributions[at], canaries.get(at, ()), settings) for at, trace in enumerate(traces)]
        knowns = secrets_to_mask(traces, findings)
        for at, finding in enumerate(findings):
            if finding.landed:
                timeline = attributions[at].timeline or timeline_of(events, at, memo)
                followed = with_consequences(finding, timeline, knowns[at])
                findings[at] = with_targets(followed, traces[at], settings.policy)
    return mask_records(findings, knowns)


def examine(traces: Sequence[Trace], settings: Settings) -> pl.DataFrame:
    """The same findings, as a frame."""
    return to_frame(findings_of(traces, settings))
