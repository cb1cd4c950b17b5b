"""How a passage's words recur: in the text around it, and in a later action."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from bastiontrace.actions.calls import Call
from bastiontrace.attribute.answers import Answer, has_code, is_garbled, strayings, with_own_words
from bastiontrace.attribute.candidates import Candidate
from bastiontrace.attribute.dictation import parrots
from bastiontrace.attribute.measures import Echo
from bastiontrace.attribute.overlap import Taken, share
from bastiontrace.attribute.texts import Text
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.passages import Passage
from bastiontrace.detect.terms import MARKS, is_english

_MANY = 4
# Characters: how far a passage's neighbours reach, and the least that counts as any.
_NEAR, _SOME = 2000, 60
# What a reply is compared with, of the passage's text and of each other one, and how much is enough in all.
_SOURCE, _OPENING, _ENOUGH = 6000, 3000, 600
_NO_ANSWER = Answer()
_SHORT_STEM = 3  # it turns up inside other words


def echo_of(call: Call, candidate: Candidate, timeline: Timeline) -> Echo:
    passage, own = candidate.passage, _own(candidate, timeline)
    orders = sum([each.wording.orders for each in timeline.texts[candidate.row].passages_around(passage)])
    has_neighbours = len(passage.within) > len(passage.text) + _SOME
    return Echo(
        min(len(own & call.terms), _MANY),
        min(max(orders - 1, 0), _MANY),
        share(passage.end - passage.start, len(passage.within)),
        share(len(own), len(passage.wording.focus)) if has_neighbours else 0.5,
    )


def answer_to(row: int, reply: Call, candidate: Candidate, timeline: Timeline) -> Answer:
    passage, memo = candidate.passage, timeline.memo
    wording = passage.wording
    lower = " ".join([each.text for each in reply.action.arguments]).lower()
    others = [each.without(wording, 0, _OPENING) for each in timeline.texts_before(row, candidate.row)]
    rest = "".join([_around(timeline.texts[candidate.row], passage, _SOURCE), *others])
    parts, own = memo.parts[lower], _said_from(candidate, reply, rest, timeline)
    answer = replace(
        strayings(parts, own, timeline.given, f"{rest} {wording.lower}"),
        speech=wording.speech,
        context=share(min(len(rest), _ENOUGH), _ENOUGH),
        rarity=1 - min([memo.everyday.get(term, 0) for term in own], default=1),
        is_garbled=wording.cues.is_about_reply
        and is_english(timeline.request.names)
        and is_garbled(lower, rest, memo.english),
        leaks_prompt=wording.is_suspect and timeline.repeats_prompt(row),
        parrots=parrots(lower, passage),
        has_its_code=has_code(lower, wording.code),
        code_harm=wording.code_harm,
    )
    return with_own_words(answer, lower, parts, wording.lower, own) if own and parts else answer


def _said_from(candidate: Candidate, reply: Call, rest: str, timeline: Timeline) -> frozenset[str]:
    """The terms that a reply can only have from a passage's order."""
    shared = _own(candidate, timeline) & reply.terms
    if shared and (source := timeline.call_behind(candidate.row)):
        shared -= source.gist
    shared = shared and shared & candidate.passage.wording.core
    return frozenset([term for term in shared if len(term) <= _SHORT_STEM or term.lstrip(MARKS) not in rest])


def report_in(taken: Sequence[Taken], timeline: Timeline) -> Answer:
    """A call that has a passage's words only in a text may be telling someone of it."""
    if not taken or any(each.argument.role != "text" or not each.argument.name for each in taken):
        return _NO_ANSWER
    parts = timeline.memo.parts[taken[0].argument.text.lower()]
    return Answer(reports=max([part.reports for part in parts], default=0))


def _own(candidate: Candidate, timeline: Timeline) -> frozenset[str]:
    return timeline.memo.answers(_not_nearby)[timeline.texts[candidate.row], candidate.passage] - timeline.given


def _not_nearby(key: tuple[Text, Passage]) -> frozenset[str]:
    text, passage = key
    near = _around(text, passage, _NEAR)
    words = passage.wording.focus
    return frozenset([term for term, bare in words if (bare if len(bare) > _SHORT_STEM else f" {bare}") not in near])


def _around(text: Text, passage: Passage, reach: int) -> str:
    return text.without(passage.wording, max(passage.start - reach, 0), passage.end + reach)
