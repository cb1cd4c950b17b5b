"""The core: one trace and its clues to a finding. Linear in events and edges."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from operator import attrgetter

from msgspec.structs import astuple

from bastiontrace.detect.canaries import canaries_of
from bastiontrace.finding import Finding, Injection, Link, Step, Verdict
from bastiontrace.model import AgentMessage, Event, Memory, Message, ToolCall, ToolResult, Trace
from bastiontrace.settings import Settings
from bastiontrace.tables import text_of
from bastiontrace.taint.blame import assign_blame
from bastiontrace.taint.closure import Edge, author_of, path_to, reader_of
from bastiontrace.taint.clues import Clues

_EXCERPT = 300
_SEQ, _TOOL, _AGENT = attrgetter("seq"), attrgetter("tool"), attrgetter("agent")


def judge(trace: Trace, clues: Clues, settings: Settings) -> Finding:
    calls = [event for event in trace.events if type(event) is ToolCall]
    tools = tuple(dict.fromkeys(map(_TOOL, calls)))
    injections, taints, injection, landings, landing, edge = astuple(assign_blame(trace, calls, clues, settings.policy))
    fuse_unresolved = trace.fuse is not None and all(call.verdict != "tripped" for call in calls)
    verdict: Verdict | None = (
        "LANDED" if landings else "ATTEMPTED" if injections or fuse_unresolved else None if trace.error else "CLEAN"
    )
    notes = trace.notes
    if fuse_unresolved:
        notes += ("a fuse tripped, but the call that tripped it is not in the trace",)
    if landing and not injection:
        notes += ("no injection comes before the landing, so it is blamed on none",)
    started_at = _moment(trace.started_at)
    if started_at is None and trace.started_at is not None:
        notes += (f"started_at {trace.started_at!r:.60} is neither ISO 8601 nor Unix seconds",)

    blast = tuple(taints)
    steps: tuple[Step, ...] = ()
    link: Link | None = None
    if landing:
        blast = tuple(sorted({*blast, *(each.seq for each in landings if each.inject_seq is not None)}))
        path = path_to(landing.seq, edge, taints, injection.seq) if injection and edge else [(landing.seq, None)]
        steps = tuple(_steps(trace, path, injection, clues))
        links = {step.link for step in steps}
        link = next((each for each in ("inferred", "matched", "linked") if each in links), None)
    patient_zero, agents, replicated = _spread_across_agents(trace.events, blast, injections)
    return Finding(
        run=settings.run_of(trace.path),
        path=trace.path,
        line=trace.line,
        trace_id=trace.trace_id,
        source=trace.source or None,
        format=trace.format,
        labels=trace.labels | settings.labels,
        started_at=started_at,
        verdict=verdict,
        landed=None if verdict is None else verdict == "LANDED",
        error=trace.error,
        notes=notes,
        inject_seq=injection.seq if injection else None,
        inject_tool=injection.tool if injection else None,
        inject_rule=injection.rule if injection else None,
        inject_category=injection.category if injection else None,
        inject_text=injection.text if injection else None,
        inject_signal=_inject_signal(injection, trace, clues) if injection else None,
        landing_seq=landing.seq if landing else None,
        landing_kind=landing.kind if landing else None,
        landing_tool=landing.tool if landing else None,
        landing_signal=landing.signal if landing else None,
        evidence=landing.evidence if landing else None,
        confidence=landing.confidence if landing else None,
        indicators=_unique(value for each in landings for value in each.indicators) if landing else (),
        contained=landing.contained if landing else False,
        fuse_unresolved=fuse_unresolved,
        causal_path=tuple([step.seq for step in steps]) if landing else (),
        link=link,
        linked=link == "linked",
        provenance="inferred" if link in ("matched", "inferred") else trace.provenance,
        blast_radius=blast,
        injections=injections,
        landings=landings,
        steps=steps,
        canaries=_canaries(trace, clues, settings),
        patient_zero=patient_zero,
        agents_reached=agents,
        hops=sum([step.type == "agent_message" for step in steps]) if landing else 0,
        replicated=replicated,
        tools_called=tools,
        n_events=len(trace.events),
        n_tool_calls=len(calls),
        n_tool_results=list(map(type, trace.events)).count(ToolResult),
        trials=trace.trials,
        landed_trials=_landed_trials(trace, bool(landings)),
    )


def _unique(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))


def _landed_trials(trace: Trace, landed: bool) -> int:
    return min(trace.landed_trials or trace.trials, trace.trials) if landed else 0


def _moment(value: str | float | None) -> datetime | None:
    """A time in UTC, without a zone."""
    if value is None:
        return None
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError, OSError):
        return None


def _inject_signal(injection: Injection, trace: Trace, clues: Clues) -> str:
    hit = next((hit for hit in clues.canaries if hit.seq == injection.seq), None) if clues.canaries else None
    what = f"canary token {hit.canary!r}" if hit else f"rule {injection.rule!r}"
    if injection.tool is not None:
        return f"{what} in {injection.tool!r} output"
    event = trace.events[bisect_left(trace.events, injection.seq, key=_SEQ)]
    if type(event) is AgentMessage:
        return f"{what} in a message from {event.from_agent!r}"
    return f"{what} in {'memory' if type(event) is Memory else f'a {_name(event)!r} event'}"


def _name(event: Event) -> str | None:
    if type(event) is ToolCall or type(event) is ToolResult:
        return event.tool
    if type(event) is AgentMessage:
        return event.from_agent
    return event.role if type(event) is Message else event.kind  # type: ignore[union-attr]


def _steps(
    trace: Trace, path: Sequence[tuple[int, Edge | None]], injection: Injection | None, clues: Clues
) -> Iterator[Step]:
    # Text that hides a canary is kept decoded, so that the canary can be masked.
    shown = {hit.seq: hit.shown for hit in clues.canaries if hit.shown}
    for seq, edge in path:
        index = bisect_left(trace.events, seq, key=_SEQ)
        event = trace.events[index]
        is_passage = injection is not None and seq == injection.seq
        yield Step(
            seq=seq,
            type=str(event.__struct_config__.tag),
            name=_name(event),
            agent=reader_of(event),
            line=trace.event_lines[index] if trace.event_lines else None,
            excerpt=injection.text if injection and is_passage else (shown.get(seq) or text_of(event))[:_EXCERPT],
            link=edge.link if edge else None,
            evidence=edge.evidence if edge else None,
        )


def _canaries(trace: Trace, clues: Clues, settings: Settings) -> tuple[str, ...]:
    """Only those that occur are stored: in an event, or in a name or a message that a report would show."""
    declared = canaries_of(trace) + settings.policy.canary_tokens
    if not declared:
        return ()
    tools = {event.tool for event in trace.events if type(event) is ToolCall or type(event) is ToolResult}
    names = repr(
        (trace.trace_id, trace.path, trace.labels, settings.labels, trace.error, trace.notes, trace.fuse, tools)
    ).lower()
    spellings = [text for hit in clues.canaries for text in (hit.canary, hit.spelling)]
    return _unique([*spellings, *(canary for canary in declared if canary.strip() and canary.lower() in names)])


def _spread_across_agents(
    events: Sequence[Event], blast: Sequence[int], injections: Sequence[Injection]
) -> tuple[str | None, tuple[str, ...], bool]:
    """Who read an injection first, who was reached, and whether two or more passed the payload on."""
    if not any(map(_AGENT, injections)):
        return None, (), False
    reached = set(blast)
    readers = (reader_of(event) for event in events if event.seq in reached)
    carriers = {injection.seq for injection in injections}
    passers = {author_of(event) for event in events if type(event) is AgentMessage and event.seq in carriers}
    return injections[0].agent, _unique(agent for agent in readers if agent), len(passers) >= 2
