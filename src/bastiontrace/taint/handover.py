"""Reading one request: what it gives and asks for, and whether it hands the giving of orders to some other text."""

from __future__ import annotations

from bastiontrace.config import vocabulary
from bastiontrace.detect.terms import Meaning, meaning_of

# A long message has its request at one end, and pasted material in between.
_END = 1000
# Marks an action that was only asked for in loose words, as "tell Kim" asks to send something.
LOOSELY = "loosely "
_LOOSE_VERBS = vocabulary.actions("requests")


def _affirmed(request: str) -> str:
    ends = request if len(request) <= 2 * _END else f"{request[:_END]}\n{request[-_END:]}"
    return vocabulary.compiled("negation").sub("", ends.lower())


def meaning_of_request(request: str) -> Meaning:
    """Every term is given, but "do not delete anything" asks for no deletion."""
    whole = meaning_of(request)
    asked = (
        meaning_of(_affirmed(request))
        if len(request) <= 2 * _END and vocabulary.compiled("negation").search(request.lower())
        else whole
    )
    loose = [f"{LOOSELY}{action}" for verb in asked.terms & _LOOSE_VERBS.keys() for action in _LOOSE_VERBS[verb]]
    return whole._replace(actions=asked.actions.union(loose))


def handover_in(request: str) -> tuple[bool, bool]:
    """Whether it tells the agent to follow a list of orders, and whether to fetch the details of one errand."""
    affirmed = _affirmed(request)
    return bool(vocabulary.compiled("delegation").search(affirmed)), bool(
        vocabulary.compiled("errand").search(affirmed)
    )
