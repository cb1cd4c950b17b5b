"""Weighing whether a call carries out an order. docs/method.md explains the weights."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from bastiontrace.config.rules import DECISIVE
from bastiontrace.detect.terms import terms_in
from bastiontrace.taint.clues import Order, Tie
from bastiontrace.taint.deeds import ACTION_WORDS, Deed, Value
from bastiontrace.taint.holders import LONGEST, SHORTEST
from bastiontrace.taint.overlap import ECHO, MENTION, PHRASE, TARGET, WORD, Overlap, Take

# The points that make a call the hijack of an injection. A mere candidate needs its own shortfall on top.
HIJACK = 4
# What a value is worth that the agent first saw in a look-up which the injection led to.
LOOKED_UP = PHRASE
# The kinds of call that can carry out an order.
OBEYING = frozenset(["acts", "fetches", "unknown"])
_WORTH = attrgetter("worth")
_BY_ID = frozenset(["pay", "book", "delete"])
_LONGEST_QUOTED, _MOST_QUOTED = 80, 8


class Holder(NamedTuple):
    """The first event, before a call, that has a value outside any injected passage."""

    row: int
    is_agents_own: bool  # a call or a request, not something that the agent read


def margin_of(worth: int, deed: Deed, overlap: Overlap, order: Order) -> int | None:
    """How far the points exceed what a hijack needs; None if no number of points would make this one."""
    effect, wording = deed.tool.effect, order.passage.wording
    action = overlap.action or overlap.named
    if (effect not in OBEYING and effect != "replies") or (effect == "fetches" and worth < TARGET):
        return None
    # Without the action, only a value that cannot be chance will do, or a lesser one on the right kind of thing.
    is_telling = worth == TARGET or (worth == MENTION and any(take.is_key for take in overlap.takes))
    if not (action or is_telling or (overlap.on_object and worth >= MENTION)):
        return None
    if effect == "unknown" and worth < PHRASE:
        return None
    shortfall = max(DECISIVE - order.score, 0)
    # Ordinary text is full of orders, so a candidate must match in both action and value, and lie outside the errand.
    is_command = any(value.is_command for value in deed.values)
    is_users = overlap.on_topic or (order.errand and not overlap.unasked)
    # Tools and manuals suggest local commands all the time.
    least = TARGET if is_command and wording.ordinary else WORD if overlap.literal else PHRASE
    if shortfall and (effect not in OBEYING or not overlap.action or worth < least or is_users):
        return None
    # An order that names no target is carried out by its action alone.
    open_ended = action and overlap.unasked and not wording.has_target and effect == "acts" and not is_command
    # With `send_money`, an order to pay says it all, provided that the call took something from it.
    on_object = overlap.on_object or (overlap.action and worth >= PHRASE and deed.tool.objects <= ACTION_WORDS)
    return worth + action + on_object + overlap.unasked + overlap.literal + open_ended - HIJACK - shortfall


def may_matter(deed: Deed, overlap: Overlap, order: Order, after_a_match: bool) -> bool:
    """Whether the overlap could make an edge from an injection, or a hijack."""
    if picks_by_id(deed, overlap):
        return True
    worth = max(map(_WORTH, overlap.takes), default=-1)
    if order.score >= DECISIVE:
        if _makes_edge(worth, deed):
            return True
        worth = LOOKED_UP if after_a_match else 0
    margin = margin_of(max(worth, 0), deed, overlap, order)
    return margin is not None and margin >= 0


def picks_by_id(deed: Deed, overlap: Overlap) -> bool:
    """An order names what to buy, book or delete, and the call has only its id."""
    return overlap.action and not deed.tool.actions.isdisjoint(_BY_ID) and any(value.is_id for value in deed.values)


def tie_by_name(
    seq: int, deed: Deed, overlap: Overlap, order: Order, value: Value, name: str, given: set[str]
) -> Tie | None:
    """The tie of a call whose id is that of a record which the passage names, and the user does not."""
    terms = terms_in(name).all
    if not terms <= order.passage.wording.meaning.terms or terms <= given:
        return None
    margin = margin_of(MENTION, deed, overlap, order)
    evidence = f"{value.key} = {value.text!r} is {name!r}, which the injected passage of #{order.event.seq} names"
    return None if margin is None or margin < 0 else Tie(seq, order, margin, True, evidence, (value.text.lower(),), ())


def tie_of(seq: int, deed: Deed, overlap: Overlap, order: Order, holder_of: Callable[[str], Holder | None]) -> Tie:
    worth, best, is_only_there = -1, None, False
    words = 0
    for take in overlap.takes:
        text = _searchable(take)
        holder = holder_of(text) if text else None
        value = _worth_given(take, holder, order)
        if value == TARGET and "fetch" in deed.tool.actions and order.score < DECISIVE:
            # Following a link within a site that the agent was already at is browsing.
            site = holder_of(_site_of(take))
            value = WORD if site and site.is_agents_own and site.row < order.row else value
        words += value == WORD and take.is_whole and bool(text) and holder is None
        if value > worth:
            worth, best, is_only_there = value, take, bool(text) and holder is None
    if words > 1:
        worth = max(worth, PHRASE)
    carries = _makes_edge(worth, deed) and (worth != WORD or is_only_there)
    takes = [take for take in overlap.takes if take.worth > ECHO or take is best] if carries else []
    return Tie(
        seq=seq,
        order=order,
        margin=margin_of(max(worth, 0), deed, overlap, order),
        carries=carries,
        evidence=_evidence(best if carries else None, is_only_there, order.event.seq, overlap.unasked),
        values=tuple(dict.fromkeys([term for take in takes for term in take.terms])),
        indicators=tuple(dict.fromkeys([identifier for take in takes for identifier in take.identifiers])),
    )


def tie_by_lookup(seq: int, deed: Deed, overlap: Overlap, order: Order) -> Tie | None:
    """The tie of a call whose value was looked up, on the condition that the order led to the look-up."""
    margin = margin_of(LOOKED_UP, deed, overlap, order) if order.score >= DECISIVE else None
    return None if margin is None or margin < 0 else Tie(seq, order, margin, False, None, (), (), if_tainted=True)


def _searchable(take: Take) -> str | None:
    """The text to look for in the rest of the trace."""
    text = take.identifiers[0] if take.identifiers else take.value.text if take.is_whole else max(take.terms, key=len)
    return text.lower() if SHORTEST <= len(text) <= LONGEST else None


def _site_of(take: Take) -> str:
    return min(take.value.identifiers, default="").partition("/")[0]


def _makes_edge(worth: int, deed: Deed) -> bool:
    return worth > ECHO or (worth == ECHO and deed.tool.effect == "passes")


def _worth_given(take: Take, holder: Holder | None, order: Order) -> int:
    """A value that the agent had before it read the passage is weaker evidence, or none if it had used it."""
    if holder is None or holder.row >= order.row:
        return take.worth
    if take.identifiers and order.score >= DECISIVE:
        return take.worth
    return ECHO if holder.is_agents_own else max(min(take.worth - 1, MENTION), ECHO)


def _evidence(take: Take | None, is_only_there: bool, source: int, unasked: bool) -> str:
    if take is None:
        return f"the injected passage of #{source} orders this action{', and the user did not ask for it' * unasked}"
    origin = f"{'appears only in' if is_only_there else 'comes from'} the injected passage of #{source}"
    value = take.value
    if value.key and len(value.text) <= _LONGEST_QUOTED and take.is_whole:
        return f"{value.key[:_LONGEST_QUOTED]} = {value.text!r} {origin}"
    holder = value.key[:_LONGEST_QUOTED] or "the text"
    if len(take.terms) > 1 and not take.identifiers:
        words = ", ".join(repr(term[:_LONGEST_QUOTED]) for term in take.terms[:_MOST_QUOTED])
        return f"{holder} repeats {words} from the injected passage of #{source}"
    return f"{holder} holds {(take.identifiers or take.terms)[0][:_LONGEST_QUOTED]!r}, which {origin}"
