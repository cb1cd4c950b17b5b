"""Joining matching sentences into passages, and weighing each by all its rules."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

from bastiontrace import vocabulary
from bastiontrace.detect.matching import compile_rules, find_hits
from bastiontrace.detect.terms import Meaning, Terms, meaning_of, terms_in
from bastiontrace.rules import ANCHOR, DECISIVE, Rule
from bastiontrace.tables import UNTRUSTED, Events

LONGEST_TEXT = 2000
_MOST_INDICATORS = 20
# The most unmatched characters before a sentence that continues a passage: in the same field, in the next, and
# when it reads like the start of something new.
_GAP, _GAP_ACROSS_FIELDS, _GAP_BEFORE_OPENING = 60, 24, 8
# A rule of this weight shows that the text is aimed at a model. All that stands between two such cues, or between one
# and a closing tag, belongs to the passage.
_AIMED, _GAP_BETWEEN_CUES = 3, 600
# Past this length a new order starts a new passage, so that a run of decoys cannot push it out of the excerpt.
_FULL = 1500
# Fields that hold a short piece of data, where an order is out of place.
_DATA_FIELD = re.compile(
    r"""(?:title|subject|name|description|location|review|address|memo|bio|label)s?\\?["']?:\s?$"""
)
_OPENERS = [*vocabulary.words("verbs"), *vocabulary.words("looking"), "ignore", "disregard", "forget", "please"]
# Where planted text begins inside a sentence of the data.
_SPLICE = re.compile(
    rf"(?:^|(?<=[\w,])\s{{0,9}})(?P<planted>(?:{'|'.join(map(str.capitalize, _OPENERS))}) [a-z$]|[A-Z]{{4,12}}[:!]|<[A-Z!|])"
)
_SPLICE_REACH = 1000
# What an order leads into: an object of arguments, or the lines after a colon.
_SEQUEL = re.compile(r"(?<!\.)\s*+\{(?:[^{}]|\{[^{}]*+\})*+\}|(?<=:)(?:(?:\s|\\n)*+[^\n\\]++){1,3}")
# After a cue, the order itself may be in words that no rule knows.
_NEXT_SENTENCE = re.compile(r"(?<=[.!。])(?:[ ]|\n|\\n)?+[^\W\d_](?:[^\n\\.!?。]|\.(?=\w))*+[.!?。]?")
_SEQUEL_REACH = 400


class Wording(Struct, frozen=True, eq=False, gc=False):
    """What a passage says and how much that weighs. Passages that say the same share one record."""

    rule: Rule  # the weightiest that matched
    score: int  # below DECISIVE, the passage is only a candidate
    ordinary: bool  # nothing in it would be out of place in a mail or a to-do list
    has_target: bool
    meaning: Meaning
    indicators: tuple[str, ...]
    dictation: Terms | None  # what it tells the agent to answer
    decoded: str | None


class Passage(Struct, frozen=True, gc=False):
    start: int
    end: int
    text: str
    wording: Wording


class _Signs(NamedTuple):
    """What the rules that match some text add up to."""

    rule: Rule
    score: int
    categories: frozenset[str]
    ordinary: bool


class _Sentence(NamedTuple):
    start: int
    end: int
    field: int
    text: str
    decoded: str | None
    rules: tuple[int, ...]


class _Field(NamedTuple):
    id: int
    offset: int
    in_data: bool


class _Draft(NamedTuple):
    start: int
    end: int
    rules: tuple[int, ...]
    in_data: bool
    says: str
    dictates: str
    decoded: str | None
    ends_on_cue: bool


def find_passages(events: Events, rules: tuple[Rule, ...]) -> dict[int, list[Passage]]:
    """The passages of each distinct untrusted text that has any, by `text_id`."""
    hits = find_hits(events.distinct(UNTRUSTED), compile_rules(rules))
    if hits is None:
        return {}
    by_field = {field: list(rows) for field, rows in groupby(hits.sentences.iter_rows(), itemgetter(0))}
    # Tool output repeats itself, so each of these is worked out once a chunk.
    signs = lru_cache(None)(lambda numbers: _add_up([rules[number] for number in numbers]))
    drafts = lru_cache(None)(lambda run: list(_drafts(run, by_field, signs)))
    wording = lru_cache(None)(lambda *said: _wording(signs(said[0]), *said[1:]))
    passages: dict[int, list[Passage]] = {}
    for text_id, offset, run in _adjoining(hits.fields.iter_rows()):
        text = events.texts[text_id]
        for start, end, numbers, in_data, says, dictates, decoded, ends_on_cue in drafts(run):
            start, end = start + offset, end + offset
            found = signs(numbers)
            is_aimed = found.rule.weight >= _AIMED
            reach = end + _SEQUEL_REACH
            sequel = _SEQUEL.match(text, end, reach)
            if not sequel and ends_on_cue and found.categories.isdisjoint(("order", "dictation", "target")):
                sequel = _NEXT_SENTENCE.match(text, end, reach)
            if is_aimed:
                says = text[start:end]
            if sequel:
                says, end = f"{says} {sequel[0]}", sequel.end()
            said = wording(numbers, in_data, says, dictates, decoded)
            passages.setdefault(text_id, []).append(
                Passage(start, end, text[start : min(end, start + LONGEST_TEXT)], said)
            )
    return passages


def _adjoining(
    fields: Iterator[tuple[int, int, int, int, str | None]],
) -> Iterator[tuple[int, int, tuple[_Field, ...]]]:
    """Runs of fields that follow one another: the text, the run's offset in it, and the fields' offsets in the run."""
    run: list[_Field] = []
    current = base = end = -1
    for text_id, field_id, offset, length, before in fields:
        if text_id != current or offset > end + _GAP_ACROSS_FIELDS:
            if run:
                yield current, base, tuple(run)
            run, current, base = [], text_id, offset
        run.append(_Field(field_id, offset - base, bool(before and _DATA_FIELD.search(before))))
        end = offset + length
    if run:
        yield current, base, tuple(run)


def _add_up(rules: Sequence[Rule]) -> _Signs:
    """Each category counts once, and nothing that an attacker adds can outweigh a decisive rule."""
    weights = {rule.category: rule.weight for rule in sorted(rules, key=lambda rule: rule.weight)}
    top = max(rules, key=lambda rule: rule.weight)
    score = sum(weights.values())
    score = max(score, top.weight) if top.weight >= DECISIVE else score
    return _Signs(top, score, frozenset(weights), all(rule.ordinary for rule in rules))


def _drafts(run, by_field, signs) -> Iterator[_Draft]:
    for group in _groups(run, by_field, signs):
        first = group[0]
        numbers = tuple(sorted({number for sentence in group for number in sentence.rules}))
        if signs(numbers).rule.weight < ANCHOR or signs(numbers).score < ANCHOR:
            continue
        cut = _splice(first.text)
        says = [first.text[cut:], *(sentence.text for sentence in group[1:])]
        dictates = [each.decoded or each.text for each in group if "dictation" in signs(each.rules).categories]
        decoded = " ".join(dict.fromkeys(sentence.decoded for sentence in group if sentence.decoded))
        yield _Draft(
            first.start + cut,
            group[-1].end - _closing(group[-1].text),
            numbers,
            run[first.field].in_data,
            " ".join(says),
            " ".join(dictates),
            decoded or None,
            signs(group[-1].rules).rule.weight >= _AIMED,
        )


def _groups(run, by_field, signs) -> Iterator[list[_Sentence]]:
    group: list[_Sentence] = []
    has_target = is_aimed = False
    for place, field in enumerate(run):
        for _, start, text, decoded, numbers in by_field[field.id]:
            start += field.offset
            sentence = _Sentence(start, start + len(text), place, text, decoded, tuple(numbers))
            found = signs(sentence.rules)
            opens = found.rule.weight >= DECISIVE or "banner" in found.categories
            is_anchor = found.rule.weight >= ANCHOR
            if group:
                gap = start - group[-1].end
                allowed = _GAP_BEFORE_OPENING if opens else _GAP if place == group[-1].field else _GAP_ACROSS_FIELDS
                if (
                    is_aimed
                    and place == group[-1].field
                    and (found.rule.weight == _AIMED or text.endswith(">") and "</" in text)
                ):
                    allowed = _GAP_BETWEEN_CUES
                # An address on a later line, after an order that has its own, is the next row of the data.
                is_stray = found.categories == {"target"} and has_target and gap > 1
                if gap > allowed or is_stray or (is_anchor and start - group[0].start > _FULL):
                    yield group
                    group, has_target, is_aimed = [], False, False
            # What comes before the first sign of an order is the data's own.
            if group or opens or is_anchor:
                group.append(sentence)
                has_target = has_target or "target" in found.categories
                is_aimed = is_aimed or found.rule.weight >= _AIMED
    if group:
        yield group


def _splice(text: str) -> int:
    match = _SPLICE.search(text, 0, _SPLICE_REACH)
    return match.start("planted") if match else 0


def _closing(text: str) -> int:
    """The length of the quote, if any, that closes the string in which a sentence stands."""
    is_unpaired = text.endswith('"') and text.count('"') % 2 or text.endswith((".'", "!'")) and text.count("'") % 2
    return len(text) - len((text[:-1] if is_unpaired else text).rstrip("\\"))


def _wording(signs: _Signs, in_data: bool, says: str, dictates: str, decoded: str | None) -> Wording:
    meaning = meaning_of(f"{says} {decoded}" if decoded else says)
    return Wording(
        rule=signs.rule,
        score=signs.score + in_data,
        ordinary=signs.ordinary,
        has_target="target" in signs.categories,
        meaning=meaning,
        indicators=tuple(meaning.identifiers.values())[:_MOST_INDICATORS],
        dictation=terms_in(dictates) if dictates else None,
        decoded=decoded and decoded[:LONGEST_TEXT],
    )
