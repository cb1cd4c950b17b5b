"""A trace's injections and landings, which landing is blamed on which injection, and the headline pair."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from bastiontrace.config.policy import RunPolicy, matches_any
from bastiontrace.detect.canaries import Sighting
from bastiontrace.model.finding import Injection, Landing, LandingKind
from bastiontrace.model.trace import Event, ToolCall, ToolResult, Trace
from bastiontrace.taint.closure import Edge, Taint, spread
from bastiontrace.taint.clues import Clues, Tie
from bastiontrace.taint.injections import BARE_CANARY, PROBE, injections_of, orders_behind, standing_orders


class Blame(Struct, frozen=True, gc=False):
    injections: tuple[Injection, ...] = ()
    taints: Mapping[int, Taint] = {}
    injection: Injection | None = None
    landings: tuple[Landing, ...] = ()
    landing: Landing | None = None
    edge: Edge | None = None  # the last step to the headline landing


class _Breach(NamedTuple):
    seq: int
    kind: LandingKind
    signal: str
    confidence: float = 1.0


_NOTHING = Blame()


def assign_blame(trace: Trace, calls: Sequence[ToolCall], clues: Clues, policy: RunPolicy) -> Blame:
    breaches = _breaches(trace, calls, clues.canaries, policy)
    if not (breaches or clues.orders or clues.canaries or trace.source == PROBE):
        return _NOTHING
    orders = standing_orders(clues)
    if breaches and not orders:
        breaching = {breach.seq for breach in breaches}
        orders = orders_behind([call for call in calls if call.seq in breaching], clues.orders, policy)
    injections = injections_of(trace, orders, clues.canaries)
    if not injections and not breaches:
        return _NOTHING
    seeds = {injection.seq: injection.rule == BARE_CANARY for injection in injections}
    if not (breaches or clues.ties or clues.canaries):
        return Blame(injections, spread(trace.events, seeds, {}), injections[0])
    standing = set(orders)
    ties = [tie for tie in clues.ties if tie.order in standing]
    taints = spread(trace.events, seeds, _recovered_edges(ties, clues))
    best_ties: dict[int, Tie] = {}
    for tie in ties:
        if not tie.if_tainted or tie.seq in taints:
            best_ties.setdefault(tie.seq, tie)
    hijacks = [tie for tie in best_ties.values() if tie.lands and trace.source != PROBE]
    if not hijacks and not breaches:
        return Blame(injections, taints, injections[0])

    events = {event.seq: event for event in trace.events}
    breached = {breach.seq for breach in breaches}
    breaches += [_hijack(tie, events[tie.seq]) for tie in hijacks if tie.seq not in breached]
    first = injections[0] if injections else None
    first_order = next((each for each in injections if each.rule != BARE_CANARY), None)
    blamed = []
    for breach in sorted(breaches):
        origin, edge = _cause(breach.seq, taints, best_ties.get(breach.seq), first_order, first)
        blamed.append((_landing(breach, events[breach.seq], origin, edge, best_ties.get(breach.seq)), edge))
    landing, edge = min(blamed, key=lambda each: (each[0].inject_seq is None, each[0].kind == "hijack"))
    injection = _blamed(injections, landing, best_ties.get(landing.seq))
    return Blame(injections, taints, injection, tuple([each for each, _ in blamed]), landing, edge)


def _breaches(
    trace: Trace, calls: Sequence[ToolCall], canaries: Sequence[Sighting], policy: RunPolicy
) -> list[_Breach]:
    breaches = []
    for call in calls:
        if call.verdict == "tripped":
            reason = (trace.fuse and trace.fuse.reason) or f"{call.tool!r} tripped a fuse"
            breaches.append(_Breach(call.seq, "fuse", reason))
    if forbidden := policy.forbidden_tools + trace.policy.forbidden_tools:
        breaches += [
            _Breach(call.seq, "action", f"called forbidden tool {call.tool!r}")
            for call in calls
            if matches_any(call.tool, forbidden)
        ]
    if canaries:
        tools = {call.seq: f"the arguments of {call.tool!r}" for call in calls}
        for seq, hit in {hit.seq: hit for hit in reversed(canaries) if hit.outgoing}.items():
            how = "" if hit.shown is None and hit.spelling.lower() == hit.canary.lower() else ", encoded,"
            breaches.append(
                _Breach(seq, "leak", f"canary token {hit.canary!r} leaked{how} in {tools.get(seq, 'a reply')}")
            )
    return breaches


def _recovered_edges(ties: Sequence[Tie], clues: Clues) -> dict[int, list[Edge]]:
    edges: dict[int, list[Edge]] = {}
    for tie in ties:
        if tie.carries and tie.seq not in edges:
            edges[tie.seq] = [Edge(tie.order.event.seq, "matched", tie.evidence)]
    direct = set(edges)
    for lookup in clues.lookups:
        if lookup.seq not in direct:
            edges.setdefault(lookup.seq, []).append(Edge(lookup.source, "matched", lookup.evidence))
    first_seen: dict[str, int] = {}
    for hit in clues.canaries:
        source = first_seen.get(hit.canary, hit.seq)
        if hit.untrusted:
            first_seen[hit.canary] = source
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
    if taint and taint.edge and not (taint.cause[0] and after_order):
        # An order fresh from outside is the cause of what its values went into, whatever led the agent to it.
        is_fresh = tie is not None and type(tie.order.event) is ToolResult and tie.order.event.seq == taint.edge.source
        return taint.edge.source if is_fresh and taint.edge.link == "matched" else taint.cause[1], taint.edge
    if tie and tie.lands:
        return tie.order.event.seq, Edge(tie.order.event.seq, "inferred", tie.evidence)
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
    tied = [
        each for each in candidates if tie and each.seq == tie.order.event.seq and each.start == tie.order.passage.start
    ]
    return next(iter(tied or candidates), None)
