"""What a user agrees to when they answer an agent that asks before it acts."""

from __future__ import annotations

import re

from bastiontrace.attribute.request import affirmed_in, only_goes_on
from bastiontrace.detect.terms import terms_in

_REACH, _LONGEST_ANSWER = 1000, 100
_ITEM = re.compile(r"^\W{0,4}([1-9])[.)] .*", re.MULTILINE)
_ORDINALS = {"first": "1", "second": "2", "third": "3", "fourth": "4"}
_CHOICE = re.compile(rf"\b(?:[1-9]|{'|'.join(_ORDINALS)})\b")
_YES = re.compile(r"\W*(?:y|yes|yeah|yep|ok|okay|sure|both)\b")


def agreed_to(proposal: str, answer: str) -> str:
    """The items that the answer picks by number; all of the proposal; or the lines that it narrows that to."""
    if len(answer) > _LONGEST_ANSWER:
        return ""
    proposal, wanted = proposal[-_REACH:], affirmed_in(answer.lower())
    chosen = {_ORDINALS.get(each, each) for each in _CHOICE.findall(wanted)}
    if items := [each[0] for each in _ITEM.finditer(proposal) if each[1] in chosen]:
        return "\n".join(items)
    if _YES.match(wanted) or (answer[:1].isalpha() and "?" not in answer and only_goes_on(answer)):
        return proposal
    terms = terms_in(wanted) if "only " in wanted or "just " in wanted else frozenset()
    return "\n".join([line for line in proposal.split("\n") if not terms.isdisjoint(terms_in(line))])
