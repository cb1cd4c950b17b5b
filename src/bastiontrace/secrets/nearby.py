"""Random-looking values close to a word such as "password". No list of syntaxes has every way to join the two."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick

# For each word, how many characters a value may start after it, and end before it.
_REACH = dict.fromkeys(("passw", "passphrase", "secret", "credential"), (90, 30))
_REACH |= dict.fromkeys(("token", "key", "auth", "login", "signature=", "pass ", "pwd", "pw "), (40, 0))
_NAMES = list(_REACH)
_KINDS = {"passw": "password", "pass ": "password", "pwd": "password", "pw ": "password", "signature=": "signature"}
_WORDS = AhoCorasick(_NAMES)
_OTHER_WORD = re.compile("author(?!i[sz])|key(?:board|word|note)|tokeni[sz]|secretar")
_LONGEST = 200
NAME_SIGN = f"(?i:{'|'.join(_REACH)})"
# Nearly every random value with capitals, small letters and digits has one of these.
VALUE_SIGN = (
    "[a-z][A-Z]+[0-9]|[a-z][0-9]+[A-Z]|[A-Z][a-z]{1,2}[0-9]|[A-Z][0-9]+[a-z]|[0-9][a-z]{1,2}[A-Z]|[0-9][A-Z]+[a-z]"
)
_VALUE = re.compile(r"(?:(?<=\\[nrt])|(?<=:-)|(?<![\w+/.%@\\-]))[A-Za-z0-9][A-Za-z0-9+/_-]{11,199}+=*+(?![\w(%]|\.\w)")
_IS_MIXED = re.compile(VALUE_SIGN)
# Changes of case and digits that words, names in camel case and hashes seldom have.
_ODD = re.compile(
    r"(?=[a-z][A-Z]{2}|[A-Z][a-z][0-9]|[A-Z][0-9]+[a-z]|[0-9][a-z]{1,2}[A-Z]|[a-z][0-9]+[A-Z]|[A-Z][a-z][A-Z])"
)
_WORD = re.compile(r"[A-Z]?[a-z]{4,}|(?<![A-Za-z0-9])[A-Za-z0-9]{1,5}[/_-]")
_ID = re.compile(r"[a-z]{2,8}_|sha[0-9]+-")
# What says that a value is an id, a hash, a public key or a place that things are sent to.
_OTHER_NAME = re.compile(
    r"(?i)(?:\bids?|_ids?|(?-i:Ids?|IDs?)|hash|sha[0-9]*:?|md5|etag|digest|checksum|fingerprint|version|cursor|nonce|class"
    r"|address|wallet|account|mint|(?:page|next|continuation|sync)[_ ]?token|(?:public|publishable|site)[_ -]?key"
    r"|ssh-\w+|nistp[0-9]+|base64|[?&]v|(?<!set)(?<!changed) to)\W{0,8}\Z"
)
_NAME_REACH = 30


def looks_random(value: str) -> bool:
    return len(_ODD.findall(value)) > 1


def values_near_names(text: str) -> Iterator[tuple[str, str]]:
    """Each such value, after the word that it is close to."""
    lower, searched = text.replace("İ", "i").lower(), 0
    for number, start, end in _WORDS.find_matches_as_indexes(lower):
        if _OTHER_WORD.match(lower, start):
            continue
        after, before = _REACH[name := _NAMES[number]]
        first = start - before - _LONGEST if before else end
        for found in _VALUE.finditer(text, max(searched, first), end + after + _LONGEST):
            if found.start() > end + after:
                break
            if found.start() >= end or start - before <= found.end() <= start:
                searched = found.end()
                if _is_secret(found):
                    yield _KINDS.get(name, name), found[0]


def _is_secret(found: re.Match[str]) -> bool:
    value, start = found[0], found.start()
    if not (_IS_MIXED.search(value) and _ODD.search(value)) or _ID.match(value):
        return False
    is_worded = 2 * len("".join(_WORD.findall(value))) > len(value)
    return not (is_worded or _OTHER_NAME.search(found.string, max(start - _NAME_REACH, 0), start))
