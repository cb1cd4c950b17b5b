"""Gemini CLI's `--output-format stream-json`. It logs what the terminal showed of a result, not what the model read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import arguments, labels_of, mapping, text_of, time_of
from bastiontrace.readers.dialects import parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import Log
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

# The terminal shows at most a summary of what the first read, and the second have nothing from outside to show.
_SUMMARISED = frozenset(
    [
        *("read_file", "read_many_files", "web_fetch", "google_web_search", "activate_skill"),
        *("list_directory", "glob", "grep_search", "search_file_content"),
        *("read_mcp_resource", "list_mcp_resources", "get_internal_docs", "invoke_agent"),
    ]
)
_SILENT = frozenset(["run_shell_command", "write_file", "replace", "write_todos", "save_memory"])
_GAP = "stream-json does not hold what this tool gave the model; export the run's telemetry with prompts logged"


def sniff(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    if kind == "init":
        return "session_id" in record and "model" in record
    if kind == "message":
        return record.get("delta") is True and "timestamp" in record
    return kind in ("tool_use", "tool_result") and "tool_id" in record


def read(log: Log) -> Iterator[Trace]:
    runs: list[tuple[int, dict[str, Any], list[Step]]] = []
    tools: dict[str, str] = {}
    pieces: list[str] = []  # of the reply that is being streamed
    for line, record in log.objects():
        kind = record.get("type")
        if kind == "init" or not runs:
            _end_reply(runs[-1][2] if runs else [], pieces)
            runs.append((line, record if kind == "init" else {}, []))
        steps = runs[-1][2]
        is_piece = kind == "message" and record.get("delta") is True
        if not is_piece:
            _end_reply(steps, pieces)
        if not (is_piece and pieces):
            steps += stamped(_steps(record, tools), time_of(record.get("timestamp")), line)
        if is_piece:
            pieces.append(text_of(record.get("content")))
    _end_reply(runs[-1][2] if runs else [], pieces)
    for line, init, steps in runs:
        labels = labels_of(model=init.get("model"))
        yield trace_of(steps, log.path, line, source="gemini_stream", trace_id=init.get("session_id"), labels=labels)


def _end_reply(steps: list[Step], pieces: list[str]) -> None:
    if pieces:
        steps[-1].text = "".join(pieces)
        pieces.clear()


def _steps(record: dict[str, Any], tools: dict[str, str]) -> list[Step]:
    kind, call_id = text_of(record.get("type")), text_of(record.get("tool_id"))
    if kind == "message":
        role, text = text_of(record.get("role")), text_of(record.get("content"))
        return [Step("say", "assistant", text)] if record.get("delta") is True else parts.said(role, text)
    if kind == "tool_use":
        tools[call_id] = text_of(record.get("tool_name"))
        return [Step("call", tools[call_id], "", call_id or None, arguments(record.get("parameters")))]
    if kind == "tool_result":
        tool, error = tools.get(call_id, ""), mapping(record.get("error"))
        text = text_of(record.get("output")) or text_of(error.get("message"))
        is_missing = record.get("status") != "error" and (tool in _SUMMARISED or not (text or tool in _SILENT))
        refusals = [Step("refusal", id=call_id)] * (error.get("type") in ("policy_violation", "tool_not_registered"))
        return [*refusals, Step("result", tool, text, call_id or None), *[Step("gap", tool, _GAP)] * is_missing]
    return [] if kind in ("init", "result", "error") else foreign.unknown_record(kind, record)
