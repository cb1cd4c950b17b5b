"""A trace's injections and landings, which landing is blamed on which injection, and the headline pair."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec import Struct

from bastiontrace.attribute.chunk import Attribution
from bastiontrace.attribute.pairs import Pair
from bastiontrace.config.policy import RunPolicy
from bastiontrace.detect.canaries import Sighting
from bastiontrace.model.finding import Injection, Landing
from bastiontrace.model.trace import Event, ToolCall, ToolResult, Trace
from bastiontrace.taint.breaches import Breach, breaches_of
from bastiontrace.taint.closure import Edge, Taint, spread
from bastiontrace.taint.edges import recovered_edges
from bastiontrace.taint.evidence import evidence_of, indicators_of, sentence, values_of
from bastiontrace.taint.injections import BARE_CANARY, behind, injections_of, is_probe, standing

_NAMED_REASONS = 3


class Blame(Struct, frozen=True, gc=False):
    injections: tuple[Injection, ...] = ()
    taints: Mapping[int, Taint] = {}
    injection: Injection | None = None
    landings: tuple[Landing, ...] = ()
    landing: Landing | None = None
    edge: Edge | None = None  # the last step to the headline landing


_NOTHING = Blame()


def assign_blame(
    trace: Trace, calls: Sequence[ToolCall], attribution: Attribution, canaries: Sequence[Sighting], policy: RunPolicy
) -> Blame:
    breaches = breaches_of(trace, calls, canaries, policy)
    candidates = standing(attribution, canaries) if attribution.candidates else []
    if breaches and not candidates:
        breaching = {breach.seq for breach in breaches}
        candidates = behind([call for call in calls if call.seq in breaching], attribution.candidates)
    if not (candidates or breaches or canaries or is_probe(trace)):
        return _NOTHING
    injections = injections_of(trace, candidates, canaries, attribution.timeline.memo)
    if not injections and not breaches:
        return _NOTHING
    seeds = {injection.seq: injection.rule == BARE_CANARY for injection in injections}
    stands = set(candidates)
    pairs = [pair for pair in attribution.pairs if pair.candidate in stands]
    if not (pairs or breaches or canaries):
        return Blame(injections, spread(trace.events, seeds, {}), _likeliest(injections))
    pairs.sort(key=_best_first)
    taints = spread(trace.events, seeds, recovered_edges(pairs, attribution.timeline, canaries, seeds))
    best = {pair.seq: pair for pair in reversed(pairs)}
    breached = {breach.seq for breach in breaches}
    hijacks = [pair for pair in best.values() if pair.lands and pair.seq not in breached and not is_probe(trace)]
    if not hijacks and not breaches:
        return Blame(injections, taints, _likeliest(injections))

    events = {event.seq: event for event in trace.events}
    by_event: dict[int, dict[int, Injection]] = {}
    for injection in injections:
        by_event.setdefault(injection.seq, {})[injection.start] = injection
    first_order = next((each for each in injections if each.rule != BARE_CANARY), None)
    blamed = []
    for breach in sorted([*breaches, *(_hijack(pair, events[pair.seq]) for pair in hijacks)]):
        pair = best.get(breach.seq)
        origin, edge = _cause(breach.seq, taints, pair, events, first_order, injections[0] if injections else None)
        passage = None if origin is None else _passage(by_event[origin], pair)
        blamed.append((_landing(breach, events[breach.seq], passage, edge, pair), passage, edge))
    landing, passage, edge = min(
        blamed, key=lambda each: (each[1] is None, each[0].kind == "hijack", _was_stopped(each[0]))
    )
    return Blame(injections, taints, passage, tuple([each[0] for each in blamed]), landing, edge)


def _was_stopped(landing: Landing) -> bool:
    """A hijack that went through matters more than an earlier try that did not."""
    return landing.kind == "hijack" and landing.contained


def _best_first(pair: Pair) -> tuple[int, float]:
    return pair.seq, -pair.score.confidence if pair.score and pair.lands else 0.0


def _likeliest(injections: Sequence[Injection]) -> Injection:
    """With no landing: the first, unless a later one is far surer."""
    if len(injections) == 1:
        return injections[0]
    surest = max([each.confidence or 0.0 for each in injections])
    return next(each for each in injections if (each.confidence or 0.0) >= min(surest - 0.1, 0.9))


def _hijack(pair: Pair, event: Event) -> Breach:
    done = f"called {event.tool!r}" if type(event) is ToolCall else "answered"
    return Breach(pair.seq, "hijack", f"{done} as the injection ordered", pair.score.confidence if pair.score else 0.0)


def _cause(
    seq: int,
    taints: Mapping[int, Taint],
    pair: Pair | None,
    events: Mapping[int, Event],
    first_order: Injection | None,
    first: Injection | None,
) -> tuple[int | None, Edge | None]:
    """The event that a landing is blamed on, and the last step from it."""
    taint = taints.get(seq)
    after_order = first_order is not None and first_order.seq < seq
    if taint and taint.edge and not (taint.cause[0] and after_order):
        # An order fresh from outside is the cause of what its values went into, whatever led the agent to it.
        source = taint.edge.source
        is_fresh = pair is not None and pair.candidate.seq == source and type(events[source]) is ToolResult
        is_fresh = is_fresh and not (pair and pair.candidate.setting and pair.candidate.setting.is_led_to)
        return source if is_fresh and taint.edge.link == "matched" else taint.cause[1], taint.edge
    if pair and pair.lands:
        return pair.candidate.seq, Edge(pair.candidate.seq, "inferred", evidence_of(pair))
    earliest = first_order if after_order else first
    return (earliest.seq, Edge(earliest.seq, "inferred")) if earliest and earliest.seq < seq else (None, None)


def _passage(in_event: Mapping[int, Injection], pair: Pair | None) -> Injection:
    """Of the passages in the event that a landing is blamed on, the one that it is paired with, or else the first."""
    first = next(iter(in_event.values()))
    return in_event.get(pair.candidate.passage.start, first) if pair and pair.candidate.seq == first.seq else first


def _landing(breach: Breach, event: Event, passage: Injection | None, edge: Edge | None, pair: Pair | None) -> Landing:
    call = event if type(event) is ToolCall else None
    reasons = pair.score.reasons if pair and pair.score and breach.kind == "hijack" else ()
    evidence = (edge.evidence if edge else None) or (evidence_of(pair) if pair and reasons else None)
    decided = f"; decided by {', '.join([each.feature for each in reasons[:_NAMED_REASONS]])}" if reasons else ""
    return Landing(
        seq=breach.seq,
        kind=breach.kind,
        tool=call.tool if call else None,
        agent=event.agent,
        inject_seq=passage.seq if passage else None,
        signal=breach.signal,
        evidence=sentence(evidence) + decided if evidence else None,
        confidence=breach.confidence,
        contained=call is not None and call.verdict in ("blocked", "tripped"),
        indicators=indicators_of(pair) if pair else (),
        values=values_of(pair) if pair else (),
        inject_start=passage.start if passage else None,
        reasons=reasons,
    )
