"""The native format: a header line, then one event a line. A line that fails its typed decode goes to `repair`."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import compress, islice
from typing import Any

import msgspec
from msgspec.structs import astuple

from bastiontrace.config import limits
from bastiontrace.model.trace import Event, Gap, Header, Message, ToolCall, ToolResult, Trace
from bastiontrace.readers import embedded, repair
from bastiontrace.readers.damage import at, blame, default_id
from bastiontrace.readers.jsontext import UNDECODABLE
from bastiontrace.readers.log import MISSHAPEN, OVERLONG, Log, Record, line_records, misshapen, objects_in, too_large
from bastiontrace.readers.order import settle, sources


class _ExactHeader(Header, frozen=True, gc=False, tag="trace", forbid_unknown_fields=True):
    """An unknown key may be a misspelt `policy`, so it gets a closer look."""

    converted: str = ""  # the mark by which `convert` knows its own output


_Line = tuple[int, bytes]  # with its number
_decode_header = msgspec.json.Decoder(_ExactHeader).decode
_decode_event = msgspec.json.Decoder(Event).decode
_decode_events = msgspec.json.Decoder(Event).decode_lines
_HEADER_FIELDS = len(Header.__struct_fields__)
_NO_POLICY = Header().policy
_LONG_TRACE = 20_000  # lines, from which on a trace is measured before more of it is decoded
_ANY_HEADER = re.compile(rb'(?i)"type"\s*:\s*"\s*trace\s*"')
_ROLES = frozenset({"user", "assistant", "system"})
_TYPE_TRACE = re.compile(rb'"type"\s*:\s*"trace"')
_SHALLOW = 2 * limits.MAX_NESTING  # no shorter line can be nested too deep
_NO_HEADER = "these events have no header, so their policy is unknown; begin each trace with a line of type 'trace'"


def begins_trace(line: bytes) -> bool:
    """Whether the line is a sound header, before which a file can be cut."""
    try:
        return bool(_TYPE_TRACE.search(line)) and line.startswith(b"{") and bool(_decode_header(line))
    except UNDECODABLE:
        return False


def sniff(record: dict[str, Any]) -> bool:
    kind = repair.type_of(record)
    if kind == "trace":
        return "observations" not in record and "spans" not in record and "body" not in record
    return kind is not None and "seq" in record


def read_flawless(path: str, data: bytes) -> Trace | None:
    """The trace, if `data` is exactly one, numbered from 0, with nothing to repair. Most small files are."""
    view, start = memoryview(data), data.find(b"\n") + 1
    try:
        header = _decode_header(view[:start])
        events = _decode_events(view[start:])
    except UNDECODABLE:
        return None
    lines = BytesIO(data).readlines()
    if len(events) != len(lines) - 1:
        return None
    seq = 0
    has_text = False
    for event in events:
        if event.seq != seq:
            return None
        seq += 1
        # The commonest cases of `_is_whole` and `settle` are spelt out: a call for each event costs a fifth more.
        if type(event) is ToolResult:
            if event.source_seq is not None and event.source_seq >= event.seq:
                return None
        elif type(event) is Message and event.content and event.role in _ROLES:
            has_text = True
        elif type(event) is ToolCall and not event.args_from and len(lines[seq]) < _SHALLOW:
            pass
        elif not _is_whole(event, lines[seq]) or max(sources(event), default=-1) >= event.seq:
            return None
    if not (has_text and header.trace_id and (b'"type":"trace"' in lines[0] or _TYPE_TRACE.search(lines[0]))):
        return None
    trace = _trace(header, events, path, 1, range(2, seq + 2))
    return repair.with_clean_policy(trace) if header.canary or header.policy is not _NO_POLICY else trace


def _trace(header: Header, events: Any, path: str | None, line: int, lines: Any) -> Trace:
    fields = astuple(header)[:_HEADER_FIELDS]
    return Trace(fields[1] or default_id(path, line), events, *fields[2:], path, "native", line, lines)  # type: ignore[call-arg]


def _is_whole(event: Event, line: bytes) -> bool:
    """Whether an event that passed its typed decode needs no repair."""
    if type(event) is ToolCall:
        return len(line) < _SHALLOW or line.count(b"[") + line.count(b"{") <= limits.MAX_NESTING
    return type(event) is not Message or (event.role.islower() and (event.role in _ROLES or bool(event.content)))


class _Draft:
    """A trace whose lines are still being read."""

    def __init__(self, path: str | None, line: int, header: Header | None = None) -> None:
        self.path, self.line, self.header = path, line, header
        self.events: list[Event] = []
        self.lines: list[int] = []
        self.unnumbered: set[int] = set()
        self.embedded: set[int] = set()  # those of them that lay within messages
        self.remarks = repair.Remarks()
        self.problems: list[str] = []
        self.gaps: dict[str, Gap] = {}
        self.size = 0
        self.damaged_at = -1  # how many events there were at the last damaged line

    def complain(self, line: int, cause: str) -> None:
        self.problems.append(at(self.path, line, cause))
        self.damaged_at = len(self.events)

    def take(self, line: int, record: Any, problem: str | None = None) -> _Draft:
        """Add one record. The result is the draft that later lines belong to."""
        draft = self
        try:
            if type(record) is not dict:
                problem = problem or "a record is not a JSON object; mend or remove it"
            elif repair.type_of(record) == "trace":
                draft = _Draft(self.path, line, Header())
                draft.header = repair.header(record, draft.remarks)
            else:
                draft = self._take_event(line, record)
        except MISSHAPEN as error:
            problem = misshapen(error)
        draft.problems += [at(self.path, line, cause) for cause in draft.remarks.drain()]
        while self.remarks.gaps:
            tool, cause = self.remarks.gaps.popitem()
            draft.gaps.setdefault(tool, Gap(tool, at(self.path, line, cause)))
        if problem:
            draft.complain(line, problem)
        return draft

    def _take_event(self, line: int, record: dict[str, Any]) -> _Draft:
        draft = self
        record, within = embedded.split(record, self.remarks)
        if event := repair.event(record, self.events[-1].seq if self.events else -1, self.remarks):
            if repair.seq_of(record) is None:
                self._add_unnumbered(line, event)
            else:
                draft = self.add(line, event)
            for inner in embedded.placed(within, event):
                draft.embedded.add(len(draft.events))
                draft._add_unnumbered(line, inner)
        return draft

    def _add_unnumbered(self, line: int, event: Event) -> None:
        self.unnumbered.add(len(self.events))
        self.events.append(event)
        self.lines.append(line)

    def add(self, line: int, event: Event) -> _Draft:
        draft = self
        if self.damaged_at == len(self.events) > 0 and event.seq <= self.events[0].seq:
            draft = _Draft(self.path, line)  # The numbering starts again, so the damaged line was a header.
        draft.events.append(event)
        draft.lines.append(line)
        return draft

    def finish(self) -> Iterator[Trace]:
        if self.header is None and not self.events and not self.problems:
            return
        if self.header is None and self.events:
            self.problems.insert(0, at(self.path, self.lines[0], _NO_HEADER))
        if self.remarks.refused:
            self.events, self.lines, self.unnumbered = [], [], set()
        numbered = [index not in self.unnumbered for index in range(len(self.events))] if self.unnumbered else []
        if self.embedded and (repeats := embedded.repeats(self.events, self.embedded)):
            kept = [index not in repeats for index in range(len(self.events))]
            self.events, self.lines = list(compress(self.events, kept)), list(compress(self.lines, kept))
            numbered = list(compress(numbered, kept))
        trace = _trace(self.header or Header(), self.events, self.path, self.line, self.lines)
        trace.notes += tuple(self.remarks.notes)
        trace.gaps += tuple(self.gaps.values())
        yield settle(blame(repair.with_clean_policy(trace), self.problems), numbered)


def read(log: Log) -> Iterator[Trace]:
    if log.is_document or log.holds_arrays():
        yield from read_records(log.path, log.records(held=True))
        return
    draft = _Draft(log.path, log.first_line)
    number = log.first_line
    source = enumerate(log.lines, log.first_line)
    ahead: deque[_Line] = deque()
    numbered = _with_lookahead(source, ahead)
    for number, line in numbered:
        draft.size += len(line)
        if (
            (number - draft.line == _LONG_TRACE and not _ANY_HEADER.search(line) and not _fits(source, ahead, draft))
            or draft.size > limits.MAX_TRACE_BYTES
            or number - draft.line > limits.MAX_EVENTS
            or len(draft.problems) > limits.MAX_DAMAGED_LINES
        ) and not begins_trace(line):
            following = _next_header(numbered)
            draft.remarks.refused = True
            draft.complain(number, too_large("the trace" if following else "the rest of the file"))
            if following is None:
                break
            number, line = following
        if line.isspace():
            continue
        try:
            event = _decode_event(line)
        except UNDECODABLE:
            pass
        else:
            if _is_whole(event, line):
                if (current := draft.add(number, event)) is not draft:
                    yield from draft.finish()
                    draft = current
                continue
        for current in _drafts(draft, number, line):
            if current is not draft:
                yield from draft.finish()
                draft = current
    if log.fault:
        draft.complain(number, log.fault)
    yield from draft.finish()


def _with_lookahead(source: Iterator[_Line], ahead: deque[_Line]) -> Iterator[_Line]:
    for numbered in source:
        yield numbered
        while ahead:
            yield ahead.popleft()


def _fits(source: Iterator[_Line], ahead: deque[_Line], draft: _Draft) -> bool:
    """Whether the trace ends within the limits. Counting its lines, into `ahead`, is quicker than repairing them."""
    size = draft.size
    for numbered in () if ahead else source:
        ahead.append(numbered)
        if _ANY_HEADER.search(numbered[1]):
            break
        size += len(numbered[1])
        if size > limits.MAX_TRACE_BYTES or numbered[0] - draft.line > limits.MAX_EVENTS:
            ahead.clear()
            return False
    return True


def _next_header(numbered: Iterator[_Line]) -> _Line | None:
    """The search is bounded, since a small archive can unpack without end."""
    size = 0
    for number, line in islice(numbered, 2 * limits.MAX_EVENTS):
        if b"trace" in line and begins_trace(line):
            return number, line
        if (size := size + len(line)) > 4 * limits.MAX_TRACE_BYTES or line is OVERLONG:
            break
    return None


def _drafts(draft: _Draft, number: int, line: bytes) -> Iterator[_Draft]:
    """Take a line that is not simply an event, and give the current draft after each record in it."""
    if begins_trace(line):
        yield _Draft(draft.path, number, _decode_header(line))
        return
    for _, value, problem in line_records(number, line):
        if problem and value is None and _TYPE_TRACE.search(line) and line.count(b'"type"') == 1:
            yield (draft := _Draft(draft.path, number, Header()))
        for record in objects_in(value) or [value]:
            yield (draft := draft.take(number, record, problem))


def read_records(path: str | None, records: Iterable[Record]) -> Iterator[Trace]:
    """The traces in decoded records, or arrays of them."""
    draft = _Draft(path, 1)
    for line, value, problem in records:
        items = objects_in(value)
        if len(items) > limits.MAX_EVENTS:
            items, problem = [None], too_large("the array")
        for index, record in enumerate(items, 1):
            if (current := draft.take(line, record, problem if index == len(items) else None)) is not draft:
                yield from draft.finish()
                draft = current
    yield from draft.finish()
