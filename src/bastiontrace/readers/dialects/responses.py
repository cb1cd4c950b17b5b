"""Items of OpenAI's Responses API, other than messages."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import arguments, first, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.results import hosted_gap, only_links, result_steps
from bastiontrace.readers.steps import Step

_LISTINGS = ("mcp_list_tools", "additional_tools")
_COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")
_OTHER_CALLS = ("program", "mcp_approval_request")
_OTHERS = frozenset(
    {*_LISTINGS, *_COMPACTIONS, *_OTHER_CALLS}
    | {"reasoning", "compaction_trigger", "mcp_approval_response", "item_reference", "agent_message"}
)
_HOSTED = ("web_search_call", "file_search_call", "mcp_call", "code_interpreter_call", "hosted_tool_call")
_ARGUMENTS = ("arguments", "args", "input", "action", "operation", "queries", "code")
_OUTPUTS = ("output", "outputs", "results", "result", "error")
_BOOKKEEPING = frozenset({"type", "id", "call_id", "callId", "status", "name", "caller", "pending_safety_checks"})
_ENCRYPTED_SUMMARY = "the summary of earlier turns is encrypted; compact with a summary of your own, and log it"
_ENCRYPTED_MESSAGE = "a message from another agent is encrypted; have agents exchange plain text"
_REFERENCE = "an item is given only by its id; log the item itself"


def is_item(kind: str) -> bool:
    return kind.endswith(("_call", "_output", "_call_result")) or kind in _OTHERS


def steps_of(kind: str, item: dict[str, Any]) -> list[Step]:
    call_id = text_of(first(item, "approval_request_id", "call_id", "callId", "tool_call_id", "id")) or None
    if kind.endswith(("_output", "_result")):
        return _output(item, call_id)
    if kind.endswith("_call") or kind in _OTHER_CALLS:
        return _call(kind, item, call_id)
    if kind in _LISTINGS:
        server = text_of(item.get("server_label")) or None
        return definitions([item.get("tools"), {"description": item.get("error")}], server)
    if kind in _COMPACTIONS:
        return compaction(item)
    if kind == "agent_message":
        return agent_message(item)
    if kind == "mcp_approval_response" and item.get("approve") is False:
        return [Step("refusal", id=call_id)]
    if kind == "item_reference" and not (call_id or "").startswith("rs_"):  # Reasoning is never read.
        return [Step("gap", kind, _REFERENCE)]
    return []


def compaction(item: dict[str, Any]) -> list[Step]:
    """A summary that stands in for earlier turns. Anthropic and Pydantic AI write it the same way."""
    if summary := text_of(first(item, "content", "summary")):
        return [Step("memory", "", summary)]
    details = item.get("provider_details")
    encrypted = item.get("encrypted_content") or (type(details) is dict and details.get("encrypted_content"))
    return [Step("gap", "compaction", _ENCRYPTED_SUMMARY)] if encrypted else []


def agent_message(item: dict[str, Any]) -> list[Step]:
    """Agents are named by paths, so a message to a longer path is a parent's task for its child."""
    author, recipient = text_of(item.get("author")) or "unknown", text_of(item.get("recipient"))
    blocks = objects_in(item.get("content"))
    plain = [block for block in blocks if type(block) is not dict or not block.get("encrypted_content")]
    text = text_of(plain) or text_of(first(item, "message", "text"))
    steps = [Step("delegate" if recipient.startswith(f"{author}/") else "reply", "main", text, agent=author)]
    if item.get("encrypted_content") or len(plain) < len(blocks):
        steps.append(Step("gap", "agent_message", _ENCRYPTED_MESSAGE))
    return steps


def _call(kind: str, item: dict[str, Any], call_id: str | None) -> list[Step]:
    name = text_of(item.get("action" if kind == "multi_agent_call" else "name")) or kind.removesuffix("_call")
    if item.get("actions"):
        args = {key: item[key] for key in ("action", "actions") if item.get(key)}
    elif (given := first(item, *_ARGUMENTS)) is not None and kind != "image_generation_call":
        args = arguments(given)
    else:
        args = {key: value for key, value in _fields(item).items() if key not in _OUTPUTS}
    server = text_of(item.get("server_label")) or None
    steps = [Step("call", name, "", call_id, args, repeats=bool(item.get("approval_request_id")), mcp_server=server)]
    # A hosted tool's output is in the item of its call. A generated image is the model's own.
    if kind == "image_generation_call":
        return steps
    if outputs := [item[key] for key in _OUTPUTS if item.get(key) is not None]:
        steps += result_steps(name, outputs, call_id)
        if not only_links(item.get("results")):
            return steps
    return [*steps, hosted_gap(name)] if kind in _HOSTED and item.get("status") != "failed" else steps


def _output(item: dict[str, Any], call_id: str | None) -> list[Step]:
    name = text_of(item.get("name"))
    if "tools" in item:  # what a search for tools found
        found = definitions(item["tools"])
        return [Step("result", name, "\n".join(step.name for step in found), call_id), *found]
    return result_steps(name, item["output"] if "output" in item else _fields(item), call_id)


def _fields(item: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in item.items() if key not in _BOOKKEEPING and value is not None}
