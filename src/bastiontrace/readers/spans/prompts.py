"""Decoding a trace's prompts, each of which is usually the one before with a few more messages."""

from __future__ import annotations

from typing import Any

import msgspec

from bastiontrace.readers.jsontext import UNDECODABLE, decode


class _Request(msgspec.Struct):
    messages: msgspec.Raw


_request = msgspec.json.Decoder(_Request).decode


class Prompts:
    """Only the new messages are decoded. The earlier ones are shared between the values, so none may be changed."""

    def __init__(self) -> None:
        self._value: Any = None
        self._head = self._tail = ""  # the last text, cut before the bracket that closes its messages

    def decode(self, text: str) -> Any:
        if more := self._added(text):
            last = self._value
            value = last + more if type(last) is list else last | {"messages": last["messages"] + more}
            end = len(text) - len(self._tail)
        elif not (end := _end_of_messages(text, value := decode(text))):
            return value
        self._value, self._head, self._tail = value, text[:end], text[end:]
        return value

    def _added(self, text: str) -> Any:
        head, tail = self._head, self._tail
        if not (head and text.startswith(",", len(head)) and text.startswith(head) and text.endswith(tail)):
            return None
        try:
            return decode(f"[{text[len(head) + 1 : -len(tail)]}]")
        except UNDECODABLE:
            return None


def _end_of_messages(text: str, value: Any) -> int:
    """Where the closing bracket is; 0 if there are no messages, or it is in doubt."""
    if type(value) is list:
        return text.rindex("]") if value else 0
    if type(value) is not dict or type(messages := value.get("messages")) is not list or not messages:
        return 0
    listed = bytes(_request(text).messages).decode()
    start = text.find(listed)
    return start + len(listed) - 1 if text.find(listed, start + 1) < 0 else 0
