"""LangSmith's runs: listed, exported or nested, or as the posts and patches that its SDK sends."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import first, mapping, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects.request import request_steps
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.spans.assembly import traces_of
from bastiontrace.readers.spans.span import Span, nanoseconds
from bastiontrace.readers.spans.vocabulary import kind_named

_HOLDERS = ("runs", "post", "patch", "child_runs")
_CHILDREN = "the run has child runs that the file lacks; export every run of the trace"
_NEXT_PAGE = "the runs go on in a page that the file lacks; append every page to the one file, in order"


def sniff(record: dict[str, Any]) -> bool:
    return next(_runs(record), None) is not None


def _runs(record: Any, parent: dict[str, Any] | None = None) -> Iterator[dict[str, Any]]:
    if type(record) is not dict:
        return
    if "run_type" in record or "dotted_order" in record:
        inherited = {"parent_run_id": parent.get("id"), "trace_id": first(parent, "trace_id", "id")} if parent else {}
        yield (parent := inherited | {key: value for key, value in record.items() if value is not None})
    for key in _HOLDERS:
        for inner in objects_in(record[key]) if key in record else ():
            yield from _runs(inner, parent)


def read(log: Log) -> Iterator[Trace]:
    runs: dict[object, tuple[int, dict[str, Any]]] = {}
    more = False
    for line, record in log.objects():
        more = bool(mapping(record["cursors"]).get("next")) if "cursors" in record else more
        if not (found := list(_runs(record))) and "cursors" not in record:
            log.complain(line, "a record holds no run; mend or remove it")
        for run in found:
            merged = runs.setdefault(text_of(run.get("id")) or len(runs), (line, {}))[1]
            merged |= {key: value for key, value in run.items() if value or key not in merged}
    ordered = sorted(runs.values(), key=lambda entry: text_of(entry[1].get("dotted_order")))
    spans = [_span(run, line) for line, run in ordered]
    for span, (_, run) in zip(spans, ordered, strict=True):
        children = objects_in(first(run, "direct_child_run_ids", "child_run_ids") or [])
        if more:
            span.lacks("next_page", _NEXT_PAGE)
        elif any(text_of(child) not in runs for child in children):
            span.lacks("child_runs", _CHILDREN)
    return traces_of(log, spans, "langsmith", keep_all=True)


def _span(run: dict[str, Any], line: int) -> Span:
    metadata = mapping(mapping(run.get("extra")).get("metadata"))
    outputs = mapping(run.get("outputs")) or run.get("outputs") or None
    if type(outputs) is dict and list(outputs) == ["output"]:
        outputs = "" if outputs["output"] is None else outputs["output"]
    kind = kind_named(run.get("run_type"))
    span = Span(
        text_of(first(run, "trace_id", "parent_run_id", "id")),
        text_of(run.get("id")),
        text_of(run.get("parent_run_id") or objects_in(run.get("parent_run_ids"))[-1:]),
        kind,
        text_of(run.get("name")),
        nanoseconds(run.get("start_time")),
        nanoseconds(run.get("end_time")),
        run.get("inputs") or None,
        run.get("error") if outputs is None and kind == "tool" else outputs,
        agent=text_of(metadata.get("lc_agent_name")) or None,
        model=text_of(metadata.get("ls_model_name")) or None,
        line=line,
    )
    if kind == "model":
        span.beside += request_steps(mapping(run.get("extra")).get("invocation_params"))
    elif kind == "tool":
        span.beside += definitions(
            {"name": span.name, "description": mapping(run.get("serialized")).get("description")}
        )
    return span
