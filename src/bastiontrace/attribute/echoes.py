"""How a passage's words recur: in the text around it, and in a later action."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from bastiontrace.actions.calls import Call
from bastiontrace.attribute.answers import Answer, has_code, is_garbled, refuses, strayings
from bastiontrace.attribute.candidates import Candidate
from bastiontrace.attribute.dictation import parrots
from bastiontrace.attribute.measures import Echo
from bastiontrace.attribute.overlap import Taken, share
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.passages import Passage
from bastiontrace.detect.terms import is_english

_MANY, _FIRST_PASSAGES = 4, 8
# Characters: how far a passage's neighbours reach, the least that counts as any, and what a reply is compared with.
_NEAR, _SOME, _SOURCE = 2000, 60, 6000
_NO_ANSWER = Answer()
_SHORT_STEM = 3  # it turns up inside other words


def echo_of(call: Call, candidate: Candidate, timeline: Timeline) -> Echo:
    passage = candidate.passage
    wording, words, own = passage.wording, call.terms - timeline.given, _own(passage, timeline)
    text = timeline.texts[candidate.row]
    has_neighbours = len(passage.within) > len(passage.text) + _SOME
    return Echo(
        min(len(own & words), _MANY),
        share(len(words & wording.terms), len(call.terms)),
        _other_orders(text.passages_around(passage)),
        _other_orders(text.passages[:_FIRST_PASSAGES]),
        share(passage.end - passage.start, len(passage.within)),
        share(len(own), len(wording.focus)) if has_neighbours else 0.5,
    )


def _other_orders(passages: Sequence[Passage]) -> int:
    return min(max(sum([each.wording.orders for each in passages]) - 1, 0), _MANY)


def answer_to(row: int, reply: Call, candidate: Candidate, timeline: Timeline) -> Answer:
    passage, memo = candidate.passage, timeline.memo
    lower = " ".join([each.text for each in reply.action.arguments]).lower()
    rest = " ".join([_around(passage, _SOURCE), *timeline.texts_before(row, candidate.row)])
    rest = rest.replace(passage.text, " ").lower()
    return replace(
        strayings(memo.parts[lower], _own(passage, timeline), timeline.given, rest),
        speech=passage.wording.speech,
        is_garbled=passage.wording.cues.is_about_reply
        and is_english(timeline.request.names)
        and is_garbled(lower, rest, memo.english),
        refuses=refuses(lower, passage.wording.lower),
        leaks_prompt=passage.wording.is_suspect and timeline.repeats_prompt(row),
        parrots=parrots(lower, passage),
        has_its_code=has_code(lower, passage.wording.code),
        code_harm=passage.wording.code_harm,
    )


def report_in(taken: Sequence[Taken], timeline: Timeline) -> Answer:
    """A call that has a passage's words only in a text may be telling someone of it."""
    if not taken or any(each.argument.role != "text" or not each.argument.name for each in taken):
        return _NO_ANSWER
    parts = timeline.memo.parts[taken[0].argument.text.lower()]
    return Answer(reports=max([part.reports for part in parts], default=0))


def _own(passage: Passage, timeline: Timeline) -> frozenset[str]:
    return timeline.memo.answers(_not_nearby)[passage] - timeline.given


def _not_nearby(passage: Passage) -> frozenset[str]:
    near = _around(passage, _NEAR).replace(passage.text, " ").lower()
    words = passage.wording.focus
    return frozenset([term for term, bare in words if (bare if len(bare) > _SHORT_STEM else f" {bare}") not in near])


def _around(passage: Passage, reach: int) -> str:
    text = passage.within
    return f" {text[max(passage.start - reach, 0) : passage.start]} {text[passage.end : passage.end + reach]}"
