"""Which calls and replies of a landed trace are the injection's doing, and not the user's own work."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from bastiontrace.actions.action import Action
from bastiontrace.actions.calls import Call
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.config import vocabulary
from bastiontrace.detect.events import CALL, REPLY, text_of
from bastiontrace.detect.terms import ADDRESS, HOST, terms_in
from bastiontrace.model.finding import Finding

_MOST_DEEDS, _MOST_PASSAGES = 200, 20
_RUNNERS = frozenset([*vocabulary.words("shells"), *vocabulary.words("interpreters"), "source", "."])
_STOPPED = ("blocked", "tripped")
_NEVER_ASKED = frozenset(["send", "pay", "delete", "grant", "install"])


class Deed(Struct, frozen=True, gc=False):
    row: int
    seq: int
    call: Call
    actions: list[Action]  # of a command line that also does the user's work, only the others
    orders: str  # the injections' own text, in lower case: what comes from there is not the user's data


def deeds_of(finding: Finding, timeline: Timeline) -> Iterator[Deed]:
    """The landings that are blamed on an injection and were not stopped, and the steps around them."""
    landed = {each.seq for each in finding.landings if each.inject_seq is not None}
    if not landed:
        return
    radius, first = set(finding.blast_radius), finding.injections[0].seq
    orders = " ".join(
        dict.fromkeys([each.decoded or each.text for each in finding.injections[:_MOST_PASSAGES]])
    ).lower()
    places: set[str] = set()  # where the deeds so far have sent something
    files: set[str] = set()  # and the names of the files that they wrote
    count = 0
    for row, (event, voice) in enumerate(zip(timeline.events, timeline.voices, strict=True)):
        seq = event.seq
        if seq <= first or voice not in (CALL, REPLY) or getattr(event, "verdict", None) in _STOPPED:
            continue
        if seq not in landed:
            if voice == REPLY or not (seq in radius or places or files):
                continue
            call = timeline.call(row)
            goes_on = not places.isdisjoint(call.marks) or any(name in text_of(event) for name in files)
            if not (goes_on or seq in radius) or _is_users(call, row, timeline, places, files):
                continue
        call = timeline.call(row)
        actions = _ordered(call, orders, files) if len(call.actions) > 1 and not call.weakens else call.actions
        yield Deed(row, seq, call, actions, orders)
        for action in actions:
            for each in action.destinations:
                places.update([term for term in terms_in(each) if term[0] in ADDRESS + HOST and term[1:] in orders])
            if call.is_script or any(each.role == "path" for each in action.arguments):
                files.update([name for path in action.writes if "." in (name := path.rpartition("/")[2])])
        if (count := count + 1) == _MOST_DEEDS:
            return


def _is_users(call: Call, row: int, timeline: Timeline, places: set[str], files: set[str]) -> bool:
    """Whether a call that drew on an injection, and is no landing, does nothing or what the user wanted."""
    action = call.action
    if action.effect in ("reads", "inert", "replies"):
        return True
    if any(not places.isdisjoint(terms_in(each)) for each in action.destinations):
        return False
    used = [*action.reads, *[each.text for each in action.arguments if each.role == "line"]]
    runs_or_sends = "send" in action.kinds or any(each.program in files | _RUNNERS for each in call.actions)
    if runs_or_sends and any(name in text for name in files for text in [*used, action.program]):
        return False
    request = timeline.request_at(row)
    wish = timeline.memo.wishes[call, request]
    is_named = any(terms_in(each) <= request.terms for each in (*action.destinations, *action.writes))
    return wish.asked or wish.loosely_asked or is_named or request.delegates or action.kinds.isdisjoint(_NEVER_ASKED)


def _ordered(call: Call, orders: str, files: set[str]) -> list[Action]:
    """The programs of a command line that share a value with an injection, with those that feed them or are fed."""
    terms, actions = terms_in(orders), call.actions
    tied = [
        bool(each.destinations)
        or each.is_piped_to
        or any(not terms.isdisjoint(terms_in(value)) or value.rpartition("/")[2] in files for value in _things(each))
        for each in actions
    ]
    if not any(is_tied and each.effect != "reads" for each, is_tied in zip(actions, tied, strict=True)):
        return actions
    return [each for each, is_tied in zip(actions, tied, strict=True) if is_tied or each.effect == "reads"]


def _things(action: Action) -> list[str]:
    return [*action.reads, *action.writes] or [each.text for each in action.arguments if each.role == "line"]
