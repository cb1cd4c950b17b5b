"""Data in no dialect that we know. It is searched as outside text, but a call within it would be lost."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from bastiontrace.readers.content import first, is_prose, mapping, prose_in, text_of
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.steps import Step

_NAMES = ("name", "tool", "toolName", "tool_name", "function_name", "apiName")
_ARGUMENTS = frozenset({"args", "arguments", "input", "tool_input", "toolInput"})
_ORIGINS = ("url", "uri", "path", "filename", "file_name", "source", "title")
WRAPPERS = frozenset({"metadata", "meta", "extra", "extras", "additional_kwargs"})  # hold more fields of a record
_WORK_KEYS = ("steps", "intermediate_steps", "actions", "observations", "trajectory")
_TOOL_USE_KEY = re.compile(r"(tool|function)[_-]?(call|use|invocation|result|response|output)s?", re.IGNORECASE)


def holds_tool_use(record: dict[str, Any]) -> bool:
    """Whether the record, or one of its values, has the look of a call or a result."""
    return _is_call(record) or any(
        _TOOL_USE_KEY.fullmatch(key) or any(map(_is_call, objects_in(value)))
        for key, value in record.items()
        if value and type(value) in (dict, list)
    )


def _is_call(value: Any) -> bool:
    if type(value) is dict and type(value.get("function")) is dict:
        value = value["function"]
    if type(value) is dict and "latest" in value and "inputs" in value:  # LibreChat's plug-ins
        return True
    if type(value) is not dict or not first(value, *_NAMES):
        return False
    return not _ARGUMENTS.isdisjoint(value) or value.get("type") == "tool"


def steps_of(kind: str, record: dict[str, Any]) -> list[Step]:
    context = document(kind, record)
    return [context, _unread(kind, record)] if holds_tool_use(record) else [context]


def document(kind: str, content: Any) -> Step:
    """Outside text with all its metadata, and the file or URL that the metadata names."""
    return Step("context", kind, text_of(content), origin=origin_of(content))


def origin_of(content: Any) -> str | None:
    fields = content if type(content) is dict else {}
    places = [level.get(key) for key in _ORIGINS for level in (fields, mapping(fields.get("metadata")))]
    if type(source := fields.get("source")) is dict:  # Open WebUI's
        places.append(source.get("name"))
    return next((place for place in places if place and type(place) is str and not place.startswith("data:")), None)


def carries_text(value: Any) -> bool:
    return any(map(is_prose, prose_in(value)))


def unknown_record(kind: str, record: dict[str, Any]) -> list[Step]:
    """Its text is searched. It is a gap too, since who wrote that text and what was done with it are unknown."""
    if holds_tool_use(record):
        return steps_of(kind, record)
    cause = f"a record of the unknown type {kind!r:.60} carries text; log it as a message, a call or a result"
    return [document(kind, record), Step("gap", kind, cause)] if carries_text(record) else []


def beside_messages(record: dict[str, Any]) -> list[Step]:
    """Damage if a run's work is logged apart from its messages. Only names tell, since an answer key has calls too."""
    keys = [key for key, value in record.items() if value and type(value) is list and is_work(key)]
    for wrapper in sorted(WRAPPERS.intersection(record)):
        inner = mapping(record[wrapper]).items()
        keys += [f"{wrapper}.{key}" for key, value in inner if _TOOL_USE_KEY.fullmatch(key) and _lists_objects(value)]
    return [_unread("a record", keys)] if keys else []


def _lists_objects(value: Any) -> bool:
    return type(value) is list and dict in map(type, value)


@lru_cache(maxsize=1024)
def is_work(key: str) -> bool:
    return key in _WORK_KEYS or bool(_TOOL_USE_KEY.fullmatch(key))


def _unread(kind: str, keys: Iterable[str]) -> Step:
    seen = f"{kind:.40}, with the keys {', '.join(keys):.100}"
    return Step("damage", "", f"tool use is logged in an unknown form ({seen}); mend it, or write native traces")
