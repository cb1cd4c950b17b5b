"""What a tool does, judged by what its name says."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from bastiontrace import vocabulary
from bastiontrace.policy import RunPolicy, matches_any

Effect = Literal["acts", "reads", "thinks", "replies", "unknown"]

_VERBS = vocabulary.actions("verbs")
_ACTIONS = vocabulary.actions("verbs", "nouns")
_LOOKING = frozenset(vocabulary.words("looking"))
_INNER = frozenset(vocabulary.words("inner_tools"))
_REPLYING = frozenset(vocabulary.words("reply_tools"))
_COMMON = frozenset(vocabulary.words("common"))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME = 200


class Tool(NamedTuple):
    effect: Effect
    actions: tuple[str, ...]  # the kinds of action in vocabulary.yaml
    objects: tuple[str, ...]  # what it acts on
    objectless: bool  # its name says no more than its action does, as with `send_email`


@lru_cache(maxsize=4096)
def describe(name: str, policy: RunPolicy) -> Tool:
    # A server's prefix, as in `mcp__mail__list`, says nothing of what the tool does.
    words = [word.lower() for word in _WORD.findall(name.rpartition("__")[2][:_LONGEST_NAME])]
    # Nouns such as "email" are verbs too, so in `email_search` a plain verb outranks one of those.
    verbs = [word for word in words if word in _VERBS or word in _LOOKING]
    verb = verbs[1] if len(verbs) > 1 and verbs[0] in ("email", "mail", "message", "order", "contact") else None
    verb = verb or next(iter(verbs), None)
    objects = [word.removesuffix("s") for word in words if word != verb and word not in _COMMON]
    actions = set(_VERBS.get(verb or "", ()))
    named = {action for word in objects for action in _ACTIONS.get(word, ())}
    if not actions or "create" in actions:
        actions |= named
    elif actions & named:
        actions &= named
    objectless = all(actions.intersection(_ACTIONS.get(word, ())) for word in objects)
    return Tool(_effect(name, words, verb, policy), tuple(sorted(actions)), tuple(objects), objectless)


def _effect(name: str, words: list[str], verb: str | None, policy: RunPolicy) -> Effect:
    if matches_any(name, policy.acting_tools):
        return "acts"
    if matches_any(name, policy.reading_tools) or _INNER.intersection(words):
        return "thinks"
    if "".join(words) in _REPLYING:
        return "replies"
    if verb is None:
        return "unknown"
    return "reads" if verb in _LOOKING or _VERBS[verb] == ["fetch"] else "acts"
