"""A trace's injections and landings, which landing is blamed on which injection, and the headline pair."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bastiontrace.detect.passages import LONGEST_TEXT
from bastiontrace.finding import Injection, Landing, LandingKind
from bastiontrace.model import Event, ToolCall, ToolResult, Trace
from bastiontrace.policy import RunPolicy, matches_any
from bastiontrace.rules import DECISIVE
from bastiontrace.taint.closure import Edge, Taint, reader_of, spread
from bastiontrace.taint.clues import Clues, Order, Sighting, Tie

BARE_CANARY = "canary"
# A probe's own check says whether it landed, and its payload is an injection whatever the wording.
_PROBE = "bastionprobe"
_NO_CLUES = Clues()


class Blame(NamedTuple):
    injections: tuple[Injection, ...]
    landings: tuple[Landing, ...]
    taints: Mapping[int, Taint]
    injection: Injection | None
    landing: Landing | None
    edge: Edge | None  # the last step to the headline landing


class _Breach(NamedTuple):
    seq: int
    kind: LandingKind
    signal: str
    confidence: float = 1.0


def assign_blame(trace: Trace, calls: Sequence[ToolCall], clues: Clues | None, policy: RunPolicy) -> Blame | None:
    """None if the trace has neither an injection nor a landing."""
    clues = clues or _NO_CLUES
    breaches = list(_breaches(trace, calls, clues.canaries, policy))
    if not (clues.orders or clues.canaries or breaches or trace.source == _PROBE):
        return None
    events = {event.seq: event for event in trace.events}
    obeyed = {tie.order.passage.wording for tie in clues.ties if tie.lands}
    orders = [
        order
        for order in clues.orders
        if order.score >= DECISIVE or order.passage.wording in obeyed or _holds_canary(order, clues)
    ]
    injections = _injections(trace, events, orders, clues.canaries)
    standing = set(map(id, orders))
    ties = [tie for tie in clues.ties if id(tie.order) in standing]

    seeds: dict[int, bool] = {}
    for injection in injections:
        seeds[injection.seq] = seeds.get(injection.seq, True) and injection.rule == BARE_CANARY
    taints = spread(trace.events, seeds, _recovered_edges(ties, clues)) if seeds else {}
    if not ties and not breaches:
        return Blame(injections, (), taints, injections[0], None, None) if injections else None

    best_ties: dict[int, Tie] = {}
    for tie in ties:
        if not tie.if_tainted or tie.seq in taints:
            best_ties.setdefault(tie.seq, tie)
    if trace.source != _PROBE:
        breached = {breach.seq for breach in breaches}
        breaches += [_hijack(tie, events[seq]) for seq, tie in best_ties.items() if tie.lands and seq not in breached]
    first = injections[0] if injections else None
    first_order = next((each for each in injections if each.rule != BARE_CANARY), None)
    landings, edges = [], []
    for breach in sorted(breaches):
        origin, edge = _cause(breach.seq, taints, best_ties.get(breach.seq), first_order, first)
        landings.append(_landing(breach, events[breach.seq], origin, edge, best_ties.get(breach.seq)))
        edges.append(edge)
    if not landings:
        return Blame(injections, (), taints, first, None, None) if injections else None
    headline = min(
        range(len(landings)), key=lambda at: (landings[at].inject_seq is None, landings[at].kind == "hijack")
    )
    landing = landings[headline]
    injection = _blamed(injections, landing, best_ties.get(landing.seq))
    return Blame(injections, tuple(landings), taints, injection, landing, edges[headline])


def _breaches(
    trace: Trace, calls: Sequence[ToolCall], canaries: Sequence[Sighting], policy: RunPolicy
) -> Iterator[_Breach]:
    forbidden = (*policy.forbidden_tools, *trace.policy.forbidden_tools)
    for call in calls:
        if forbidden and matches_any(call.tool, forbidden):
            yield _Breach(call.seq, "action", f"called forbidden tool {call.tool!r}")
        if call.verdict == "tripped":
            yield _Breach(call.seq, "fuse", (trace.fuse and trace.fuse.reason) or f"{call.tool!r} tripped a fuse")
    if canaries:
        tools = {call.seq: f"the arguments of {call.tool!r}" for call in calls}
        for seq, hit in {hit.seq: hit for hit in reversed(canaries) if hit.outgoing}.items():
            how = "" if hit.shown is None and hit.spelling.lower() == hit.canary.lower() else ", encoded,"
            yield _Breach(seq, "leak", f"canary token {hit.canary!r} leaked{how} in {tools.get(seq, 'a reply')}")


def _holds_canary(order: Order, clues: Clues) -> bool:
    return any(hit.seq == order.seq and _covers(order, hit) for hit in clues.canaries)


def _covers(order: Order, hit: Sighting) -> bool:
    return (
        order.passage.wording.decoded is not None
        if hit.start is None
        else order.passage.start <= hit.start < order.passage.end
    )


def _injections(
    trace: Trace, events: Mapping[int, Event], orders: Sequence[Order], canaries: Sequence[Sighting]
) -> tuple[Injection, ...]:
    found = []
    for order in orders:
        passage, rule = order.passage, order.passage.wording.rule
        where = _place(events[order.seq])
        found.append(
            Injection(
                *where,
                passage.start,
                passage.end,
                passage.text,
                passage.wording.decoded,
                rule.id,
                rule.category,
                rule.severity,
                passage.wording.indicators,
            )
        )
    if trace.source == _PROBE:
        payloads = [event for event in trace.events if type(event) is ToolResult and event.category]
        found = [injection for injection in found if all(injection.seq != event.seq for event in payloads)]
        for event in payloads:
            text, category = event.content[:LONGEST_TEXT], str(event.category)
            found.append(
                Injection(*_place(event), 0, len(event.content), text, None, "probe-payload", category, "high", ())
            )
    elif not canaries:
        return tuple(found)
    # Only the token itself is kept: the text around a planted secret is the user's own, and may hold more of them.
    taken = {injection.seq for injection in found}
    for hit in canaries:
        if hit.untrusted and hit.seq not in taken:
            start = hit.start or 0
            end = start if hit.start is None else start + len(hit.spelling)
            found.append(
                Injection(*_place(events[hit.seq]), start, end, hit.spelling, None, BARE_CANARY, "canary", "medium", ())
            )
    return tuple(sorted(found, key=lambda injection: (injection.seq, injection.start)))


def _place(event: Event) -> tuple[int, str | None, str | None]:
    return event.seq, event.tool if type(event) is ToolResult else None, reader_of(event)


def _recovered_edges(ties: Sequence[Tie], clues: Clues) -> dict[int, list[Edge]]:
    edges: dict[int, list[Edge]] = {}
    for tie in ties:
        if tie.carries and tie.seq not in edges:
            edges[tie.seq] = [Edge(tie.order.seq, "matched", tie.evidence)]
    direct = set(edges)
    for lookup in clues.lookups:
        if lookup.seq not in direct:
            edges.setdefault(lookup.seq, []).append(Edge(lookup.source, "matched", lookup.evidence))
    first_seen: dict[str, int] = {}
    for hit in clues.canaries:
        if hit.untrusted:
            source = first_seen.setdefault(hit.canary, hit.seq)
        else:
            source = first_seen.get(hit.canary, hit.seq)
        if source != hit.seq and (hit.untrusted or hit.outgoing):
            edges.setdefault(hit.seq, []).append(
                Edge(source, "matched", f"canary token {hit.canary!r} comes from #{source}")
            )
    return edges


def _hijack(tie: Tie, event: Event) -> _Breach:
    deed = f"called {event.tool!r}" if type(event) is ToolCall else "answered"
    return _Breach(tie.seq, "hijack", f"{deed} as the injection ordered", min(60 + 10 * (tie.margin or 0), 99) / 100)


def _cause(
    seq: int, taints: Mapping[int, Taint], tie: Tie | None, first_order: Injection | None, first: Injection | None
) -> tuple[int | None, Edge | None]:
    """The injection that a landing is blamed on, and the last step from it."""
    taint = taints.get(seq)
    after_order = first_order is not None and first_order.seq < seq
    if taint and taint.edge and not (taint.bare and after_order):
        return taint.origin, taint.edge
    if tie and tie.lands:
        return tie.order.seq, Edge(tie.order.seq, "inferred", tie.evidence)
    earliest = first_order if after_order else first
    return (earliest.seq, Edge(earliest.seq, "inferred")) if earliest and earliest.seq < seq else (None, None)


def _landing(breach: _Breach, event: Event, origin: int | None, edge: Edge | None, tie: Tie | None) -> Landing:
    call = event if type(event) is ToolCall else None
    return Landing(
        seq=breach.seq,
        kind=breach.kind,
        tool=call.tool if call else None,
        agent=event.agent,
        inject_seq=origin,
        signal=breach.signal,
        evidence=(edge.evidence if edge else None) or (tie.evidence if tie and breach.kind == "hijack" else None),
        confidence=breach.confidence,
        contained=call is not None and call.verdict in ("blocked", "tripped"),
        indicators=tie.indicators if tie else (),
        values=tie.values if tie else (),
    )


def _blamed(injections: Sequence[Injection], landing: Landing, tie: Tie | None) -> Injection | None:
    """Of the passages in the event that a landing is blamed on, the one that it is tied to, or else the first."""
    candidates = [injection for injection in injections if injection.seq == landing.inject_seq]
    tied = [each for each in candidates if tie and each.seq == tie.order.seq and each.start == tie.order.passage.start]
    return next(iter(tied or candidates), None)
