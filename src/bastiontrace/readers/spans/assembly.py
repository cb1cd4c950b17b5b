"""Spans to traces."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from bastiontrace.model import Trace
from bastiontrace.readers.content import labels_of
from bastiontrace.readers.dialects import messages_in, read_messages
from bastiontrace.readers.log import Log
from bastiontrace.readers.spans import untyped
from bastiontrace.readers.spans.documents import documents_in
from bastiontrace.readers.spans.gaps import media_elsewhere, not_captured, unclassified, without_text
from bastiontrace.readers.spans.history import QUOTABLE, Call, History, unquote
from bastiontrace.readers.spans.offered import Offered
from bastiontrace.readers.spans.span import Span, seconds
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_RECENT = 64
_TEMPLATE = re.compile(r"template|parser|prompt", re.IGNORECASE)  # Instrumentors log these as plain steps too.


class _Place(NamedTuple):
    """Where a span lies in the tree."""

    agent: str | None = None
    caller: str | None = None  # the agent that handed `agent` its task
    busy: str | None = None  # the agent whose tool is running around it
    depth: int = 0
    enclosed: bool = False  # it works for a span whose own output is all that the model can have seen of it


def traces_of(log: Log, spans: Iterable[Span], source: str, *, keep_all: bool = False) -> Iterator[Trace]:
    """One trace for each trace id, wherever in the file its spans lie."""
    groups: dict[str, dict[object, Span]] = {}
    for number, span in enumerate(spans):
        span.id = span.id or f"span {number}"
        groups.setdefault(span.trace, {})[span.id, span.name, span.start] = span
    # A collector's file also holds health checks and the like.
    wanted = [group for group in groups.values() if any(map(_tells, group.values()))]
    for group in groups.values() if keep_all or not wanted else wanted:
        members = list(group.values())
        yield log.attempt(partial(_trace, log.path, source), members, members[0].line)


def _tells(span: Span) -> bool:
    return span.kind != "aside" and bool(span.kind != "other" or span.input or span.output)


class _Replay:
    """The steps of a trace's spans, which are given in the order of their moments."""

    def __init__(self) -> None:
        self.history, self.offered = History(), Offered()
        self.calls: dict[int, Call] = {}  # by the index of the tool's span
        self.doubtful: list[Step] = []  # from spans that do not say what they are
        self._agents = _Agents()
        self._outside: list[str] = []
        self._retrieved: dict[str, set[str]] = {}  # since the last model call: each document's tellings of metadata

    def add(self, span: Span, place: _Place, index: int, *, ending: bool) -> None:
        mark, history = partial(_marked, span=span, agent=place.agent), self.history
        if span.kind == "model":
            history.steps += mark(self.offered.new(_given(span)), span.start)
            prompt = mark(read_messages(history.unheard(span.prompt())), span.start)
            completion = mark(span.completion(), span.end)
            new = history.tell(prompt, completion)
            unquote(new, self._outside)
            self._retrieved.clear()
            if place.agent:
                self._agents.address(new, completion, place)
        elif span.kind == "retrieval":
            history.steps += mark(list(self._documents(span)), span.end)
        elif span.kind != "tool":
            returned = untyped.produced(span, self._outside)
            steps = [Step("context", "span", text, origin=span.name or None) for text in returned + span.stray]
            self.doubtful += steps
            history.steps += mark(steps, span.end)
            self._outside += untyped.fetched(span, returned)
        elif ending:
            history.returned(self.calls[index], results := mark(span.results(), span.end))
            self._outside += [step.text for step in results if step.kind == "result"]
        else:
            self.calls[index] = history.execute(mark([span.call()], span.start)[0])

    def _documents(self, span: Span) -> Iterator[Step]:
        """A reranker, or a retriever that wraps another, returns the same documents again."""
        for body, metadata, origin in documents_in(span.output):
            if body and metadata not in (told := self._retrieved.setdefault(body, set())):
                told |= {metadata, ""}
                self._outside += [body, *metadata.split("\n\n")]
                yield Step("context", "retrieval", f"{body}\n\n{metadata}" if metadata else body, origin=origin)


def _given(span: Span) -> list[Step]:
    return [step for step in span.beside if step.kind != "gap"]


def _trace(path: str, source: str, spans: list[Span], line: int) -> Trace:
    for span in spans:
        if span.kind == "model":
            span.take_request()
    places = _places(spans)
    active = _active(spans, places)
    several = len({places[span.id].agent for span in active} - {None}) > 1
    replay = _Replay()
    history, calls = replay.history, replay.calls
    for span in spans:
        if span.kind == "aside":  # A server's own listing comes first, since it tells where its tools are from.
            history.steps += stamped(replay.offered.new(_given(span)), None, span.line)
    timeline = active + _plain(spans, active, places)
    for *_, ending, index in sorted(_moments(timeline)):
        span = timeline[index]
        replay.add(span, places[span.id] if several else _Place(), index, ending=ending)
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
    described = [step for span in spans for step in stamped(replay.offered.new(_given(span)), None, span.line)]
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
            agent, caller, busy, depth, enclosed = place
            if (parent := by_id.get(link.parent)) and parent.kind in ("tool", "retrieval", "aside"):
                enclosed = enclosed or parent.kind == "aside" or parent.output is not None
            enclosed = enclosed and link.kind != "agent"
            if link.agent and link.agent != agent:
                agent, caller = link.agent, busy or agent
            place = places[link.id] = _Place(agent, caller, agent if link.kind == "tool" else busy, depth + 1, enclosed)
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


def _plain(spans: list[Span], active: list[Span], places: dict[str, _Place]) -> list[Span]:
    """The spans that may have fetched text without saying so, and stand-ins for the unknown events of the others."""
    parents = {span.id: span.parent for span in spans}
    framing: set[str] = set()  # What these return is told by the typed spans within them.
    for span in active:
        key = span.id
        while key in parents and key not in framing:
            framing.add(key)
            key = parents[key]
    plain = []
    for span in spans:
        if span.kind == "aside" or places[span.id].enclosed or _TEMPLATE.search(span.name):
            continue
        if span.kind in ("other", "unknown") and span.id not in framing:
            plain += [span] if span.output or span.stray else []
        elif span.stray:
            plain.append(replace(span, kind="other", output=None, start=span.start - 1, end=0))
    return plain


def _moments(spans: list[Span]) -> Iterator[tuple[int, int, bool, int]]:
    """Sort keys. A model's output is placed at its start, since a streamed call may run before the span ends."""
    for index, span in enumerate(spans):
        end = (span.end, -1) if span.end > span.start else (span.start, index)
        if span.kind in ("model", "tool"):
            yield span.start, index, False, index
        if span.kind != "model":
            yield *end, True, index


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
            if answer == text or (len(answer) >= QUOTABLE and answer in text)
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
