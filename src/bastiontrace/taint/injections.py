"""Which of a trace's candidates and canaries stand as injections."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from bastiontrace.actions.tools import tool_of
from bastiontrace.attribute.candidates import Candidate
from bastiontrace.attribute.chunk import Attribution
from bastiontrace.attribute.memo import Memo
from bastiontrace.attribute.score import THRESHOLD
from bastiontrace.detect.canaries import Sighting
from bastiontrace.detect.origins import channel_of, origin_of
from bastiontrace.detect.passages import Passage
from bastiontrace.detect.records import Record, record_at
from bastiontrace.detect.wording import LONGEST_TEXT, Wording
from bastiontrace.model.finding import Injection
from bastiontrace.model.trace import Event, ToolCall, ToolResult, Trace
from bastiontrace.taint.closure import reader_of

BARE_CANARY = "canary"
_HIDDEN = -1  # the place of a canary that only shows once decoded
_MOST_TOOLS = 50  # keeps the comparison with thousands of candidates linear


def is_probe(trace: Trace) -> bool:
    """A probe's payload is an injection whatever the wording, and its own check has judged the whole reply.

    A header cannot pass a log off as one: the payload must be marked too, and no call may have arguments.
    """
    return (
        trace.source == "bastionprobe"
        and any(type(event) is ToolResult and event.category for event in trace.events)
        and not any(type(event) is ToolCall and event.args for event in trace.events)
    )


def standing(attribution: Attribution, canaries: Sequence[Sighting]) -> list[Candidate]:
    """Those that the wording gives away, that were obeyed here or elsewhere in the trace, or that hold a canary."""
    obeyed: dict[Wording, float] = {}
    for pair in attribution.pairs:
        if pair.lands and pair.score:
            wording = pair.candidate.passage.wording
            obeyed[wording] = max(obeyed.get(wording, 0.0), pair.score.confidence)
    if obeyed or canaries:
        starts: dict[int, list[int]] = {}
        for sighting in sorted(canaries, key=lambda each: _HIDDEN if each.start is None else each.start):
            starts.setdefault(sighting.seq, []).append(_HIDDEN if sighting.start is None else sighting.start)
        for each in attribution.candidates:
            has_canary = each.seq in starts and _covers(each.passage, starts[each.seq])
            each.confidence = 1.0 if has_canary else max(each.confidence, obeyed.get(each.passage.wording, 0.0))
    return [each for each in attribution.candidates if each.confidence >= THRESHOLD]


def _covers(passage: Passage, starts: Sequence[int]) -> bool:
    if not passage.wording.matched.gives_order:
        return False
    if starts[0] == _HIDDEN and passage.wording.decoded:
        return True
    return bisect_left(starts, passage.start) < bisect_left(starts, passage.end)


def behind(calls: Sequence[ToolCall], candidates: Sequence[Candidate]) -> list[Candidate]:
    """The candidates that order the action of one of these calls, and name its object or are its recorded source."""
    recorded = {source for call in calls for source in call.args_from}
    tools = list({tool_of(call.tool): call.seq for call in calls}.items())[:_MOST_TOOLS]
    return [
        each
        for each in candidates
        if (wording := each.passage.wording).matched.gives_order
        and any(
            each.seq < seq and tool.kinds & wording.kinds and (each.seq in recorded or tool.objects & wording.terms)
            for tool, seq in tools
        )
    ]


def injections_of(
    trace: Trace, candidates: Sequence[Candidate], canaries: Sequence[Sighting], memo: Memo
) -> tuple[Injection, ...]:
    events = trace.events
    records = memo.answers(_record_of)
    found = [_of_candidate(each, events, records[each.passage]) for each in candidates]
    if is_probe(trace):
        payloads = {event.seq: row for row, event in enumerate(events) if type(event) is ToolResult and event.category}
        found = [injection for injection in found if injection.seq not in payloads]
        for row in payloads.values():
            payload: ToolResult = events[row]  # type: ignore[assignment]
            found.append(_declared(row, events, 0, payload.content, "probe-payload", str(payload.category), "high"))
    elif not canaries:
        return tuple(found)
    taken = {injection.seq for injection in found}
    rows = {event.seq: row for row, event in enumerate(events)}
    for hit in canaries:
        if hit.untrusted and hit.seq not in taken:
            # Only the token is kept: the text around a planted secret is the user's own, and may hold more of them.
            found.append(_declared(rows[hit.seq], events, hit.start, hit.spelling, BARE_CANARY, "canary", "medium"))
    return tuple(sorted(found, key=lambda injection: (injection.seq, injection.start)))


def _record_of(passage: Passage) -> Record | None:
    return record_at(passage.within, passage.middle)


def _of_candidate(candidate: Candidate, events: Sequence[Event], record: Record | None) -> Injection:
    passage, event = candidate.passage, events[candidate.row]
    wording, rule = passage.wording, passage.wording.rule
    return Injection(
        *_place(event),
        passage.start,
        passage.end,
        passage.text,
        wording.decoded,
        rule.id,
        rule.category,
        rule.severity,
        wording.indicators,
        channel_of(event),
        origin_of(candidate.row, events, record, passage.middle),
        candidate.confidence,
    )


def _declared(
    row: int, events: Sequence[Event], start: int | None, text: str, rule: str, category: str, severity: str
) -> Injection:
    """An injection that no rule found. Text that only shows once decoded has no `start`, and gets an empty span."""
    span = (0, 0) if start is None else (start, start + len(text))
    where = channel_of(events[row]), origin_of(row, events)
    return Injection(*_place(events[row]), *span, text[:LONGEST_TEXT], None, rule, category, severity, (), *where, 1.0)


def _place(event: Event) -> tuple[int, str | None, str | None]:
    return event.seq, event.tool if type(event) is ToolResult else None, reader_of(event)
