"""Spans to traces."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import astuple, replace

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import labels_of
from bastiontrace.readers.dialects import messages_in
from bastiontrace.readers.log import Log
from bastiontrace.readers.spans import untyped
from bastiontrace.readers.spans.gaps import media_elsewhere, not_captured, unclassified, without_text
from bastiontrace.readers.spans.replay import Place, Replay, given
from bastiontrace.readers.spans.span import Span, seconds
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_TEMPLATE = re.compile(r"template|parser|prompt", re.IGNORECASE)  # Instrumentors log these as plain steps too.
_UNSURE = ("agent", "other", "unknown")
_NOWHERE, _OUTERMOST = Place(), Place(depth=1)


def traces_of(log: Log, spans: Iterable[Span], source: str, *, keep_all: bool = False) -> Iterator[Trace]:
    """One trace for each trace id, wherever in the file its spans lie."""
    groups: dict[str, dict[object, Span]] = {}
    for number, span in enumerate(spans):
        span.id = span.id or f"span {number}"
        groups.setdefault(span.trace, {})[span.id, span.name, span.start] = span
    # A collector's file also holds health checks and the like.
    wanted = [] if keep_all else [group for group in groups.values() if any(map(_tells, group.values()))]
    for group in wanted or groups.values():
        members = list(group.values())
        yield log.attempt(partial(_trace, log.path, source), members, members[0].line)


def _tells(span: Span) -> bool:
    return span.kind != "aside" and bool(span.kind != "other" or span.input or span.output)


def _trace(path: str, source: str, spans: list[Span], line: int) -> Trace:
    for span in spans:
        if span.kind == "model":
            span.take_request()
    places = _places(spans)
    # A grader's or a guard's own model call is no part of the agent's conversation, and may hold the answer key.
    if any(span.kind == "model" and not places[span.id].aside for span in spans):
        spans = [span for span in spans if span.kind == "tool" or not places[span.id].aside]
    active = _active(spans, places)
    several = len({places[span.id].agent for span in active} - {None}) > 1
    replay = Replay()
    history, calls = replay.history, replay.calls
    for span in spans:
        if span.kind == "aside":  # A server's own listing comes first, since it tells where its tools are from.
            history.steps += _offered(replay, span)
    timeline = active + _plain(spans, active, places)
    for _, _, ending, index in sorted(_moments(timeline)):
        span = timeline[index]
        replay.add(span, places[span.id] if several else _NOWHERE, index, ending=ending)
    for step in history.steps if calls else ():
        # The tools' own spans have the calls and results that these retell.
        if step.kind == "observation" or (step.kind == "result" and not step.id and not step.name):
            step.kind, step.name = "context", "observation"
    answered = {index for index, call in calls.items() if call.result and call.result.text}
    gaps = unclassified(spans, {key: at.depth for key, at in places.items()}) + not_captured(active, spans, answered)
    gaps += without_text(spans, {key for key, place in places.items() if place.enclosed}) + media_elsewhere(
        history.steps
    )
    # A tool's own span is later than the model's reading of its description.
    described = [step for span in spans if span.beside for step in _offered(replay, span)]
    steps = described + history.finished()
    if replay.doubtful:
        asking = [span for span in spans if span.kind == "retrieval" or (places[span.id].depth == 1 and span.output)]
        asked = {text for span in asking for text in untyped.texts_in(span.input)}
        steps = untyped.without_echoes(steps, replay.doubtful, asked)
    labels = labels_of(model=next((span.model for span in spans if span.model), None))
    return trace_of(
        steps + gaps,
        path,
        line,
        source=source,
        trace_id=spans[0].trace,
        labels=labels | {key: value for span in spans for key, value in span.labels.items()},
        started_at=seconds(min((span.start for span in spans if span.start), default=0)),
    )


def _offered(replay: Replay, span: Span) -> list[Step]:
    return stamped(replay.offered.new(given(span)), None, span.line)


def _places(spans: list[Span]) -> dict[str, Place]:
    by_id = {span.id: span for span in spans}
    places: dict[str, Place] = {}
    for span in spans:
        if not span.parent and not span.agent:
            places.setdefault(span.id, _OUTERMOST)
            continue
        chain: dict[str, Span] = {}
        while span.id not in places and span.id not in chain:
            chain[span.id] = span
            span = by_id.get(span.parent, span) if span.parent else span
        place = places.get(span.id, _NOWHERE)
        for link in reversed(chain.values()):
            agent, caller, busy, depth, enclosed, aside = astuple(place)
            if (parent := by_id.get(link.parent)) and parent.kind in ("tool", "retrieval", "aside"):
                aside = aside or parent.kind == "aside"
                enclosed = enclosed or aside or parent.output is not None
            enclosed = enclosed and link.kind != "agent"
            if link.agent and link.agent != agent:
                agent, caller = link.agent, busy or agent
            place = places[link.id] = Place(
                agent, caller, agent if link.kind == "tool" else busy, depth + 1, enclosed, aside
            )
    return places


def _active(spans: list[Span], places: dict[str, Place]) -> list[Span]:
    """The spans that tell what happened. If no model call was captured, the outermost span's words stand in."""
    active = [span for span in spans if span.kind in ("tool", "retrieval")]
    models = [span for span in spans if span.kind == "model" and (span.input or span.output)]
    if not models:
        framing = [span for span in spans if span.kind == "agent" or span.kind == "other"]
        outermost = min((places[span.id].depth for span in framing if span.input or span.output), default=0)
        for span in framing:
            if (span.input or span.output) and (span.kind == "agent" or places[span.id].depth == outermost):
                models.append(replace(span, kind="model", output=None, end=span.start))
                history = span.input if messages_in(span.input) else None
                models.append(replace(span, kind="model", input=history, start=span.end or 2**63))
    order = {span.id: number for number, span in enumerate(spans)}
    working = {places[span.id].agent for span in models + active}
    for key, place in places.items():
        if place.caller and place.caller not in working:
            places[key] = replace(place, caller=None)  # a workflow that only wraps its agents
    return sorted(models + active, key=lambda span: order[span.id])


def _plain(spans: list[Span], active: list[Span], places: dict[str, Place]) -> list[Span]:
    """The spans that may have fetched text without saying so, and stand-ins for the unknown events of the others."""
    if not (unsure := [span for span in spans if span.stray or span.kind in _UNSURE]):
        return []
    parents = {span.id: span.parent for span in spans}
    framing: set[str] = set()  # What these return is told by the typed spans within them.
    for span in active:
        key = span.id
        while key in parents and key not in framing:
            framing.add(key)
            key = parents[key]
    plain = []
    for span in unsure:
        if span.kind == "aside" or places[span.id].enclosed or _TEMPLATE.search(span.name):
            continue
        if span.kind in _UNSURE and span.id not in framing:
            plain.append(span if span.output or span.kind != "agent" else replace(span, output=""))
        elif span.stray:
            plain.append(replace(span, kind="other", output="", start=span.start - 1, end=0))
    return plain


def _moments(spans: list[Span]) -> Iterator[tuple[int, int, bool, int]]:
    """Sort keys. A model's output is placed at its start, since a streamed call may run before the span ends."""
    for index, span in enumerate(spans):
        if span.kind in ("model", "tool"):
            yield span.start, index, False, index
        if span.kind != "model":
            yield (span.end, -1, True, index) if span.end > span.start else (span.start, index, True, index)
