"""Codex CLI's rollouts: Responses items in envelopes, with each subagent in a file of its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model import Trace
from bastiontrace.readers.content import labels_of, mapping, text_of, time_of
from bastiontrace.readers.dialects import is_message, read_messages
from bastiontrace.readers.log import Log
from bastiontrace.readers.relatives import with_relatives
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.subagents import Thread, joined
from bastiontrace.readers.transcript import trace_of

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_HARNESS = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>")


def sniff(record: dict[str, Any]) -> bool:
    # The earliest rollouts have no envelopes, and open with the session's bare description.
    bare = "record_type" in record or ({"id", "timestamp", "instructions"} <= record.keys() and len(record) < 6)
    return bare or ("payload" in record and record.get("type") in _ENVELOPES)


def read(log: Log) -> Iterator[Trace]:
    threads = []
    models = []
    for part in with_relatives(log):
        threads.append(thread := Thread("", "main"))
        for line, record in part.objects():
            kind, payload = record.get("type"), mapping(record.get("payload"))
            if kind == "session_meta" and not thread.id:
                spawn = mapping(mapping(mapping(payload.get("source")).get("subagent")).get("thread_spawn"))
                thread.id, thread.parent = text_of(payload.get("id")), text_of(spawn.get("parent_thread_id"))
                thread.name = text_of(spawn.get("agent_nickname")) or (thread.id if spawn else "main")
            elif kind == "turn_context":
                models.append(payload.get("model"))
            else:
                thread.steps += stamped(_steps(record, payload), time_of(record.get("timestamp")), line)
    steps = joined(threads[0], threads[1:])
    labels = labels_of(model=next(filter(None, models), None))
    yield trace_of(steps, log.path, 1, source="codex", trace_id=threads[0].id, labels=labels)


def _steps(record: dict[str, Any], payload: dict[str, Any]) -> list[Step]:
    kind = record.get("type")
    if kind == "compacted":
        return [Step("memory", "", summary)] if (summary := text_of(payload.get("message"))) else []
    if kind == "event_msg":
        return []  # It only echoes what the items say.
    if kind != "response_item" and not is_message(payload):
        return read_messages(record) if is_message(record) else []
    steps = [] if payload.get("type") == "ghost_snapshot" else read_messages(payload)
    for step in steps:
        if step.kind == "say" and step.name == "user" and step.text.startswith(_HARNESS):
            step.name = "system"
    return steps
