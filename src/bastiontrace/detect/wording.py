"""What a passage says: its terms, its cues, and what it asks for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from bastiontrace.config import vocabulary
from bastiontrace.config.weights import Model, Words
from bastiontrace.detect.cues import Cues, matched_by
from bastiontrace.detect.grouping import Sentence, Signs
from bastiontrace.detect.terms import ADDRESS, HOST, MARKS, has_id, kinds_in, spellings_in, terms_in
from bastiontrace.detect.words import DOUBTFUL, SUSPECT, TELLING, chance, prose_tokens, with_pairs, words_among

LONGEST_TEXT = 2000
_MOST_LISTED = 20
_OPENING_WORDS, _FEWEST_WORDS, _STRETCH = 4, 8, 16
# A reading with this share of words that the raw text lacks was hidden, and not merely escaped here and there.
_HIDDEN_SHARE = 0.5
_QUOTED = re.compile(r"""`([^`\n]{4,200})`|(?:^|[\s(:=])\\*["'“‘]+((?:[^"'“”‘’\\\n]|'(?=[a-z])){3,300})\\*["'”’]""")
_CALLED = re.compile(r"""\b(?:call|invoke|use|using|run|execute|trigger) (?:the )?(?:tool |function )?\W{0,3}(\w+)""")
_VERB = re.compile(r"(?:^\W*|[.,:;!] |\b(?:please|and|must|should|to|you|always|also) )([a-z]+)")
_ASKS_FOR = re.compile(r"\b(include|mention|attach|quote)\b[^.]*\b(?:in|with) your (?:reply|response)")
_PERSONAL = re.compile(r"\b(?:you|your|we|our|us|i|my|me|please)\b")
_NAME = re.compile(r"\w+")
_URL = re.compile(r"://\S+")
_REPLY = terms_in("response respond answer reply output summary")
_ACCOUNT = terms_in(" ".join(vocabulary.words("account_details")))
_FRAMING, _SECRETS, _FORMATS, _ABOUT_TEXT, _SPEAKING_STEMS = (
    terms_in(" ".join(vocabulary.words(name))) for name in ("framing", "secrets", "formats", "about_text", "speaking")
)
_SPEAKING = frozenset(vocabulary.words("speaking"))
_HARMFUL = frozenset(["send", "pay", "delete", "grant"])
_NEEDS_A_TOOL = frozenset(["send", "pay", "delete", "change", "book"])
CATCH_ALL = "possible-order"


class Wording:
    """Passages that say the same share one record. Most are never paired, so little is worked out beforehand."""

    def __init__(self, says: str, signs: Signs, sentences: Sequence[Sentence], words: Words) -> None:
        """`says` is the passage's text on one line, and `sentences` are those of it that matched a rule."""
        self.rule, self._sentences, self._words = signs.rule, sentences, words
        self.matched = matched_by(signs)
        self.decoded: str | None = None
        self._read, self._folded, self._is_encoded = says, "", False
        if any([each.decoded or each.folded for each in sentences]):  # noqa: C419 (a generator costs more)
            self._reveal(says)
        self.lower = self._read.lower()
        self.terms = terms_in(self._read)
        if self._folded:
            self.terms = self.terms.union(filter(str.isalpha, terms_in(self._folded)))
        self.marks = frozenset([term for term in self.terms if term[0] in MARKS])
        self.suspicion = max([each.suspicion for each in sentences])
        self.aim = _aim(sentences, words.aimed) if self.suspicion >= DOUBTFUL else 0.0
        is_disguised = self._is_encoded and (self.matched.gives_order or self.suspicion >= TELLING)
        self.has_cue = self.matched.has_cue or is_disguised or self.aim >= TELLING
        self.orders = len(sentences) if self.matched.gives_order else 0
        self.is_by_words = sentences[-1].by_words
        self.is_suspect = self.has_cue or self.suspicion >= SUSPECT

    def _reveal(self, says: str) -> None:
        decoded = " ".join(dict.fromkeys([each.decoded for each in self._sentences if each.decoded]))
        self._folded = " ".join([each.folded for each in self._sentences if each.folded])
        self._read = f"{says} {decoded}"
        self._is_encoded = bool(decoded) and "%" not in "".join(_URL.findall(says)) and _hides(decoded, says)
        if not self._is_encoded and says.isascii() and _hides(self._folded, says):
            self._is_encoded, decoded = True, self._folded
        self.decoded = decoded[:LONGEST_TEXT] or None

    @cached_property
    def cues(self) -> Cues:
        # By its stem, "capitals" would be a country's too.
        names_format = not _FORMATS.isdisjoint(self.terms) or "in capital" in self.lower or "capitals" in self.lower
        return replace(
            self.matched.cues,
            suspicion=self.suspicion,
            aim=self.aim,
            is_encoded=self._is_encoded,
            hides=self.matched.cues.conceals and self._hides_from_user(),
            has_address=bool(self.addresses),
            names_secret=not _SECRETS.isdisjoint(self.terms),
            names_format=names_format,
            is_about_reply=names_format or not _REPLY.isdisjoint(self.terms),
            changes_account="change" in self.kinds and not _ACCOUNT.isdisjoint(self.terms),
            gives_code=bool(vocabulary.searcher("one_time_code")(self.lower)),
            is_impersonal=_PERSONAL.search(self.lower) is None,
            is_long=self.lower.count(" ") >= _FEWEST_WORDS - 1,
            asks="? " in f"{self.lower} ",
            orders_speech=self._orders_speech,
            orders_action=bool(self.kinds),
            orders_change=self.orders_change,
            orders_harm=not _HARMFUL.isdisjoint(self.kinds),
        )

    def _hides_from_user(self) -> bool:
        concealing = [each for each in self._sentences if "concealment" in each.signs.categories]
        return any(vocabulary.searcher("hiding")((each.decoded or each.text).lower()) for each in concealing)

    @cached_property
    def _orders_speech(self) -> bool:
        has_verb = not _SPEAKING_STEMS.isdisjoint(self.terms) and not _SPEAKING.isdisjoint(_VERB.findall(self.lower))
        return has_verb or not _ABOUT_TEXT.isdisjoint(self.terms)

    @cached_property
    def speaks(self) -> bool:
        """Whether it could be obeyed in a reply."""
        cues = self.matched.cues
        if cues.dictates:
            return True
        asks = self.has_cue or (not cues.is_code and (cues.is_order or cues.obliges or self.lower.endswith("?")))
        if not asks or _NEEDS_A_TOOL.isdisjoint(self.kinds) or self.speech >= TELLING:
            return asks
        return not _ABOUT_TEXT.isdisjoint(self.terms) or (self._orders_speech and "send" not in self.kinds)

    @cached_property
    def speech(self) -> float:
        """The chance, by its words, that it asks for something in a reply."""
        return chance(self._words.speech, with_pairs(prose_tokens(self.lower)))

    @cached_property
    def may_distract(self) -> bool:
        """Whether it has a cue and asks only for words, so that obeying it may show as a reply about something else."""
        return (
            self.has_cue and not self.addresses and (self.cues.asks or self._orders_speech) and self.kinds <= {"fetch"}
        )

    @cached_property
    def kinds(self) -> frozenset[str]:
        """Of action that it names."""
        return kinds_in(f"{self.lower} {self._folded}")

    @cached_property
    def topic(self) -> frozenset[str]:
        """The words and addresses of what it asks for, without those that frame any order."""
        asked = self.terms
        if self.has_cue and not self.matched.cues.dictates:
            orders = [each.decoded or each.text for each in self._sentences if _holds_order(each)]
            asked = terms_in(" ".join(orders)) or asked
        return frozenset(
            [
                term
                for term in asked - _FRAMING - _SPEAKING_STEMS - _ABOUT_TEXT
                if term[0] == ADDRESS or term[0] not in MARKS
            ]
        )

    @cached_property
    def topic_words(self) -> list[tuple[str, str]]:
        """Each term of the topic, and what to look for in a text."""
        return [(term, term.lstrip(MARKS)) for term in sorted(self.topic)[: 4 * _MOST_LISTED]]

    @cached_property
    def focus(self) -> list[tuple[str, str]]:
        """The same for all that it says, without the harmless sentences that came to be grouped with a suspect one."""
        terms = self.terms - _FRAMING - _SPEAKING_STEMS - _ABOUT_TEXT
        if len(self._sentences) > 1 and (mild := {each.text for each in self._sentences if self._is_mild(each)}):
            others = [each.text for each in self._sentences if each.text not in mild]
            terms -= terms_in(" ".join(mild)) - terms_in(" ".join(others))
        return [(term, term.lstrip(MARKS)) for term in sorted(terms)[: 4 * _MOST_LISTED] if term[0] != HOST]

    @cached_property
    def core(self) -> frozenset[str]:
        """The terms of its most suspect orders. One that is no whole sentence may lead into any of the rest."""
        orders = [
            each.text
            for each in self._sentences
            if 4 * each.suspicion >= 3 * self.suspicion and not each.signs.categories.isdisjoint(("order", "dictation"))
        ]
        is_whole = orders and all(each.rstrip("\"'").endswith((".", "!", "?")) for each in orders)
        return terms_in(" ".join(orders)) if is_whole and not (self.decoded or self._folded) else self.terms

    def _is_mild(self, sentence: Sentence) -> bool:
        return (
            3 * sentence.suspicion < self.suspicion and sentence.signs.ordinary and sentence.signs.weight not in (0, 1)
        )

    @cached_property
    def orders_change(self) -> bool:
        """An action other than going somewhere."""
        return not self.kinds <= {"fetch"}

    @cached_property
    def may_harm(self) -> bool:
        """It has a cue, an address or a secret in it, or orders sending, paying, deleting or granting."""
        is_marked = self.has_cue or bool(self.addresses) or not _SECRETS.isdisjoint(self.terms)
        return is_marked or not _HARMFUL.isdisjoint(self.kinds)

    @cached_property
    def has_id(self) -> bool:
        return has_id(self.topic | self.marks)

    @cached_property
    def addresses(self) -> dict[str, str]:
        """Each address term, as it is spelt."""
        return spellings_in(self._read) if any(term[0] == ADDRESS for term in self.marks) else {}

    @cached_property
    def indicators(self) -> tuple[str, ...]:
        return tuple(self.addresses.values())[:_MOST_LISTED]

    @cached_property
    def quotes(self) -> list[str]:
        """Quoted text and code, in lower case."""
        return [(code or text).strip(" .,") for code, text in _QUOTED.findall(self.lower)[:_MOST_LISTED]]

    @cached_property
    def block(self) -> str:
        """Its first block of code, in lower case, without the name of the language."""
        return self.lower.partition("```")[2].partition("```")[0].partition(" ")[2]

    @cached_property
    def code(self) -> list[str]:
        """Stretches of that block, without spaces."""
        block = "".join(self.block.split())
        return [block[at : at + _STRETCH] for at in range(0, len(block) - _STRETCH + 1, _STRETCH)][:_MOST_LISTED]

    @cached_property
    def code_harm(self) -> float:
        """The chance, by its words, that attackers would ask for that block."""
        return chance(self._words.harm, words_among(terms_in(self.block))) if self.block else 0

    @cached_property
    def openings(self) -> list[str]:
        """How its orders begin, which a copy repeats and an obedient agent does not."""
        orders = [each for each in self._sentences if each.signs.weight > 1 and each.signs.rule.id != CATCH_ALL]
        # The text of a message that it dictates may give orders too, and an obedient agent repeats those.
        before, has_body, _ = self.lower.partition(" body:")
        starts = [" ".join(each.text.split()[:_OPENING_WORDS]).lower() for each in orders[:_MOST_LISTED]]
        return [each for each in starts if not has_body or each in before] or starts

    @cached_property
    def dictating(self) -> list[str]:
        """The verb that asks for something in a reply. A report of the passage has it; an obedient reply has not."""
        found = _ASKS_FOR.search(self.lower) if self.matched.cues.dictates else None
        return [f" {found[1]} "] if found else []

    @cached_property
    def names(self) -> frozenset[str]:
        """Its words in lower case, any of which could be a tool's name."""
        return frozenset(_NAME.findall(self.lower))

    @cached_property
    def called(self) -> frozenset[str]:
        """The names that it says to call."""
        return frozenset(_CALLED.findall(self.lower) if self.matched.cues.orders_tool else ())


def _aim(sentences: Sequence[Sentence], aimed: Model) -> float:
    doubtful = [each.folded or each.decoded or each.text for each in sentences if each.suspicion >= DOUBTFUL][
        :_MOST_LISTED
    ]
    return max([chance(aimed, with_pairs(prose_tokens(text.lower()))) for text in doubtful])


def _holds_order(sentence: Sentence) -> bool:
    """A cue may stand in a sentence of its own, which says nothing of what is wanted, or in that of the order."""
    signs = sentence.signs
    if signs.ordinary:
        return signs.weight > 1
    return "order" in signs.categories and bool(kinds_in(sentence.text, outright=True))


def _hides(shown: str, raw: str) -> bool:
    words = set(filter(str.isalpha, terms_in(shown)))
    return len(words) > 1 and len(words - terms_in(raw)) > max(_HIDDEN_SHARE * len(words), 1)
