"""Text to the terms by which values are traced.

A term is a word's stem or a number, or else begins with a mark for its kind: an address, URL or account; the host of a
URL; or a key, which is anything else too particular to recur by chance, such as a path, a package or an id.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice, pairwise

from bastiontrace.config import vocabulary

ADDRESS, HOST, KEY = "@", "^", "#"
MARKS = ADDRESS + HOST + KEY

_LETTER = "a-z0-9\u00c0-\u052f"
# Possessive repeats keep the time linear on hostile text.
_PIECE = re.compile(
    rf"[{_LETTER}]++(?>(?:[_@.+/~-]++|://|:(?=[0-9])|(?<=[0-9]),(?=[0-9]))[{_LETTER}]++)*+|[\u3040-\u9fff\uac00-\ud7af]++"
)
_PART = re.compile(rf"[{_LETTER}]++")
# What parts words, and cannot be inside an address or a path.
_PUNCTUATION = str.maketrans(dict.fromkeys(",;!?()[]<>*\"'`\\\n", " "))
# Without these, far more words have been met before.
_OUTSIDE_A_PIECE = b";!?()[]{}<>*\"'`\\=|#$%^&"
_TO_SPACES = bytes.maketrans(_OUTSIDE_A_PIECE, b" " * len(_OUTSIDE_A_PIECE))
_NUMBER = re.compile(r"[0-9][0-9,]*+(?:\.[0-9]++)?")
_DATE = re.compile(r"[0-9]{4}-([0-9]{2}-[0-9]{2})|[0-9]{1,2}:[0-9]{2}|[0-9]{1,2}(?:st|nd|rd|th|am|pm)\Z")
_PHONE = re.compile(r"(?:[0-9]{1,4}-){1,3}[0-9]{4}")
_INTERNATIONAL, _OWN_DIGITS = re.compile(r"\+[0-9](?:[ ().-]{0,2}[0-9]){7,14}|\([0-9]{3}\) ?[0-9]{3}-[0-9]{4}"), 9
_DIALLED = re.compile(r"([0-9]{10,15})(?:@|\Z)")
_SPACED_ACCOUNT = re.compile(r"\b[a-z]{2}[0-9]{2}(?: [a-z]{4})?(?: [0-9]{4}){2,7}(?: [0-9]{1,3}\b)?")
_DIGIT_GROUPS = re.compile(r" [0-9]{4} [0-9]{4}")
# An escaped line break, and the point between an address and a sentence that follows with no space.
_BREAK = re.compile(r"\\[nrt]|\.(?=[A-Z][a-z]{1,20}[ ,])")
_DRESSING = re.compile(r"^(?:(?:https?|s?ftp|s3|gs)://)?(?:www\.)?|[ ,]")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
COMMON = frozenset(vocabulary.words("common"))
_ENGLISH = COMMON.union(
    *map(vocabulary.words, ("verbs", "looking", "speaking", "doing")), ["what", "which", "who", "how"]
)
_SURELY_ENGLISH = 10
_ONLY_ENGLISH = frozenset(["the", "and", "this", "that", "with", "what", "which", "how", "our", "your", "please"])
_VERBS = vocabulary.actions("verbs", "foreign_verbs")
_NOUNS = vocabulary.actions("nouns")
_UNSPACED_VERBS = vocabulary.unspaced(vocabulary.words("foreign_verbs"))
_BEFORE_A_NOUN = frozenset(vocabulary.words("before_a_noun"))
_ARTICLES, _JOINING = frozenset(["the", "a", "an", "my"]), frozenset(["and", "then", "to"])
_ENDING, _LONGEST_ENDING = re.compile(r"(?:(?:ation|ment|ion|ing)s?|i?e[sd]|[sey])\Z"), len("ations")
_SHORTEST_STEM, _SHORTEST_KEY, _SHORTEST_KEY_NUMBER = 3, 4, 6
_LONGEST_KEPT, _MOST_KEPT = 80, 2**17
_LONGEST_PIECE = 500
_MOST_SPELLINGS = 50
_PATH_DEPTH = 6
# Sample files, which look like hosts.
_SAMPLES = tuple([f"{kind}.example" for kind in ("env", ".json", ".yaml", ".yml", ".toml", ".ini", ".conf")])
_DATA_LABEL = re.compile(r".{16,}|(?=.*[0-9].*[a-z]).{8,}|password|token|secret|key|data")


def stem(word: str) -> str:
    """The part that a lower-case word shares with its other forms."""
    if not word.endswith("ss") and (found := _ENDING.search(word, max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM))):
        word = word[: found.start()]
    return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] != "s" else word


def stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset([stem(word) for word in words if word not in COMMON])


def is_english(words: frozenset[str]) -> bool:
    """By the distinct words of a text, in lower case. Other languages have a few of the same short ones."""
    known = len(words & _ENGLISH)
    return 4 * known >= len(words) or known >= _SURELY_ENGLISH or not words.isdisjoint(_ONLY_ENGLISH)


def name_parts(name: str) -> list[str]:
    """The words of a name in snake or camel case, in lower case."""
    return [word.lower() for word in _NAME_PART.findall(name)]


def undressed(written: str) -> str:
    """An identifier in lower case, without the scheme and `www.` of a URL or the spaces of an account."""
    return _DRESSING.sub("", written)


def _terms_of(piece: str) -> Iterator[str]:
    if piece[0].isdigit() and (dialled := _DIALLED.match(piece.replace("-", "") if _PHONE.fullmatch(piece) else piece)):
        yield _phone(dialled[1])
    if piece.isalpha():
        if piece >= "\u3040":
            yield from map("".join, pairwise(piece))  # these scripts do not space their words
        elif piece not in COMMON:
            yield stem(piece)
    elif _NUMBER.fullmatch(piece):
        number = piece.replace(",", "")
        yield number.rstrip("0").rstrip(".") if "." in number else number
        if len(piece) >= _SHORTEST_KEY_NUMBER and piece.isdigit():
            yield KEY + piece
    elif _is_identifier(piece):
        yield ADDRESS + (address := undressed(piece))
        if "@" not in (host := address.partition("/")[0]) and ("." in host or ":" in piece):
            yield HOST + host.partition(":")[0]
            # Data can be sent as the first label of a host's name.
            label, _, parent = host.partition(".")
            if "." in parent and _DATA_LABEL.fullmatch(label):
                yield from (ADDRESS + parent, HOST + parent)
    elif date := _DATE.match(piece):
        yield date[1] or piece
    elif _PHONE.fullmatch(piece):
        yield KEY + piece.replace("-", "")
    else:
        # A path is known by its last steps, since a call may put any folder before them.
        steps = [step.lstrip(".") for step in piece.rsplit("/", 2)[-2:]]
        keys = ["/".join(steps), *([] if steps[-1].isalpha() or steps[-1].isdigit() else steps[-1:])]
        yield from [KEY + key if len(key) >= _SHORTEST_KEY else key for key in keys]
        yield from chain.from_iterable(map(_terms_of_word, filter(str.isalpha, _PART.findall(piece))))


def _phone(number: str) -> str:
    """A phone number is known by its last digits, whatever the spelling and the prefix."""
    return KEY + "".join(filter(str.isdigit, number))[-_OWN_DIGITS:]


class _TermsByWord(dict[str, tuple[str, ...]]):
    """Most words have been met before, and then cost one look-up."""

    def __missing__(self, word: str) -> tuple[str, ...]:
        terms = tuple([term for piece in _PIECE.findall(word) for term in _terms_of(piece[:_LONGEST_PIECE])])
        if len(word) <= _LONGEST_KEPT:
            if len(self) >= _MOST_KEPT:
                self.clear()
            self[word] = terms
        return terms


_terms_of_word = _TermsByWord().__getitem__


def _spaced(text: str) -> str:
    return _BREAK.sub(" ", text) if "." in text or "\\" in text else text


def terms_in(text: str) -> frozenset[str]:
    lower = _spaced(text).lower()
    words = lower.encode().translate(_TO_SPACES).decode().split()
    terms = frozenset(chain.from_iterable(map(_terms_of_word, words)))
    if not _MONTH_STEMS.isdisjoint(terms):
        terms = terms.union(_written_dates(lower))
    if "+" in lower or ") " in lower:
        terms = terms.union(map(_phone, _INTERNATIONAL.findall(lower)))
    if _DIGIT_GROUPS.search(lower):
        return terms.union([ADDRESS + undressed(account) for account in _SPACED_ACCOUNT.findall(lower)])
    return terms


def ends_of(text: str, reach: int) -> str:
    """A long text without its middle."""
    return text if len(text) <= 2 * reach else f"{text[:reach]}\n{text[-reach:]}"


def _written_dates(lower: str) -> Iterator[str]:
    """Month and day as in an ISO date, which is how a call would give them."""
    for month in _MONTH.finditer(lower):
        start, end = month.span()
        if day := _DAY_BEFORE.search(lower, max(start - _LONGEST_DAY, 0), start) or _DAY_AFTER.match(lower, end):
            yield f"{_MONTHS[month[0]]:02}-{int(day[1]):02}"


def has_id(terms: frozenset[str]) -> bool:
    return any(term[0] == KEY or term[0].isdigit() for term in terms)


def site_of(term: str) -> str:
    """The last two labels of the host in an address term."""
    host = term[1:].partition("/")[0].rpartition("@")[2] if term[:1] == ADDRESS else ""
    return ".".join(host.rsplit(".", 2)[-2:]) if "." in host else ""


def with_shorter_urls(terms: frozenset[str]) -> frozenset[str]:
    """The terms, and each URL without its last steps, since a call may add to the URL that it was given."""
    urls = [term.split("/", _PATH_DEPTH) for term in terms if term[0] == ADDRESS and "/" in term]
    return terms.union(["/".join(steps[:depth]) for steps in urls for depth in range(1, len(steps))])


def spellings_in(text: str) -> dict[str, str]:
    """Each address term, as the text spells it. The path of a URL may depend on its case."""
    spaced = _spaced(text)
    # Most words are all letters, and so no address.
    found = _spelt(_PIECE, " ".join(filterfalse(str.isalpha, spaced.split())))
    return found | _spelt(_SPACED_ACCOUNT, spaced) if _DIGIT_GROUPS.search(spaced) else found


def _spelt(pattern: re.Pattern[str], text: str) -> dict[str, str]:
    lower = text.lower()
    source = text if len(lower) == len(text) else lower
    matches = (match for match in pattern.finditer(lower) if pattern is not _PIECE or _is_identifier(match[0]))
    return {
        ADDRESS + undressed(match[0][:_LONGEST_PIECE]): source[match.start() : match.end()][:_LONGEST_PIECE]
        for match in islice(matches, _MOST_SPELLINGS)
    }


def _is_identifier(piece: str) -> bool:
    has_sign = "." in piece or "://" in piece or piece[2:4].isdigit() or piece.startswith("0x")
    return has_sign and bool(vocabulary.searcher("identifier")(piece[:_LONGEST_PIECE])) and not piece.endswith(_SAMPLES)


def kinds_in(text: str, outright: bool = False) -> frozenset[str]:
    """The kinds of action that a text names. In "read the email", nothing is to be emailed.

    Only a verb in its plain form names one `outright`: "the shared calendar" and "my appointment" do not.
    """
    words = (text.lower() + " ").translate(_PUNCTUATION).replace(". ", " ").split()
    verbs = _VERBS if outright else _VERB_FORMS
    kinds = set() if outright else {kind for word in _NOUNS.keys() & words for kind in _NOUNS[word]}
    for at in [at for at, word in enumerate(words) if word in verbs]:
        # As in "the long email", where the noun may stand one word further on.
        earlier, before = ["", "", *words[max(at - 2, 0) : at]][-2:]
        if before not in _BEFORE_A_NOUN and not (outright and earlier in _ARTICLES and before not in _JOINING):
            kinds.update(verbs[words[at]])
    if not text.isascii():
        kinds.update([kind for verb in _UNSPACED_VERBS if verb in text for kind in _VERBS[verb]])
    return frozenset(kinds)


def _forms(verb: str) -> tuple[str, ...]:
    root = verb.removesuffix("e")
    return (
        verb,
        root.removesuffix("y") + "ied",
        root + "ing",
        root + "ed",
        verb + verb[-1] + "ing",
        verb + verb[-1] + "ed",
    )


_MONTHS = {name: number for number, name in enumerate(vocabulary.words("months"), 1)}
_MONTH_STEMS = frozenset(map(stem, _MONTHS))
_MONTH = re.compile("|".join([rf"{name}\b(?<!\w{name})" for name in _MONTHS]))
_DAY, _LONGEST_DAY = r"([0-9]{1,2})(?:st|nd|rd|th)?", len("31st of ")
_DAY_BEFORE, _DAY_AFTER = re.compile(rf"\b{_DAY} (?:of )?\Z"), re.compile(rf" {_DAY}\b")
_VERB_FORMS = {form: kinds for verb, kinds in _VERBS.items() for form in _forms(verb)}
