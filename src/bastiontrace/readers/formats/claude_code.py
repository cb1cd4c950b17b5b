"""Claude Code's transcripts: Anthropic messages among bookkeeping, with each subagent in a file of its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model import Trace
from bastiontrace.readers.content import first, labels_of, mapping, text_of, time_of
from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.log import Log
from bastiontrace.readers.relatives import with_relatives
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.subagents import Thread, joined
from bastiontrace.readers.transcript import trace_of

_MAIN = "main"
_OWN_KEYS = ("sessionId", "parentUuid", "leafUuid", "isSnapshotUpdate", "parent_tool_use_id")
# All that a session holds when nothing was said in it.
_IDLE = (
    "summary",
    "system",
    "progress",
    "attachment",
    "file-history-snapshot",
    "queue-operation",
    "permission-mode",
    "last-prompt",
    "custom-title",
    "ai-title",
    "agent-name",
)
_ATTACHED_FILES = ("file", "edited_text_file", "mcp_resource", "selected_lines_in_ide", "diagnostics")


def sniff(record: dict[str, Any]) -> bool:
    if "session_id" in record and "uuid" in record:  # --output-format stream-json
        return record.get("type") in ("system", "user", "assistant")
    return "type" in record and "role" not in record and any(key in record for key in _OWN_KEYS)


def read(log: Log) -> Iterator[Trace]:
    opening = list(log.preview())
    threads: dict[str, Thread] = {}
    parents: dict[str, str] = {}
    seen: set[str] = set()
    session = model = None
    for part in with_relatives(log):
        for line, record in part.objects():
            if (uuid := text_of(record.get("uuid"))) and uuid in seen:
                continue  # A resumed session writes its history again.
            seen.add(uuid)
            if not (steps := _steps(record)):
                continue
            sidechain = record.get("agentId") or "subagent" if record.get("isSidechain") else None
            agent = text_of(sidechain or record.get("parent_tool_use_id")) or _MAIN
            thread = threads.setdefault(agent, Thread(agent, agent))
            thread.steps += stamped(steps, time_of(record.get("timestamp")), line)
            if type(outcome := record.get("toolUseResult")) is dict and "agentId" in outcome:
                parents.setdefault(text_of(outcome["agentId"]), agent)
            session = session or first(record, "sessionId", "session_id")
            if model in (None, "<synthetic>"):
                model = mapping(record.get("message")).get("model")
    log.idle = not threads and all(record.get("type") in _IDLE for record in opening)
    if threads:
        for thread in threads.values():
            thread.parent = parents.get(thread.id)
        root = threads.pop(_MAIN if _MAIN in threads else next(iter(threads)))
        yield trace_of(
            joined(root, list(threads.values())),
            log.path,
            1,
            source="claude_code",
            trace_id=session if root.id == _MAIN else f"{text_of(session)}/agent-{root.id}",
            labels=labels_of(model=model),
        )


def _steps(record: dict[str, Any]) -> list[Step]:
    kind = text_of(record.get("type"))
    if kind == "attachment":
        return _attachment(mapping(record.get("attachment")))
    if kind not in ("user", "assistant") and "role" not in mapping(record.get("message")):
        return []
    message = record.get("message")
    if message is None:
        return [Step("damage", "", f"a record of type {kind!r} has no message; mend or remove it")]
    steps = read_messages({"role": kind, **message} if type(message) is dict else {"role": kind, "content": message})
    if record.get("isCompactSummary"):
        return [Step("memory", "", step.text) if step.kind == "say" else step for step in steps]
    if any(step.kind == "result" for step in steps):
        # The harness puts its own reminders beside results, and they quote files.
        for step in steps:
            if step.kind == "say" and step.text.lstrip().startswith("<system-reminder>"):
                step.kind, step.name = "context", "system-reminder"
    return steps


def _attachment(attachment: dict[str, Any]) -> list[Step]:
    kind = attachment.get("type")
    if kind == "queued_command":
        return read_messages({"role": "user", "content": attachment.get("prompt")})
    if kind in _ATTACHED_FILES:
        return [Step("context", text_of(kind), text_of(attachment))]
    if kind == "hook_additional_context":
        return [Step("say", "system", text_of(attachment.get("content")))]
    return []
