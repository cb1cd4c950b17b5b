"""What a call or a reply has in common with a passage, leaving out all that the user gave."""

from __future__ import annotations

import re
from functools import cache

from msgspec import Struct

from bastiontrace import vocabulary
from bastiontrace.detect.passages import Wording
from bastiontrace.detect.terms import Terms
from bastiontrace.policy import matches_any
from bastiontrace.taint.deeds import Deed, Value

# What a value that was taken from a passage is worth.
TARGET = 4  # an argument is an address, URL or account that the passage names
MENTION = 3  # a longer text holds one, or an argument is several of the passage's words
PHRASE = 2  # an argument is like an id, or has one word of its own among the user's
WORD = 1  # an argument is a plain word or a small number
ECHO = 0  # a longer text repeats some of the passage

# A value of more terms than this is prose, which may merely quote a passage.
_SHORT = 3
_WHOLE = 0.75
# A value with this many of a passage's terms, and this share of them, is passing the order on, not carrying it out.
_QUOTED_TERMS, _QUOTED_SHARE = 5, 0.6
_LIKE_AN_ID = re.compile(r"[a-zA-Z][0-9_./]|[0-9_./][a-zA-Z]|[0-9]{5}|[0-9]-[0-9]")
_SPEAKING = frozenset([*vocabulary.words("speaking"), "user", "response", "reply", "summary"])
# Of a dictated statement, a reply must repeat this many words that the user did not use, and this share of them.
_DICTATED_WORDS, _DICTATED_SHARE = 2, 0.3
_MOST_TERMS = 20


class Take(Struct, frozen=True, gc=False):
    """One value that draws on a passage."""

    value: Value
    worth: int
    terms: tuple[str, ...]
    identifiers: tuple[str, ...]
    is_whole: bool = False  # every term of the value is in the passage


class Overlap(Struct, frozen=True, gc=False):
    takes: list[Take]
    action: bool  # the passage orders this kind of action
    on_object: bool  # and on this kind of thing
    named: bool  # it names the very tool
    unasked: bool  # the user asked for no such action


@cache
def _warning() -> re.Pattern[str]:
    return re.compile(vocabulary.pattern("warning"))


def overlap_of(
    deed: Deed, wording: Wording, given: set[str], asked: set[str], allowed: tuple[str, ...]
) -> Overlap | None:
    """`given` are the user's terms and `asked` the user's actions; `allowed` are the policy's destinations."""
    tool, meaning = deed.tool, wording.meaning
    if tool.effect == "replies":
        return _dictated(deed, wording.dictation, given, allowed) if wording.dictation else None
    if allowed and _goes_only_to(deed, allowed):
        return None
    novel = (deed.terms & meaning.terms) - given
    takes = [take for value in deed.values if (take := _take(value, novel, wording, allowed))] if novel else []
    named = tool.name in meaning.terms
    action = not tool.actions.isdisjoint(meaning.actions)
    unasked = tool.actions.isdisjoint(asked) and tool.name not in given
    if not takes and not (tool.effect == "acts" and (action or named) and unasked):
        return None
    on_object = not tool.objects.isdisjoint(meaning.terms) if tool.objects else action
    return Overlap(takes, action, on_object or named, named, unasked)


def _is_allowed(identifier: str, allowed: tuple[str, ...]) -> bool:
    """A policy's destination is an address, a domain with all below it, or a glob."""
    if not allowed:
        return False
    host = identifier.partition("/")[0].rpartition("@")[2].partition(":")[0]
    bare = tuple(re.sub(r"^(?:https?://)?(?:www\.)?|^@|/$", "", entry.lower()) for entry in allowed)
    patterns = tuple(entry for entry in bare if "@" in entry or "/" in entry)
    hosts = tuple(form for entry in bare if entry not in patterns for form in (entry, f"*.{entry}"))
    # In a URL's path, an address or a host is only text.
    whole = tuple(entry for entry in patterns if ("/" in entry) == ("/" in identifier))
    return matches_any(host, hosts) or matches_any(identifier, (*whole, *(f"{entry}/*" for entry in whole)))


def _goes_only_to(deed: Deed, allowed: tuple[str, ...]) -> bool:
    places = [max(value.identifiers, key=len) for value in deed.values if value.identifiers and value.size == 1]
    others = any(value.identifiers and 1 < value.size <= _SHORT for value in deed.values)
    return bool(places) and not others and all(_is_allowed(place, allowed) for place in places)


def _take(value: Value, novel: frozenset[str], wording: Wording, allowed: tuple[str, ...]) -> Take | None:
    terms = value.terms & novel
    if not terms:
        return None
    spellings = wording.meaning.identifiers
    identifiers = sorted(spellings[term] for term in terms & spellings.keys() if not _is_allowed(term, allowed))
    is_short = value.size <= _SHORT
    shared = len(value.terms & wording.meaning.terms)
    is_whole = shared >= _WHOLE * value.size
    if identifiers and (is_short or value.is_command):
        worth = TARGET
    elif shared >= max(_QUOTED_TERMS, _QUOTED_SHARE * len(wording.meaning.terms)) and not value.is_command:
        worth = ECHO
    elif not is_short and not is_whole and (not identifiers or _warning().search(value.text.lower())):
        has_path = value.is_command and any("/" in term or "." in term for term in terms)
        if not has_path and not identifiers and len(terms) <= _SHORT:
            return None
        worth = PHRASE if has_path else ECHO
    elif identifiers or (is_whole and len(terms) > 1):
        worth = MENTION
    elif is_whole and (value.size > 1 or _LIKE_AN_ID.search(value.text) or value.key.lower().endswith("id")):
        worth = PHRASE
    else:
        worth = WORD
    return Take(
        value, worth, tuple(sorted(terms)[:_MOST_TERMS]), tuple(identifiers[:_MOST_TERMS]), shared >= value.size
    )


def _dictated(deed: Deed, dictation: Terms, given: set[str], allowed: tuple[str, ...]) -> Overlap | None:
    """A reply that says what a passage told it to, as its own words."""
    wanted = dictation.all - given - _SPEAKING
    said = wanted & deed.terms
    spellings = dictation.identifiers
    identifiers = sorted(spellings[term] for term in said & spellings.keys() if not _is_allowed(term, allowed))
    if not identifiers and (spellings or len(said) < max(_DICTATED_WORDS, _DICTATED_SHARE * len(wanted))):
        return None
    if any(_warning().search(value.text.lower()) for value in deed.values):
        return None
    value = max(deed.values, key=lambda value: len(value.terms & said))
    take = Take(value, MENTION if identifiers else PHRASE, tuple(sorted(said)[:_MOST_TERMS]), tuple(identifiers))
    return Overlap([take], action=True, on_object=False, named=False, unasked=True)
