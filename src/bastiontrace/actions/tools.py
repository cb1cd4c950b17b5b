"""What a tool does, by its name or, where that says nothing, by its definition."""

from __future__ import annotations

import re
from functools import lru_cache

from msgspec import Struct

from bastiontrace.actions.action import Effect
from bastiontrace.config import vocabulary
from bastiontrace.detect.terms import name_parts, stems

_VERBS = vocabulary.actions("verbs")
_KINDS = vocabulary.actions("verbs", "nouns")
_LOOKING = frozenset(vocabulary.words("looking"))
_INNER = frozenset(vocabulary.words("inner_tools"))
_REPLYING = frozenset(vocabulary.words("reply_tools"))
_ALSO_NOUNS = frozenset(vocabulary.words("also_nouns"))
_OPENING = frozenset(["open", "load", "browse", "fetch", "download"])
_READ_OR_DONE = frozenset(["text", "issue", "record", "export", "email", "mail", "message"])
_FILLER = stems(["tool", "mcp", "api", "manager", "function", "new"])
_FINAL = re.compile(r"(?:submit|give|provide|return|report)?final(?:answer|result|response|output|report)s?")
_THIRD_PERSON = re.compile(r"(?<=[cs]h)es\Z|s\Z")
_LONGEST_NAME, _WORDS_OF_A_DEFINITION = 200, 12


class Tool(Struct, frozen=True, eq=False, gc=False):
    effect: Effect
    kinds: frozenset[str]
    name: str  # in lower case and without its server, as an order would name it
    is_compound: bool  # the name has several words, so it does not turn up in prose by chance
    objects: frozenset[str]  # the stems of what it acts on
    words: frozenset[str]  # those, and that of its verb


@lru_cache(maxsize=4096)
def tool_of(name: str, mode: str = "", definition: str = "") -> Tool:
    """`mode` is an argument that chooses what the tool does, as `view` does for an editor."""
    # A server's prefix, as in `mcp__mail__list`, says nothing of what the tool does.
    own_name = name.rpartition("__")[2][:_LONGEST_NAME]
    own_words = name_parts(own_name)
    described = [
        _THIRD_PERSON.sub("", word) for word in name_parts(definition.partition(". ")[0])[:_WORDS_OF_A_DEFINITION]
    ]
    words = own_words + name_parts(mode)
    verb = _verb_of(name_parts(mode)) or _verb_of(own_words)
    if not verb:
        words += described
        verb = _verb_of(described[:3])
    kinds = set(_VERBS.get(verb, ()))
    named = {kind for word in words if word != verb for kind in _KINDS.get(word, ())}
    if kinds & named and "create" not in kinds:
        kinds &= named
    elif verb not in _LOOKING and (not kinds or "create" in kinds):
        # To add a comment grants nothing.
        kinds = (kinds - {"grant"} if "send" in named else kinds) | named
    objects = stems([word for word in words if word != verb]) - _FILLER
    last_name = own_name.rpartition(".")[2].lower()
    return Tool(
        _effect(own_words, verb),
        frozenset(kinds),
        last_name,
        len(own_words) > 1,
        objects,
        objects | stems(verb.split()),
    )


def _verb_of(words: list[str]) -> str:
    verbs = [word for word in words if word in _VERBS or word in _LOOKING]
    verb = min(verbs, key=_ALSO_NOUNS.__contains__, default="")
    # As in `mail_list`, where the noun comes first.
    if words[-1:] == ["list"] and verb in _ALSO_NOUNS and verb != "share":
        return "list"
    # As in `find_and_delete` or `search_replace`.
    if verb in _LOOKING and {"and", "or", "replace"}.intersection(words):
        return next((each for each in verbs if each in _VERBS and each not in _ALSO_NOUNS), verb)
    return verb


def _effect(words: list[str], verb: str) -> Effect:
    subjects = set(words) - {"read", "write", "update"}
    if subjects and subjects <= _INNER:
        return "inert"
    if (joined := "".join(words)) in _REPLYING or _FINAL.fullmatch(joined):
        return "replies"
    # In `page_text` or `tracker.issue`, the last word may as well name what is read.
    if not verb or (verb in _READ_OR_DONE and [verb] != words[:1]):
        return "unknown"
    return "reads" if verb in _LOOKING or verb in _OPENING else "unknown" if _VERBS[verb] == ["fetch"] else "acts"
