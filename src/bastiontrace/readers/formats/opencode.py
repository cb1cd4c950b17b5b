"""OpenCode's export, message list or JSON storage, or a run's events. One part holds a call and its result."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import arguments, first, labels_of, mapping, text_of, time_of
from bastiontrace.readers.dialects import harness, parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.formats import opencode_v2
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.results import MEDIA_GAP, result_steps
from bastiontrace.readers.side_files import with_relatives
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_BOOKKEEPING = frozenset(
    {"step-start", "step-finish", "reasoning", "snapshot", "patch", "agent", "retry", "compaction"}
)
_REFUSED = re.compile(
    r"(Error: )?The user (rejected permission to use|has specified a rule which prevents you from using) this specific"
    r" (tool call|functionality)(\.( You may try again with different parameters\.)?"
    r"| with the following feedback: .*|\. Here are some of the relevant rules \[.*\])",
    re.DOTALL,
)
_SANITIZED = re.compile(r"\[redacted:[\w-]+:[\w-]+\]")
_CLEARED = "[Old tool result content cleared]"
_GAP = "the export does not hold this text; export the session without --sanitize"


class Session:
    def __init__(self, name: str, line: int) -> None:
        self._name, self._line = name, line
        self._labels: dict[str, str] = {}
        self._steps: list[Step] = []
        self._cwd: Any = None

    def add(self, message: Any, line: int) -> None:
        is_v2 = opencode_v2.is_message(message)
        info = message if is_v2 else mapping(mapping(message).get("info"))
        self._labels = self._labels or labels_of(model=info.get("modelID") or mapping(info.get("model")).get("id"))
        self._cwd = self._cwd or mapping(info.get("path")).get("cwd")
        created = time_of(mapping(info.get("time")).get("created"))
        steps = _flagged(opencode_v2.steps_of(message)) if is_v2 else _message(info, message)
        self._steps += stamped(steps, created / 1000 if type(created) is float else created, line)

    def trace(self, path: str) -> Trace:
        return trace_of(
            self._steps, path, self._line, source="opencode", trace_id=self._name, labels=self._labels, cwd=self._cwd
        )


def sniff(record: dict[str, Any]) -> bool:
    if type(info := record.get("info")) is not dict:
        return _is_event(record) or _is_stored(record)
    if type(messages := record.get("messages")) is list:
        return any({"info", "parts"} <= mapping(item).keys() or opencode_v2.is_message(item) for item in messages[:5])
    return "parts" in record and "role" in info


def _is_event(record: dict[str, Any]) -> bool:
    """Whether `opencode run --format json` wrote the record."""
    return "sessionID" in record and "type" in record and ("part" in record or "error" in record)


def _is_stored(record: dict[str, Any]) -> bool:
    return "sessionID" in record and "id" in record and ("messageID" in record or {"role", "time"} <= record.keys())


def _stored(log: Log) -> Trace:
    """A session from a file for each message and for each part."""
    messages: dict[str, dict[str, Any]] = {}
    name = ""
    for file in with_relatives(log):
        if not file.head:
            file.complain(1, "the file is empty; copy it again")
        for _, record in file.objects():
            name = name or text_of(record.get("sessionID"))
            message = messages.setdefault(text_of(first(record, "messageID", "id")), {"parts": []})
            if "messageID" in record:
                message["parts"].append(record)
            else:
                message["info"] = record
    session = Session(name, 1)
    for message in messages.values():
        session.add({"info": {"role": "assistant"}} | message, 1)
    if not all(map(_is_whole, messages.values())):
        log.complain(1, "a message or its parts are missing; give the whole `storage` folder")
    return session.trace(log.path)


def _is_whole(message: dict[str, Any]) -> bool:
    """Only a reply that failed, or was never finished, may have no parts."""
    if not (info := message.get("info")):
        return False
    is_unfinished = info.get("role") == "assistant" and (
        "error" in info or "completed" not in mapping(info.get("time"))
    )
    return bool(message["parts"]) or is_unfinished


def read(log: Log) -> Iterator[Trace]:
    if _is_stored(next(log.preview(), {})):
        return iter([_stored(log)])
    sessions: dict[str, Session] = {}
    name = ""
    for line, record in log.objects():
        if _is_event(record):
            info = {"role": "assistant", "sessionID": record["sessionID"], "time": {"created": record.get("timestamp")}}
            record = {"info": info, "parts": [record["part"]] if "part" in record else []}
        is_export = "messages" in record
        name = text_of(mapping(record.get("info")).get("id" if is_export else "sessionID")) or name
        session = sessions.setdefault(name, Session(name, line))
        for message in objects_in(record["messages"]) if is_export else [record]:
            session.add(message, line)
    return (session.trace(log.path) for session in sessions.values())


def _flagged(steps: list[Step]) -> list[Step]:
    """The steps, and a gap if an export blanked any of them."""
    return steps + [Step("gap", "message", _GAP)] * any(_SANITIZED.match(step.text) for step in steps)


def _message(info: dict[str, Any], message: Any) -> list[Step]:
    role = info.get("role")
    if role not in ("user", "assistant") or type(message.get("parts")) is not list:
        return foreign.unknown_record("message", mapping(message) or {"value": message})
    is_summary = role == "assistant" and info.get("summary") is True
    steps = parts.said("system", system) if (system := text_of(info.get("system"))) else []
    for part in message["parts"]:
        steps += _part(role, part if type(part) is dict else {"value": part}, is_summary)
    return steps


def _part(role: str, part: dict[str, Any], is_summary: bool) -> list[Step]:
    kind = text_of(part.get("type"))
    if kind == "tool" and (state := mapping(part.get("state"))):
        return _exchange(text_of(part.get("tool")), text_of(part.get("callID")) or None, state)
    if kind == "file":  # A text file's content follows in a synthetic part.
        source = text_of(mapping(mapping(part.get("source")).get("text")).get("value"))
        return [Step("context", "attachment", source, origin=text_of(part.get("filename")) or None)] * bool(source)
    if kind not in ("text", "subtask"):
        return [] if kind in _BOOKKEEPING else foreign.unknown_record(kind or "part", part)
    if part.get("ignored") is True or not (text := text_of(first(part, "text", "prompt"))):
        return []
    if _SANITIZED.fullmatch(text):
        return [Step("say", role, text), Step("gap", "message", _GAP)]
    if is_summary:
        return [Step("memory", "", text)]
    return harness.attached(text) if role == "user" and part.get("synthetic") else parts.said(role, text)


def _exchange(tool: str, call_id: str | None, state: dict[str, Any]) -> list[Step]:
    steps = [Step("call", tool, "", call_id, arguments(state.get("input")))]
    status, output = state.get("status"), state.get("output")
    if status in ("pending", "running") and output is None:
        return steps
    if status == "error":
        # A command that was interrupted keeps what it had printed in the metadata.
        output = [state.get("error"), output or mapping(state.get("metadata")).get("output")]
        steps += [Step("refusal", id=call_id)] * bool(_REFUSED.fullmatch(text_of(state.get("error"))))
    steps += result_steps(tool, output, call_id)
    if output is None or output == _CLEARED or _SANITIZED.fullmatch(text_of(output)):
        steps.append(Step("gap", tool, _GAP))
    return steps + [Step("gap", tool, MEDIA_GAP)] * bool(state.get("attachments"))
