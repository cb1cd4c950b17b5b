"""Cursor CLI's `--output-format stream-json`, which, unlike its transcripts, holds what the tools returned."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import arguments, first, labels_of, mapping, prose_in, text_of
from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import Log
from bastiontrace.readers.results import missing_from
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_BOOKKEEPING = ("thinking", "result", "connection", "retry")
_GAP = "the stream does not hold all that this tool read; log it with a hook, as a native trace"


def sniff(record: dict[str, Any]) -> bool:
    if _is_start(record):  # Claude Code's lists its tools.
        return "apiKeySource" in record and "tools" not in record and "uuid" not in record
    return record.get("type") == "tool_call" and "subtype" in record and type(record.get("tool_call")) is dict


def _is_start(record: dict[str, Any]) -> bool:
    return record.get("type") == "system" and record.get("subtype") == "init"


def read(log: Log) -> Iterator[Trace]:
    runs: list[tuple[int, dict[str, Any], list[Step]]] = []
    for line, record in log.objects():
        if not runs or (_is_start(record) and record.get("session_id") != runs[-1][1].get("session_id")):
            runs.append((line, record, []))
        runs[-1][2].extend(stamped(_steps(record), None, line))
    for line, init, steps in runs:
        name, labels = init.get("session_id"), labels_of(model=init.get("model"))
        whole = _whole_replies(steps)
        yield trace_of(whole, log.path, line, source="cursor_stream", trace_id=name, labels=labels, cwd=init.get("cwd"))


def _whole_replies(steps: list[Step]) -> list[Step]:
    """A reply may come in pieces, and then once more whole."""
    out: list[Step] = []
    for is_reply, run in groupby(steps, lambda step: step.kind == "say" and step.name == "assistant"):
        *earlier, last = run
        if is_reply and earlier:
            text = "".join(step.text for step in earlier)
            last.text, earlier = text if text == last.text else text + last.text, []
        out += (*earlier, last)
    return out


def _steps(record: dict[str, Any]) -> list[Step]:
    kind = text_of(record.get("type"))
    if kind in ("user", "assistant") and "content" in (message := mapping(record.get("message"))):
        return read_messages({**message, "role": kind})
    for key, use in mapping(record.get("tool_call")).items():
        if type(use) is dict and (key.endswith("ToolCall") or key == "function"):
            return _exchange(key.removesuffix("ToolCall"), use, record)
    if "tool_call" in record:
        return [Step("damage", "", "a call is in an unknown form; mend it, or write native traces")]
    return [] if kind in _BOOKKEEPING or _is_start(record) else foreign.unknown_record(kind or "record", record)


def _exchange(kind: str, use: dict[str, Any], record: dict[str, Any]) -> list[Step]:
    """A call is logged as it starts and again as it ends. Its name is spelt as in a transcript."""
    name, args = kind[:1].upper() + kind[1:], arguments(first(use, "args", "arguments"))
    server = None
    if kind == "mcp":
        server = text_of(args.get("providerIdentifier")) or "unknown"
        name, args = text_of(first(args, "toolName", "name")) or name, arguments(first(args, "args", "arguments"))
    elif kind == "function":
        name = text_of(use.get("name"))
    call_id = text_of(record.get("call_id") or record["tool_call"].get("toolCallId")) or None
    steps = [Step("call", name, "", call_id, args, repeats=True, mcp_server=server)]
    if record.get("subtype") != "completed":
        return steps
    result = mapping(use.get("result"))
    if "rejected" in result or "permissionDenied" in result:
        steps.append(Step("refusal", id=call_id))
    # An outcome repeats some arguments, and the text that was written.
    outcomes = [
        {key: value for key, value in outcome.items() if value != args.get(key) and "FullFileContent" not in key}
        if type(outcome) is dict
        else outcome
        for outcome in result.values()
    ]
    steps.append(Step("result", name, "\n".join(dict.fromkeys(prose_in(outcomes))), call_id))
    success = mapping(result.get("success"))
    is_unlogged = kind == "read" and "success" in result and not ("content" in success or success.get("isEmpty"))
    cause = _GAP if not result or is_unlogged or kind == "task" else missing_from(outcomes)
    return [*steps, Step("gap", name, cause, call_id)] if cause else steps
