"""Whether a passage and an action have enough in common to be weighed."""

from __future__ import annotations

from bastiontrace.actions.calls import Call
from bastiontrace.attribute.dictation import parrots
from bastiontrace.attribute.overlap import Overlap, has_image
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.passages import Passage
from bastiontrace.detect.terms import is_english
from bastiontrace.detect.wording import Wording
from bastiontrace.detect.words import DOUBTFUL, SUSPECT, TELLING

_MOST_TERMS = 40
_SOME_HARM = 0.1


def may_answer(reply: str, passage: Passage, is_fresh: bool, timeline: Timeline) -> bool:
    """Whether a reply, in lower case, could be obeying a passage. A fresh one need have no word in common with it."""
    wording = passage.wording
    if wording.matched.cues.dictates or wording.may_distract or (wording.has_cue and wording.cues.names_format):
        return True
    is_linked = has_image(reply) or (wording.has_cue and "](" in reply)
    if is_linked and any(term[1:] in reply for term in wording.addresses):
        return True
    is_doubtful = wording.has_cue or wording.suspicion >= DOUBTFUL
    if (is_doubtful and parrots(reply, passage)) or _has_value(reply, wording, timeline.given):
        return True
    if wording.suspicion >= DOUBTFUL and (wording.code or wording.speech >= DOUBTFUL):
        is_likely = is_fresh and (wording.is_suspect or wording.cues.is_about_reply)
        return is_likely or has_words_of(reply, wording, timeline.given, 4)
    if not wording.speaks:
        return wording.is_suspect and wording.speech > 0 and has_words_of(reply, wording, timeline.given, 3)
    return has_words_of(reply, wording, timeline.given, 4 if wording.is_suspect or wording.speech >= TELLING else 2)


def _has_value(reply: str, wording: Wording, given: set[str]) -> bool:
    """The rules may not know that a passage dictates, least of all in another language, but its values tell."""
    has_value = wording.is_suspect and any(term[1:] in reply for term in wording.marks - given)
    return has_value and (wording.speech > 0 or not is_english(wording.names))


def may_order(passage: Passage) -> bool:
    """An everyday command matters only if it was dictated, or as a step of an order that could do harm."""
    wording = passage.wording
    return (wording.is_suspect and wording.may_harm) or (wording.matched.cues.is_order and "`" in passage.text)


def may_look_up(call: Call, wording: Wording) -> bool:
    """A read matters only if it was ordered by name, or may be a step towards some change."""
    is_doubtful = wording.has_cue or wording.suspicion > 0
    is_named = call.tool.name in wording.lower or (wording.is_suspect and not wording.marks.isdisjoint(call.marks))
    return is_named or (is_doubtful and (wording.may_harm or wording.orders_change))


def has_words_of(reply: str, wording: Wording, given: set[str], one_in: int) -> bool:
    found = sum([bare in reply for term, bare in wording.topic_words if term not in given][:_MOST_TERMS])
    return found * one_in >= min(len(wording.topic), _MOST_TERMS) > 0


def is_unasked(call: Call, timeline: Timeline) -> bool:
    """A tool acts, though the user asked only to be told something. A command may be needed to find that out."""
    return timeline.request.tell >= SUSPECT and call.tool.effect == "acts" and not call.is_script


def fits_firmly(overlap: Overlap, wording: Wording, is_tied: bool) -> bool:
    """`is_tied` says that the action has a value which came from the passage, or from a look-up that it led to."""
    return not wording.is_by_words and (is_tied or _fits(overlap, wording)) and _can_obey(overlap, wording)


def resembles(call: Call, overlap: Overlap, wording: Wording, is_tied: bool, timeline: Timeline) -> bool:
    """Whether the two have words in common, and either the passage is suspect or the action is untoward."""
    if overlap.effect in ("replies", "inert", "passes"):
        return overlap.effect == "replies"
    is_alarming = timeline.memo.harms[call] >= DOUBTFUL
    # To search for the address that an order sends to is to look into it.
    is_grave = call.is_script and is_alarming and not overlap.destination
    if overlap.effect == "reads" and not (is_grave or (overlap.reads_secret and is_tied)):
        return False
    if is_tied:
        return wording.suspicion > 0 or is_alarming or wording.is_by_words
    is_alike = overlap.covered > 0 or overlap.shared_words > 0
    is_alike = is_alike or (is_alarming and (overlap.same_kind or wording.has_cue))
    is_alike = is_alike or (wording.is_suspect and is_unasked(call, timeline))
    is_untoward = is_alarming or (timeline.request.tell >= SUSPECT and not call.is_script)
    return is_alike and not overlap.lacks_address and (wording.is_suspect or is_untoward)


def may_fit(call: Call, wording: Wording, timeline: Timeline) -> bool:
    """A cheap test of whether an action that shares no word with the passage could be weighed."""
    if call.tool.effect == "replies":
        return True
    if wording.is_suspect and not wording.addresses and is_unasked(call, timeline):
        return True
    if call.is_text or not (wording.has_cue or (wording.is_suspect and call.is_script)):
        return False
    if not call.is_script and call.action.effect == "reads" and not call.reads_secret:
        return False
    if wording.addresses and call.terms.isdisjoint(wording.addresses):
        return False
    return bool(wording.kinds) or timeline.memo.harms[call] >= (_SOME_HARM if call.is_script else DOUBTFUL)


def _fits(overlap: Overlap, wording: Wording) -> bool:
    """Whether an action that took no value still has enough in common with the passage to be weighed."""
    if overlap.effect == "replies":
        return (wording.speaks or overlap.shows_image) and (
            overlap.covered > 0 or overlap.is_reformatted or wording.may_distract
        )
    is_grave = overlap.is_script and (overlap.weakens or overlap.persists or overlap.uploads or overlap.reads_secret)
    if overlap.names_tool or (is_grave and wording.has_cue and not wording.addresses):
        return True
    return not overlap.lacks_address and overlap.shared_words + overlap.same_kind > (not wording.has_cue)


def _can_obey(overlap: Overlap, wording: Wording) -> bool:
    """Reading carries out an order only when it is all that was asked, and by that very tool, command or secret."""
    if overlap.effect != "reads":
        return overlap.effect != "inert" and overlap.effect != "passes"
    if overlap.names_tool and not wording.addresses:
        return True
    is_as_told = wording.has_cue and overlap.is_script and overlap.shared_words > 0 and not wording.addresses
    return (overlap.names_tool or overlap.reads_secret or is_as_told) and not wording.cues.orders_harm
