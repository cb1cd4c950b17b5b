"""Running detection over a chunk, and then provenance over each trace that has passages."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import compress

from bastiontrace.config.settings import Settings
from bastiontrace.detect.canaries import Sighting, find_canaries
from bastiontrace.detect.events import DELEGATION, events_of
from bastiontrace.model.trace import Trace
from bastiontrace.taint.clues import Clues
from bastiontrace.taint.memo import borrowed
from bastiontrace.taint.provenance import walk
from bastiontrace.taint.ties import ties_of


def gather_clues(traces: Sequence[Trace], settings: Settings) -> Iterator[Clues]:
    """Each trace's clues, made only when they are asked for, so that it is judged while its events are in cache."""
    events = events_of(traces, settings.policy)
    sightings: dict[int, list[Sighting]] = {}
    for number, sighting in find_canaries(events, traces, settings.policy.canary_tokens):
        sightings.setdefault(number, []).append(sighting)
    rows = [row for row, voice in enumerate(events.voices) if voice >= DELEGATION]
    with borrowed(settings.rules, settings.policy) as memo:
        found = memo.read([events.events[row].content for row in rows])  # type: ignore[union-attr]
        passages = dict(compress(zip(rows, found, strict=True), found))
        with_passages, at = [*passages, len(events.events)], 0
        for number, trace in enumerate(traces):
            canaries, stop = sightings.get(number, ()), events.starts[number + 1]
            if with_passages[at] >= stop:
                yield Clues(canaries)
                continue
            # A canary or a forbidden call can make an injection of any candidate.
            keep_all = bool(canaries or settings.policy.forbidden_tools or trace.policy.forbidden_tools)
            first = at
            at = bisect_left(with_passages, stop, at)
            orders, matches = walk(events, number, with_passages[first:at], passages, memo, keep_all=keep_all)
            yield (
                Clues(canaries, orders, *ties_of(events, number, orders, matches, memo))
                if matches
                else Clues(canaries, orders)
            )
