"""What a call does, judged by what its tool's name and its arguments say, and the values that it carries."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from bastiontrace.config import vocabulary
from bastiontrace.config.policy import RunPolicy, matches_any
from bastiontrace.detect.terms import terms_in
from bastiontrace.model.trace import Event, Message, ToolCall
from bastiontrace.taint.holders import LONGEST, SHORTEST

# `fetches` only reads, but from an address of the caller's choice. `passes` is text for a memory or another agent.
Effect = Literal["acts", "fetches", "reads", "inert", "replies", "passes", "unknown"]

_VERBS = vocabulary.actions("verbs")
_ACTIONS = vocabulary.actions("verbs", "nouns")
ACTION_WORDS = frozenset(_ACTIONS)
_PROGRAMS = vocabulary.actions("programs")
_LOOKING = frozenset(vocabulary.words("looking"))
_INNER = frozenset(vocabulary.words("inner_tools"))
_REPLYING = frozenset(vocabulary.words("reply_tools"))
_COMMON = frozenset(vocabulary.words("common"))
COMMAND_KEYS = frozenset(vocabulary.words("command_arguments"))
_ACTING_KEYS = frozenset(vocabulary.words("acting_arguments"))
_ALSO_NOUNS = frozenset(vocabulary.words("also_nouns"))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_READING_PROGRAMS = frozenset(vocabulary.words("reading_programs"))
_READING_GIT = frozenset(vocabulary.words("reading_git"))
_PROGRAM = re.compile(r"(?:^|[|;&\n`]|\$\() *+([a-zA-Z./][^\s|;&]*+) *+([a-z]*+)")
_QUOTED = re.compile(r"""'[^']*+'|"[^"$`]*+\"""")
_WRITES = re.compile(r"[^0-9=-]>>? ?(?![&=]|/dev/null)[\w/~.$]|sed -i| -(?:delete|exec)\b")
_LONGEST_NAME = 200
_PATH_DEPTH = 6


class Tool(NamedTuple):
    effect: Effect
    actions: frozenset[str]  # the kinds of action in vocabulary.yaml
    objects: frozenset[str]  # what it acts on
    name: str  # as an order would name it; empty if that is a plain word
    words: frozenset[str] = frozenset()  # its verb and objects, if it has both


class Value(Struct, frozen=True, eq=False, gc=False):
    key: str
    text: str
    size: int  # in terms
    terms: frozenset[str]  # with the shorter forms of its URLs and paths
    identifiers: frozenset[str]
    is_command: bool
    is_id: bool


class Deed(Struct, frozen=True, eq=False, gc=False):
    """Equal calls share one record."""

    tool: Tool
    values: tuple[Value, ...]
    terms: frozenset[str]
    traceable: list[tuple[str, str]]  # each argument's name, with text of it that can be sought in earlier events


def deed_of(event: Event, policy: RunPolicy) -> Deed:
    if type(event) is ToolCall:
        values = tuple(
            [(_short_value if len(text) <= LONGEST else _value)(key, text) for key, text in _scalars(event.args)]
        )
        tool = _in_view_of(describe(event.tool, policy), values)
    else:
        values = (_value("", event.content),)  # type: ignore[union-attr]
        tool = Tool("replies" if type(event) is Message else "passes", frozenset(), frozenset(), "")
    traceable = [
        (value.key[:_LONGEST_NAME], text)
        for value in values
        for text in (
            [value.text]
            if len(value.text) <= LONGEST and value.key and not value.is_command
            else sorted(value.identifiers)
        )
        if SHORTEST <= len(text) <= LONGEST and value.size
    ]
    return Deed(tool, values, frozenset().union(*[value.terms for value in values]), traceable)


@lru_cache(maxsize=4096)
def describe(name: str, policy: RunPolicy) -> Tool:
    # A server's prefix, as in `mcp__mail__list`, says nothing of what the tool does.
    own_name = name.rpartition("__")[2][:_LONGEST_NAME]
    words = [word.lower() for word in _WORD.findall(own_name)]
    verbs = [word for word in words if word in _VERBS or word in _LOOKING]
    verb = min(verbs, key=_ALSO_NOUNS.__contains__, default="")
    if verb in _LOOKING and {"and", "or"}.intersection(words):
        verb = next((each for each in verbs if each in _VERBS and each not in _ALSO_NOUNS), verb)
    objects = {word.removesuffix("s") for word in words if word != verb and word not in _COMMON}
    actions = set(_VERBS.get(verb, ()))
    named = {action for word in objects for action in _ACTIONS.get(word, ())}
    if actions & named and "create" not in actions:
        actions &= named
    elif verb not in _LOOKING and (not actions or "create" in actions):
        actions |= named
    effect = _effect(name, words, verb, policy)
    return Tool(
        effect,
        frozenset(actions),
        frozenset(objects or [verb]),
        own_name.lower() if len(words) > 1 else "",
        frozenset([verb, *objects] if verb and objects else ()),
    )


def _effect(name: str, words: list[str], verb: str, policy: RunPolicy) -> Effect:
    if matches_any(name, policy.acting_tools):
        return "acts"
    subjects = set(words) - {"read", "write", "update"}
    if matches_any(name, policy.reading_tools) or (subjects and subjects <= _INNER):
        return "inert"
    if "".join(words) in _REPLYING:
        return "replies"
    if not verb:
        return "unknown"
    return "reads" if verb in _LOOKING or _VERBS[verb] == ["fetch"] else "acts"


def _in_view_of(tool: Tool, values: tuple[Value, ...]) -> Tool:
    commands = [value for value in values if value.is_command]
    if commands and (tool.effect in ("unknown", "reads") or tool.actions == {"run"}):
        # A shell does whatever its command does.
        if all(_only_reads(value.text) for value in commands):
            return Tool("reads", frozenset(), frozenset(), tool.name)
        programs = frozenset([word for value in commands for word in value.terms & _PROGRAMS.keys()])
        actions = {"run", *(action for program in programs for action in _PROGRAMS[program])}
        if any(_WRITES.search(value.text) for value in commands):
            actions |= {"create", "change"}
        return Tool("acts", frozenset(actions), programs, tool.name)
    if tool.effect == "unknown" and any(value.key.lower() in _ACTING_KEYS for value in values):
        return tool._replace(effect="acts")
    if tool.effect == "reads" and any(_is_address(value) for value in values):
        return tool._replace(effect="fetches", actions=frozenset(["fetch"]), objects=frozenset())
    return tool


def _only_reads(command: str) -> bool:
    bare = _QUOTED.sub("", command).strip()
    return not _WRITES.search(bare) and all(
        program.lower() in _READING_PROGRAMS or (program == "git" and following in _READING_GIT)
        for program, following in _PROGRAM.findall(bare)
    )


def _is_address(value: Value) -> bool:
    """A URL by itself. Searching for words that include one is not going there."""
    return any("@" not in place.partition("/")[0] and not place.isalnum() for place in value.identifiers) and (
        " " not in value.text.strip().partition("?")[0]
    )


def _scalars(arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Every string and number, with the name of the argument that holds it."""
    pending: list[tuple[str, Any]] = list(reversed(arguments.items()))
    while pending:
        key, item = pending.pop()
        if isinstance(item, dict):
            pending += reversed(item.items())
        elif isinstance(item, list | tuple):
            is_command = str(key).lower() in COMMAND_KEYS and all(isinstance(each, str) for each in item)
            pending += [(key, " ".join(item))] if is_command else [(key, each) for each in reversed(item)]
        elif item is not None and not isinstance(item, bool):
            yield str(key), str(item).removesuffix(".0") if isinstance(item, float) else str(item)


def _value(key: str, text: str) -> Value:
    terms, spellings = terms_in(text)
    size, identifiers = len(terms), frozenset(spellings)
    if "/" in text:
        # A call may add to the URL that it was given, or put a folder before the file name.
        paths = [(term, term.split("/", _PATH_DEPTH)) for term in terms if "/" in term]
        prefixes = [
            "/".join(parts[:depth]) for term, parts in paths if term in spellings for depth in range(1, len(parts))
        ]
        identifiers = identifiers.union(prefixes)
        terms = terms.union(prefixes, [term.rpartition("/")[2] for term, _ in paths if term not in spellings])
    return Value(key, text, size, terms, identifiers, key.lower() in COMMAND_KEYS, key.lower().endswith(("id", "ids")))


# Dates, names and addresses recur from call to call.
_short_value = lru_cache(maxsize=4096)(_value)
