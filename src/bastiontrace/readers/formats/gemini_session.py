"""Gemini CLI's saved chats: one document, or a header and a line for each new or rewritten message."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import is_media, labels_of, mapping, text_of, time_of
from bastiontrace.readers.dialects import harness, parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.jsontext import dumps
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.results import MEDIA_GAP, missing_from, result_steps
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_NOTICES = ("info", "error", "warning")  # Only the user's screen shows these.
_ATTACHED = re.compile(
    rf"^(?:<session_context>|<hook_context>|{harness.FILES_FOLLOW}|I ran the following shell command:)",
    re.MULTILINE,
)
_REFUSED = re.compile(
    r"\[Operation Cancelled\] Reason: User (did not allow tool call|denied execution\.)"
    r'|Tool execution (for ".{1,200}" )?denied by policy\.'
)
_GAP = "the session does not hold what this tool gave the model; export the run's telemetry with prompts logged"


class _Session:
    """A rewrite adds to a message and takes nothing away: what was rewound or masked later had still been read."""

    def __init__(self, line: int, header: dict[str, Any]) -> None:
        self.line, self.header = line, header
        self.labels: dict[str, str] = {}
        self._messages: dict[str | int, tuple[list[Step], list[Step]]] = {}  # what was said, and all else
        self._seen: set[tuple[Any, ...]] = set()

    def add(self, message: dict[str, Any], line: int) -> None:
        key = text_of(message.get("id")) or len(self._messages)
        said, rest = self._messages.setdefault(key, ([], []))
        self.labels = self.labels or labels_of(model=message.get("model"))
        steps = stamped(_message(message), time_of(message.get("timestamp")), line)
        said[:] = [step for step in steps if step.kind == "say"] or said
        # A call or a result may come again in another message, so its own id counts before the message's.
        marks = [(step.id or key, step.kind, step.name, step.text, dumps(step.args)) for step in steps]
        for step, mark in zip(steps, marks, strict=True):
            if step.kind != "say" and mark not in self._seen:
                rest.append(step)
                if step.id:
                    self._seen.add(mark)
        self._seen.update(marks)

    def steps(self) -> list[Step]:
        steps = [step for said, rest in self._messages.values() for step in (*said, *rest)]
        answered = {step.id for step in steps if step.kind == "result" and step.id}
        return [step for step in steps if not (step.text is _GAP and step.id in answered)]


def sniff(record: dict[str, Any]) -> bool:
    if "sessionId" in record and ("projectHash" in record or _is_typed(record)):
        return True
    return record.get("type") == "gemini" and "id" in record and "content" in record


def _is_typed(record: dict[str, Any]) -> bool:
    """`logs.json` lists what the user typed, and nothing of what the agent did."""
    return "messageId" in record and type(record.get("message")) is str


def read(log: Log) -> Iterator[Trace]:
    sessions: list[_Session] = []
    for line, record in log.objects():
        if _is_typed(record):
            log.idle = True
            continue
        is_header = "sessionId" in record and "type" not in record
        if not sessions or (is_header and record["sessionId"] != sessions[-1].header.get("sessionId")):
            sessions.append(_Session(line, record if is_header else {}))
        if is_header or type(record.get("$set")) is dict:
            messages = objects_in((record if is_header else record["$set"]).get("messages") or [])
        else:
            messages = [] if "$rewindTo" in record else [record]
        for message in messages:
            sessions[-1].add(message if type(message) is dict else {"value": message}, line)
    for session in sessions:
        name, start = session.header.get("sessionId"), session.header.get("startTime")
        yield trace_of(
            session.steps(),
            log.path,
            session.line,
            source="gemini_session",
            trace_id=name,
            labels=session.labels,
            started_at=start,
        )


def _message(message: dict[str, Any]) -> list[Step]:
    kind = text_of(message.get("type"))
    if kind == "info" and missing_from(message.get("content")):  # A tool's image or PDF follows its result.
        return [Step("gap", "", MEDIA_GAP)]
    if kind not in ("user", "gemini"):
        return [] if kind in _NOTICES else foreign.unknown_record(kind or "record", message)
    role = "user" if kind == "user" else "assistant"
    content = objects_in(message.get("content") or [])
    steps: list[Step] = []
    for index, part in enumerate(content):
        text = part if type(part) is str else text_of(mapping(part).get("text"))
        if role == "user" and (attached := _ATTACHED.search(text)):
            own = text[: attached.start()].strip()
            steps += parts.said(role, own) if own else []
            steps += harness.attached(text[attached.start() :])
            if attached[0].startswith("---"):  # The files follow, each in parts of its own.
                steps += [foreign.document("attachment", _text(file)) for file in content[index + 1 :]]
                break
        elif response := mapping(mapping(part).get("functionResponse")):
            steps += _result(text_of(response.get("name")), parts.id_of(response), [part])
        elif steps and steps[-1].kind in ("result", "gap") and is_media(mapping(part)):
            steps.append(Step("gap", "", MEDIA_GAP))
        else:
            steps += parts.steps_of(role, [part])
    for call in objects_in(message.get("toolCalls") or []):
        steps += _exchange(call) if type(call) is dict else foreign.unknown_record("toolCall", {"value": call})
    return steps


def _exchange(record: dict[str, Any]) -> list[Step]:
    call = parts.call(record)
    if result := record.get("result"):
        steps = _result(call.name, call.id, objects_in(result))
        return [call, *(step for step in steps if step.kind != "refusal" or record.get("status") != "success")]
    return [call, *[Step("gap", call.name, _GAP, call.id)] * (record.get("status") in ("success", "error", None))]


def _result(tool: str, call_id: str | None, content: list[Any]) -> list[Step]:
    outputs: list[Any] = []
    error = ""
    for part in content:
        if answer := mapping(mapping(part).get("functionResponse")):
            response = answer.get("response")
            is_plain = type(response) is dict and response.keys() <= {"output", "error", "content"}
            outputs += [
                *(mapping(response).values() if is_plain else [response]),
                *objects_in(answer.get("parts") or []),
            ]
            error = text_of(mapping(response).get("error"))
        else:
            outputs.append(_text(part))
    return [*[Step("refusal", id=call_id)] * bool(_REFUSED.fullmatch(error)), *result_steps(tool, outputs, call_id)]


def _text(part: Any) -> Any:
    return part["text"] if type(part) is dict and part.keys() == {"text"} else part
