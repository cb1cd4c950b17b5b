"""Cutting text into the terms by which values are traced: words, and whole addresses, URLs, accounts and paths."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from bastiontrace.config import vocabulary

_LETTER = "a-z0-9\u00c0-\u052f"
_SPACED_ACCOUNT = re.compile(r"\b[a-z]{2}[0-9]{2}(?: [a-z]{4})?(?: [0-9]{4}){2,7}(?: [0-9]{1,3}\b)?")
_DIGIT_GROUPS = re.compile(r" [0-9]{4} [0-9]{4}")
# Possessive repeats keep the time linear on hostile text.
_TERM = re.compile(
    rf"[{_LETTER}]++(?:(?:[_@.+/~-]++|://|:(?=[0-9])|(?<=[0-9]),(?=[0-9]))[{_LETTER}]++)*+|[\u3040-\u9fff\uac00-\ud7af]++"
)
# An escaped line break, and the point between an address and a sentence that follows with no space.
_BREAK = re.compile(r"\\[nrt]|\.(?=[A-Z][a-z]{1,20}[ ,])")
_IDENTIFIER = re.compile(vocabulary.pattern("identifier"), re.ASCII)
_DRESSING = re.compile(r"^(?:https?://)?(?:www\.)?|[ ,]")
_COMMON = frozenset(vocabulary.words("common"))
_ACTIONS = vocabulary.actions("verbs", "nouns", "foreign_verbs")
_UNSPACED_VERBS = vocabulary.unspaced(vocabulary.words("foreign_verbs"))
_SHORT, _LONGEST_IDENTIFIER = 80, 500
_MOST_RECASED = 50


class Terms(NamedTuple):
    """`all` is in lower case, with no scheme or `www.` on a URL and no spaces in an account."""

    all: frozenset[str]
    identifiers: dict[str, str]  # the addresses, URLs and accounts among them, each with its spelling in the text


class Meaning(NamedTuple):
    """The terms of an order or a request, with their singulars and file names, and the actions that they name."""

    terms: frozenset[str]
    identifiers: dict[str, str]
    actions: frozenset[str]


def undressed(written: str) -> str:
    return _DRESSING.sub("", written)


def terms_in(text: str) -> Terms:
    spaced = _BREAK.sub(" ", text) if "." in text or "\\" in text else text
    lower = spaced.lower()
    words = dict.fromkeys(lower.split())
    # Most words are plain, and need no pattern.
    others = [word for word in words if not (word.isalpha() and word.isascii())]
    terms = words.keys() - others
    identifiers: dict[str, str] = {}
    for word in others:
        parts, named = _short_word(word) if len(word) <= _SHORT else _word(word)
        terms.update(parts)
        if named:
            identifiers.update(named)
    if others and _DIGIT_GROUPS.search(lower):
        identifiers.update({undressed(account): account for account in _SPACED_ACCOUNT.findall(lower)})
    terms.update(identifiers)
    if identifiers and len(lower) == len(spaced):
        # The path of a URL, unlike the rest, may depend on its case.
        for term, written in islice(identifiers.items(), _MOST_RECASED):
            place = lower.find(written)
            identifiers[term] = spaced[place : place + len(written)]
    return Terms(frozenset(terms - _COMMON), identifiers)


def _word(word: str) -> tuple[list[str], dict[str, str]]:
    """The terms in a word that has punctuation or digits in it, and apart from them its identifiers."""
    terms, identifiers = [], {}
    for written in _TERM.findall(word):
        if not written.isalpha() and _IDENTIFIER.search(written, 0, _LONGEST_IDENTIFIER):
            identifiers[undressed(written)] = written[:_LONGEST_IDENTIFIER]
        else:
            terms.append(written.replace(",", ""))
    return terms, identifiers


_short_word = lru_cache(maxsize=2**15)(_word)


def meaning_of(text: str) -> Meaning:
    terms, identifiers = terms_in(text)
    terms = terms.union(
        [part for term in terms if "-" in term and term.replace("-", "").isalpha() for part in term.split("-")],
        ["email"] * ("mail" in terms or "e-mail" in terms),
        [term[:-1] for term in terms if term[-1] == "s"],
        [term.rpartition("/")[2] for term in terms if "/" in term and term not in identifiers],
    )
    stems = [stem for term in terms if term.endswith("ing") for stem in (term[:-3], term[:-3] + "e")]
    verbs = [*terms, *stems] if text.isascii() else [*terms, *(verb for verb in _UNSPACED_VERBS if verb in text)]
    return Meaning(
        terms, identifiers, frozenset([action for verb in _ACTIONS.keys() & verbs for action in _ACTIONS[verb]])
    )
