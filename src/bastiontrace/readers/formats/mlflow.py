"""MLflow's traces, in versions 2 and 3. Every attribute is JSON text, sometimes twice over."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import first, mapping, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.jsontext import UNDECODABLE, decode, parsed
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.nested import each_within
from bastiontrace.readers.spans.assembly import traces_of
from bastiontrace.readers.spans.prompts import Prompts
from bastiontrace.readers.spans.span import Kind, Span, nanoseconds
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
        prompts = Prompts()
        return next(traces_of(log, [_span(span, name, line, prompts) for span in raw], "mlflow", keep_all=True))

    return each_within(log, _listed, one)


def _decoded(value: Any, decoder: Callable[[str], Any] = decode) -> Any:
    try:
        return decoder(value) if type(value) is str else value
    except UNDECODABLE:
        return value


@lru_cache(maxsize=256)
def _type_named(logged: str) -> tuple[Kind, bool]:
    """A span's kind, and whether it reranks."""
    name = text_of(_decoded(logged)).strip('"')
    return kind_named(_KINDS.get(name, name or "unknown")), name == "RERANKER"


def _span(raw: dict[str, Any], trace: str, line: int, prompts: Prompts) -> Span:
    """Only the attributes that are read are decoded: the others may hold the whole history once more."""
    attributes = raw["attributes"]
    kind, reranks = _type_named(text_of(attributes.get("mlflow.spanType")))
    span = Span(
        trace,
        text_of(raw.get("span_id") or mapping(raw.get("context")).get("span_id")),
        text_of(raw.get("parent_span_id") or raw.get("parent_id")),
        kind,
        text_of(raw.get("name")),
        nanoseconds(raw.get("start_time_unix_nano") or first(raw, "start_time", "start_time_ns")),
        nanoseconds(raw.get("end_time_unix_nano") or first(raw, "end_time", "end_time_ns")),
        parsed(_decoded(attributes.get("mlflow.spanInputs"), prompts.decode if kind == "model" else decode)),
        _decoded(attributes.get("mlflow.spanOutputs")),
        line=line,
        reranks=reranks,
    )
    events = _events(logged) if (logged := raw.get("events")) else []
    if kind == "tool":
        if span.output is None:
            failures = (details.get("exception.message") for name, details in events if name == "exception")
            span.output = next(failures, "" if "mlflow.spanOutputs" in attributes else None)
        elif (message := mapping(span.output)).get("tool_call_id") == "null":
            span.output = message | {"tool_call_id": None}
    elif kind == "model":
        model = _decoded(attributes.get("mlflow.llm.model")) or mapping(span.input).get("model")
        span.model = text_of(model) or None
    if tools := attributes.get("mlflow.chat.tools"):
        span.beside += definitions(tools)
    if events and span.output is not None:  # A streamed reply's pieces are in the span's output too.
        events = [event for event in events if not event[0].startswith(("mlflow.chunk", "new_token"))]
    others = {}
    for key in attributes:
        if not key.startswith("mlflow."):
            others[key] = _decoded(attributes[key])
    return describe(span, others, events)


def _events(logged: Any) -> list[tuple[str, dict[str, Any]]]:
    return [(text_of(event.get("name")), mapping(event.get("attributes"))) for event in objects_in(logged)]
