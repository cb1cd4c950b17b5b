"""LlamaIndex's `blocks` and Semantic Kernel's `items`, in Python and .NET, as the parts of a message with a role."""

from __future__ import annotations

import re
from typing import Any

from bastiontrace.readers.content import first, mapping, text_of

_TYPE_KEYS = ("block_type", "content_type", "$type")
_KINDS = {"function_result": "tool_result", "cache": "cache-point", "document": "input_file"}
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")


def is_message(message: dict[str, Any]) -> bool:
    items = message.get("blocks") or message.get("items") or message.get("Items")
    if not items:  # LlamaIndex's reply, when its calls are all in `additional_kwargs`
        return "blocks" in message and message.keys() == {"role", "blocks", "additional_kwargs"}
    return type(items) is list and bool(first(message, "role", "Role") and first(mapping(items[0]), *_TYPE_KEYS))


def unwrapped(message: dict[str, Any]) -> dict[str, Any]:
    fields = _fields(message)
    role = fields["role"]
    role = text_of(first(role, "Label", "label") if type(role) is dict else role).lower()
    content = [_part(_fields(item)) for key in ("blocks", "items") for item in fields.pop(key, ())]
    if (text := text_of(fields.get("content"))) and text not in text_of([part.get("text") for part in content]):
        content.insert(0, {"type": "text", "text": text})
    if mapping(fields.pop("metadata", None)).get("__summary__"):  # The rest of it only repeats the response.
        content = [{"type": "compaction", "content": content}]
    # .NET's connectors keep a result as text too.
    results = [text_of(part.get("result")) for part in content if part["type"] == "tool_result"]
    content = [part for part in content if part["type"] != "text" or part.get("text") not in results]
    is_text = len(content) == 1 and content[0]["type"] == "text"
    return fields | {
        "role": role,
        "name": first(fields, "name", "author_name"),
        "tool_call_id": (mapping(fields.get("additional_kwargs")) | fields).get("tool_call_id"),
        "content": content[0].get("text") if is_text else content,
    }


def _part(fields: dict[str, Any]) -> dict[str, Any]:
    kind = _snake(text_of(first(fields, *_TYPE_KEYS))).removesuffix("_content")
    part = {key: value for key, value in fields.items() if key not in _TYPE_KEYS}
    if kind in ("text", "function_call", "function_result"):
        part.pop("metadata", None)
    if "tool_kwargs" in part:
        part["arguments"] = part.pop("tool_kwargs")
    if "function_name" in part:  # The model knows a function by its plug-in too.
        part.setdefault("name", "-".join(filter(None, (part.get("plugin_name"), part["function_name"]))))
    return part | {"type": _KINDS.get(kind, kind)}


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {_snake(key): value for key, value in record.items() if value is not None}


def _snake(name: str) -> str:
    return name if name.islower() else _WORD_BREAK.sub("_", name).lower()
