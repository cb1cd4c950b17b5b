"""Chats that an app keeps as a tree, in which an edit or a new try starts a branch."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from bastiontrace.readers.content import first, mapping, text_of
from bastiontrace.readers.log import objects_in

KEYS = frozenset({"history", "mapping", "messagesTree"})


def messages_in(chat: dict[str, Any]) -> list[Any]:
    """The messages of every branch, since a call on an abandoned one ran too. None are found in a flat chat."""
    if type(history := chat.get("history")) is dict and "currentId" in history:  # Open WebUI
        return _in_order(mapping(history.get("messages")))
    if "current_node" in chat:  # ChatGPT, whose root has no message
        nodes = _in_order(mapping(chat.get("mapping")))
        return list(filter(None, (node.get("message") if type(node) is dict else node for node in nodes)))
    found, waiting = [], objects_in(chat.get("messagesTree") or [])[::-1]  # LibreChat
    while waiting:
        if type(message := waiting.pop()) is dict:
            waiting += objects_in(message.get("children") or [])[::-1]
            message = {key: value for key, value in message.items() if key != "children"}
        found.append(message)
    return found


def _in_order(nodes: dict[str, Any]) -> list[Any]:
    """Each node after its parent, and each branch whole, oldest first. A broken link costs no node its place."""
    children: defaultdict[str | None, list[str]] = defaultdict(list)
    for key in sorted(nodes, key=lambda key: _time(mapping(nodes[key]))):
        parent = text_of(first(mapping(nodes[key]), "parentId", "parent"))
        children[parent if parent in nodes else None].append(key)
    placed: dict[str, Any] = {}
    waiting = [*children[None], *nodes][::-1]
    while waiting:
        if (key := waiting.pop()) not in placed:
            placed[key] = nodes[key]
            waiting += children[key][::-1]
    return list(placed.values())


def _time(node: dict[str, Any]) -> float:
    time = node.get("timestamp") or mapping(node.get("message")).get("create_time")
    return time if isinstance(time, int | float) else 0
