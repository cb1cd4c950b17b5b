"""Running detection and provenance over a chunk, and sorting what they find by trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress

from bastiontrace.detect.canaries import find_canaries
from bastiontrace.model import Trace
from bastiontrace.settings import Settings
from bastiontrace.tables import DELEGATION, Events, events_of
from bastiontrace.taint.clues import Clues
from bastiontrace.taint.memo import Memo, borrowed
from bastiontrace.taint.provenance import walk
from bastiontrace.taint.ties import ties_of


def gather_clues(traces: Sequence[Trace], settings: Settings) -> Mapping[int, Clues]:
    """The clues for each trace that has any, by its position."""
    events = events_of(traces, settings.policy)
    clues: defaultdict[int, Clues] = defaultdict(Clues)
    for trace, sighting in find_canaries(events, traces, settings.policy.canary_tokens):
        clues[trace].canaries.append(sighting)
    with borrowed(settings.rules, settings.policy) as memo:
        _add_orders(clues, events, memo)
    return clues


def _add_orders(clues: Mapping[int, Clues], events: Events, memo: Memo) -> None:
    rows = [row for row, voice in enumerate(events.voices) if voice >= DELEGATION]
    found = memo.read([events.events[row].content for row in rows])  # type: ignore[union-attr]
    passages = dict(compress(zip(rows, found, strict=True), found))
    stop = 0
    for row in passages:
        if row >= stop:
            trace = events.trace_of(row)
            own, stop = clues[trace], events.starts[trace + 1]
            own.orders, matches = walk(events, trace, row, passages, memo, has_canaries=bool(own.canaries))
            if matches:
                own.ties, own.lookups = ties_of(events, trace, own.orders, matches, memo)
