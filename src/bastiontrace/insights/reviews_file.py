"""The reviews file: a YAML list of decisions, which people edit and `review` only ever adds to."""

from __future__ import annotations

import codecs
import re
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
import yaml
from msgspec import Struct, field

from bastiontrace import atomic
from bastiontrace.config import yamlfile
from bastiontrace.errors import BastionError

Decision = Literal["false-alarm", "confirmed"]
_HEADER = "# Decisions on bastiontrace campaigns and findings. Where two cover a passage, the later one counts.\n"
_SHAPE = "each entry is `- id: ID` with `as: false-alarm` or `as: confirmed` under it"
_TEXTS, _LISTS = ("id", "as", "note", "words"), ("destinations", "wordings")
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Review(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`wordings`, `words` and `destinations` say what a campaign was, so that it is known in any store."""

    id: str
    decision: Decision = field(name="as")
    note: str = ""
    destinations: tuple[str, ...] = ()
    wordings: tuple[str, ...] = ()
    words: str = ""


def read_reviews(path: Path) -> list[Review]:
    entries = yamlfile.load(path) or []
    if not isinstance(entries, list):
        raise BastionError(f"{path}, line {_line(path)}: this is no list of reviews; {_SHAPE}")
    for number, entry in enumerate(entries):
        if fault := _fault(entry):
            key, problem = fault
            raise BastionError(f"{path}, line {_line(path, number, key)}: {problem}")
    return msgspec.convert(entries, list[Review])


def _fault(entry: Any) -> tuple[str | None, str] | None:
    """The key at fault, if there is one, and what is wrong with its remedy."""
    if not isinstance(entry, dict):
        return None, f"this is no review; {_SHAPE}"
    for key, value in entry.items():
        if key not in _TEXTS + _LISTS:
            return key, f"a review has no key {key!r}; use {', '.join(_TEXTS + _LISTS)}"
        if key in _TEXTS and not isinstance(value, str):
            return key, f"`{key}` must be one text; put it in quotes, or make an entry for each item"
        if key in _LISTS and not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            return key, f"`{key}` must be a list of texts; write it as [one, two]"
        if key == "as" and value not in get_args(Decision):
            return key, f"{value!r} is no decision; write `as: false-alarm` or `as: confirmed`"
    return next(((None, f"this review has no `{key}`; {_SHAPE}") for key in ("id", "as") if key not in entry), None)


def _line(path: Path, number: int | None = None, key: str | None = None) -> int:
    """Where the document, one of its entries, or a key of that entry stands."""
    node = yaml.compose(yamlfile.read_bytes(path), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    if node and number is not None:
        node = node.value[number]
    if node and key is not None:
        node = next(each for each, _ in node.value if each.value == key)
    return node.start_mark.line + 1 if node else 1


def add_reviews(path: Path, old: list[Review], new: list[Review]) -> None:
    """Append to the file, in its own encoding, line ends and indentation."""
    data = yamlfile.read_bytes(path) if path.exists() else _HEADER.encode()
    encoding = _MARKS.get(data[:2], "utf-8")
    text = data.decode(encoding)
    if not old:
        text = re.sub(r"(?m)^\[\s*\]", "", text)
    dash = re.search(r"(?m)^\ufeff?( *)-\s", text)
    entries = yaml.safe_dump(msgspec.json.decode(msgspec.json.encode(new)), sort_keys=False, width=110)
    added = "".join(f"{dash[1] if dash else ''}{line}\n" for line in entries.splitlines())
    added = "\n" * (text[-1:] not in "\n\ufeff") + added
    text += added.replace("\n", "\r\n") if "\r\n" in text else added
    try:
        with atomic.replacing(path) as unfinished:
            unfinished.write_bytes(text.encode(encoding))
            if not _holds(unfinished, old + new):
                raise BastionError(f"{path}: cannot add to this list, so it is left alone; end it with a `- id:` entry")
    except OSError as error:
        raise BastionError(f"{path}: cannot write: {error.strerror}; check the path and permissions") from None


def _holds(path: Path, reviews: list[Review]) -> bool:
    try:
        return read_reviews(path) == reviews
    except BastionError:
        return False
