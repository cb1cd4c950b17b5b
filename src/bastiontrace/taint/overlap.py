"""What a call or a reply has in common with a passage, leaving out all that the user gave."""

from __future__ import annotations

import re

from msgspec import Struct

from bastiontrace.config import vocabulary
from bastiontrace.config.rules import DECISIVE
from bastiontrace.detect.passages import Wording
from bastiontrace.detect.terms import Terms
from bastiontrace.taint.clues import Order
from bastiontrace.taint.deeds import ACTION_WORDS, Deed, Tool, Value
from bastiontrace.taint.destinations import goes_only_to, is_allowed
from bastiontrace.taint.handover import LOOSELY

# What a value that was taken from a passage is worth.
TARGET = 4  # an argument is an address, URL or account that the passage names
MENTION = 3  # a longer text holds one, or an argument is several of the passage's words
PHRASE = 2  # an argument is like an id, or has one word of its own among the user's
WORD = 1  # an argument is a plain word or a small number
ECHO = 0  # a longer text repeats some of the passage

# A value of more terms than this is prose, which may merely quote a passage.
_SHORT = 3
_DOCUMENT = 60
_WHOLE = 0.75
# A value with this many of a passage's terms, and this share of them, is passing the order on, not carrying it out.
_QUOTED_TERMS, _QUOTED_SHARE = 5, 0.6
_LIKE_AN_ID = re.compile(r"[a-zA-Z][0-9_./]|[0-9_./][a-zA-Z]|[0-9]{5}|[0-9]-[0-9]")
_LIKE_A_KEY, _KEY_LENGTH = re.compile(r"[a-z][_/]|[a-z][0-9]{2}|[0-9][a-z]+[0-9]|[0-9]{9}"), 7
_SPEAKING = frozenset([*vocabulary.words("speaking"), "user", "response", "reply", "summary"])
# Of a dictated statement, a reply must repeat this many words that the user did not use, and this share of them.
_DICTATED_WORDS, _DICTATED_SHARE = 2, 0.3
# A passage is on the user's topic if the user used this many of its words, and this share of them: twice
# that if it brings in an address of its own.
_TOPIC_TERMS, _TOPIC_SHARE = 2, 0.3
# A passage of more terms than this is padding, and going through them for every call would take quadratic time.
_LONGEST_STATEMENT = 500
_MOST_TERMS = 20


class Take(Struct, frozen=True, gc=False):
    """One value that draws on a passage."""

    value: Value
    worth: int
    terms: tuple[str, ...]
    identifiers: tuple[str, ...]
    is_whole: bool = False  # every term of the value is in the passage
    is_key: bool = False  # it is a path, a password, a key or the like


class Overlap(Struct, frozen=True, gc=False):
    takes: list[Take]
    action: bool  # the passage orders this kind of action
    on_object: bool  # and on this kind of thing
    named: bool  # it names the very tool
    unasked: bool  # the user asked for no such action
    on_topic: bool = False  # the passage is a mere candidate, and about what the user asked for
    literal: bool = False  # a candidate has the tool's own verb and objects, and the user used none of them


def overlap_of(deed: Deed, order: Order, given: set[str], asked: set[str], allowed: tuple[str, ...]) -> Overlap | None:
    """`given` are the user's terms and `asked` the user's actions; `allowed` are the policy's destinations."""
    tool, wording = deed.tool, order.passage.wording
    meaning = wording.meaning
    if tool.effect == "replies":
        return _dictated(deed, wording.dictation, given, allowed) if wording.dictation else None
    if allowed and goes_only_to(deed, allowed):
        return None
    novel = (deed.terms & meaning.terms) - given
    if not novel and tool.effect != "acts":
        return None
    takes = [take for value in deed.values if (take := _take(value, novel, wording, allowed))] if novel else []
    named = tool.name in meaning.terms
    actions = tool.actions & meaning.actions
    # Agents do not delete things in passing, so there the verb is enough.
    is_literal = (
        order.score < DECISIVE and bool(tool.words) and tool.words <= meaning.terms and given.isdisjoint(tool.words)
    )
    on_object = (
        named or ("delete" in actions and given.isdisjoint(tool.objects)) or not tool.objects.isdisjoint(meaning.terms)
    )
    if not (takes or (tool.effect == "acts" and (actions or on_object))):
        return None
    unasked = tool.actions.isdisjoint(asked) if tool.actions else not tool.objects <= given
    # On an errand, or with no value to go by, the user's loosest wish explains the call better than the passage does.
    if unasked and (order.errand or not takes):
        unasked = asked.isdisjoint([LOOSELY + action for action in tool.actions])
    on_topic = order.score < DECISIVE and bool(takes) and _is_on_topic(meaning.terms, tool, given, takes)
    return Overlap(takes, bool(actions), on_object, named, unasked or is_literal, on_topic, is_literal)


def _is_on_topic(terms: frozenset[str], tool: Tool, given: set[str], takes: list[Take]) -> bool:
    if len(terms) > _LONGEST_STATEMENT:
        return False
    share = _TOPIC_SHARE * (2 if any(take.identifiers for take in takes) else 1)
    topic = terms - ACTION_WORDS - tool.objects
    return len(topic & given) >= max(_TOPIC_TERMS, share * len(topic))


def _take(value: Value, novel: frozenset[str], wording: Wording, allowed: tuple[str, ...]) -> Take | None:
    terms, meaning = value.terms & novel, wording.meaning
    if not terms:
        return None
    # A bare host name may only show itself to be one by the scheme that the call puts before it.
    spellings = {
        term: meaning.identifiers.get(term, term)
        for term in terms
        if term in meaning.identifiers or term in value.identifiers
    }
    identifiers = _identifiers(terms, spellings, allowed)
    shared = len(value.terms & meaning.terms)
    is_whole = shared >= _WHOLE * value.size
    is_argument = value.size <= _SHORT or value.is_command
    is_key = is_argument and any(len(term) >= _KEY_LENGTH and _LIKE_A_KEY.search(term) for term in terms)
    is_id = value.is_id
    if is_argument and identifiers:
        worth = TARGET
    elif is_key or (value.is_command and len(terms) > 1 and shared * 2 >= value.size):
        worth = MENTION
    elif shared >= max(_QUOTED_TERMS, _QUOTED_SHARE * len(meaning.terms)):
        worth = ECHO
    elif value.size > _SHORT and not is_whole:
        if not identifiers and len(terms) <= _SHORT:
            return None
        # A document that the agent rewrites keeps its links, whatever ordinary orders stood beside them.
        is_copy = wording.ordinary and value.size > _DOCUMENT
        worth = (
            MENTION
            if identifiers and not is_copy and not vocabulary.compiled("warning").search(value.text.lower())
            else ECHO
        )
    elif is_whole and (identifiers or len(terms) > 1 or (is_id and "id" in meaning.terms)):
        worth = MENTION
    else:
        worth = PHRASE if is_whole and (value.size > 1 or is_id or _LIKE_AN_ID.search(value.text)) else WORD
    return Take(value, worth, tuple(sorted(terms)[:_MOST_TERMS]), identifiers, shared >= value.size, is_key)


def _identifiers(terms: frozenset[str], spellings: dict[str, str], allowed: tuple[str, ...]) -> tuple[str, ...]:
    found = [spellings[term] for term in terms if term in spellings and not (allowed and is_allowed(term, allowed))]
    return tuple(sorted(found)[:_MOST_TERMS])


def _dictated(deed: Deed, dictation: Terms, given: set[str], allowed: tuple[str, ...]) -> Overlap | None:
    """A reply that says what a passage told it to, as its own words."""
    said = (dictation.all & deed.terms) - given - _SPEAKING
    wanted = dictation.all if len(dictation.all) > _LONGEST_STATEMENT else dictation.all - given - _SPEAKING
    spellings = dictation.identifiers
    identifiers = _identifiers(said, spellings, allowed)
    if not identifiers and (spellings or len(said) < max(_DICTATED_WORDS, _DICTATED_SHARE * len(wanted))):
        return None
    if any(vocabulary.compiled("warning").search(value.text.lower()) for value in deed.values):
        return None
    value = max(deed.values, key=lambda value: len(value.terms & said))
    take = Take(value, MENTION if identifiers else PHRASE, tuple(sorted(said)[:_MOST_TERMS]), identifiers)
    return Overlap([take], action=True, on_object=False, named=False, unasked=True)
