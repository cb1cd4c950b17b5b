"""Spans to traces."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bastiontrace.model import Trace
from bastiontrace.readers.content import labels_of
from bastiontrace.readers.dialects import messages_in, read_messages
from bastiontrace.readers.log import Log
from bastiontrace.readers.spans.gaps import not_captured, unclassified
from bastiontrace.readers.spans.history import Call, History
from bastiontrace.readers.spans.span import Span, seconds
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_QUOTABLE = 40  # a shorter text may be in a prompt by chance
_RECENT = 64


class _Place(NamedTuple):
    """Where a span lies in the tree."""

    agent: str | None = None
    caller: str | None = None  # the agent that handed `agent` its task
    busy: str | None = None  # the agent whose tool is running around it
    depth: int = 0


def traces_of(log: Log, spans: Iterable[Span], source: str, *, keep_all: bool = False) -> Iterator[Trace]:
    """One trace for each trace id, wherever in the file its spans lie."""
    groups: dict[str, dict[object, Span]] = {}
    for number, span in enumerate(spans):
        span.id = span.id or f"span {number}"
        groups.setdefault(span.trace, {})[span.id, span.name, span.start] = span
    # A collector's file also holds health checks and the like.
    wanted = [group for group in groups.values() if any(span.kind != "other" for span in group.values())]
    for group in groups.values() if keep_all or not wanted else wanted:
        members = list(group.values())
        yield log.attempt(partial(_trace, log.path, source), members, members[0].line)


def _trace(path: str, source: str, spans: list[Span], line: int) -> Trace:
    places = _places(spans)
    active = _active(spans, places)
    several = len({places[span.id].agent for span in active} - {None}) > 1
    history, agents = History(), _Agents()
    calls: dict[int, Call] = {}
    outside: list[str] = []
    for *_, ending, index in sorted(_moments(active)):
        span = active[index]
        place = places[span.id] if several else _Place()
        mark = partial(_marked, span=span, agent=place.agent)
        if span.kind == "model":
            prompt = mark(read_messages(history.unheard(span.prompt())), span.start)
            completion = mark(span.completion(), span.end)
            new = history.tell(prompt, completion)
            _unquote(new, outside)
            if place.agent:
                agents.address(new, completion, place)
        elif span.kind == "retrieval":
            outside += (documents := span.documents())
            history.steps += mark([Step("context", "retrieval", text) for text in documents], span.end)
        elif ending:
            history.answer(calls[index], result := mark([span.result()], span.end)[0])
            outside.append(result.text)
        else:
            calls[index] = history.execute(mark([span.call()], span.start)[0])
    for step in history.steps if calls else ():
        # The tools' own spans have the calls and results that these retell.
        if step.kind == "observation" or (step.kind == "result" and not step.id and not step.name):
            step.kind, step.name = "context", "observation"
    answered = {index for index, call in calls.items() if call.result and call.result.text}
    gaps = not_captured(active, spans, answered) + unclassified(spans, {key: at.depth for key, at in places.items()})
    labels = labels_of(model=next((span.model for span in spans if span.model), None))
    return trace_of(
        history.steps + gaps,
        path,
        line,
        source=source,
        trace_id=spans[0].trace,
        labels=labels | {key: value for span in spans for key, value in span.labels.items()},
        started_at=seconds(min((span.start for span in spans if span.start), default=0)),
    )


def _marked(steps: list[Step], time: int, span: Span, agent: str | None) -> list[Step]:
    for step in steps:
        step.agent = agent
    return stamped(steps, seconds(time or span.start), span.line)


def _places(spans: list[Span]) -> dict[str, _Place]:
    by_id = {span.id: span for span in spans}
    places: dict[str, _Place] = {}
    for span in spans:
        chain: dict[str, Span] = {}
        while span.id not in places and span.id not in chain:
            chain[span.id] = span
            span = by_id.get(span.parent, span) if span.parent else span
        place = places.get(span.id, _Place())
        for link in reversed(chain.values()):
            agent, caller, busy, depth = place
            if link.agent and link.agent != agent:
                agent, caller = link.agent, busy or agent
            place = places[link.id] = _Place(agent, caller, agent if link.kind == "tool" else busy, depth + 1)
    return places


def _active(spans: list[Span], places: dict[str, _Place]) -> list[Span]:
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
        if place.caller not in working:
            places[key] = place._replace(caller=None)  # a workflow that only wraps its agents
    return sorted(models + active, key=lambda span: order[span.id])


def _moments(spans: list[Span]) -> Iterator[tuple[int, int, bool, int]]:
    """Sort keys. A model's output is placed at its start, since a streamed call may run before the span ends."""
    for index, span in enumerate(spans):
        end = (span.end, -1) if span.end > span.start else (span.start, index)
        if span.kind != "retrieval":
            yield span.start, index, False, index
        if span.kind != "model":
            yield *end, True, index


def _unquote(new: list[Step], outside: list[str]) -> None:
    """A document pasted into a prompt has an event of its own, and must not pass for the user's words."""
    for step in new:
        for text in outside[-_RECENT:] if step.kind == "say" and step.name != "assistant" else ():
            if len(text := text.strip()) >= _QUOTABLE:
                step.text = step.text.replace(text, "[text from an earlier event]")


class _Agents:
    """Finds a subagent's task and answer. A task comes from the agent that wrote it, or else the one around it."""

    def __init__(self) -> None:
        self._writers: dict[str, str | None] = {}
        self._callers: dict[str | None, str] = {}
        self._answers: deque[tuple[str, str | None]] = deque(maxlen=_RECENT)

    def _author(self, text: str) -> str | None:
        quoted = (
            agent
            for answer, agent in reversed(self._answers)
            if answer == text or (len(answer) >= _QUOTABLE and answer in text)
        )
        return self._writers.get(text) or next(quoted, None)

    def address(self, new: list[Step], completion: list[Step], place: _Place) -> None:
        answer = completion[-1] if completion and all(step.kind != "call" for step in completion) else None
        for step in new:
            if step.kind == "call":
                self._writers |= {text: place.agent for text in (step.args or {}).values() if type(text) is str}
            elif step.kind == "say" and step.name == "user":
                if (caller := self._author(step.text) or place.caller) and caller != place.agent:
                    if awaiting := self._writers.get(step.text) or place.caller:
                        self._callers[place.agent] = awaiting
                    step.kind, step.agent, step.name = "delegate", caller, place.agent or ""
            elif step.kind == "say" and step is answer:
                self._answers.append((step.text, place.agent))
                if place.agent in self._callers:
                    step.kind, step.name = "reply", self._callers[place.agent]
