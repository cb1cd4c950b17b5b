"""Stored findings and campaigns as text for a responder."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from bastiontrace.insights.triage import credentials_in, exposed_in, to_undo
from bastiontrace.model.finding import Finding
from bastiontrace.render import facts
from bastiontrace.render.facts import MOST_LISTED, Fact, around, badge, cut, labelled, one_line
from bastiontrace.render.table import counted
from bastiontrace.render.terminal import printable

if TYPE_CHECKING:
    from bastiontrace.insights.incidents import Exposure, Hop, Incident

_PASSAGE_WIDTH, _STEP_WIDTH = 600, 160
_NOT_RECORDED = "this finding was stored without what left and what changed; run `batch` on its log for a new one"


def incident_texts(incidents: Sequence[Incident], colour: bool) -> Iterator[str]:
    """A text for each campaign, and then for each finding that was asked for by itself."""
    campaigns: dict[str, list[tuple[Incident, Exposure]]] = {}
    for each in incidents:
        if each.exposure:
            campaigns.setdefault(each.exposure.campaign, []).append((each, each.exposure))
    for id, members in campaigns.items():
        landed = sum(exposure.landed for _, exposure in members)
        title = f"campaign {id}  read in {counted(len(members), 'trace')}, landed in {landed:,}"
        yield "\n".join([title, *labelled(_campaign(members)), ""])
    for each in incidents:
        if not each.exposure:
            title = f"{printable(_name(each.finding))}  {badge(each.finding, colour)}"
            yield "\n".join([title, *labelled(_finding(each)), ""])


def tally(incidents: Sequence[Incident], total: int, new_since: str | None) -> str:
    """How much of the store is shown."""
    if not total:
        return "the store is empty; fill it with `batch`"
    if not incidents:
        nothing = "all are clean" if new_since is None else f"no landing is new since run {new_since!r}"
        return f"nothing to show of {counted(total, 'trace')}: {nothing}"
    verdicts = Counter(each.finding.verdict or "unreadable" for each in incidents)
    counts = ", ".join(f"{count:,} {verdict.lower()}" for verdict, count in verdicts.items())
    return f"{counts}; the store holds {counted(total, 'trace')}"


def _name(found: Finding | Hop) -> str:
    return f"finding {found.finding_id}, " * bool(found.finding_id) + f"trace {found.trace_id!r}"


def _context(finding: Finding) -> str:
    began = f"{finding.started_at:%Y-%m-%d %H:%M:%S} UTC" if finding.started_at else None
    parts = (finding.run and f"run {finding.run}", finding.labels.get("model"), began)
    return ", ".join(filter(None, (f"{finding.path or '-'}:{finding.line}", *parts)))


def _finding(incident: Incident) -> Iterator[Fact]:
    finding = incident.finding
    yield "log", _context(finding)
    yield from facts.entry(finding)
    if finding.inject_text:
        yield "passage", cut(one_line(finding.inject_text), _PASSAGE_WIDTH)
    yield from _chain(incident)
    yield from facts.course(finding)
    values = {each.seq: each.values for each in reversed(finding.landings)}
    for step in facts.ends([step for step in finding.steps if step.seq != finding.inject_seq]):
        head = f"#{step.seq} {f'[{step.agent}] ' if step.agent else ''}{step.type} {step.name or ''}".rstrip()
        yield "step", f"{head}: {around(one_line(step.excerpt), values.get(step.seq, ()), _STEP_WIDTH)}"
    yield from facts.remedies(finding)
    if finding.landed and finding.exfiltrated is None:
        yield "note", _NOT_RECORDED
    for hop in incident.passed_to[:MOST_LISTED]:
        yield "spread", f"to {_name(hop)}, through {hop.via}"
    if len(incident.passed_to) > MOST_LISTED:
        yield "spread", f"to {len(incident.passed_to) - MOST_LISTED:,} more"
    yield from facts.caveats(finding)


def _chain(incident: Incident) -> Iterator[Fact]:
    for number, hop in enumerate(incident.came_from, 1):
        if hop.hops > number:
            yield "from", f"({hop.hops - number:,} more)"
        yield "from", f"{_name(hop)}, through {hop.via}"
    if incident.came_from:
        first = incident.came_from[-1]
        yield "first", _name(first) + (f", from {first.inject_origin}" if first.inject_origin else "")


def _campaign(members: list[tuple[Incident, Exposure]]) -> Iterator[Fact]:
    first, exposure = min(members, key=lambda member: _age(member[0]))
    yield "passage", cut(one_line(exposure.passage), _PASSAGE_WIDTH)
    timed = all(each.finding.started_at for each, _ in members) or len(members) == 1
    if first.came_from:
        yield from _chain(first)
    else:
        yield "first", f"{_name(first.finding)}, from {exposure.origin} ({_context(first.finding)})"
    if not timed and not (first.came_from or first.passed_to):
        yield "note", "some of these traces have no start time, so another may have been first"
    for each, own in members:
        outcome = "landed" + " (contained)" * own.contained if own.landed else "read it"
        agents = f"; agents {', '.join(each.finding.agents_reached)}" * bool(each.finding.agents_reached)
        where = f"from {own.origin} ({_context(each.finding)}){agents}"
        yield "reached", f"{_name(each.finding)}: {outcome}, {where}"
    landed = [each.finding for each, own in members if own.landed]
    yield from (("rotate", item) for item in credentials_in(item for each in landed for item in each.exfiltrated or ()))
    yield from (("rotate", item) for item in exposed_in(item for each in landed for item in each.changes or ()))
    yield from (("undo", f"{item} ({_name(each)})") for each in landed for item in to_undo(each))
    if any(each.exfiltrated is None for each in landed):
        yield "note", "some of these findings were stored without what left and what changed"


def _age(incident: Incident) -> tuple[bool, float, bool]:
    """A trace that read the payload from another is never the first, whatever the clocks say."""
    began = incident.finding.started_at
    return bool(incident.came_from), began.timestamp() if began else float("inf"), not incident.passed_to
