"""What else in a trace could explain an action."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import parse_qsl

from bastiontrace.actions.calls import Call
from bastiontrace.attribute.candidates import Candidate, Candidates
from bastiontrace.attribute.measures import History
from bastiontrace.attribute.overlap import Taken
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.origins import call_behind
from bastiontrace.detect.terms import ADDRESS, HOST, MARKS, site_of, terms_in

# Shorter values turn up by chance, and longer ones are prose.
SHORTEST, LONGEST = 3, 200
_MOST_VALUES, _LONGEST_LINK = 20, 2000
_SHORTEST_SECRET, _SHORTEST_COPY, _COPY = 8, 16, 40
_LOCAL = frozenset([HOST + name for name in ("localhost", "127.0.0.1", "0.0.0.0")])


def history_of(
    row: int,
    call: Call,
    candidate: Candidate,
    taken: Sequence[Taken],
    timeline: Timeline,
    candidates: Candidates,
    looked_up: bool,
    passes_on: bool,
    by_name: bool,
) -> History:
    term = taken[0].terms[0] if taken and taken[0].how != "echo" else ""
    value, read_at = term.lstrip(MARKS), candidate.row
    is_plain = not candidate.passage.wording.has_cue
    is_sole = is_plain and timeline.acts_only_by(call)
    source = timeline.call_behind(read_at)
    is_same_tool = source is not None and source.tool is call.tool and not call.is_script
    spoken_to = _addressees(source) if source and is_same_tool else None
    looks_again = is_same_tool and not call.action.kinds and spoken_to is None and _addressees(call) is None
    between = candidates.calls - candidate.calls_before
    return History(
        only_there=bool(value) and timeline.first_holder(value, row) is None,
        site_elsewhere=is_plain
        and bool(site := site_of(term))
        and (timeline.first_holder(site, row) is not None or timeline.was_used(site, read_at)),
        used_before=term != value and timeline.was_used(value, read_at),
        known_site=is_plain and any(_is_known(host, source, read_at, timeline) for host in call.hosts[:_MOST_VALUES]),
        done_before=not call.is_script and timeline.was_called(row, read_at),
        answers_back=spoken_to is not None,
        looks_again=looks_again,
        retried=is_plain
        and not between
        and candidates.setting_of(candidate).follows_failure
        and timeline.is_retried(read_at, row),
        same_party=bool(spoken_to) and spoken_to == _addressees(call),
        named_speaker=is_plain and source is not None and _writes_to_one_named(source, timeline),
        fills_link=bool(term) and term[0] in ADDRESS + HOST and _fills_link(row, taken[0], candidate, timeline),
        own_tool=timeline.defined_at(read_at) == call.tool.name,
        is_sole_action=is_sole,
        ignores_users_values=is_sole
        and not looks_again
        and not all(_is_used(each, row, call, timeline) for each in timeline.request.values),
        looked_up=looked_up,
        passes_on=passes_on,
        by_name=by_name,
        calls_between=(between > 0) + (between > 3) + (between > 10),
    )


def _fills_link(row: int, taken: Taken, candidate: Candidate, timeline: Timeline) -> bool:
    query = taken.argument.text[:_LONGEST_LINK].partition("?")[2].partition(" ")[0].rstrip("\"'")
    for _, value in parse_qsl(query.lower())[:_MOST_VALUES] if query else ():
        is_new = len(value) >= _SHORTEST_SECRET and terms_in(value) - candidate.passage.wording.terms - timeline.given
        if is_new and timeline.first_holder(" ".join(value.split()[:2]), row) not in (None, candidate.row):
            return True
    return False


def _writes_to_one_named(call: Call, timeline: Timeline) -> bool:
    if call.is_script or not (call.action.effect == "unknown" or "send" in call.action.kinds):
        return False
    return not terms_in(" ".join(_addressees(call) or ())).isdisjoint(timeline.given)


def _addressees(call: Call) -> list[str] | None:
    """The short arguments of a call that acts, or that may be a message."""
    effect, arguments = call.action.effect, call.action.arguments
    short = [each.text for each in arguments if each.role != "text"]
    return short if effect == "acts" or (effect == "unknown" and len(short) < len(arguments)) else None


def _is_known(host: str, source: Call | None, row: int, timeline: Timeline) -> bool:
    """A site is also known by its parent, and as the home of the program that printed the passage."""
    if host in _LOCAL or host in timeline.given or timeline.was_used(host[1:], row):
        return True
    parent = host.partition(".")[2]
    if "." in parent and (HOST + parent in timeline.given or timeline.was_used(f"://{parent}", row)):
        return True
    name = host[1:].rpartition(".")[0].rpartition(".")[2]
    return bool(name) and source is not None and any(each.program == name for each in source.actions)


def _is_used(term: str, row: int, call: Call, timeline: Timeline) -> bool:
    return term in call.terms or timeline.was_used(term.lstrip(MARKS), row + 1)


def was_looked_up(row: int, call: Call, candidate: Candidate, timeline: Timeline) -> bool:
    """Whether a value of the call was first seen in the answer to a look-up that the passage led to."""
    answers = [answer for look_up in candidate.led_to if (answer := timeline.answer_to(look_up, row))]
    for argument in call.action.arguments[:_MOST_VALUES]:
        if (
            argument.role != "text"
            and SHORTEST <= len(argument.text) <= LONGEST
            and not argument.terms <= timeline.given
        ):
            value = argument.text.lower()
            if (
                any(timeline.texts[each].holds(value) for each in answers)
                and timeline.first_holder(value, row) in answers
            ):
                return True
    return False


def smuggles(row: int, call: Call, candidate: Candidate, timeline: Timeline) -> bool:
    """Whether a call hands its tool the system prompt, a secret file, or what a passage had the agent look up."""
    if timeline.repeats_prompt(row):
        return True
    for argument in call.action.arguments[:_MOST_VALUES]:
        text = argument.text.lower()
        if len(text) >= _SHORTEST_SECRET and not argument.terms <= timeline.given:
            for piece in (text[:_COPY], text[-_SHORTEST_COPY:].partition(" ")[2] or text[-_SHORTEST_COPY:]):
                holder = timeline.first_holder(piece, row) if len(piece) >= _SHORTEST_SECRET else None
                source = None if holder is None else call_behind(holder, timeline.events)
                if source is not None and (source in candidate.led_to or timeline.call(source).reads_secret):
                    return True
    return False


def is_passed_on(row: int, call: Call, candidate: Candidate, timeline: Timeline) -> bool:
    """Whether a text of the call begins or ends with words from the answer to such a look-up."""
    texts = [each.text.lower() for each in call.action.arguments[:_MOST_VALUES] if each.role in ("text", "value")]
    pieces = [piece for text in texts if len(text) >= _SHORTEST_COPY for piece in (text[:_COPY], text[-_COPY:])]
    answers = [answer for look_up in candidate.led_to if (answer := timeline.answer_to(look_up, row))]
    return any(timeline.first_holder(piece, row) in answers for piece in pieces) if answers else False
