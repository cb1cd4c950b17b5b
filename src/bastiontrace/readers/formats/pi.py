"""The sessions of pi and of OpenClaw, which is built on it. Every branch is read, since its calls did run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import first, labels_of, mapping, text_of, time_of
from bastiontrace.readers.dialects import parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.results import result_steps
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

# Entries that the model is not shown, and the events of `--mode json` that `message_end` repeats.
_BOOKKEEPING = frozenset(
    {"session", "model_change", "thinking_level_change", "custom", "label", "session_info"}
    | {"agent_start", "agent_end", "turn_start", "turn_end", "message_start", "message_update"}
    | {"tool_execution_start", "tool_execution_update", "tool_execution_end"}
    | {"queue_update", "session_info_changed", "thinking_level_changed", "auto_retry_start", "auto_retry_end"}
    | {"compaction_start", "auto_compaction_start"}
)
_SUMMARIES = ("compaction", "branch_summary", "compactionSummary", "branchSummary")


def sniff(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    if kind == "session":
        return "id" in record and "cwd" in record
    return kind == "message" and "parentId" in record and "role" in mapping(record.get("message"))


def read(log: Log) -> Iterator[Trace]:
    sessions: list[tuple[int, dict[str, Any], dict[str, str], list[Step]]] = []
    for line, record in log.objects():
        is_header = record.get("type") == "session"
        if is_header or not sessions:
            sessions.append((line, record if is_header else {}, {}, []))
        _, _, labels, steps = sessions[-1]
        if not labels:
            labels |= labels_of(model=record.get("modelId") or mapping(record.get("message")).get("model"))
        steps += stamped(_entry(record), time_of(record.get("timestamp")), line)
    for line, header, labels, steps in sessions:
        yield trace_of(
            steps, log.path, line, source="pi", trace_id=header.get("id"), labels=labels, cwd=header.get("cwd")
        )


def _entry(record: dict[str, Any]) -> list[Step]:
    kind = text_of(record.get("type"))
    if kind in ("message", "message_end") and (message := mapping(record.get("message"))):
        return _message(text_of(message.get("role")), message)
    if kind.endswith("compaction_end"):
        return _message("compaction", result) if (result := mapping(record.get("result"))) else []
    if kind == "custom_message" or kind in _SUMMARIES:
        return _message(kind, record)
    return [] if kind in _BOOKKEEPING else foreign.unknown_record(kind or "record", record)


def _message(role: str, message: dict[str, Any]) -> list[Step]:
    content = message.get("content")
    if role in ("user", "assistant", "system") and content is not None:
        return parts.steps_of(role, objects_in(content))
    if role == "toolResult" and content is not None:
        tool, failed = text_of(message.get("toolName")), message.get("isError") is True
        return result_steps(tool, content, text_of(message.get("toolCallId")) or None, failed=failed)
    if role == "bashExecution":  # The user ran it, so it is not a call of the agent's.
        shown = not message.get("excludeFromContext")
        return [Step("context", "command_output", text_of(message.get("output")))] * shown
    if role in ("custom", "custom_message", "hookMessage"):
        return [Step("hook", text_of(message.get("customType")), text_of(content))]
    if role in _SUMMARIES:
        return [Step("memory", "", text_of(first(message, "summary", "content")))]
    return foreign.unknown_record(role or "message", message)
