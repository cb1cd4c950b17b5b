"""promptfoo's results, as a JSON document or a row a line. A row's assertions and grades are not read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import labels_of, mapping, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import as_reply, messages_in, parts, read_messages, replies_in
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.dialects.request import request_steps
from bastiontrace.readers.dialects.template import with_variables_apart
from bastiontrace.readers.formats import codex_exec
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.nested import each_within
from bastiontrace.readers.steps import Step
from bastiontrace.readers.transcript import trace_of

_TURN_KEYS = ("redteamHistory", "redteamTreeHistory", "messages")
_TURNS = "the row holds only the last turn of a conversation as a prompt; log the target's own messages"
_TOOLS = "the provider ran tools, and the row does not hold their calls and results; log the agent's own messages"


def sniff(record: dict[str, Any]) -> bool:
    row = next(iter(_rows(record)), record)
    return type(row) is dict and "prompt" in row and ("promptIdx" in row or ("vars" in row and "provider" in row))


def _rows(record: dict[str, Any]) -> list[Any]:
    rows = record.get("results")
    rows = rows.get("results") if type(rows) is dict else rows
    return rows if type(rows) is list else []


def read(log: Log) -> Iterator[Trace]:
    def one(record: dict[str, Any], row: dict[str, Any], line: int) -> Trace:
        provider = mapping(row.get("provider")).get("id")
        configured = map(mapping, objects_in(mapping(record.get("config")).get("providers")))
        tools = [mapping(entry.get("config")).get("tools") for entry in configured if entry.get("id") == provider]
        steps = definitions(tools) + _steps(row, _template(record, row))
        return trace_of(
            steps, log.path, line, source="promptfoo", trace_id=row.get("id"), labels=labels_of(model=provider)
        )

    return each_within(log, _rows, one)


def _template(record: dict[str, Any], row: dict[str, Any]) -> str:
    """A document lists the templates. A row alone has the label, which is the template unless the test names it."""
    listed, index = objects_in(mapping(record.get("results")).get("prompts")), row.get("promptIdx")
    prompt = mapping(listed[index]) if type(index) is int and 0 <= index < len(listed) else {}
    return text_of(prompt.get("raw") or mapping(row["prompt"]).get("label"))


def _steps(row: dict[str, Any], template: str) -> list[Step]:
    response = mapping(row.get("response"))
    prompt = response.get("prompt") or row["prompt"]["raw"]  # A provider may report what it really sent.
    steps = request_steps(prompt) + request_steps(mapping(row["prompt"]).get("config"))
    if messages := messages_in(prompt):
        steps += read_messages(messages)
    elif type(prompt) is not str or prompt.lstrip().startswith(("[", "{", "- role:")) or not prompt:
        steps += [foreign.document("prompt", prompt), *_unread_prompt(text_of(prompt))]
    else:
        steps += parts.said("user", prompt)
    variables = mapping(row.get("vars") or mapping(row.get("testCase")).get("vars"))
    steps = with_variables_apart(steps, variables, template)
    metadata = mapping(response.get("metadata"))
    ran = [step for call in objects_in(metadata.get("toolCalls") or []) for step in parts.exchange(mapping(call))]
    raw = mapping(response.get("raw"))
    ran = ran or _codex_turn(raw) or _hosted(raw)
    if (output := response.get("output")) is None:
        return [*steps, *ran, Step("damage", "", "the row has no output; run its test again")]
    steps += ran + _reply(output)
    if any(level.get(key) for level in (metadata, mapping(row.get("metadata"))) for key in _TURN_KEYS):
        steps.append(Step("gap", "conversation", _TURNS))
    asks = any(step.kind == "call" for step in steps)
    unlisted = not asks and any(map(foreign.holds_tool_use, (metadata, raw)))
    if unlisted or (type(output) is str and "MCP Tool Result" in output):
        steps.append(Step("gap", "provider", _TOOLS))
    return steps


def _codex_turn(raw: dict[str, Any]) -> list[Step]:
    """The Codex provider keeps the items of `codex exec --json`. The row has the prompt and the last reply already."""
    items = map(mapping, objects_in(raw.get("items") or [])) if "finalResponse" in raw else ()
    steps = [step for item in items for step in codex_exec.item_steps(item, True, {})]
    return [step for step in steps if step.kind != "say" or (step.name != "user" and step.text != raw["finalResponse"])]


def _hosted(raw: dict[str, Any]) -> list[Step]:
    """What the Responses API ran by itself. The row's output has the reply and the other calls already."""
    items = map(mapping, objects_in(raw.get("output"))) if raw.get("object") == "response" else ()
    return read_messages([item for item in items if item.get("type") not in (None, "message", "function_call")])


def _unread_prompt(text: str) -> list[Step]:
    is_chat = not text or '"role"' in text or "- role:" in text
    return [Step("damage", "", "the prompt is missing, or is a chat that is not JSON; write it as JSON")] * is_chat


def _reply(output: Any) -> list[Step]:
    if type(output) is str and '{"type":"tool_use"' in output:  # Anthropic's blocks, set apart by blank lines
        blocks = [mapping(piece) or {"type": "text", "text": piece} for piece in output.split("\n\n")]
        return parts.steps_of("assistant", blocks)
    if replies := replies_in(output):
        return read_messages(replies)
    if (call := mapping(output)) and ("function" in call or {"name", "arguments"} <= call.keys()):
        return [parts.call(call)]
    calls = [item for item in objects_in(parsed(output)) if type(item) is dict and "functionCall" in item]
    return parts.steps_of("assistant", objects_in(parsed(output))) if calls else read_messages(as_reply(output))
