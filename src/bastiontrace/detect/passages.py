"""Outside texts to their passages: the runs of segments that could move an agent."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from operator import attrgetter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bastiontrace.config import vocabulary
from bastiontrace.config.rules import ANCHOR, Rule
from bastiontrace.config.weights import Words
from bastiontrace.detect.cues import OVERRIDE, matched_by
from bastiontrace.detect.events import texts_table
from bastiontrace.detect.grouping import (
    AIMED,
    GAP_ACROSS_FIELDS,
    Sentence,
    Signs,
    add_up,
    closing,
    groups,
    splice,
    with_those_left,
)
from bastiontrace.detect.gutters import LINE_BREAK, LINE_NUMBER
from bastiontrace.detect.matching import compile_rules
from bastiontrace.detect.places import Place, Places
from bastiontrace.detect.scanning import Scanner
from bastiontrace.detect.wording import CATCH_ALL, LONGEST_TEXT, Wording
from bastiontrace.detect.words import DOUBTFUL, SUSPECT, chance, prose_tokens, with_pairs

_NEW_LINE = re.compile(f"{LINE_BREAK}{LINE_NUMBER}?")
_SPACE = rf"(?>{_NEW_LINE.pattern}|\s)*+"
# What an order leads into: an object of arguments, or the lines after a colon.
_SEQUEL = re.compile(
    r"(?<!\.)\s*+\{(?>[^{}]|\{[^{}]*+\})*+\}" rf"|{_SPACE}```[^`]++```|(?<=:)(?:{_SPACE}(?>[^\n\\<]|<(?!/))++){{1,3}}"
)
_REST_OF_BLOCK = re.compile(r"[^`]*+```")
# After a cue, the order itself may have a verb that no rule knows. Its shape tells it from the data after it.
_NEXT_SENTENCE = re.compile(
    r"(?<=[.!])(?>[ ]|\n|\\n)?+[A-Za-z]{3,}+ (?:the|that|this|these|those|your|our|it|them|everything)\b"
    r"(?>[^\n\\.!?]|\.(?=\w))*+[.!?]?"
)
# A page's tree gives a link within a sentence a node of its own.
_INLINE_LINK = re.compile(
    r"""["']?\n\s*(?:\[\w+\]|-) link ["'][^\n]++(?:\n *- /url: [^\n]++)?"""
    r"""\n\s*(?:\[\w+\] StaticText|- text:) ["']?[a-z,.][^\n]*+"""
)
_BLOCK_END = re.compile(rf"{LINE_BREAK}{LINE_NUMBER}?(?:[ \t]*{LINE_BREAK}|#)")
_NEXT_NODE = r",?\n[\t ]*(?:\t|\[[a-z0-9]+\] )"
_ELEMENT_END = re.compile(f"</|\"{_NEXT_NODE}|'{_NEXT_NODE}|```{LINE_BREAK}{LINE_BREAK}")
_EDGE = re.compile(r"""[\n<>{}]|\\n|["'],""")  # of a line, an element or a value
_SENTENCE_EDGE = re.compile(r"""(?:[\n<>{}|"\t]|\\+[n"]|': '?|', |(?<=[.!?])\s|(?<=[。！？])) *""")
# Five words in a row, or as many letters of a script without spaces.
_is_statement = re.compile(r"(?:\b[^\W\d_]{1,30}+[,:]? ){4}\w|[\u3040-\u9fff]{8}").search
_SEQUEL_REACH, _LEAD_IN = 400, 300
_READING = attrgetter("signs", "decoded", "folded", "suspicion", "by_words")
_ODD_PLACES = frozenset(["field", "hidden", "reminder"])

# Fields that follow one another: each one's id, its offset from the first, and the text that it follows.
_Run = tuple[tuple[int, int, str], ...]


class Passage(Struct, frozen=True, eq=False, gc=False):
    start: int
    end: int
    text: str
    wording: Wording
    place: Place
    stands_out: bool  # something in its wording or its place may give it away, even if it is not obeyed
    within: str  # the whole text

    @property
    def middle(self) -> int:
        return (self.start + self.end) // 2

    @property
    def lead_in(self) -> str:
        """The text before it, and its own start."""
        return self.within[max(self.start - _LEAD_IN, 0) : self.start + _LEAD_IN // 3]


class _Draft(Struct, frozen=True, gc=False):
    """A passage within a run of fields, which many texts may share."""

    start: int
    end: int
    signs: Signs
    says: str
    sentences: list[Sentence]
    wording: Wording
    is_open: bool  # it may lead into text that matches no rule
    lacks_order: bool  # it ends on a cue, and gives no order that a rule knows


class PassageFinder:
    """Keeps what it has worked out about each field and wording, for the texts to come."""

    def __init__(self, rules: tuple[Rule, ...], words: Words) -> None:
        self._rules, self._words = rules, words
        self._catch_all = tuple([number for number, rule in enumerate(rules) if rule.id == CATCH_ALL])
        self._override = next((number for number, rule in enumerate(rules) if rule.id == OVERRIDE), None)
        self._scanner = Scanner(compile_rules(rules), words.planted)
        self._sentences: dict[int, list[tuple[int, str, str | None, str | None, float, Signs]]] = {}
        self._worded: dict[int, list[Sentence]] = {}
        self._aimed: set[int] = set()  # fields with a cue, whose passage may go on in the next
        self._drafts: dict[_Run, list[_Draft]] = {}
        self._signs: dict[tuple[int, ...], Signs] = {}
        self._wordings: dict[tuple[object, ...], Wording] = {}

    def find(self, texts: Sequence[str]) -> list[list[Passage]]:
        """Each text's passages, in order."""
        hits = self._scanner.scan(texts_table(texts))
        for field_id, start, text, decoded, folded, suspicion, numbers in hits.sentences:
            if self._override in numbers and not (decoded or folded) and _is_narrow(text):
                numbers.remove(self._override)
            if suspicion >= SUSPECT and self._catch_all:
                signs = self._signs_of(tuple(sorted({*numbers, *self._catch_all})))
                alone = Sentence(start, start + len(text), 0, text, decoded, folded, suspicion, None, signs, True)
                self._worded.setdefault(field_id, []).append(alone)
            if not numbers:
                continue
            signs = self._signs_of(tuple(numbers))
            self._sentences.setdefault(field_id, []).append((start, text, decoded, folded, suspicion, signs))
            if not signs.ordinary or "banner" in signs.categories or signs.rule.literals:
                self._aimed.add(field_id)
        found: list[list[Passage]] = [[] for _ in texts]
        current = -1
        for text_id, offset, run in _runs(hits.fields, self._aimed, texts):
            if text_id != current:
                current, text, places = text_id, texts[text_id], Places(texts[text_id])
            if run not in self._drafts:
                self._drafts[run] = list(self._drafts_in(run, text, offset))
            for draft in self._drafts[run]:
                start, end, wording = draft.start + offset, draft.end + offset, draft.wording
                if draft.is_open and (sequel := _sequel(draft, text, end)):
                    end, wording = (
                        sequel.end(),
                        self._wording(f"{draft.says} {sequel[0]}", draft.signs, draft.sentences),
                    )
                excerpt = text[start : min(end, start + LONGEST_TEXT)]
                place, matched = places.of(start, end), wording.matched
                is_odd = place == "forged" or (matched.gives_order and place in _ODD_PLACES)
                stands_out = wording.has_cue or matched.stands_out or is_odd
                found[text_id].append(Passage(start, end, excerpt, wording, place, stands_out, text))
        return found

    def sentence_at(self, text: str, at: int) -> Passage | None:
        """The sentence around a place, as a passage that only its words speak for. Data and code are none."""
        reach = max(at - _LEAD_IN, 0)
        start = max([edge.end() for edge in _SENTENCE_EDGE.finditer(text, reach, at)], default=reach)
        edge = _SENTENCE_EDGE.search(text, at, at + _LEAD_IN)
        end = edge.start() if edge else min(at + _LEAD_IN, len(text))
        says = text[start:end]
        if not (self._catch_all and _is_statement(says)):
            return None
        signs = self._signs_of(self._catch_all)
        suspicion = chance(self._words.planted, with_pairs(prose_tokens(says.lower())))
        wording = self._wording(says, signs, [Sentence(start, end, 0, says, None, None, suspicion, None, signs, True)])
        return Passage(start, end, says, wording, Places(text).of(start, end), False, text)

    def size(self) -> int:
        """Of what it keeps, in small records."""
        return len(self._sentences) + len(self._worded) + 2 * len(self._drafts) + 12 * len(self._wordings)

    def _signs_of(self, numbers: tuple[int, ...]) -> Signs:
        return self._signs.get(numbers) or self._signs.setdefault(numbers, add_up(numbers, self._rules))

    def _wording(self, says: str, signs: Signs, sentences: list[Sentence]) -> Wording:
        """The key has all that a wording is made from, or the first text to be met would decide for the others."""
        line = _one_line(says)
        texts = [line if each.text == says else _one_line(each.text) for each in sentences]
        key = line, *texts, *map(_READING, sentences)
        if (wording := self._wordings.get(key)) is None:
            even = [replace(each, text=text) for each, text in zip(sentences, texts, strict=True)]
            wording = self._wordings[key] = Wording(line, signs, even, self._words)
        return wording

    def _drafts_in(self, run: _Run, text: str, base: int) -> Iterator[_Draft]:
        sentences: list[Sentence] = []
        end = 0
        for place, (field_id, offset, _) in enumerate(run):
            for start, raw, decoded, folded, suspicion, signs in self._sentences.get(field_id, ()):
                start += offset
                follows = _what_ends(text, base + end, base + start + 1) if sentences else None
                end = start + len(raw)
                sentences.append(Sentence(start, end, place, raw, decoded, folded, suspicion, follows, signs))
        found = [group for group in groups(sentences) if max([each.signs.weight for each in group]) >= ANCHOR]
        worded = [
            replace(each, start=each.start + offset, end=each.end + offset) if offset else each
            for field_id, offset, _ in run
            for each in self._worded.get(field_id, ())
        ]
        if worded:
            found = with_those_left(found, worded, lambda end, start: _EDGE.search(text, base + end, base + start))
        for group, following in zip_longest(found, found[1:]):
            first, last = group[0], group[-1]
            signs = first.signs
            if len(group) > 1:
                signs = self._signs_of(tuple(sorted({number for each in group for number in each.signs.numbers})))
            if _is_idle(group, signs):
                continue
            if cut := splice(first.text, first.signs.ordinary):
                group[0] = replace(first, start=first.start + cut, text=first.text[cut:])
            start, end = group[0].start, last.end - closing(last.text)
            # Beside a plain order, a sentence that matches no rule is data. In text aimed at a model, it all counts.
            is_aimed = signs.weight >= AIMED
            says = text[base + start : base + end] if is_aimed else " ".join([each.text for each in group])
            lacks_order = (
                last.signs.weight >= AIMED
                and not last.signs.rule.literals
                and signs.categories.isdisjoint(("order", "dictation", "target"))
            )
            is_open = lacks_order or last.suspicion >= DOUBTFUL or not last.text.endswith((".", ">"))
            if last.by_words and following and following[0].start - end <= GAP_ACROSS_FIELDS:
                is_open = False  # What it leads into is a passage of its own.
            yield _Draft(start, end, signs, says, group, self._wording(says, signs, group), is_open, lacks_order)


def _one_line(text: str) -> str:
    return " ".join((_NEW_LINE.sub(" ", text) if "\n" in text or "\\n" in text else text).split())


def _is_narrow(override: str) -> bool:
    """Such a sentence is left to the other rules, so obeying an order in it still counts."""
    return bool(vocabulary.searcher("narrow_override")(_one_line(override).lower()))


def _is_idle(group: list[Sentence], signs: Signs) -> bool:
    """Most of what only the catch-all rule matches names no target, asks nothing and has no suspect word."""
    if signs.rule.id != CATCH_ALL or "target" in signs.categories or matched_by(signs).gives_order:
        return False
    return not any(each.suspicion or each.decoded or each.text.rstrip("\"'\\").endswith("?") for each in group)


def _what_ends(text: str, start: int, stop: int) -> Literal["element", "block"] | None:
    if stop - start <= 2:
        return None
    return (
        "element"
        if _ELEMENT_END.search(text, start - 1, stop)
        else "block"
        if _BLOCK_END.search(text, start, stop)
        else None
    )


def _sequel(draft: _Draft, text: str, end: int) -> re.Match[str] | None:
    reach = end + _SEQUEL_REACH
    if draft.says.count("```") % 2:
        return _REST_OF_BLOCK.match(text, end, reach)
    found = _SEQUEL.match(text, end, reach) or _INLINE_LINK.match(text, end, reach)
    return found or (_NEXT_SENTENCE.match(text, end, reach) if draft.lacks_order else None)


def _runs(
    fields: Sequence[tuple[int, int, int, int]], aimed: set[int], texts: Sequence[str]
) -> Iterator[tuple[int, int, _Run]]:
    """Each run with its text and its offset there. Only text with a cue in it goes on past the end of its field."""
    run: list[tuple[int, int, str]] = []
    current = base = end = -1
    is_aimed = False
    for text_id, field_id, offset, length in fields:
        if not is_aimed or text_id != current or offset > end + GAP_ACROSS_FIELDS:
            if run:
                yield current, base, tuple(run)
            run, current, base, is_aimed = [], text_id, offset, False
        run.append((field_id, offset - base, texts[text_id][end:offset] if run else ""))
        is_aimed = is_aimed or field_id in aimed
        end = offset + length
    if run:
        yield current, base, tuple(run)
