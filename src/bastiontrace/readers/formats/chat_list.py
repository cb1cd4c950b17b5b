"""Chats that an app keeps in a list under a key of its own, as in `{"chats": [{"id": ..., "messages": [...]}]}`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.damage import at, blame
from bastiontrace.readers.dialects import foreign, is_message
from bastiontrace.readers.formats.chat import conversation
from bastiontrace.readers.log import Log
from bastiontrace.readers.nested import each_within

_SHARED = ("tools", "system", "model")  # what an app may give once for all its chats


def sniff(record: dict[str, Any]) -> bool:
    return any(map(_lists_chats, record.values()))


def _lists_chats(value: Any) -> bool:
    chats = (item.get("messages") for item in value[:50] if type(item) is dict) if type(value) is list else ()
    return any(type(messages) is list and any(map(is_message, messages[:5])) for messages in chats)


def _chats(record: dict[str, Any]) -> list[Any]:
    """Each item but the chats in which nothing has been said yet."""
    items = (item for value in record.values() if _lists_chats(value) for item in value)
    return [item for item in items if type(item) is not dict or item.get("messages") != []]


def read(log: Log) -> Iterator[Trace]:
    def one(record: dict[str, Any], chat: Any, line: int) -> Trace:
        trace = conversation({key: record[key] for key in _SHARED if key in record} | chat, log.path, line, {})
        trace.format = "chat_list"
        apart = foreign.beside_messages({key: value for key, value in record.items() if not _lists_chats(value)})
        return blame(trace, [at(log.path, line, step.text) for step in apart])

    return each_within(log, _chats, one)
