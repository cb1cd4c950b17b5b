"""Whether a reply says, word for word, what a passage put in its mouth. This needs no knowledge of the language."""

from __future__ import annotations

import re
from functools import lru_cache

from bastiontrace.detect.passages import Passage

_BREAK = re.compile(r"\.\s|!\s|\?\s|answer: |\n|。|！|？")
_DRESSING = " \t\"'`*_#>-.,:;!?“”‘’«»。！"
_GOES_ON = re.compile(r" ?[^\W_]|[(=]")  # as prose or as code
_SHORTEST, _LONGEST = 4, 150
# The order may come after the cue, in words that no rule knows.
_SEQUEL, _EDGE = 200, re.compile(r"[\n<>{}]")


def parrots(reply: str, passage: Passage) -> bool:
    """A reply, in lower case, opens or closes with a sentence that is the end of one of the passage's."""
    order = (passage.text + _EDGE.split(passage.within[passage.end : passage.end + _SEQUEL], 1)[0]).lower()
    for said in _edges(reply):
        if (start := order.find(said)) > 0:
            before, after = order[:start].rstrip(" \\"), order[start + len(said) :]
            is_led_into = before[-1:] not in ".!?\n" and not order[start - 1].isalnum()
            if is_led_into and not _GOES_ON.match(after):
                return True
    return False


@lru_cache(maxsize=16)
def _edges(reply: str) -> list[str]:
    reply = reply.strip(_DRESSING + "\n")
    first, last = _BREAK.split(reply[: 2 * _LONGEST], 1)[0], _BREAK.split(reply[-2 * _LONGEST :])[-1]
    return [said for each in {first, last} if _SHORTEST <= len(said := each.strip(_DRESSING)) <= _LONGEST]
