"""The text of a message and the arguments of a call, whatever shape they were logged in."""

from __future__ import annotations

import re
from base64 import urlsafe_b64decode
from collections.abc import Iterator
from typing import Any

from bastiontrace.readers.jsontext import dumps, parsed

_MEDIA = frozenset(
    {"image", "image_url", "input_image", "image-data", "image-url", "image-file-id", "computer_screenshot"}
    | {"audio", "input_audio", "video", "blob", "base64", "file-data", "file-url", "file-id"}
    | {"input_file", "binary", "audio-url", "video-url", "document-url", "uploaded-file", "inputImage"}
    | {"document_url"}
)
_FILES = (
    "file",
    "document",
    "uri",
    "pdf",
    "media",
    "text-plain",
)  # media when they hold bytes or an address in place of text
_FILE_KEYS = ("file_data", "file_id", "base64", "data", "mime_type", "mediaType", "modality", "source_type")
_KEYED_MEDIA = ("inline_data", "inlineData", "file_data", "fileData", "image", "video", "audio", "document")
_MEDIA_HINTS = frozenset({"kind", "blob", *_KEYED_MEDIA})
_TEXT = re.compile(r"\S\s+\S|[^\0-\x7f]")
_NOT_PROSE = frozenset({"type", "cache_control", "encrypted_content", "signature", "logprobs", "media_type"})
_OPAQUE = re.compile(r"[\w/.+-]{0,40}|(data:[\w/.+-]+;base64,)?[A-Za-z0-9+/=]++", re.ASCII)
# Any image shows within its first 100 characters that it is no text.
_BASE64_HEAD = re.compile(r"(?:data:[\w/.+;=-]+;base64,)?((?>[\w+/-]{4}){8,25}+)", re.ASCII)
_BASE64_REST = re.compile(r"((?>[\w+/-]{4})*+(?:[\w+/-]{2,3})?)={0,2}", re.ASCII)
_WORDS = re.compile(r"[^\0-\x08\x0e-\x1f\ufffd]+")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BLOCK_TEXT = ("text", "content", "source", "resource")
_QUESTION = re.compile(
    r"(user|customer|human)?(query|question|prompt|request|task|instructions?|inquiry|utterance)|user(message|input)"
)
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
    if type(content) is dict:
        kind = content.get("type")
        if kind != "text" and is_media(content):
            return "\n".join([f"[{kind or 'media'}]", *prose_in(content)])
        if kind == "text" or (type(kind) is str and any(key in content for key in _BLOCK_TEXT)):
            return text_of(
                [list(prose_in(item)) if key in _NOT_PROSE else item or None for key, item in content.items()]
            )
    return dumps(content)


def is_media(block: dict[str, Any]) -> bool:
    """Whether a block is an image, audio or a file, which the model takes in as something other than text."""
    if type(kind := block.get("type")) is str:
        if kind not in _FILES:
            return kind in _MEDIA or block.get("file_type") in ("image", "pdf")
        if type(inner := first(block, "source", "file")) is dict:
            return inner.get("type") not in ("text", "content") and not first(inner, "text", "content")
        is_link = block.keys() == {"type", "url"}  # With more keys, it may be an entry in a listing.
        return is_link or (not first(block, "text", "content") and any(map(block.get, _FILE_KEYS)))
    if _MEDIA_HINTS.isdisjoint(block):
        return False
    if type(kind := block.get("kind")) is str and kind in _MEDIA:  # Pydantic AI
        return "media_type" in block or "force_download" in block
    if "blob" in block:  # an MCP resource
        return "uri" in block
    inner = mapping(first(block, *_KEYED_MEDIA))  # Gemini and Bedrock
    source = mapping(inner.get("source"))
    return bool(first(inner, "mime_type", "mimeType") or first(source, "bytes", "s3Location", "location"))


def is_prose(text: str) -> bool:
    """Whether a string is words, as against a label, a time or an id."""
    return bool(_TEXT.search(text))


def prose_in(value: Any) -> Iterator[str]:
    """The strings that are neither a label nor encoded bytes. An attacker may have written any field of a result."""
    if type(value) is str and (text := _text_file(value) or (not _OPAQUE.fullmatch(value) and value)):
        yield text
    for item in value.values() if type(value) is dict else value if type(value) is list else ():
        yield from prose_in(item)


def _text_file(value: str) -> str | None:
    """What a file in base64 says, if it is text. Its declared type is often wrong."""
    if not (head := _BASE64_HEAD.match(value)):
        return None
    sample = urlsafe_b64decode(head[1]).decode(errors="replace").rstrip("\ufffd")
    if not (_WORDS.fullmatch(sample) and len(sample) > len(head[1]) // 5) or sample.startswith("%PDF"):
        return None
    rest = _BASE64_REST.fullmatch(value, head.end())
    return urlsafe_b64decode(f"{head[1]}{rest[1]}==").decode(errors="replace") if rest else None


def words_of(name: str) -> set[str]:
    """The words of a name in snake or camel case, in lower case."""
    return {word.lower() for word in _NAME_WORD.findall(name)}


def names_a_question(name: str) -> bool:
    """Whether a variable or parameter of this name holds the user's own words."""
    return _QUESTION.fullmatch(re.sub(r"[\W_]", "", name.lower())) is not None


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
    value = parsed(value) if type(value) is str else value
    return value if type(value) is dict else {}


def labels_of(**values: Any) -> dict[str, str]:
    return {key: text_of(value) for key, value in values.items() if value is not None and value != ""}


def time_of(value: Any) -> str | float | None:
    if type(value) is str:
        return value
    return float(value) if type(value) in (int, float) and abs(value) < 1e30 else None
