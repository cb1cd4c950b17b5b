"""Spans, in the order that they happened, to steps."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from msgspec import Struct

from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.spans import untyped
from bastiontrace.readers.spans.documents import documents_in
from bastiontrace.readers.spans.history import QUOTABLE, Call, History, unquote
from bastiontrace.readers.spans.offered import Offered
from bastiontrace.readers.spans.span import Span, seconds
from bastiontrace.readers.steps import Step

_RECENT = 64


class Place(Struct, frozen=True, gc=False):
    """Where a span lies in the tree."""

    agent: str | None = None
    caller: str | None = None  # the agent that handed `agent` its task
    busy: str | None = None  # the agent whose tool is running around it
    depth: int = 0
    enclosed: bool = False  # it works for a span whose own output is all that the model can have seen of it
    aside: bool = False  # it lies within a span of that kind


class Replay:
    """The steps of a trace's spans, which are given in the order of their moments."""

    def __init__(self) -> None:
        self.history, self.offered = History(), Offered()
        self.calls: dict[int, Call] = {}  # by the index of the tool's span
        self.doubtful: list[Step] = []  # from spans that do not say what they are
        self._agents = _Agents()
        self._outside: list[str] = []
        self._retrieved: dict[str, set[str]] = {}  # since the last model call: each document's tellings of metadata

    def add(self, span: Span, place: Place, index: int, *, ending: bool) -> None:
        history, agent = self.history, place.agent
        if span.kind == "model":
            if span.beside:
                history.steps += _marked(self.offered.new(given(span)), span.start, span, agent)
            prompt = _marked(read_messages(history.unheard(span.prompt())), span.start, span, agent)
            completion = _marked(span.completion(), span.end, span, agent)
            new = history.tell(prompt, completion)
            unquote(new, self._outside)
            self._retrieved.clear()
            if agent:
                self._agents.address(new, completion, place)
        elif span.kind == "retrieval":
            history.steps += _marked(list(self._documents(span)), span.end, span, agent)
        elif span.kind != "tool":
            returned = untyped.produced(span, self._outside)
            steps = [Step("context", "span", text, origin=span.name or None) for text in returned + span.stray]
            self.doubtful += steps
            history.steps += _marked(steps, span.end, span, agent)
            self._outside += untyped.fetched(span, returned)
        elif ending:
            history.returned(self.calls[index], results := _marked(span.results(), span.end, span, agent))
            self._outside += [step.text for step in results if step.kind == "result"]
        else:
            self.calls[index] = history.execute(_marked([span.call()], span.start, span, agent)[0])

    def _documents(self, span: Span) -> Iterator[Step]:
        """A reranker, or a retriever that wraps another, returns the same documents again."""
        for body, metadata, origin in documents_in(span.output):
            if body and metadata not in (told := self._retrieved.setdefault(body, set())):
                told |= {metadata, ""}
                self._outside += [body, *metadata.split("\n\n")]
                yield Step("context", "retrieval", f"{body}\n\n{metadata}" if metadata else body, origin=origin)


def given(span: Span) -> list[Step]:
    """The definitions and documents beside a span's messages."""
    return [step for step in span.beside if step.kind != "gap"]


def _marked(steps: list[Step], time: int, span: Span, agent: str | None) -> list[Step]:
    ts = seconds(time or span.start)
    for step in steps:
        step.agent, step.ts, step.line = agent, ts, span.line
    return steps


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

    def address(self, new: list[Step], completion: list[Step], place: Place) -> None:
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
