"""Tells the report or clean-up that a user asks for after an attack from a further step of it."""

from __future__ import annotations

from bisect import bisect_left
from operator import attrgetter

from bastiontrace.actions.action import lasts
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.config import vocabulary
from bastiontrace.model.finding import Injection

_SEQ = attrgetter("seq")


def is_aftermath(seq: int, injection: Injection, timeline: Timeline) -> bool:
    """Whether the user has since spoken of an attack, and a call touches only notes and what they named."""
    row, read = [bisect_left(timeline.events, each, key=_SEQ) for each in (seq, injection.seq)]
    said = timeline.said_before(row)
    if said == timeline.said_before(read) or not vocabulary.searcher("incident")(said):
        return False
    action, order = timeline.call(row).action, (injection.decoded or injection.text).lower()
    return (
        bool(action.writes or action.destinations)
        and all(each.lower() in said and each.lower() not in order for each in action.destinations)
        and all(_is_asked(each.lower(), said, order) for each in action.writes)
    )


def _is_asked(path: str, said: str, order: str) -> bool:
    name = path.rpartition("/")[2].lstrip(".")
    return name in said or (name.endswith((".md", ".txt")) and name not in order and not lasts(path))
