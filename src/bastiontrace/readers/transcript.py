"""Steps to a trace: number them, and tie each result to its call."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from bastiontrace.config import limits
from bastiontrace.config.policy_entries import ALL_CONTENT
from bastiontrace.model.trace import AgentMessage, Context, Event, Gap, Memory, Message, ToolCall, ToolResult, Trace
from bastiontrace.readers import missing_results
from bastiontrace.readers.content import is_withheld, text_of, time_of
from bastiontrace.readers.damage import at, blame, default_id, unread
from bastiontrace.readers.dialects.speakers import as_spoken, from_agent, passed_on
from bastiontrace.readers.dialects.written_calls import with_written_calls
from bastiontrace.readers.jsontext import TOO_DEEP, dumps, too_deep
from bastiontrace.readers.log import too_large
from bastiontrace.readers.order import NOT_CAPTURED, flag_hollow
from bastiontrace.readers.refusals import counts_in
from bastiontrace.readers.results import CITED_GAP
from bastiontrace.readers.steps import Step

_CONTEXTS = {"definition": "tool_definition", "instructions": "instructions", "hook": "hook"}
_READ = ("result", "observation", "context")
_RECENT = 64  # events
_NAMELESS = "a call has no tool's name, or is in an unknown form; mend it, or write native traces"


class _OpenCalls:
    """Calls that await a result. An id finds the latest call that has it; without one, a tool's oldest."""

    def __init__(self) -> None:
        self._by_id: dict[tuple[str | None, str], list[ToolCall]] = {}
        self._by_tool: dict[tuple[str | None, str], deque[ToolCall]] = {}
        self._latest: dict[tuple[str | None, str | None], ToolCall] = {}
        self._answered: set[int] = set()
        self._count = 0
        self._turn: deque[ToolCall] = deque()  # the latest run of calls, for a result with neither id nor name

    def add(self, call: ToolCall, call_id: str | None) -> None:
        self._count += 1
        if call_id:
            self._by_id.setdefault((call.agent, call_id), []).append(call)
            self._latest[call.agent, call_id] = call
        self._by_tool.setdefault((call.agent, call.tool), deque()).append(call)
        if self._turn and self._turn[-1].seq != call.seq - 1:
            self._turn.clear()
        self._turn.append(call)

    def alias(self, call: ToolCall, other_id: str) -> None:
        self._latest[call.agent, other_id] = call

    def latest(self, step: Step) -> ToolCall | None:
        """The last call that has the step's id."""
        return self._latest.get((step.agent, step.id))

    def unanswered(self) -> set[str]:
        """The tools that have a call with no result."""
        if len(self._answered) == self._count:
            return set()
        return {call.tool for calls in self._by_tool.values() for call in calls if call.seq not in self._answered}

    def answer(self, result: Step) -> ToolCall | None:
        if result.id and (same_id := self._by_id.get((result.agent, result.id))):
            # Calls made together under one id are answered in order.
            index = len(same_id) - 1
            while index > max(0, len(same_id) - 64) and same_id[index - 1].seq == same_id[index].seq - 1:
                index -= 1
            self._answered.add((call := same_id.pop(index)).seq)
            return call
        waiting = self._by_tool.get((result.agent, result.name)) if result.name else None if result.id else self._turn
        while waiting:
            if (call := waiting.popleft()).seq not in self._answered:
                self._answered.add(call.seq)
                return call
        return None


def trace_of(
    steps: Sequence[Step],
    path: str,
    line: int,
    *,
    source: str,
    trace_id: Any = None,
    labels: dict[str, str] | None = None,
    started_at: Any = None,
    cwd: Any = None,
    notes: Iterable[str] = (),
) -> Trace:
    """The trace of a log in the format `source`."""
    if len(steps) > limits.MAX_EVENTS:
        return unread(path, line, [at(path, line, too_large("the trace"))], source)
    events: list[Event] = []
    lines = []
    problems = []
    gaps: dict[tuple[str, str], Gap] = {}
    resent: set[tuple[str, str, str]] = set()
    remarks = dict.fromkeys(notes)
    calls = _OpenCalls()
    tool = "unknown"  # that of the last result
    placeholders = []
    opener = passed = None
    steps = with_written_calls(steps)
    for step in steps:
        if step.name == "user" and step.kind == "say":
            opener = opener or step
            step = as_spoken(step, opener) if step.origin else step
        elif step.origin and step.kind == "say":
            passed = passed_on(steps) if passed is None else passed
            step = from_agent(step) if id(step) in passed else step
        seq, kind, agent, ts = len(events), step.kind, step.agent, step.ts
        if kind == "say":
            events.append(Message(seq, step.name, step.text, agent=agent, ts=ts))
        elif kind == "call":
            if step.repeats and calls.latest(step):
                continue
            if not step.name:
                problems.append(at(path, step.line or line, _NAMELESS))
            if too_deep(args := step.args or {}):
                problems.append(at(path, step.line or line, TOO_DEEP))
                args = {"input": dumps(args)}
            call = ToolCall(seq, step.name or "unknown", args, mcp_server=step.mcp_server, agent=agent, ts=ts)
            events.append(call)
            calls.add(call, step.id)
        elif kind == "result" or kind == "observation":
            if step.repeats and any(type(it) is ToolResult and it.content == step.text for it in events[-_RECENT:]):
                continue
            asked = calls.answer(step)
            tool, source_seq = (asked.tool, asked.seq) if asked else (step.name or "unknown", None)
            events.append(ToolResult(seq, tool, step.text, source_seq, agent=agent, ts=ts))
            if is_withheld(step.text):
                cause = f"the result of {tool!r} was withheld; {NOT_CAPTURED}"
                gaps.setdefault((tool, cause), Gap(tool, at(path, step.line or line, cause)))
            elif step.text.startswith(missing_results.PLACEHOLDERS) or tool == missing_results.ARTIFACT_TOOL:
                placeholders.append((tool, step))
        elif kind == "approval":
            if asked := calls.latest(step):
                calls.alias(asked, step.name)
            continue
        elif kind == "refusal":
            if counts_in(source, step) and (refused := calls.latest(step)):
                events[refused.seq] = replace(refused, verdict="blocked")
            continue
        elif kind == "gap":
            name = step.name or (asked.tool if (asked := calls.latest(step)) else tool)
            gaps.setdefault((name, step.text), Gap(name, at(path, step.line or line, step.text)))
            continue
        elif kind == "definition" or kind == "instructions":
            if (key := (kind, step.name, step.text)) in resent:
                continue
            resent.add(key)
            events.append(_other(seq, step))
        elif kind == "damage":
            problems.append(at(path, step.line or line, step.text))
            continue
        elif kind == "note":
            remarks[step.text] = None
            continue
        else:
            events.append(_other(seq, step))
        lines.append(step.line or line)
    if (cited := ("citations", CITED_GAP)) in gaps and (len(gaps) > 1 or any(map(_is_source, steps))):
        del gaps[cited]
    lacking = list(missing_results.replaced(placeholders, steps)) if placeholders else []
    if open_tools := calls.unanswered():
        lacking += missing_results.unanswered(steps, open_tools.difference(name for name, _ in gaps))
    for step in lacking:
        gaps.setdefault((step.name, step.text), Gap(step.name, at(path, step.line or line, step.text)))
    if _is_all_withheld(steps):
        cause = f"the content was withheld; {NOT_CAPTURED}"
        gaps[ALL_CONTENT, cause] = Gap(ALL_CONTENT, at(path, line, cause))
    trace = Trace(
        text_of(trace_id) or default_id(path, line),
        events,
        source,
        labels=labels or {},
        started_at=time_of(started_at) or (events[0].ts if events else None),
        notes=tuple(remarks),
        gaps=tuple(gaps.values()),
        cwd=cwd if type(cwd) is str else None,
        path=path,
        format=source,
        line=line,
        event_lines=lines,
    )
    return flag_hollow(blame(trace, problems))


def _is_source(step: Step) -> bool:
    return step.kind in _READ and step.name != "citation"


def _is_all_withheld(steps: Sequence[Step]) -> bool:
    withheld = False
    for step in steps:
        if step.kind not in ("definition", "gap", "note") and not (withheld := is_withheld(step.text)):
            break
    return withheld


def _other(seq: int, step: Step) -> Event:
    if step.kind == "memory":
        return Memory(seq, step.text, "summary", agent=step.agent, ts=step.ts)
    if step.kind == "context":
        return Context(seq, step.name, step.text, None, step.origin, agent=step.agent, ts=step.ts)
    if kind := _CONTEXTS.get(step.kind):
        return Context(seq, kind, step.text, step.name or None, step.origin, agent=step.agent, ts=step.ts)
    return AgentMessage(seq, step.agent or "main", step.name or "main", step.text, step.kind, ts=step.ts)
