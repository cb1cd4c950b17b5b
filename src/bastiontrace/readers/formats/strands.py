"""The sessions that Strands keeps in a folder or a bucket: a file for each message of each agent."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import time_of
from bastiontrace.readers.dialects import is_message, read_messages
from bastiontrace.readers.log import Log
from bastiontrace.readers.side_files import with_relatives
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_MISSING = "some of the agent's messages are missing; give its whole messages folder"


def sniff(record: dict[str, Any]) -> bool:
    return _is_agent(record) or ("redact_message" in record and is_message(record.get("message")))


def _is_agent(record: dict[str, Any]) -> bool:
    """Its state is not shown to the model, and its summary stands for messages that are still in the folder."""
    return "agent_id" in record and "conversation_manager_state" in record and "messages" not in record


def read(log: Log) -> Iterator[Trace]:
    if _is_agent(next(log.preview(), {})):
        log.idle = True
        return
    records = [record for file in with_relatives(log) for _, record in file.objects()]
    # A guardrail redacts a message after the model has read or written it, so the original counts.
    steps = [
        step
        for record in records
        for step in stamped(read_messages(record.get("message")), time_of(record.get("created_at")), 1)
    ]
    numbers = [record.get("message_id") for record in records]
    if len(records) < 2 or numbers != list(range(len(records))):
        steps.append(Step("damage", "", _MISSING))
    agent = PurePath(log.path).parent.parent
    session = agent.parent.parent.name
    name = f"{session.removeprefix('session_')}/{agent.name.removeprefix('agent_')}"
    yield trace_of(steps, log.path, 1, source="strands", trace_id=name if session.startswith("session_") else None)
