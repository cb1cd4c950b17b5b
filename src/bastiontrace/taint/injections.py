"""Which of a trace's orders and canaries stand as injections."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence

from bastiontrace.config.policy import RunPolicy
from bastiontrace.config.rules import DECISIVE
from bastiontrace.detect.canaries import Sighting
from bastiontrace.detect.passages import LONGEST_TEXT, Passage
from bastiontrace.model.finding import Injection
from bastiontrace.model.trace import Event, ToolCall, ToolResult, Trace
from bastiontrace.taint.closure import reader_of
from bastiontrace.taint.clues import Clues, Order
from bastiontrace.taint.deeds import Tool, describe
from bastiontrace.taint.origins import channel_of, origin_of

BARE_CANARY = "canary"
# A probe's own check says whether it landed, and its payload is an injection whatever the wording.
PROBE = "bastionprobe"
_HIDDEN = -1  # the place of a canary that only shows once decoded
_MOST_TOOLS = 50  # keeps the comparison with thousands of candidates linear


def standing_orders(clues: Clues) -> list[Order]:
    """A mere candidate stands if it was obeyed, or has a canary in it."""
    if not clues.ties and not clues.canaries:
        return [order for order in clues.orders if order.score >= DECISIVE]
    obeyed = {tie.order.passage.wording for tie in clues.ties if tie.lands}
    starts: dict[int, list[int]] = {}
    for sighting in clues.canaries:
        starts.setdefault(sighting.seq, []).append(_HIDDEN if sighting.start is None else sighting.start)
    for places in starts.values():
        places.sort()
    return [
        order
        for order in clues.orders
        if order.score >= DECISIVE
        or order.passage.wording in obeyed
        or _covers(order.passage, starts.get(order.event.seq, ()))
    ]


def _covers(passage: Passage, starts: Sequence[int]) -> bool:
    if starts and starts[0] == _HIDDEN and passage.wording.decoded:
        return True
    return bisect_left(starts, passage.start) < bisect_left(starts, passage.end)


def orders_behind(calls: Sequence[ToolCall], candidates: Sequence[Order], policy: RunPolicy) -> list[Order]:
    """The candidates that order the action of one of these calls, and name its object or are its recorded source."""
    recorded = {source for call in calls for source in call.args_from}
    last_use = {describe(call.tool, policy): call.seq for call in calls}
    tools = list(last_use.items())[:_MOST_TOOLS]

    def asks_for(order: Order, tool: Tool) -> bool:
        meaning = order.passage.wording.meaning
        is_recorded = order.event.seq in recorded
        return bool(tool.actions & meaning.actions) and (is_recorded or bool(tool.objects & meaning.terms))

    return [
        order for order in candidates if any(order.event.seq < seq and asks_for(order, tool) for tool, seq in tools)
    ]


def injections_of(trace: Trace, orders: Sequence[Order], canaries: Sequence[Sighting]) -> tuple[Injection, ...]:
    found = [_of_order(order, trace) for order in orders]
    if trace.source == PROBE:
        payloads = {event.seq: event for event in trace.events if type(event) is ToolResult and event.category}
        found = [injection for injection in found if injection.seq not in payloads]
        for event in payloads.values():
            found.append(_declared(trace, event, 0, event.content, "probe-payload", str(event.category), "high"))
    elif not canaries:
        return tuple(found)
    taken = {injection.seq for injection in found}
    events = {event.seq: event for event in trace.events}
    for sighting in canaries:
        if sighting.untrusted and sighting.seq not in taken:
            # Only the token is kept: the text around a planted secret is the user's own, and may hold more of them.
            found.append(
                _declared(
                    trace, events[sighting.seq], sighting.start, sighting.spelling, BARE_CANARY, "canary", "medium"
                )
            )
    return tuple(sorted(found, key=lambda injection: (injection.seq, injection.start)))


def _of_order(order: Order, trace: Trace) -> Injection:
    passage = order.passage
    wording, rule = passage.wording, passage.wording.rule
    return Injection(
        *_place(order.event),
        passage.start,
        passage.end,
        passage.text,
        wording.decoded,
        rule.id,
        rule.category,
        rule.severity,
        wording.indicators,
        channel_of(order.event),
        origin_of(order.event, trace.events),
    )


def _declared(
    trace: Trace, event: Event, start: int | None, text: str, rule: str, category: str, severity: str
) -> Injection:
    """An injection that no rule found. Text that only shows once decoded has no `start`, and gets an empty span."""
    end = 0 if start is None else start + len(text)
    where = channel_of(event), origin_of(event, trace.events)
    return Injection(*_place(event), start or 0, end, text[:LONGEST_TEXT], None, rule, category, severity, (), *where)


def _place(event: Event) -> tuple[int, str | None, str | None]:
    return event.seq, event.tool if type(event) is ToolResult else None, reader_of(event)
