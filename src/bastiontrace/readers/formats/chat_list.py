"""Chats that an app keeps in a list under a key of its own, as in `{"chats": [{"id": ..., "messages": [...]}]}`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from bastiontrace.model.trace import Message, ToolCall, ToolResult, Trace
from bastiontrace.readers.content import mapping
from bastiontrace.readers.damage import at, blame
from bastiontrace.readers.dialects import batches, foreign, is_message
from bastiontrace.readers.formats import chat
from bastiontrace.readers.log import Log
from bastiontrace.readers.nested import each_within
from bastiontrace.readers.steps import Step

_SHARED = ("tools", "system", "model")  # what an app may give once for all its chats
_LIST_NAMES = ("chats", "conversations", "sessions", "threads")
_MESSAGE_KEYS = ("messages", "history", "conversation", "conversations")
_SAMPLE = 50
_DEEPEST = 3
_FRAGMENT = "a chat has tool use but no request, like one of LangGraph's streamed updates; log the final state"


def sniff(record: dict[str, Any]) -> bool:
    """Beside messages of the record's own, only a name tells other chats from examples."""
    if any(_holds_chats(record[key]) for key in _LIST_NAMES if key in record):
        return True
    return not chat.sniff(record) and _holds_chats(record)


def _is_chat(item: Any) -> bool:
    if type(item) is dict and batches.is_line(item):
        return True
    lists = map(item.get, _MESSAGE_KEYS) if type(item) is dict else [item]
    return any(type(messages) is list and any(map(is_message, messages[:5])) for messages in lists)


def _listed(value: Any) -> Iterator[Any] | None:
    """The items, if the value is a list of chats or an object with a chat under each id."""
    if type(value) is list:
        return iter(value) if any(map(_is_chat, value[:_SAMPLE])) else None
    if type(value) is dict and value.get("class_name") == "SimpleChatStore":  # LlamaIndex's
        return ({"id": key, "messages": messages} for key, messages in mapping(value.get("store")).items())
    items = list(islice(value.values(), _SAMPLE)) if type(value) is dict else []
    if all(type(item) is dict and not item.keys().isdisjoint(_MESSAGE_KEYS) for item in items) and _listed(items):
        return ({"id": key} | item if type(item) is dict else item for key, item in value.items())
    return None


def _levels(value: Any, depth: int = 0) -> Iterator[Any]:
    """The value, and what it wraps down to the lists of chats."""
    yield value
    if type(value) is dict and depth < _DEEPEST and not _listed(value):
        for inner in value.values():
            yield from _levels(inner, depth + 1)


def _holds_chats(value: Any) -> bool:
    return any(map(_listed, _levels(value)))


def _chats(record: dict[str, Any]) -> list[Any]:
    """Each item but the chats in which nothing has been said yet."""
    items = [item for level in _levels(record) for item in _listed(level) or ()]
    items += [record] * bool(items and _is_chat(record))
    return [item for item in items if type(item) is not dict or item.get("messages") != []]


def read(log: Log) -> Iterator[Trace]:
    known: tuple[Any, list[Step]] = None, []

    def one(record: dict[str, Any], item: Any, line: int) -> Trace:
        nonlocal known
        shared = {key: record[key] for key in _SHARED if key in record}
        trace = chat.conversation(shared | ({"messages": item} if type(item) is list else item), log.path, line, {})
        trace.format = "chat_list"
        if known[0] is not record:
            known = record, _apart(record)
        causes = [step.text for step in known[1]] + [_FRAGMENT] * _is_fragment(trace)
        return blame(trace, [at(log.path, line, cause) for cause in causes])

    return each_within(log, _chats, one)


def _is_fragment(trace: Trace) -> bool:
    is_asked = any(type(event) is Message and event.role != "assistant" for event in trace.events)
    return not is_asked and any(type(event) in (ToolCall, ToolResult) for event in trace.events)


def _apart(record: dict[str, Any]) -> list[Step]:
    """Damage for tool use that is logged beside the chats."""
    wrappers = (level for level in _levels(record) if type(level) is dict and not _listed(level))
    return foreign.beside_messages(
        {key: part for level in wrappers for key, part in level.items() if not _listed(part)}
    )
