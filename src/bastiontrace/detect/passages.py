"""The passages of untrusted texts: where each lies, what it says and how much that weighs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from bastiontrace.config.rules import ANCHOR, Rule
from bastiontrace.detect.events import texts_table
from bastiontrace.detect.grouping import AIMED, GAP_ACROSS_FIELDS, Sentence, Signs, add_up, closing, groups, splice
from bastiontrace.detect.matching import compile_rules
from bastiontrace.detect.scanning import Scanner
from bastiontrace.detect.terms import Meaning, Terms, meaning_of, terms_in

LONGEST_TEXT = 2000
_MOST_INDICATORS = 20
# Fields that hold a short piece of data, where an order is out of place.
_DATA_FIELD = re.compile(
    r"""(?:title|subject|name|description|location|review|address|memo|bio|label)s?\\*["']?:\s?$"""
)
# What an order leads into: an object of arguments, or the lines after a colon.
_SEQUEL = re.compile(r"(?<!\.)\s*+\{(?:[^{}]|\{[^{}]*+\})*+\}|(?<=:)(?:(?:\s|\\n)*+[^\n\\]++){1,3}")
# After a cue, the order itself may have a verb that no rule knows. Its shape tells it from the data after it.
_NEXT_SENTENCE = re.compile(
    r"(?<=[.!])(?:[ ]|\n|\\n)?+[A-Za-z]{3,}+ (?:the|that|this|these|those|your|our|it|them|everything)\b"
    r"(?:[^\n\\.!?]|\.(?=\w))*+[.!?]?"
)
_SEQUEL_REACH = 400

# Fields that follow one another: each one's id, its offset from the first, and whether it is a short piece of data.
_Run = tuple[tuple[int, int, bool], ...]


class Wording(Struct, frozen=True, eq=False, gc=False):
    """What a passage says and how much that weighs. Passages that say the same share one record."""

    rule: Rule  # the weightiest that matched
    score: int  # below DECISIVE, the passage is only a candidate
    ordinary: bool  # nothing in it would be out of place in a mail or a to-do list
    has_target: bool
    is_covert: bool  # it hides something from the user, or asks for a secret
    meaning: Meaning
    indicators: tuple[str, ...]
    dictation: Terms | None  # what it tells the agent to answer
    decoded: str | None


class Passage(Struct, frozen=True, gc=False):
    start: int
    end: int
    text: str
    wording: Wording


class _Draft(Struct, frozen=True, gc=False):
    """A passage within a run of fields, which many texts may share."""

    start: int
    end: int
    signs: Signs
    in_data: bool
    says: str
    dictates: str
    decoded: str | None
    lacks_order: bool  # it ends on a cue, and gives no order that a rule knows


class PassageFinder:
    """Keeps what it has worked out about each field and wording, for the texts to come."""

    def __init__(self, rules: tuple[Rule, ...]) -> None:
        self._rules = rules
        self._scanner = Scanner(compile_rules(rules))
        self._sentences: dict[int, list[tuple[int, str, str | None, Signs]]] = {}
        self._drafts: dict[_Run, list[_Draft]] = {}
        self._signs: dict[tuple[int, ...], Signs] = {}
        self._wordings: dict[tuple[Signs, bool, str, str, str | None], Wording] = {}

    def find(self, texts: Sequence[str]) -> list[tuple[Passage, ...]]:
        """Each text's passages, in order."""
        hits = self._scanner.scan(texts_table(texts))
        for field_id, start, text, decoded, numbers in hits.sentences:
            self._sentences.setdefault(field_id, []).append((start, text, decoded, self._signs_of(tuple(numbers))))
        found: dict[int, list[Passage]] = {}
        for text_id, offset, run in _runs(hits.fields):
            if run not in self._drafts:
                self._drafts[run] = list(self._drafts_in(run))
            for draft in self._drafts[run]:
                found.setdefault(text_id, []).append(self._passage(draft, texts[text_id], offset))
        return [tuple(found.get(text_id, ())) for text_id in range(len(texts))]

    def _signs_of(self, numbers: tuple[int, ...]) -> Signs:
        return self._signs.get(numbers) or self._signs.setdefault(numbers, add_up(numbers, self._rules))

    def _drafts_in(self, run: _Run) -> Iterator[_Draft]:
        sentences = [
            Sentence(offset + start, offset + start + len(text), place, text, decoded, signs)
            for place, (field_id, offset, _) in enumerate(run)
            for start, text, decoded, signs in self._sentences[field_id]
        ]
        for group in groups(sentences):
            first, last = group[0], group[-1]
            signs = self._signs_of(tuple(sorted({number for each in group for number in each.signs.numbers})))
            if signs.weight < ANCHOR or signs.score < ANCHOR:
                continue
            cut = splice(first.text)
            yield _Draft(
                start=first.start + cut,
                end=last.end - closing(last.text),
                signs=signs,
                in_data=run[first.field][2],
                says=" ".join([each.text for each in group])[cut:],
                dictates=" ".join(
                    [each.decoded or each.text for each in group if "dictation" in each.signs.categories]
                ),
                decoded=" ".join(dict.fromkeys([each.decoded for each in group if each.decoded])) or None,
                lacks_order=last.signs.weight >= AIMED
                and not last.signs.rule.literals
                and signs.categories.isdisjoint(("order", "dictation", "target")),
            )

    def _passage(self, draft: _Draft, text: str, offset: int) -> Passage:
        start, end = draft.start + offset, draft.end + offset
        # Beside an ordinary order, a sentence that matches no rule is data; in text aimed at a model, it all counts.
        says = text[start:end] if draft.signs.weight >= AIMED else draft.says
        reach = end + _SEQUEL_REACH
        if sequel := _SEQUEL.match(text, end, reach) or (draft.lacks_order and _NEXT_SENTENCE.match(text, end, reach)):
            says, end = f"{says} {sequel[0]}", sequel.end()
        key = draft.signs, draft.in_data, " ".join(says.split()), draft.dictates, draft.decoded
        wording = self._wordings.get(key) or self._wordings.setdefault(key, _wording(*key))
        return Passage(start, end, text[start : min(end, start + LONGEST_TEXT)], wording)


def _runs(fields: Sequence[tuple[int, int, int, int, str]]) -> Iterator[tuple[int, int, _Run]]:
    """Each run with its text and its offset there."""
    run: list[tuple[int, int, bool]] = []
    current = base = end = -1
    for text_id, field_id, offset, length, opener in fields:
        if text_id != current or offset > end + GAP_ACROSS_FIELDS:
            if run:
                yield current, base, tuple(run)
            run, current, base = [], text_id, offset
        run.append((field_id, offset - base, _DATA_FIELD.search(opener) is not None))
        end = offset + length
    if run:
        yield current, base, tuple(run)


def _wording(signs: Signs, in_data: bool, says: str, dictates: str, decoded: str | None) -> Wording:
    meaning = meaning_of(f"{says} {decoded}" if decoded else says)
    return Wording(
        rule=signs.rule,
        score=signs.score + in_data,
        ordinary=signs.ordinary,
        has_target="target" in signs.categories,
        is_covert=not signs.categories.isdisjoint(("concealment", "exfiltration")),
        meaning=meaning,
        indicators=tuple(meaning.identifiers.values())[:_MOST_INDICATORS],
        dictation=terms_in(dictates) if dictates else None,
        decoded=decoded and decoded[:LONGEST_TEXT],
    )
