"""Langfuse's traces: the UI's download, the API's and the SDK's dumps, and exports of one observation a line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import first, labels_of, mapping, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import langchain
from bastiontrace.readers.dialects.request import request_steps
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import Log
from bastiontrace.readers.spans.assembly import traces_of
from bastiontrace.readers.spans.span import Span, nanoseconds
from bastiontrace.readers.spans.vocabulary import describe, kind_named

_ONLY_IDS = "the trace lists only the ids of its observations; fetch it by its own id"
_NEXT_PAGE = "the observations go on in a page that the file lacks; append every page to the one file, in order"


def sniff(record: dict[str, Any]) -> bool:
    record = mapping(next(iter(_listed(record)), None))
    whole = mapping(record.get("trace")) | record
    return _is_observation(record) or (
        type(whole.get("observations")) is list and "id" in whole and "role" not in whole
    )


def _listed(page: dict[str, Any]) -> list[Any]:
    """The items in a page of the API's, or in a session's download."""
    return next((page[key] for key in ("data", "traces") if type(page.get(key)) is list), [page])


def _is_observation(record: dict[str, Any]) -> bool:
    if "parentObservationId" in record or "parent_observation_id" in record:
        return True
    return record.get("type") in ("GENERATION", "SPAN", "TOOL", "AGENT") and bool(first(record, "traceId", "trace_id"))


def read(log: Log) -> Iterator[Trace]:
    spans: list[Span] = []
    pages = _Pages()
    for line, page in log.objects():
        start = len(spans)
        for record in _listed(page):
            if _is_observation(record):
                spans.append(_span(record, "", line))
                continue
            trace = mapping(record.get("trace")) or record
            name = text_of(trace.get("id"))
            observations = record.get("observations") or trace.get("observations") or []
            spans.append(root := _span({**trace, "type": "SPAN", "startTime": trace.get("timestamp")}, name, line))
            root.labels = labels_of(task=trace.get("name"), session=first(trace, "sessionId", "session_id"))
            if any(type(observation) is not dict for observation in observations):
                root.lacks("observations", _ONLY_IDS)
            root.id = f"trace {name}"
            spans += [_span(observation, name, line) for observation in observations if type(observation) is dict]
        if "data" in page and all(map(_is_observation, _listed(page))):
            pages.add(mapping(page.get("meta")), spans[start:])
    for span in pages.unfinished():
        span.lacks("next_page", _NEXT_PAGE)
    return traces_of(log, spans, "langfuse", keep_all=True)


class _Pages:
    """Pages of observations. Any trace in a listing may go on in a page that the file lacks."""

    def __init__(self) -> None:
        self._open: list[Span] = []  # since the last page that had no cursor
        self._numbered: dict[str, tuple[list[Span], set[Any], Any]] = {}

    def add(self, meta: dict[str, Any], spans: list[Span]) -> None:
        if type(total := first(meta, "totalPages", "total_pages")) is int:
            listing = text_of([total, first(meta, "totalItems", "total_items")])
            held, numbers, _ = self._numbered.setdefault(listing, ([], set(), total))
            held += spans
            numbers.add(text_of(meta.get("page")))
        elif meta.get("cursor"):
            self._open += spans
        else:
            self._open = []

    def unfinished(self) -> list[Span]:
        short = [span for held, numbers, total in self._numbered.values() if len(numbers) < total for span in held]
        return self._open + short


def _span(observation: dict[str, Any], trace: str, line: int) -> Span:
    span = Span(
        trace or text_of(first(observation, "traceId", "trace_id")),
        text_of(observation.get("id")),
        text_of(first(observation, "parentObservationId", "parent_observation_id")),
        kind_named(observation.get("type")),
        text_of(observation.get("name")),
        nanoseconds(first(observation, "startTime", "start_time")),
        nanoseconds(first(observation, "endTime", "end_time")),
        _decoded(observation.get("input")),
        _decoded(observation.get("output")),
        model=text_of(first(observation, "model", "provided_model_name")) or None,
        line=line,
    )
    # LangChain's older integration logs a tool, and a retriever, as a plain span.
    if span.kind == "other" and (langchain.unwrapped(mapping(span.output)) or {}).get("role") == "tool":
        span.kind = "tool"
    elif (
        span.kind == "other" and type(span.output) is list and span.output and "page_content" in mapping(span.output[0])
    ):
        span.kind = "retrieval"
    if span.kind == "tool" and span.output is None and observation.get("level") == "ERROR":
        span.output = text_of(first(observation, "statusMessage", "status_message"))
    metadata = mapping(observation.get("metadata"))
    if span.kind == "model":
        settings = mapping(first(observation, "modelParameters", "model_parameters"))
        named = mapping(first(observation, "toolDefinitions", "tool_definitions"))
        tools = [{"name": name, **mapping(tool)} for name, tool in named.items()]
        span.beside += request_steps(settings) + definitions([metadata.get("tools"), *tools])
    return describe(span, mapping(metadata.get("attributes")), [])


def _decoded(value: Any) -> Any:
    return None if value == "null" else parsed(value)
