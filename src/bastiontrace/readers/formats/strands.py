"""The sessions that Strands keeps in a folder or a bucket: a file for each message, or a snapshot of them all."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import mapping, time_of
from bastiontrace.readers.dialects import is_message, read_messages
from bastiontrace.readers.log import Log
from bastiontrace.readers.side_files import with_relatives
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_MISSING = "some of the agent's messages are missing; give its whole messages folder"


def sniff(record: dict[str, Any]) -> bool:
    return (
        _is_agent(record) or _is_snapshot(record) or ("redact_message" in record and is_message(record.get("message")))
    )


def _is_snapshot(record: dict[str, Any]) -> bool:
    return "scope" in record and "schema_version" in record and "messages" in mapping(record.get("data"))


def _is_agent(record: dict[str, Any]) -> bool:
    """Its state is not shown to the model, and its summary stands for messages that are still in the folder."""
    return "agent_id" in record and "conversation_manager_state" in record and "messages" not in record


def read(log: Log) -> Iterator[Trace]:
    opening = next(log.preview(), {})
    if _is_snapshot(opening):
        return log.each(lambda record, line: _snapshot(record, log.path, line))
    log.idle = _is_agent(opening)
    return iter([] if log.idle else [_messages(log)])


def _snapshot(record: dict[str, Any], path: str, line: int) -> Trace:
    steps = read_messages(_with_base64(record["data"]["messages"]))
    return trace_of(steps, path, line, source="strands", started_at=record.get("created_at"))


def _with_base64(value: Any) -> Any:
    """Bytes as Bedrock's API has them, without the object that Strands wraps them in."""
    if type(value) is not dict:
        return list(map(_with_base64, value)) if type(value) is list else value
    if value.keys() == {"__bytes_encoded__", "data"}:
        return value["data"]
    return {key: _with_base64(each) for key, each in value.items()}


def _messages(log: Log) -> Trace:
    n_files = 1 + len(log.relatives)
    records = [record for file in with_relatives(log) for _, record in file.objects()]
    # A guardrail redacts a message after the model has read or written it, so the original counts.
    steps = [
        step
        for record in records
        for step in stamped(read_messages(_with_base64(record.get("message"))), time_of(record.get("created_at")), 1)
    ]
    numbers = [record.get("message_id") for record in records]
    if len(records) < 2 or numbers != list(range(max(n_files, len(records)))):
        steps.append(Step("damage", "", _MISSING))
    agent = PurePath(log.path).parent.parent
    session = agent.parent.parent.name
    name = f"{session.removeprefix('session_')}/{agent.name.removeprefix('agent_')}"
    return trace_of(steps, log.path, 1, source="strands", trace_id=name if session.startswith("session_") else None)
