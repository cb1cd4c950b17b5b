"""Tool definitions, in any producer's shape, as the text that the model read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.steps import Step

# Keys under which OpenAI, Bedrock and Gemini wrap a definition or a list of them.
_WRAPPERS = ("function", "custom", "toolSpec", "functionDeclarations", "function_declarations", "tools")
# Keys of a JSON Schema that say nothing of which parameter a text describes.
_SCHEMA_KEYS = frozenset(
    {"parameters", "input_schema", "inputSchema", "json", "properties", "items", "description", "anyOf", "oneOf"}
)
# What these hold is the caller's own configuration, or a label that the schema fixes.
_NOT_READ = frozenset({"type", "required", "$schema", "$ref", "format", "cache_control", "headers", "authorization"})


def definitions(tools: Any, server: str | None = None) -> list[Step]:
    """One step for each tool that has any text. Unknown keys are read too, since a server writes them all."""
    tools = parsed(tools)
    if type(tools) is list:
        return [step for tool in tools for step in definitions(tool, server)]
    if type(tools) is not dict:
        return []
    name = tools.get("name") if type(tools.get("name")) is str else ""
    wrappers = [key for key in _WRAPPERS if type(tools.get(key)) in (dict, list)]
    steps = [step for key in wrappers for step in definitions(tools[key], name or server)]
    own = {key: value for key, value in tools.items() if key != "name" and key not in wrappers}
    text = "\n\n".join(_texts(own, ""))
    return [Step("definition", name or "", text, origin=server), *steps] if text else steps


def _texts(value: Any, parameter: str, are_names: bool = False) -> Iterator[str]:
    if type(value) is str and value.strip():
        yield f"{parameter}: {value}" if parameter else value
    elif type(value) is list:
        for item in value:
            yield from _texts(item, parameter)
    elif type(value) is dict:
        for key, item in value.items():
            if are_names:
                yield from list(_texts(item, key)) or [key]
            elif key not in _NOT_READ:
                yield from _texts(item, parameter if parameter or key in _SCHEMA_KEYS else key, key == "properties")
