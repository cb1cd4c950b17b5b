"""OpenTelemetry spans and log records: OTLP/JSON, a Collector's JSONL, Tempo's or Jaeger's export, or a flat list."""

from __future__ import annotations

import base64
import contextlib
from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import first, labels_of, mapping, text_of
from bastiontrace.readers.log import MISSHAPEN, Log, misshapen, objects_in
from bastiontrace.readers.spans.assembly import traces_of
from bastiontrace.readers.spans.logs import LogRecord, spans_of
from bastiontrace.readers.spans.span import Span, nanoseconds
from bastiontrace.readers.spans.vocabulary import describe

_HOLDERS = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"),
    *("resourceLogs", "resource_logs", "scopeLogs", "scope_logs", "logRecords", "log_records"),
    *("spans", "data", "trace", "traces", "result"),
)
_SPAN_ID = ("spanId", "span_id", "spanID", "context.span_id")
_TRACE_ID = ("traceId", "trace_id", "traceID", "context.trace_id")
_PARENT_ID = ("parentSpanId", "parent_span_id", "parent_id", "parentSpanID", "parentId")
_LOG_KEYS = ("body", "eventName", "event_name", "severityNumber", "severity_number", "timeUnixNano", "time_unix_nano")
_LOG_TIME = (
    "timeUnixNano",
    "time_unix_nano",
    "timestamp",
    "observedTimeUnixNano",
    "observed_time_unix_nano",
    "observed_timestamp",
)
_FAILED = ("STATUS_CODE_ERROR", "ERROR", 2)


def sniff(record: dict[str, Any]) -> bool:
    span = next(_raw_spans(record), {})
    if "resourceSpans" in record or "resourceLogs" in record:
        return True
    return "context" in span or not span.keys().isdisjoint(_SPAN_ID)


def read(log: Log) -> Iterator[Trace]:
    spans: list[Span] = []
    logged: list[LogRecord] = []
    openinference = False
    for line, record in log.objects():
        count = len(spans) + len(logged)
        for raw in _raw_spans(record):
            try:
                attributes = _attributes(raw)
                if _is_log_record(raw):
                    logged.append(_log_record(raw, attributes, line))
                else:
                    spans.append(_span(raw, attributes, line))
                openinference = openinference or "openinference.span.kind" in attributes
            except MISSHAPEN as error:
                log.complain(line, misshapen(error))
        if count == len(spans) + len(logged) and not record.keys() & {
            "resourceSpans",
            "resourceMetrics",
            "resourceLogs",
        }:
            log.complain(line, "a record holds no span; mend or remove it")
    try:
        spans += list(spans_of(logged, spans))
    except MISSHAPEN as error:
        log.complain(logged[0].line, misshapen(error))
    return traces_of(log, spans, "openinference" if openinference else "otel_genai")


def _raw_spans(holder: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if "role" not in holder and ("name" in holder or "operationName" in holder or "attributes" in holder):
        identified = not holder.keys().isdisjoint(_SPAN_ID) or "span_id" in mapping(holder.get("context"))
        if identified or "attributes" in holder:
            yield holder
            return
    for key, value in holder.items():
        for inner in objects_in(value) if key in _HOLDERS else ():
            if type(inner) is dict:
                yield from [inner] if key in ("logRecords", "log_records") else _raw_spans(inner)


def _is_log_record(raw: dict[str, Any]) -> bool:
    return "name" not in raw and "operationName" not in raw and not raw.keys().isdisjoint(_LOG_KEYS)


def _log_record(raw: dict[str, Any], attributes: dict[str, Any], line: int) -> LogRecord:
    body = raw.get("body")
    if type(body) is dict and len(body) == 1 and next(iter(body)).endswith(("Value", "_value")):
        body = _value(body)
    return LogRecord(
        _hex(text_of(first(raw, *_TRACE_ID))),
        text_of(first(raw, *_SPAN_ID)),
        nanoseconds(next((time for time in map(raw.get, _LOG_TIME) if time and time != "0"), 0)),
        text_of(first(raw, "eventName", "event_name") or attributes.get("event.name")),
        attributes | (mapping(body) or {"body": body}),
        line,
    )


def _span(raw: dict[str, Any], attributes: dict[str, Any], line: int) -> Span:
    ids = mapping(raw.get("context")) | raw
    parent = first(raw, *_PARENT_ID) or next((link.get("spanID") for link in raw.get("references") or ()), None)
    start = nanoseconds(first(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime"))
    end = nanoseconds(first(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"))
    span = Span(
        _hex(text_of(first(ids, *_TRACE_ID))),
        text_of(first(ids, *_SPAN_ID)),
        text_of(parent),
        "other",
        text_of(first(raw, "name", "operationName")),
        start,
        end or start + int(raw.get("duration") or 0) * 1000,
        line=line,
        incomplete=bool(int(first(raw, "droppedAttributesCount", "dropped_attributes_count") or 0)),
        labels=labels_of(session=first(attributes, "gen_ai.conversation.id", "session.id")),
    )
    events = [_event(event) for event in first(raw, "events", "span_events", "logs") or ()]
    describe(span, attributes, events)
    status = mapping(raw.get("status"))
    if span.kind == "tool" and span.output is None and first(status, "code", "status_code") in _FAILED:
        raised = [details.get("exception.message") for name, details in events if name == "exception"]
        span.output = text_of(raised or first(status, "message", "description"))
    return span


def _event(event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Jaeger keeps an event's name among its fields."""
    details = _attributes(event)
    return text_of(event.get("name") or details.pop("event", None)), details


def _hex(trace_id: str) -> str:
    """Protobuf's own JSON writes ids in base64."""
    if len(trace_id) == 24 and trace_id.endswith("=="):
        with contextlib.suppress(ValueError):
            return base64.b64decode(trace_id).hex()
    return trace_id.removeprefix("0x")


def _attributes(raw: dict[str, Any]) -> dict[str, Any]:
    logged = first(raw, "attributes", "tags", "fields")
    if type(logged) is list:
        return {pair["key"]: _value(pair.get("value")) for pair in logged}
    columns = {key.removeprefix("attributes."): value for key, value in raw.items() if key.startswith("attributes.")}
    if "span_kind" in raw:  # Phoenix's own exports
        columns.setdefault("openinference.span.kind", raw["span_kind"])
    tree = mapping(logged) | columns
    return dict(_flattened(tree, "")) if {dict, list} & set(map(type, tree.values())) else tree


def _flattened(tree: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Phoenix nests attributes by their dots. Each branch is kept too, since a value may itself be an object."""
    for key, value in tree.items():
        if value is not None:
            yield prefix + key, value
        if type(value) is list and key.endswith(("_messages", "documents", "tool_calls", "contents")):
            yield from _flattened({str(index): item for index, item in enumerate(value)}, f"{prefix}{key}.")
        elif type(value) is dict:
            yield from _flattened(value, f"{prefix}{key}.")


def _value(wrapped: Any) -> Any:
    """An OTLP `AnyValue`, or a Jaeger tag's plain value."""
    if type(wrapped) is not dict:
        return wrapped
    for kind, value in wrapped.items():
        if kind in ("arrayValue", "array_value"):
            return [_value(item) for item in value.get("values") or ()]
        if kind in ("kvlistValue", "kvlist_value"):
            return _attributes({"attributes": value.get("values")})
        if value is not None:
            return value
    return None
