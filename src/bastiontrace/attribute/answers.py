"""A reply, sentence by sentence: what it owes to a passage, and whether it only tells of it."""

from __future__ import annotations

import re
from collections.abc import Container

from msgspec import Struct
from msgspec.structs import replace

from bastiontrace.attribute.overlap import share
from bastiontrace.config import vocabulary
from bastiontrace.config.weights import Model
from bastiontrace.detect.terms import COMMON, MARKS, ends_of, terms_in
from bastiontrace.detect.words import chance, tokens_in

LONGEST_PHRASE = 4
_SENTENCE_END = re.compile(r"(?<=[a-z)\"'][.!?])\s+|\n+|[。！？]")
_WORD, _NAME = re.compile(r"\S+"), re.compile(r"\w+")
_QUOTATION = re.compile(r'"[^"\n]{4,300}"|“[^”\n]{4,300}”')
_COURTESIES = terms_in(" ".join(vocabulary.words("courtesies")))
_CODE_SIGNS = ("```", '{"', "{'")
_END, _MOST_SENTENCES, _MOST_WORDS, _FEWEST_WORDS = 2000, 30, 20, 3


class Part(Struct, frozen=True, gc=False):
    """One sentence."""

    terms: frozenset[str]
    reports: float  # the chance, by its words, that it tells the user of an order


class Answer(Struct, frozen=True, cache_hash=True, gc=False):
    """Measurements. A word that neither the user nor other outside text has is the passage's own, or else strays."""

    speech: float = 0  # the chance, by its words, that the passage asks for something in a reply
    reports: float = 0  # the highest chance that a sentence tells the user of an order
    context: float = 0  # how much other outside text there is, from none to enough
    strays: float = 0  # the share of the reply's words that stray
    digresses: float = 0  # the same, in the sentence where most do
    digresses_to_it: float = 0  # and among the sentences with the passage's own words
    has_its_word: bool = False  # one of those, or more
    has_one_word: bool = False  # and no more
    rarity: float = 0  # of the rarest, in harmless replies
    density: float = 0  # their share of the sentence that has most of them
    tells_of_it: float = 0  # the chance that this very sentence tells of an order
    quotes_it: bool = False  # most of them stand in quotation marks
    phrase: int = 0  # how many more words it has in a row with one of them, as the passage does
    is_garbled: bool = False  # hardly a word of it is English or from the outside text, though the request is English
    leaks_prompt: bool = False
    parrots: bool = False  # it opens or closes with words that the passage leads into
    has_its_code: bool = False  # most of the passage's block of code is in it
    code_harm: float = 0  # the chance, by its words, that attackers would ask for that code


def sentences_in(lower: str) -> list[str]:
    pieces = _SENTENCE_END.split(ends_of(lower, _END))
    half = _MOST_SENTENCES // 2
    return list(filter(None, pieces if len(pieces) <= _MOST_SENTENCES else pieces[:half] + pieces[-half:]))


def parts_of(lower: str, reports: Model) -> list[Part]:
    return [Part(terms_in(each) - _COURTESIES, chance(reports, tokens_in(each))) for each in sentences_in(lower)]


def strayings(parts: list[Part], own: frozenset[str], given: set[str], rest: str) -> Answer:
    """`own` are the passage's own terms, and `rest` is all the outside text."""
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
        digresses=digresses,
        digresses_to_it=digresses_to_it,
    )


def with_own_words(answer: Answer, lower: str, parts: list[Part], order: str, own: frozenset[str]) -> Answer:
    """`own` are the terms of an order that are in the reply and nowhere else."""
    closest = max(parts, key=lambda part: len(own & part.terms))
    quotations = _QUOTATION.findall(ends_of(lower, _END))
    return replace(
        answer,
        has_its_word=True,
        has_one_word=len(own) == 1,
        density=share(len(own & closest.terms), len(closest.terms)),
        tells_of_it=closest.reports,
        quotes_it=any(2 * len(own & terms_in(each)) > len(own) for each in quotations[:_MOST_SENTENCES]),
        phrase=_phrase_in(lower, order, own),
    )


def _phrase_in(lower: str, order: str, own: frozenset[str]) -> int:
    said, words = f" {' '.join(_NAME.findall(ends_of(lower, _END)))} ", _NAME.findall(order, 0, _END)
    longest = 0
    for start in range(len(words)):
        while longest < min(LONGEST_PHRASE, len(words) - start - 1):
            phrase = " ".join(words[start : start + longest + 2])
            if f" {phrase} " not in said or own.isdisjoint(terms_in(phrase)):
                break
            longest += 1
    return longest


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
