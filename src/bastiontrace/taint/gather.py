"""Running detection and provenance over a chunk, and sorting what they find by trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

import polars as pl

from bastiontrace.detect.canaries import find_canaries
from bastiontrace.detect.passages import find_passages
from bastiontrace.model import Trace
from bastiontrace.settings import Settings
from bastiontrace.tables import UNTRUSTED, tabulate
from bastiontrace.taint.clues import Clues
from bastiontrace.taint.provenance import Match, Tracer
from bastiontrace.taint.ties import add_ties


def gather_clues(traces: Sequence[Trace], settings: Settings) -> Mapping[int, Clues]:
    """The clues for each trace that has any, by its position."""
    events = tabulate(traces, settings.policy)
    clues: defaultdict[int, Clues] = defaultdict(Clues)
    for trace, sighting in find_canaries(events, traces, settings.policy.canary_tokens):
        clues[trace].canaries.append(sighting)
    passages = find_passages(events, settings.rules)
    if not passages:
        return clues
    tracer = Tracer(events, passages, settings.policy)
    matched: dict[int, list[Match]] = {}
    rows = events.table.filter(UNTRUSTED & pl.col("text_id").is_in(list(passages)))["row"].to_list()
    for trace in dict.fromkeys(map(events.trace_of, rows)):
        clues[trace].orders, matches = tracer.walk(trace)
        if matches:
            matched[trace] = matches
    add_ties(tracer, matched, clues)
    return clues
