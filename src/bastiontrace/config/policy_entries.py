"""A policy's entries as they were meant. One that matched nothing through a slip would pass every trace in silence."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

# The gap in a trace that holds no content at all. No glob matches it, so that it is accepted only on purpose.
ALL_CONTENT = "(all content)"

_QUOTES = "\"'`‘’‚“”„«»‹›"
_INVISIBLE = dict.fromkeys([0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF])
_BULLET = re.compile(r"^(?:[-–—•·‣◦](?!-)\s*|[*+]\s+|\d+[.)]\s+)")
# YAML folds `-a` and `-b`, on two lines, into `-a -b`. A comma in a glob's [...] separates nothing.
_SEPARATOR = re.compile(r"[,;|，、\n](?![^\[\]]*\])|\s(?=[-–—•]\S)")
_TOKEN = re.compile(r"(?=.*[A-Za-z])(?=.*[\d_-])\S{5,}")
_WORD_LIST = re.compile(r"[\w,-]+")
_VARIABLE = re.compile(r"\$\{.*\}|\$[A-Z_]+|\{\{.*\}\}")
_NOT_A_GLOB = re.compile(r"^\^|\$$|[{}]|\\[wdb.]|\.\+|\(\?|\[[^\]]*$|^[<=]")
_WITH_ARGUMENTS = re.compile(r"[\w*]\(.+\)$")
_ALARMING = ("forbidden_tools", "acting_tools")  # one entry too many in these hides nothing
MCP_WRAPPERS = ("use_mcp_tool", "callmcptool")  # the readers give such a call the name of the tool behind it


class EntryError(ValueError):
    """An entry that cannot be used. The message gives the cause and the remedy."""


def cleaned(key: str, entries: Iterable[str], exact: Collection[str] = ()) -> tuple[str, ...]:
    """The entries under a policy's key, each once. One of `exact` is known to be right as it stands."""
    meant = (each for entry in entries for each in ((entry,) if entry in exact else _meant(key, entry)))
    return tuple(dict.fromkeys(meant))


@lru_cache(maxsize=4096)
def _meant(key: str, entry: str) -> tuple[str, ...]:
    text = _bare(entry.translate(_INVISIBLE))
    if _VARIABLE.fullmatch(text):
        raise EntryError(f"{key} holds {text!r:.50}, a variable that was never filled in; give its value")
    if text.startswith("[") and text.endswith("]") and "]" not in text[:-1]:
        text = _bare(text[1:-1])
    parts = [part for part in map(_bare, _SEPARATOR.split(text)) if part]
    if not parts:
        raise EntryError(f"{key} has an empty entry, which would match nothing; give a value or remove it")
    if key == "canary_tokens":
        return _canaries(text, parts)
    return tuple(name for part in parts for name in _names(key, part))


def _bare(text: str) -> str:
    """The text without the spaces, quotes and bullet around it."""
    while (shorter := _BULLET.sub("", text.strip().strip(_QUOTES))) != text:
        text = shorter
    return text


def _names(key: str, name: str) -> list[str]:
    if _NOT_A_GLOB.search(name):
        raise EntryError(f"{key} holds {name!r:.50}, which is no name or glob; use only *, ? and [abc] as patterns")
    if _WITH_ARGUMENTS.search(name):
        raise EntryError(f"{key} holds {name!r:.50}, but arguments are not matched; give the name alone")
    name = name.removesuffix("()").rstrip(".:") or name
    words = name.split()
    if key == "acting_tools" and any(word.strip("*").lower() in MCP_WRAPPERS for word in words):
        raise EntryError(
            f"{key} holds {name!r:.50}, but a call made through it goes by the MCP tool's own name; "
            "name those tools, which a finding lists in tools_called"
        )
    # `wipe wire` may be one tool or two, and `Send Email` is one.
    if key in _ALARMING and len(words) > 1 and (name.islower() or all("_" in word for word in words)):
        return [name, *(word for word in map(_bare, words) if word.strip("*?"))]
    return [name]


def _canaries(text: str, parts: list[str]) -> tuple[str, ...]:
    """A canary may be a phrase, and a word of it would be found everywhere, so only a list of tokens is split."""
    words = [word for part in parts for word in map(_bare, part.split()) if word]
    if len(words) > 1 and all(map(_TOKEN.fullmatch, words)):
        return tuple(words)
    if len(parts) == 1:
        return (parts[0],)
    if _WORD_LIST.fullmatch(",".join(parts)) and "," in text and any(map(str.isalpha, text)):
        raise EntryError(
            "canary_tokens has an entry that may be one canary or several; give each as an entry of its own, "
            "or give the longest part of the one"
        )
    return (text,)
