"""Copilot CLI's `events.jsonl`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import arguments, first, labels_of, mapping, text_of, time_of
from bastiontrace.readers.dialects import parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.results import MEDIA_GAP, result_steps
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_OWN = ("session.start", "user.message", "assistant.message", "tool.execution_start", "tool.execution_complete")
# These repeat another event, or tell the user's screen what the model is not told.
_ECHOES = (
    *("assistant.turn_", "assistant.reasoning", "assistant.intent", "assistant.usage", "assistant.message_"),
    *("assistant.streaming_", "tool.execution_progress", "tool.execution_partial_result", "hook.start", "abort"),
    *("subagent.", "permission.", "pending_messages.", "user_input.", "external_tool.", "exit_plan_mode."),
    *("session.start", "session.resume", "session.shutdown", "session.idle", "session.info", "session.warning"),
    *("session.error", "session.mode", "session.usage_", "session.truncation", "session.compaction_start"),
    *("session.title_", "session.context_changed", "session.plan_changed", "session.task_complete"),
    *("session.workspace_file_changed", "session.snapshot_rewind", "session.tools_updated"),
    *("session.remote_", "session.schedule_", "session.auto", "session.session_limits_", "session.permission"),
    *("session.completion_receipt", "session.fusion_", "assistant.fusion_", "session.binary_asset", "session.canvas."),
    *("tool_search.", "mcp.oauth_", "human_response."),
)
_READ_IF_EPHEMERAL = (*_OWN, "system.message", "system.notification", "skill.invoked", "permission.completed")
_CLIENT_BLOCKS = ("text", "message", "tool_use", "function_call")  # which the message's own fields repeat
_ATTACHMENT_GAP = "the log names an attachment and does not hold its text; have the agent read the file with a tool"


def sniff(record: dict[str, Any]) -> bool:
    return record.get("type") in _OWN and type(record.get("data")) is dict


def read(log: Log) -> Iterator[Trace]:
    start, session, model = 0, dict[str, Any](), None
    steps: list[Step] = []
    for line, record in log.objects():
        kind, data = text_of(record.get("type")), mapping(record.get("data"))
        if kind == "session.start":
            if steps:
                yield _trace(steps, log, start, session, model)
            start, session, model, steps = line, data, None, []
        start, model = start or line, model or first(data, "selectedModel", "newModel", "model")
        if record.get("ephemeral") is True and kind not in _READ_IF_EPHEMERAL:
            continue  # Only `--output-format json` prints these. They are not part of the model's history.
        if kind == "user.message" and record.get("agentId") and not data.get("source"):
            data = {**data, "source": "agent"}
        found = _steps(kind, data) if data else foreign.unknown_record(kind or "record", record)
        steps += stamped(found, time_of(record.get("timestamp")), line)
    if start:
        yield _trace(steps, log, start, session, model)


def _trace(steps: list[Step], log: Log, line: int, session: dict[str, Any], model: Any) -> Trace:
    name, cwd = session.get("sessionId"), mapping(session.get("context")).get("cwd")
    return trace_of(steps, log.path, line, source="copilot_cli", trace_id=name, labels=labels_of(model=model), cwd=cwd)


def _steps(kind: str, data: dict[str, Any]) -> list[Step]:
    text = text_of(data.get("content"))
    if kind == "assistant.message":
        calls = [_call(mapping(request)) for request in objects_in(data.get("toolRequests") or [])]
        steps = _hosted(mapping(data["serverTools"])) if "serverTools" in data else []
        return [*steps, Step("say", "assistant", text), *calls] if text else steps + calls
    if kind in ("tool.execution_start", "tool.user_requested"):
        return [_call(data, repeats=True)]
    if kind == "tool.execution_complete":
        return _result(data)
    if kind == "user.message":
        return _user(text, data)
    if kind == "system.message":
        return parts.said("system", text)
    if kind == "system.notification":
        return [Step("context", "notification", text)]
    if kind == "permission.completed" and text_of(mapping(data.get("result")).get("kind")).startswith("denied"):
        return [Step("refusal", id=text_of(data.get("toolCallId")))]
    if kind in ("skill.invoked", "instruction.update"):
        return [Step("instructions", text_of(data.get("name")), text, origin=text_of(data.get("path")) or None)]
    if kind == "hook.end":
        output = data.get("output")
        return [Step("hook", text_of(data.get("hookType")), text_of(output))] if output else []
    if kind in ("session.compaction_complete", "session.handoff", "session.context_cleared"):
        summary = text_of([data.get(key) for key in ("summaryContent", "summary", "context", "initialMessage")])
        return [Step("memory", "", summary)] if summary else []
    return [] if kind.startswith(_ECHOES) else foreign.unknown_record(kind, data)


def _hosted(tools: dict[str, Any]) -> list[Step]:
    blocks = [block for key in ("items", "rawContentBlocks") for block in objects_in(tools.get(key) or [])]
    return parts.steps_of("assistant", [block for block in blocks if mapping(block).get("type") not in _CLIENT_BLOCKS])


def _call(data: dict[str, Any], repeats: bool = False) -> Step:
    name, call_id = text_of(first(data, "name", "toolName")), text_of(data.get("toolCallId"))
    return Step("call", name, "", call_id or None, arguments(data.get("arguments")), repeats=repeats)


def _result(data: dict[str, Any]) -> list[Step]:
    call_id, result, error = text_of(data.get("toolCallId")) or None, data.get("result"), data.get("error")
    fields = result if type(result) is dict else {}
    output = [fields.get("content", result), fields.get("citableSources"), mapping(error).get("message", error)]
    steps = result_steps("", output, call_id)
    if mapping(error).get("code") in ("denied", "rejected"):
        steps.insert(0, Step("refusal", id=call_id))
    if result is None and error is None:
        steps.append(Step("gap", "", "the log does not hold this tool's result; give the session's events.jsonl"))
    elif fields.get("binaryResultsForLlm"):
        steps.append(Step("gap", "", MEDIA_GAP))
    return steps


def _user(text: str, data: dict[str, Any]) -> list[Step]:
    """The harness, a skill and a parent agent write user messages too, and it adds text around the user's own."""
    is_relayed = data.get("source") not in (None, "", "user")
    steps = [Step("context", "notification", text)] if is_relayed else parts.said("user", text)
    if text_of(data.get("source")).startswith("skill"):
        steps = [Step("instructions", "", text)]
    before, _, after = text_of(data.get("transformedContent")).partition(text or "\0")
    if foreign.carries_text(added := f"{before}{after}".strip()):
        steps.append(Step("context", "reminder", added))
    for attachment in map(mapping, objects_in(data.get("attachments") or [])):
        steps.append(foreign.document("attachment", attachment))
        if attachment.get("type") == "file" and text_of(attachment.get("path")) not in added:
            steps.append(Step("gap", "attachment", _ATTACHMENT_GAP))
    return steps
