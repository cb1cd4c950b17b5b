"""Items of OpenAI's Responses API, other than messages."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import arguments, first, text_of
from bastiontrace.readers.dialects.parts import id_of
from bastiontrace.readers.steps import Step

_SILENT = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "item_reference")
_HOSTED = ("web_search_call", "file_search_call", "mcp_call", "code_interpreter_call")
_BOOKKEEPING = ("type", "id", "call_id", "status")


def is_item(kind: str) -> bool:
    return kind.endswith(("_call", "_output", "_call_result")) or kind in _SILENT or kind == "compaction"


def steps_of(kind: str, item: dict[str, Any]) -> list[Step]:
    call_id = id_of(item) or text_of(item.get("callId")) or None
    if kind.endswith(("_output", "_result")):
        output = item["output"] if "output" in item else {k: v for k, v in item.items() if k not in _BOOKKEEPING}
        return [Step("result", text_of(item.get("name")), text_of(output), call_id)]
    if not kind.endswith("_call"):
        return []
    name = text_of(item.get("name")) or kind.removesuffix("_call")
    args = arguments(first(item, "arguments", "args", "input", "action", "operation", "queries", "code"))
    steps = [Step("call", name, "", call_id, args)]
    # A hosted tool's output is in the item of its call.
    if (output := first(item, "output", "outputs", "results", "error")) is not None:
        steps.append(Step("result", name, text_of(output), call_id))
    elif kind in _HOSTED:
        steps.append(Step("note", "", f"the log leaves out what a hosted {kind} returned, so that was not searched"))
    return steps
