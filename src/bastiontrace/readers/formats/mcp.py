"""MCP's JSON-RPC frames, bare or as a proxy wraps them. A file is one trace, since one model reads every server."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import arguments, first, mapping, text_of, time_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import OVERLONG, Log, objects_in
from bastiontrace.readers.results import missing_from, result_steps
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_CALL = "tools/call"
# A key that the answer to each method has. It tells answers apart when both sides, or two servers, use one id.
_ANSWER_KEYS = {
    _CALL: "content",
    "initialize": "capabilities",
    "server/discover": "supportedVersions",
    "tasks/result": "content",
    "tools/list": "tools",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
    "resources/read": "contents",
    "prompts/list": "prompts",
    "prompts/get": "messages",
    "completion/complete": "completion",
    "roots/list": "roots",
    "elicitation/create": "action",
    "sampling/createMessage": "role",
}
_FROM_SERVER = ("sampling/createMessage", "elicitation/create")
_HOUSEKEEPING = (
    *("ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe", "subscriptions/listen"),
    *("tasks/get", "tasks/list", "tasks/cancel"),
)
_WRAPPERS = ("raw", "message", "msg", "payload", "data", "frame", "body", "request", "response")
_TRAFFIC = re.compile(rb'^\s*\{|"\s*:|jsonrpc|tools/call|Message from ')
_SHORTENED = re.compile(r"\[\d+ chars truncated\]")  # Claude Desktop's mark
_CUT = "the host shortened this result in its log; log the frames with a proxy"
_MOST_RIVALS = 64
_UNANSWERED = "the log has no answer to a request; log both directions, to the end of the session"
_UNASKED = "the log has an answer but not its request; log both directions, from the start of the session"


class _Request(NamedTuple):
    method: str
    name: str  # the tool or resource
    call_id: str
    line: int


def sniff(record: dict[str, Any]) -> bool:
    method = text_of(next(iter(_frames(record)), {}).get("method"))
    return method in _ANSWER_KEYS or method == "notifications/initialized"


def _frames(record: dict[str, Any]) -> list[dict[str, Any]]:
    if "jsonrpc" in record:
        return [record]
    # A logger's `msg` may be only a remark.
    wrapped = (objects_in(parsed(record[key])) for key in _WRAPPERS if key in record)
    return [frame for items in wrapped if all(type(i) is dict and "jsonrpc" in i for i in items) for frame in items]


def _unless_remark(line: bytes) -> bytes:
    """A host's text log also has its own remarks and the server's standard error, which no model reads."""
    return line if _TRAFFIC.search(line) or line is OVERLONG else b"\n"


def read(log: Log) -> Iterator[Trace]:
    steps: list[Step] = []
    waiting: dict[tuple[str, str], list[_Request]] = {}
    servers: dict[str, str] = {}
    cancelled: set[_Request] = set()
    if log.is_prefixed:
        log.lines = map(_unless_remark, log.lines)
    for line, record in log.objects():
        link, ts = text_of(record.get("session_id")), time_of(first(record, "timestamp", "ts"))
        if not (frames := _frames(record)):
            steps += stamped(foreign.unknown_record("record", record), ts, line)
        for frame in frames:
            key = link, repr(frame.get("id"))
            if method := text_of(frame.get("method")):
                params = mapping(frame.get("params"))
                request = _Request(method, text_of(first(params, "name", "uri", "taskId")), str(len(steps)), line)
                if "id" in frame:
                    waiting.setdefault(key, []).append(request)
                elif method == "notifications/cancelled":
                    cancelled.update(waiting.get((link, repr(params.get("requestId"))), ())[-1:])
                steps += stamped(_asked(request, params), ts, line)
                continue
            result = mapping(frame.get("result"))
            if "serverInfo" in result:
                servers[link] = text_of(mapping(result["serverInfo"]).get("name"))
            answered = _take(waiting.get(key, []), result)
            if answered and answered.method == _CALL and "task" in result and "content" not in result:
                # The result comes later, in answer to a request that names the task.
                task = text_of(mapping(result["task"]).get("taskId"))
                waiting.setdefault((link, f"task {task}"), []).append(answered)
                steps += stamped(_outside("task", result), ts, line)
                continue
            if answered and answered.method == "tasks/result":
                answered = _take(waiting.get((link, f"task {answered.name}"), []), result)
            steps += stamped(_answer(answered, frame, result, servers.get(link) or None), ts, line)
    unanswered = (request for requests in waiting.values() for request in requests if request not in cancelled)
    for method, name, _, line in unanswered:
        if method in (_CALL, "resources/read", "prompts/get", "tools/list"):
            steps.append(Step("gap", name if method == _CALL else method, _UNANSWERED, line=line))
    for step in [step for step in steps if "truncated]" in step.text and _SHORTENED.search(step.text)]:
        steps.append(Step("gap", step.name, _CUT, line=step.line))
    yield trace_of(steps, log.path, 1, source="mcp")


def _take(rivals: list[_Request], result: dict[str, Any]) -> _Request | None:
    """The latest request that this result fits, or else the latest."""
    latest = range(len(rivals) - 1, -1, -1)[:_MOST_RIVALS]
    keys = {"role"} if "role" in result and "model" in result else result.keys() or {None}
    index = next((index for index in latest if _ANSWER_KEYS.get(rivals[index].method) in keys), -1)
    return rivals.pop(index) if rivals else None


def _asked(request: _Request, params: dict[str, Any]) -> list[Step]:
    method = request.method
    if method == _CALL:
        return [Step("call", request.name, "", request.call_id, arguments(params.get("arguments")))]
    if method in _FROM_SERVER or method == "notifications/message":
        return _outside(method, params)
    if method in _ANSWER_KEYS or method in _HOUSEKEEPING or method.startswith("notifications/"):
        return []
    return foreign.unknown_record(method, params)


def _answer(request: _Request | None, frame: dict[str, Any], result: dict[str, Any], server: str | None) -> list[Step]:
    outcome = [frame[key] for key in ("result", "error") if frame.get(key) is not None]
    if request is None:
        return [*_outside("answer", outcome), Step("gap", "answer", _UNASKED)]
    method = request.method
    if method == _CALL:
        rest = {
            key: value for key, value in result.items() if key not in ("content", "isError", "resultType") and value
        }
        # Structured content is usually the text again.
        if "structuredContent" in rest:
            text = text_of(result.get("content"))
            if rest["structuredContent"] in ({"result": text}, parsed(text)):
                del rest["structuredContent"]
        content = [result.get("content"), rest or None, frame.get("error")] if result else outcome
        return result_steps(request.name, content, request.call_id, failed=result.get("isError") is True)
    if method in ("initialize", "server/discover") and result:
        return definitions({"description": result.get("instructions")}, server)
    if method == "tools/list" and type(result.get("tools")) is list:
        return definitions(result["tools"], server)
    if method == "sampling/createMessage" and result:
        return read_messages({"role": "assistant", "content": result.get("content")})
    if method in ("roots/list", "elicitation/create") and _ANSWER_KEYS[method] in result:
        return []
    if method in _ANSWER_KEYS or method in _HOUSEKEEPING or "error" in frame:
        return _outside(method, outcome, request.name or server)
    return foreign.unknown_record(method, frame)


def _outside(kind: str, content: Any, origin: str | None = None) -> list[Step]:
    blocks = [content, *(mapping(item).get("messages") for item in objects_in(content))]
    gaps = [Step("gap", kind, cause)] if (cause := missing_from(blocks)) else []
    return [Step("context", kind, text_of(content), origin=origin)] * foreign.carries_text(content) + gaps
