"""LangChain's serialised messages, as messages with a role."""

from __future__ import annotations

from typing import Any

TYPES = frozenset({"human", "ai", "system", "tool", "function", "chat"})


def _kind(name: Any) -> str:
    return str(name).strip().removesuffix("Chunk").removesuffix("Message").lower()


def unwrapped(message: dict[str, Any]) -> dict[str, Any] | None:
    """The message's fields with its role; None if it is not LangChain's."""
    if "lc" in message and type(message.get("kwargs")) is dict and type(message.get("id")) is list and message["id"]:
        kind, fields = _kind(message["id"][-1]), message["kwargs"]
    else:
        kind = _kind(message.get("type"))
        fields = message["data"] if type(message.get("data")) is dict else message
    return {"role": kind, **fields} if kind in TYPES and ("content" in fields or "tool_calls" in fields) else None
