"""The output of `codex exec --json`. It holds neither the prompt, nor a search's results, nor a subagent's work."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import arguments, first, mapping, text_of
from bastiontrace.readers.dialects import parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import Log
from bastiontrace.readers.refusals import is_worded
from bastiontrace.readers.results import result_steps
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_STARTS = {"thread.started": "thread_id", "session.created": "session_id"}
_ITEMS = ("item.started", "item.updated", "item.completed")
_BOOKKEEPING = (*_STARTS, "turn.started", "turn.completed", "turn.failed", "item.plan.delta", "error")
_GAP = "`codex exec --json` does not hold {}; read the run's rollout in ~/.codex/sessions"


def sniff(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    if kind in _ITEMS:
        return type(record.get("item")) is dict
    return type(kind) is str and kind in _STARTS and _STARTS[kind] in record


def read(log: Log) -> Iterator[Trace]:
    start, thread = 0, None
    steps: list[Step] = []
    running: dict[str, Step] = {}
    for line, record in log.objects():
        kind = text_of(record.get("type"))
        if kind in _STARTS and (named := record.get(_STARTS[kind])) != thread:  # A resumed run keeps its id.
            if steps:
                yield trace_of(steps, log.path, start, source="codex_exec", trace_id=thread)
            start, thread, steps = line, named, []
        start = start or line
        if kind in _ITEMS and (item := mapping(record.get("item"))):
            steps += stamped(item_steps(item, kind == "item.completed", running), None, line)
        elif kind in _STARTS:
            running.clear()  # Each run numbers its items from 0.
        elif kind not in _BOOKKEEPING:
            steps += stamped(foreign.unknown_record(kind or "record", record), None, line)
    if start:
        yield trace_of(steps, log.path, start, source="codex_exec", trace_id=thread)


def item_steps(item: dict[str, Any], is_done: bool, running: dict[str, Step]) -> list[Step]:
    kind, call_id = text_of(first(item, "type", "item_type")), text_of(item.get("id"))
    if kind in ("reasoning", "todo_list", "error"):
        return []
    if kind in ("agent_message", "assistant_message", "plan", "user_message"):
        role = "user" if kind == "user_message" else "assistant"
        return parts.said(role, text_of(item.get("text"))) if is_done else []
    if not (use := _tool_use(kind, item)):
        return foreign.unknown_record(kind or "item", item)
    name, args, output, missing = use
    steps = []
    if call := running.pop(call_id, None):
        call.args = args  # A search's query is known only at its end.
    else:
        steps.append(
            call := Step("call", name, "", call_id or None, args, mcp_server=text_of(item.get("server")) or None)
        )
    if not is_done:
        running[call_id] = call
        return [*steps, foreign.document(name, output)] if text_of(output) else steps
    if item.get("status") == "declined":
        steps.append(Step("refusal", id=call_id))
    # What a tool itself returned is no refusal. Codex's own words about an MCP call are in `error`.
    steps += [step for step in result_steps(name, output, call_id or None) if item.get("error") or not is_worded(step)]
    return [*steps, Step("gap", name, _GAP.format(missing))] if missing else steps


def _tool_use(kind: str, item: dict[str, Any]) -> tuple[str, dict[str, Any], Any, str] | None:
    """The tool, its arguments, its output, and what the log lacks."""
    if kind == "command_execution":
        missing = "" if "aggregated_output" in item else "this command's output"
        return "exec_command", {"command": item.get("command")}, item.get("aggregated_output"), missing
    if kind == "file_change":
        return "apply_patch", {"changes": item.get("changes")}, "", ""
    if kind == "web_search":
        args: dict[str, Any] = {key: item[key] for key in ("query", "action") if key in item}
        return kind, args, item.get("results"), "a search's results"
    if kind == "collab_tool_call":
        states = list(mapping(item.get("agents_states")).values())
        return text_of(item.get("tool")), {"prompt": item.get("prompt")}, states, "what a subagent read and did"
    if kind == "mcp_tool_call":
        result, error = item.get("result"), item.get("error")
        output = [*(result.values() if type(result) is dict else [result]), mapping(error).get("message", error)]
        missing = "this tool's result" if result is None and error is None else ""
        return text_of(item.get("tool")), arguments(item.get("arguments")), output, missing
    return None
