"""A file in no known format: either plainly not a log, or a row that says what was seen."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from bastiontrace.readers import jsontext
from bastiontrace.readers.damage import ENDING, at
from bastiontrace.readers.log import Log

_LOG_NAME = re.compile(rf"\.(jsonl|ndjson|eval){ENDING}", re.IGNORECASE)
_JSON_NAME = re.compile(rf"\.json{ENDING}", re.IGNORECASE)
_CAPTURE_NAME = re.compile(rf"\.(log|out){ENDING}")  # may have a banner before its records
_OTHER_NAME = re.compile(
    r"(\.(md|mdx|rst|adoc|tex|html?|css|svg|pyi?|pyc|ipynb|[cm]?js|[jt]sx|ts|go|rs|rb|java|sh|toml|lock"
    r"|png|jpe?g|gif|webp|pdf|mp[34]|web[am]|docx|xlsx|pptx|od[tsp]|epub|jar|whl|npz|pt)"
    r"|(^|[/\\])(readme|licen[cs]e|changelog)(\.txt)?)$",
    re.IGNORECASE,
)
_APPLE_DOUBLE = b"\0\x05\x16\x07"  # macOS puts one in an archive beside each file, under nearly its name
_LOG_KEY = re.compile(
    rb'"(role|messages|conversations?|events|steps|turns|history|trajectory|spans|observations?'
    rb'|tool|tool_?(calls?|results?|name|use)|trace_?id)"\s*:\s*["\[{]',
    re.IGNORECASE,
)
# Surer signs, good anywhere in a file: in JSON, also within a string or a CSV cell, a repr, YAML or a transcript.
_LOG_SIGN = re.compile(
    rb"""role[\\"']{0,4} ?[:=] ?[\\"']{0,4}(?:user|assistant|tool)\b|gen_ai\.\w"""
    rb"""|(?:tool_(?:calls?|call_id|results?|use|use_id)|call_id|trace_id|traceId)[\\"']{1,4}: ?[\\"'\[{]"""
    rb"""|type[\\"']{1,4}: ?[\\"']{1,4}(?:tool_|function_call|ToolCall|TextMessage)"""
    rb"""|\n(?:Assistant|Observation|Action Input):|\n\[Tool call\] |"totalCalls": ?[1-9]|"jsonrpc": ?"2"""
)
_SEARCHED = 16 * 2**20
_BLOCK = 2**20
# Claude Code leaves such a file behind for a session in which nothing was said.
_SESSION_NAME = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.jsonl$")
_ADVICE = "docs/formats.md lists the formats; name one with --input-format, or write native traces"
_PANDAS = 'it looks like a pandas frame; save it with to_json(orient="records", lines=True), or as Parquet'
# Files that a producer writes beside, or in place of, the one that is read.
_NEAR_MISSES = {
    ("columns", "index", "data"): _PANDAS,
    ("ts", "type", "say"): "it looks like Cline's display; give the api_conversation_history.json beside it",
    ("response", "stats"): "it looks like Gemini CLI's summary; give its saved chat, or its stream-json output",
}

_UNPACK, _DECRYPT, _EXPORT = "unpack it first", "decrypt it first", "export its records as JSON lines"
_CLOSED_BY_MAGIC = {
    b"7z\xbc\xaf\x27\x1c": ("a 7z archive", _UNPACK),
    b"Rar!\x1a\x07": ("a RAR archive", _UNPACK),
    b"\x04\x22\x4d\x18": ("compressed with LZ4", _UNPACK),
    b"\x1f\x9d": ("compressed with `compress`", _UNPACK),
    b"LZIP": ("compressed with lzip", _UNPACK),
    b"\xff\x06\0\0sNaPpY": ("compressed with Snappy", _UNPACK),
    b"age-encryption.org/": ("encrypted", _DECRYPT),
    b"-----BEGIN PGP MESSAGE": ("encrypted", _DECRYPT),
    b"Salted__": ("encrypted", _DECRYPT),
    b"SQLite format 3\0": ("an SQLite database", _EXPORT),
    b"ARROW1": ("an Arrow file", _EXPORT),
    b"Obj\x01": ("an Avro file", _EXPORT),
}
_CLOSED_BY_NAME = {
    r"7z|rar|br|lz[o4]?|zz|snappy|cab|cpio|z\d\d|(zip|7z|gz)\.\d{3}": (
        "an unsupported archive",
        _UNPACK,
    ),
    r"gpg|pgp|age|enc": ("encrypted", _DECRYPT),
    r"pb|binpb|pkl|pickle|msgpack|cbor|bson|orc|arrows?|feather": ("in a binary format that is not read", _EXPORT),
    r"zip|tar|tgz|tbz2|txz|tar\.\w+": ("not the archive that its name says", "copy it again"),
}
_CLOSED_NAME = re.compile(rf"\.({'|'.join(_CLOSED_BY_NAME)})$", re.IGNORECASE)


def is_something_else(log: Log) -> bool:
    """Whether a file that a folder walk came across is documentation, code, a picture or a store of findings."""
    if log.magic.startswith(b'{"'):
        return False
    return bool(_OTHER_NAME.search(log.path)) or log.magic.startswith(_APPLE_DOUBLE) or _is_store(log)


def _is_store(log: Log) -> bool:
    if not log.stream.seekable() or log.is_compressed:
        return False
    if log.is_parquet:
        log.stream.seek(max(0, log.stream.seek(0, io.SEEK_END) - _BLOCK))
        return b"bastiontrace.format" in log.stream.read()
    if _is_duckdb(log):
        log.stream.seek(0)
        return any(b"bastiontrace_store" in block for block in iter(lambda: log.stream.read(_BLOCK), b""))
    return False


def _is_duckdb(log: Log) -> bool:
    return log.magic[8:12] == b"DUCK" and b"\0" in log.magic[12:20]


def closed(log: Log) -> str | None:
    """Why the file cannot be read, if it is a container that may hold logs and that no reader opens."""
    if log.magic.startswith(b'{"'):
        return None
    kind = next((kind for magic, kind in _CLOSED_BY_MAGIC.items() if log.magic.startswith(magic)), None)
    if _is_duckdb(log):
        kind = "a DuckDB database", _EXPORT
    if not kind and (suffix := _CLOSED_NAME.search(log.path)) and not log.fault and not may_be_json(log):
        kind = next(kind for names, kind in _CLOSED_BY_NAME.items() if re.fullmatch(names, suffix[1].lower()))
    return kind and at(log.path, 1, "the file is {}; {}".format(*kind))


def _begins_as_json(log: Log) -> bool:
    return log.opening().lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))


def may_be_json(log: Log) -> bool:
    """Whether a file that a folder walk came across is worth showing to the formats."""
    if log.is_prefixed or _begins_as_json(log) or _LOG_NAME.search(log.path) or _JSON_NAME.search(log.path):
        return True
    return bool(_CAPTURE_NAME.search(log.path) and b'\n{"' in log.opening())


def complaint(log: Log, named: bool) -> str | None:
    """Why the file cannot be read; None if it is to be passed over."""
    opening = log.opening()
    record = next(log.preview(), None)
    line, value, problem = next(log.records(), (1, None, None))
    is_json = bool(_JSON_NAME.search(log.path))
    suspect = named or _LOG_NAME.search(log.path) or _LOG_KEY.search(opening) or (is_json and problem)
    if not suspect and not log.fault:
        rest = [jsontext.dumps(value).encode()] if log.is_document else log.lines
        suspect = _is_full_of_json(log) or shows_a_sign(chain(log.head, rest))
        suspect = suspect or shows_a_sign(text for _, text in log.stderr or ())
    if log.fault:
        return at(log.path, line, log.fault)
    if not opening.strip():
        expected = named or ((suspect or is_json) and not _SESSION_NAME.search(log.path))
        return at(log.path, 1, "the file is empty; check that the logger ran") if expected else None
    if not suspect:
        return None
    if problem:
        return at(log.path, line, f"{problem}. No known format was recognised: {_ADVICE}")
    seen = f"an object with the keys {', '.join(list(record)[:8]):.200}" if record else "no JSON object"
    return at(log.path, line, f"unknown format: saw {seen}; {_way_in(record or {})}")


def _way_in(record: dict[str, Any]) -> str:
    """The nearest thing that is read."""
    if advice := next((advice for keys, advice in _NEAR_MISSES.items() if record.keys() >= set(keys)), None):
        return advice
    if len(record) > 1 and all(type(column) is dict and "0" in column for column in record.values()):
        return _PANDAS
    if place := _place_of_messages(record):
        return f"it has messages under {place:.100}; save each chat as an object with its `messages`, one a line"
    return _ADVICE


def _place_of_messages(value: Any, path: str = "", depth: int = 0) -> str | None:
    from bastiontrace.readers.dialects import is_message

    if type(value) is list and any(map(is_message, value[:5])):
        return path
    inner = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    places = (_place_of_messages(item, f"{path}.{key}", depth + 1) for key, item in islice(inner, 20) if depth < 4)
    return next(filter(None, places), None)


def _is_full_of_json(log: Log) -> bool:
    holding = sum(b'{"' in line for line in log.head)
    return not log.is_document and holding > 1 and 2 * holding >= sum(not line.isspace() for line in log.head)


def shows_a_sign(lines: Iterable[bytes]) -> bool:
    text = bytearray(b"\n")
    for line in lines:
        text += line[:_SEARCHED]
        if len(text) > _SEARCHED:
            break
    return bool(_LOG_SIGN.search(text))
