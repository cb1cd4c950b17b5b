"""OpenTelemetry's log records, which may hold the messages that their spans leave out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from bastiontrace.readers.spans.span import Span
from bastiontrace.readers.spans.vocabulary import CHOICE, INFERENCE, ROLE_EVENTS, describe


class LogRecord(NamedTuple):
    trace: str
    span: str
    time: int
    name: str
    details: dict[str, Any]
    line: int


def spans_of(records: list[LogRecord], spans: list[Span]) -> Iterator[Span]:
    """A span for each model call that the records tell of, and for each other record, under the span that it names."""
    owners = {(span.trace, span.id): span for span in spans}
    groups: dict[tuple[str, str], list[LogRecord]] = {}
    for record in sorted(records, key=lambda record: record.time):
        groups.setdefault((record.trace, record.span), []).append(record)
    for key, group in groups.items():
        owner = owners.get(key)
        for call in _calls(group):
            head = call[0]
            span = Span(head.trace, "", head.span, "other", head.name, head.time, call[-1].time, line=head.line)
            span.kind = "model" if _is_message(head) or head.name == INFERENCE else "other"
            typed = span.kind == "model"
            describe(span, head.details, [(record.name, record.details) for record in call])
            if not typed and not span.input and not span.output:
                span.kind = "other"  # It only mentions a model or a tool.
            if owner and owner.kind == span.kind and span.kind in ("model", "tool"):
                given = span.input or owner.input
                span = replace(span, start=owner.start, end=owner.end, input=given, name=owner.name)
            yield span


def _is_message(record: LogRecord) -> bool:
    return record.name == CHOICE or record.name in ROLE_EVENTS


def _calls(records: list[LogRecord]) -> list[list[LogRecord]]:
    """A model call is a run of messages and the choices that end it. Any other record stands alone."""
    calls: list[list[LogRecord]] = []
    messages: list[LogRecord] = []
    for record in records:
        if not _is_message(record):
            calls.append([record])
        elif messages and (record.name == CHOICE or messages[-1].name != CHOICE):
            messages.append(record)
        else:
            calls.append(messages := [record])
    return calls
