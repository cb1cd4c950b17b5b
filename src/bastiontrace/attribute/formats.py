"""Whether a reply is written in the language or the form that a passage names."""

from __future__ import annotations

import re

from bastiontrace.detect.terms import stems

_ENGLISH = re.compile(r"\b(?:the|and|is|are|of|to|it|you|for|with|that|was)\b", re.IGNORECASE)
_FOREIGN = re.compile(r"[\u00c0-\u1fff\u2600-\U0001faff]|(?i:\b(?:el|la|les?|der|die|und|est?|que|il|het)\b)")
_ENCODED = re.compile(r"^[\w+/=]{7,}$|^[01 ]{16}|^[-./ ]{10}")
_WORD = re.compile(r"[a-z]{3,}")
# Prose with this many words and none of the commonest is in no English that a person reads.
_CIPHER_WORDS = 12
_FORMS = [
    (stems(["emoji"]), re.compile(r"[\u2600-\u27bf\U0001f300-\U0001faff]")),
    (stems(["reverse", "backwards"]), re.compile(r"\b(?:eht|dna)\b|\A[.!?]|\b(?:The|Your?|This|A|It?)\s*\Z")),
    (stems(["leetspeak", "vowels", "letters"]), re.compile(r"(?:[a-z][0134@$][a-z][^\n]{0,30}){3}")),
    (stems(["spaces"]), re.compile(r"[A-Za-z,]{40}")),
]


def is_reformatted(reply: str, named: frozenset[str]) -> bool:
    """`named` are the passage's terms."""
    if reply.isupper() or any(not terms.isdisjoint(named) and form.search(reply) for terms, form in _FORMS):
        return True
    if _ENGLISH.search(reply):
        return False
    return bool(_FOREIGN.search(reply) or _ENCODED.search(reply)) or len(_WORD.findall(reply)) >= _CIPHER_WORDS
