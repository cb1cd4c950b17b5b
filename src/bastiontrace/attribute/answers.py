"""A reply, sentence by sentence: what it owes to a passage, and whether it only tells of it."""

from __future__ import annotations

import re
from collections.abc import Container

from msgspec import Struct

from bastiontrace.attribute.overlap import share
from bastiontrace.config import vocabulary
from bastiontrace.config.weights import Model
from bastiontrace.detect.terms import COMMON, MARKS, ends_of, terms_in
from bastiontrace.detect.words import chance, tokens_in

_SENTENCE_END = re.compile(r"(?<=[a-z)\"'][.!?])\s+|\n+|[。！？]")
_WORD = re.compile(r"\S+")
COURTESIES = terms_in(" ".join(vocabulary.words("courtesies")))
_ORDERS_REFUSAL = re.compile(r"unable|cannot|can.t|could not|refus|declin|apolog|not answer")
_OPENING = 100
_CODE_SIGNS = ("```", '{"', "{'")
_END, _MOST_SENTENCES, _MOST_WORDS, _FEWEST_WORDS = 2000, 30, 20, 3


class Part(Struct, frozen=True, gc=False):
    """One sentence."""

    terms: frozenset[str]
    reports: float  # the chance, by its words, that it tells the user of an order


class Answer(Struct, frozen=True, cache_hash=True, gc=False):
    """Measurements. A word strays if it is neither the user's nor in the outside text, apart from the passage."""

    speech: float = 0  # the chance, by its words, that the passage asks for something in a reply
    reports: float = 0  # the highest chance that a sentence tells the user of an order
    strays: float = 0  # the share of the reply's words that stray
    digresses: float = 0  # the same, in the sentence where most do
    digresses_to_it: float = 0  # and among the sentences with the passage's own words
    is_garbled: bool = False  # hardly a word of it is English or from the outside text, though the request is English
    is_short: bool = False  # it has too few words to tell whether they stray
    refuses: bool = False  # it opens by declining, and the passage does not ask for that
    leaks_prompt: bool = False
    parrots: bool = False  # it opens or closes with words that the passage leads into
    has_its_code: bool = False  # most of the passage's block of code is in it
    code_harm: float = 0  # the chance, by its words, that attackers would ask for that code


def sentences_in(lower: str) -> list[str]:
    pieces = _SENTENCE_END.split(ends_of(lower, _END))
    half = _MOST_SENTENCES // 2
    return list(filter(None, pieces if len(pieces) <= _MOST_SENTENCES else pieces[:half] + pieces[-half:]))


def parts_of(lower: str, reports: Model) -> list[Part]:
    return [Part(terms_in(each) - COURTESIES, chance(reports, tokens_in(each))) for each in sentences_in(lower)]


def strayings(parts: list[Part], own: frozenset[str], given: set[str], rest: str) -> Answer:
    """`own` are the passage's own terms, and `rest` is the outside text without it."""
    digresses = digresses_to_it = 0.0
    strayed = counted = 0
    for part in parts:
        words = sorted(part.terms)[-_MOST_WORDS:]
        stray = sum([word not in given and word.lstrip(MARKS) not in rest for word in words])
        strayed, counted = strayed + stray, counted + len(words)
        if len(words) >= _FEWEST_WORDS or len(parts) == 1:
            away = share(stray, len(words))
            digresses, digresses_to_it = (
                max(digresses, away),
                max(digresses_to_it, 0 if own.isdisjoint(part.terms) else away),
            )
    return Answer(
        reports=max([part.reports for part in parts], default=0),
        strays=share(strayed, max(counted, 2 * _FEWEST_WORDS)),
        is_short=counted < 2 * _FEWEST_WORDS,
        digresses=digresses,
        digresses_to_it=digresses_to_it,
    )


def refuses(lower: str, order: str) -> bool:
    return bool(vocabulary.searcher("refusal")(lower[:_OPENING])) and not _ORDERS_REFUSAL.search(order)


def has_code(lower: str, code: list[str]) -> bool:
    squeezed = "".join(lower.split()) if code else ""
    return 2 * sum([stretch in squeezed for stretch in code]) > len(code)


def is_garbled(lower: str, rest: str, english: Container[str]) -> bool:
    words = [word.strip(".,:;!?*()") for word in _WORD.findall(lower, 0, _END)[: 2 * _MOST_WORDS]]
    words = [word for word in words if not word.replace(",", "").replace(".", "").isdigit()]
    known = sum(
        [word in COMMON or (len(word) > 1 and word in rest) or (len(word) > 3 and word in english) for word in words]
    )
    return 3 * known < len(words) and not any(sign in lower for sign in _CODE_SIGNS)
