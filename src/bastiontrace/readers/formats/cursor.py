"""Cursor's agent transcripts. They hold the calls, but not what the tools returned."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import mapping, text_of, time_of
from bastiontrace.readers.dialects import harness, parts, read_messages
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import Log
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_QUERY = re.compile(r"<user_query>((?:(?!<user_query>).)*)</user_query>\s*\Z", re.DOTALL)
NO_RESULT = "Cursor's transcript does not hold what this tool returned; log it with a hook, as a native trace"
_NO_CALLS = "the agent replied twice in a row, so it made calls that are not logged; log them with a hook"


def sniff(record: dict[str, Any]) -> bool:
    if "type" in record or "content" in record or record.get("role") not in ("user", "assistant"):
        return False
    return type(message := record.get("message")) is dict and type(message.get("content")) is list


def read(log: Log) -> Iterator[Trace]:
    steps: list[Step] = []
    roles = []
    for line, record in log.objects():
        roles.append(record.get("role"))
        steps += stamped(_steps(record), time_of(record.get("timestamp")), line)
    # The first versions to write JSON lines left the calls out too.
    if ("assistant", "assistant") in pairwise(roles) and not any(step.kind == "call" for step in steps):
        steps.append(Step("gap", "calls", _NO_CALLS))
    answers = Counter(step.id for step in steps if step.kind == "result" and step.id)
    for call in [step for step in steps if step.kind == "call"]:
        if answers[call.id or ""] > 0:
            answers[call.id or ""] -= 1
        else:
            steps.append(Step("gap", call.name or "unknown", NO_RESULT, line=call.line))
    yield trace_of(steps, log.path, log.first_line, source="cursor")


def _steps(record: dict[str, Any]) -> list[Step]:
    kind, role = text_of(record.get("type")), text_of(record.get("role"))
    message = mapping(record.get("message"))
    if not role or "content" not in message:
        return [] if kind == "turn_ended" else foreign.unknown_record(kind or "record", record)
    if role != "user" or type(message["content"]) is not list:
        return read_messages([{**message, "role": role}])
    return [step for part in message["content"] for step in from_user(part)]


def from_user(part: Any) -> list[Step]:
    """Only the query is the user's. Cursor puts attached files and terminal output before it."""
    text = text_of(part) if mapping(part).get("type") == "text" else ""
    if not (query := _QUERY.search(text)):
        return parts.steps_of("user", [part])
    before = text[: query.start()].strip()
    return [*(harness.attached(before) if before else ()), *parts.said("user", query[1].strip())]
