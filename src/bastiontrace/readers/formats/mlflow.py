"""MLflow's traces, in versions 2 and 3. Every attribute is JSON text, sometimes twice over."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import first, mapping, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.jsontext import UNDECODABLE, decode, parsed
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.nested import each_within
from bastiontrace.readers.spans.assembly import traces_of
from bastiontrace.readers.spans.span import Span, nanoseconds
from bastiontrace.readers.spans.vocabulary import describe, kind_named

_KINDS = {"CHAT_MODEL": "llm", "WORKFLOW": "chain", "TASK": "chain"}


def sniff(record: dict[str, Any]) -> bool:
    spans = _spans(_trace_in(next(iter(_listed(record)), record)))
    attributes = mapping(mapping(spans[0]).get("attributes")) if spans else {}
    return "mlflow.spanType" in attributes or "mlflow.traceRequestId" in attributes


def _listed(record: dict[str, Any]) -> list[Any]:
    return traces if type(traces := record.get("traces")) is list else []


def _trace_in(item: Any) -> dict[str, Any]:
    """A row of `search_traces` holds the trace in a column."""
    return mapping(mapping(item).get("trace")) or mapping(item)


def _spans(trace: dict[str, Any]) -> list[Any]:
    data = trace.get("data")
    return spans if type(spans := (data if type(data) is dict else trace).get("spans")) is list else []


def read(log: Log) -> Iterator[Trace]:
    def one(_: Any, item: Any, line: int) -> Trace:
        trace = _trace_in(item)
        if not (raw := _spans(trace)):
            raise ValueError("it holds no spans")
        name = first(mapping(first(trace, "info", "trace_info")), "trace_id", "request_id")
        name = text_of(name or _decoded(mapping(raw[0].get("attributes")).get("mlflow.traceRequestId")))
        return next(traces_of(log, [_span(span, name, line) for span in raw], "mlflow", keep_all=True))

    return each_within(log, _listed, one)


def _decoded(value: Any) -> Any:
    try:
        return decode(value) if type(value) is str else value
    except UNDECODABLE:
        return value


def _span(raw: dict[str, Any], trace: str, line: int) -> Span:
    attributes = {key: _decoded(value) for key, value in raw["attributes"].items()}
    kind = text_of(attributes.get("mlflow.spanType")).strip('"')
    events = [
        (text_of(event.get("name")), mapping(event.get("attributes"))) for event in objects_in(raw.get("events") or [])
    ]
    span = Span(
        trace,
        text_of(raw.get("span_id") or mapping(raw.get("context")).get("span_id")),
        text_of(first(raw, "parent_span_id", "parent_id")),
        kind_named(_KINDS.get(kind, kind or "unknown")),
        text_of(raw.get("name")),
        nanoseconds(first(raw, "start_time_unix_nano", "start_time", "start_time_ns")),
        nanoseconds(first(raw, "end_time_unix_nano", "end_time", "end_time_ns")),
        parsed(attributes.get("mlflow.spanInputs")),
        attributes.get("mlflow.spanOutputs"),
        line=line,
        reranks=kind == "RERANKER",
    )
    if span.kind == "tool":
        if span.output is None:
            failures = (details.get("exception.message") for name, details in events if name == "exception")
            span.output = next(failures, "" if "mlflow.spanOutputs" in attributes else None)
        elif (message := mapping(span.output)).get("tool_call_id") == "null":
            span.output = message | {"tool_call_id": None}
    elif span.kind == "model":
        span.model = text_of(attributes.get("mlflow.llm.model") or mapping(span.input).get("model")) or None
    if tools := attributes.get("mlflow.chat.tools"):
        span.beside += definitions(tools)
    others = {key: value for key, value in attributes.items() if not key.startswith("mlflow.")}
    # A streamed reply's pieces are in the span's output too.
    events = [
        event for event in events if span.output is None or not event[0].startswith(("mlflow.chunk", "new_token"))
    ]
    return describe(span, others, events)
