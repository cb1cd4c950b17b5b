"""The one engine: a chunk of whole traces to their findings."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from bastiontrace.attribute.chunk import attributions_of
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
    # Each stage runs over the whole chunk. That is a tenth quicker than taking one trace through them all.
    with borrowed(settings) as memo:
        found = attributions_of(events, memo)
        findings = [judge(trace, found[at], canaries.get(at, ()), settings) for at, trace in enumerate(traces)]
        knowns = list(map(secrets_to_mask, traces, [each.timeline.contents for each in found], findings))
        landed = [at for at, finding in enumerate(findings) if finding.landed]
        for at in landed:
            findings[at] = with_consequences(findings[at], found[at].timeline, knowns[at])
        for at in landed:
            findings[at] = with_targets(findings[at], found[at].timeline)
    return mask_records(findings, knowns)


def examine(traces: Sequence[Trace], settings: Settings) -> pl.DataFrame:
    """The same findings, as a frame."""
    return to_frame(findings_of(traces, settings))
