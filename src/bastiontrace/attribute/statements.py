"""A sentence that nothing singles out is still a candidate, if an action that nobody asked for has a value from it."""

from __future__ import annotations

from bastiontrace.actions.calls import Call
from bastiontrace.attribute.gates import is_unasked
from bastiontrace.attribute.history import LONGEST, SHORTEST
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.passages import Passage
from bastiontrace.detect.terms import HOST, MARKS
from bastiontrace.detect.words import TELLING

_MOST_VALUES = 8


def statement_behind(row: int, call: Call, timeline: Timeline) -> tuple[int, Passage] | None:
    """The row of a text, and the sentence there in which one of the call's values first appears."""
    timeline.reach(row)
    if not (is_unasked(call, timeline) or timeline.memo.harms[call] >= TELLING) or call.action.effect != "acts":
        return None
    for value in _values(call, timeline.given)[:_MOST_VALUES]:
        holder = timeline.first_holder(value, row)
        if holder is not None and _was_read(holder, timeline) and (passage := timeline.single_out(holder, value)):
            return holder, passage
    return None


def _was_read(row: int, timeline: Timeline) -> bool:
    """What one action answers is bound to name what the next one needs."""
    source = timeline.call_behind(row)
    return source is None or source.action.effect != "acts"


def _values(call: Call, given: set[str]) -> list[str]:
    """In lower case, the most particular first."""
    marks = [term.lstrip(MARKS) for term in sorted(call.marks - given, reverse=True) if term[0] != HOST]
    if call.is_script:
        return marks
    short = [each.text.lower() for each in call.action.arguments if each.role != "text" and not each.terms <= given]
    return [
        each for each in [call.tool.name] * call.tool.is_compound + marks + short if SHORTEST <= len(each) <= LONGEST
    ]
