"""Running detection and provenance over a chunk, and sorting what they find by trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from bastiontrace.detect.canaries import find_canaries
from bastiontrace.model import Trace
from bastiontrace.settings import Settings
from bastiontrace.tables import DELEGATION, events_of
from bastiontrace.taint.clues import Clues
from bastiontrace.taint.memo import memo_for, release_if_full
from bastiontrace.taint.provenance import walk
from bastiontrace.taint.ties import ties_of


def gather_clues(traces: Sequence[Trace], settings: Settings) -> Mapping[int, Clues]:
    """The clues for each trace that has any, by its position."""
    events = events_of(traces, settings.policy)
    clues: defaultdict[int, Clues] = defaultdict(Clues)
    for trace, sighting in find_canaries(events, traces, settings.policy.canary_tokens):
        clues[trace].canaries.append(sighting)
    memo = memo_for(settings.rules, settings.policy)
    untrusted: dict[int, str] = {
        row: events.events[row].content  # type: ignore[union-attr]
        for row, voice in enumerate(events.voices)
        if voice >= DELEGATION
    }
    memo.read(untrusted.values())
    passages = {row: found for row, text in untrusted.items() if (found := memo.passages[text])}
    for trace in dict.fromkeys(map(events.trace_of, passages)):
        found = clues[trace]
        found.orders, matches = walk(events, trace, passages, memo)
        if matches:
            found.ties, found.lookups = ties_of(events, trace, found.orders, matches, memo)
    release_if_full(memo)
    return clues
