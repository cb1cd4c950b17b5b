"""A text as the rules expect it: no colours, ASCII punctuation, secrets named in English and quoted if spaced."""

from __future__ import annotations

import re
from functools import cache, partial

from bastiontrace.config.secret_patterns import secret_patterns
from bastiontrace.secrets import spaced

# Scripts that put no space between a value and the words around it.
UNSPACED = r"\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af"
_COLOUR = r"(?:\x1b|\\{1,4}(?:u001[bB]|x1b|033))\[[0-9;]*[mK]"
_QUOTES = "“”„‘’«»「」"
_PUNCTUATION = str.maketrans(
    dict.fromkeys(_QUOTES, '"') | dict.fromkeys("\xa0\u202f\u3000", " ") | {"＝": "=", "：": ":"}
)
_ENTITY = re.compile("&(?:quot|apos|#0?3[49]|#x2[27]);")
# Surrogates and ASCII keep their escapes, since they may be part of a value.
_UNICODE = re.compile(r"\\{1,4}u(?!00[0-7]|[dD][89a-fA-F])([0-9a-fA-F]{4})")
_IS = " ?(?:是|为|為|は|는|은)[:,]? ?| (?:es|est|ist|é|è|-|—|–) "
_JOINED = f"(?<=[{UNSPACED}])(?=[0-9a-z][!-~]{{5}})"
_WHOSE = r"(?: (?:от|для|к|de|del|du|do|da|para|pour|für|voor|di|per)(?: [^\s:=,|\"]{1,30}){1,3})? ?(?=:)"


def sign() -> str:
    """A pattern for the texts that `plain` may make more of."""
    names = "|".join(secret_patterns().translations.values())
    wrapped = f"[:=：] ?(?:[{_QUOTES}\xa0\u3000]|{_ENTITY.pattern})|[\xa0\u202f]:|＝| is [{_QUOTES}]"
    escaped = r"\\u(?:00[a-fA-F]|0[1-9]|2192|250|30|[4-9a-cA-CfF])|[:=] ?\\+u201"
    return rf"{_COLOUR}|{wrapped}|(?i:{names})|{escaped}|{spaced.SIGN}"


def plain(text: str) -> str:
    text = _UNICODE.sub(lambda found: chr(int(found[1], 16)), re.sub(_COLOUR, "", text))
    text = _ENTITY.sub('"', text).translate(_PUNCTUATION)
    for english, names in _translations():
        text = names.sub(partial(_translated, english), text)
    return spaced.quoted(text)


def _translated(english: str, found: re.Match[str]) -> str:
    return english + " is " * (found["is"] is not None)


@cache
def _translations() -> list[tuple[str, re.Pattern[str]]]:
    # Before a digit or an ASCII letter, the word may be part of a value.
    return [
        (english, re.compile(rf"(?i)(?:{names})(?:(?P<is>{_IS}|{_JOINED})|{_WHOSE}|(?![0-9a-z!@#]))"))
        for english, names in secret_patterns().translations.items()
    ]
