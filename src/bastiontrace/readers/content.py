"""The text of a message and the arguments of a call, whatever shape they were logged in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from bastiontrace.readers.jsontext import dumps, parsed

_MEDIA = frozenset({"image", "image_url", "input_image", "audio", "input_audio", "video", "blob", "base64"})
_NOT_PROSE = frozenset({"type", "cache_control", "encrypted_content", "signature", "logprobs", "media_type"})
_OPAQUE = re.compile(r"[\w/.+-]{0,40}|(data:[\w/.+-]+;base64,)?[A-Za-z0-9+/=]++", re.ASCII)
_BLOCK_TEXT = ("text", "content", "source", "resource")
_WITHHELD = (
    *("__REDACTED__", "[REDACTED]", "<redacted>", "REDACTED", "redacted-by-litellm"),
    "<truncated due to size exceeding limit>",
)


def text_of(content: Any) -> str:
    """All the text in `content`. Blocks give theirs line by line, and other data stays JSON."""
    if type(content) is str:
        return content
    if content is None:
        return ""
    try:
        return _text_within(content)
    except RecursionError:
        return dumps(content)  # From Python 3.12 on, a decoder nests deeper than a function can.


def _text_within(content: Any) -> str:
    if type(content) is list:
        return "\n".join(filter(None, map(text_of, content)))
    if type(content) is dict and type(kind := content.get("type")) is str:
        if kind in _MEDIA:
            return "\n".join([f"[{kind}]", *prose_in(content)])
        if kind == "text" or any(key in content for key in _BLOCK_TEXT):
            return text_of(
                [list(prose_in(item)) if key in _NOT_PROSE else item or None for key, item in content.items()]
            )
    return dumps(content)


def prose_in(value: Any) -> Iterator[str]:
    """The strings that are neither a label nor encoded bytes. An attacker may have written any field of a result."""
    if type(value) is str and not _OPAQUE.fullmatch(value):
        yield value
    for item in value.values() if type(value) is dict else value if type(value) is list else ():
        yield from prose_in(item)


def is_withheld(content: Any) -> bool:
    """Whether a logger put a placeholder where the content was."""
    return content in _WITHHELD


def arguments(value: Any) -> dict[str, Any]:
    """A call's arguments by name. A lone value is named `input`."""
    value = parsed(value)
    if type(value) is dict:
        return value
    return {} if value is None or value == "" else {"input": value}


def first(record: dict[str, Any], *keys: str) -> Any:
    """The value under the first of `keys` that has one."""
    for key in keys:
        if (value := record.get(key)) is not None and value != "":
            return value
    return None


def mapping(value: Any) -> dict[str, Any]:
    """`value` if it is an object, or the JSON text of one; else an empty one."""
    value = parsed(value)
    return value if type(value) is dict else {}


def labels_of(**values: Any) -> dict[str, str]:
    return {key: text_of(value) for key, value in values.items() if value is not None and value != ""}


def time_of(value: Any) -> str | float | None:
    if type(value) is str:
        return value
    return float(value) if type(value) in (int, float) and abs(value) < 1e30 else None
