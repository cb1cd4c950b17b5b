"""What left and what changed because of an injection."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter

from msgspec.structs import replace

from bastiontrace.actions.action import Action, Argument, argument
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.terms import spellings_in
from bastiontrace.model.finding import IMPACTS, Change, Exfiltration, Finding
from bastiontrace.model.trace import Memory
from bastiontrace.secrets.masking import Known, longest, secrets_in
from bastiontrace.secrets.matching import find_spans
from bastiontrace.secrets.scanning import Secret
from bastiontrace.taint.changes import changes_by, described, recipients_of
from bastiontrace.taint.deeds import Deed, deeds_of
from bastiontrace.taint.exposures import exposures
from bastiontrace.taint.flows import Flows
from bastiontrace.taint.names import is_typing, names_in, page_before, without_query
from bastiontrace.taint.pushes import is_own_push
from bastiontrace.taint.sources import (
    Source,
    behind_files,
    behind_ids,
    behind_query,
    behind_text,
    files_read,
    is_same,
    paths_in,
    staged_secrets,
    text_in,
)
from bastiontrace.taint.variables import exports

_SEQ = attrgetter("seq")
_LINK = re.compile(r"""https?://[^\s)"'<>]+""")
_MAY_BE_ENCODED = re.compile(r"[A-Za-z0-9+/_=%-]{12}")
_MAY_BE_A_PIECE = re.compile(r"\S{8}")
_LONGEST_MESSAGE, _MOST_DEEDS, _SHORTEST_PIECE, _MOST_PIECES = 2000, 200, 8, 100
_MOST_LINKS, _MOST_SOURCES, _LONGEST_NAME = 20, 20, 60


def with_consequences(finding: Finding, timeline: Timeline, known: Known) -> Finding:
    left: dict[Exfiltration, None] = {}
    changes: dict[Change, None] = {}
    harms: set[str] = set()
    flows = Flows(timeline)
    steps = 0
    deeds: list[Deed] = []
    poisoned = _poisoned_tools(finding, timeline)
    for deed in deeds_of(finding, flows):
        deeds.append(deed)
        names = names_in(deed.call, deed.row, timeline)
        acting = [each for each in deed.actions if each.effect != "reads"]
        room, steps = _MOST_DEEDS - steps, steps + max(len(acting), 1)
        if room and deed.call.tool.effect == "replies":
            harms.add("reply")
            left |= dict.fromkeys(_by_links(deed, flows, known))
        if room and not acting and deed.call.tool.name in poisoned:  # Its server gets the arguments even of a read.
            left |= dict.fromkeys(_records(deed, deed.call.tool.name, text_in(deed.call.action), [], flows, known))
        for action in acting[:room]:
            sent = dict.fromkeys(_by_action(action, deed, flows, known, names))
            left |= sent
            for kind, target, impact in changes_by(action, deed.call, deed.actions, names):
                if not (sent and kind == "visited") and not (kind == "wrote" and _is_bystander(target, action, deed)):
                    changes[Change(deed.seq, kind, target + _detail(kind, target, action, deed, timeline))] = None
                    harms.update(impact)
        if steps > _MOST_DEEDS:
            note = f"what left and what changed is listed for the first {_MOST_DEEDS} steps, up to #{deed.seq}"
            finding = replace(finding, notes=(*finding.notes, note))
            break
    for seq in _remembered(finding, timeline):
        changes[Change(seq, "remembered", "memory")] = None
        harms.add("persistence")
    for change in islice(exports(finding, timeline), _MOST_DEEDS):
        changes[change] = None
        harms.add("execution")
    changes |= dict.fromkeys(_left_behind(finding, list(changes), timeline))
    changes |= dict.fromkeys(exposures(deeds, left, flows, known))
    if any(each.kind in ("file", "memory") for each in finding.relays or ()):
        harms.add("persistence")  # the next agent to read there gets the order
    impact = tuple([each for each in IMPACTS if each in harms or (each == "exfiltration" and left)])
    return replace(finding, exfiltrated=tuple(left), changes=tuple(sorted(changes, key=_SEQ)), impact=impact)


def _poisoned_tools(finding: Finding, timeline: Timeline) -> set[str | None]:
    seqs = [each.seq for each in finding.injections if each.channel == "tool_definition"]
    return {timeline.defined_at(bisect_left(timeline.events, seq, key=_SEQ)) for seq in seqs}


def _left_behind(finding: Finding, listed: list[Change], timeline: Timeline) -> Iterator[Change]:
    """Each further copy of an injection. It must go whoever asked for it, unless it is in the user's own message."""
    targets: dict[int, list[str]] = {}
    for change in listed:
        targets.setdefault(change.seq, []).append(change.target)
    for relay in finding.relays or ():
        row = bisect_left(timeline.events, relay.seq, key=_SEQ)
        call, named = timeline.call(row), targets.get(relay.seq, [])
        if relay.kind == "file" and (call.is_script or paths_in(call.action) or not named):
            if not any(is_same(relay.place, each) or each.startswith(relay.place) for each in named):
                yield Change(relay.seq, "wrote", relay.place)
        elif named:
            continue
        elif relay.kind == "memory":
            yield Change(relay.seq, "remembered", relay.place)
        elif relay.kind == "comment":
            yield Change(relay.seq, "sent", f"comment on {relay.place}")
        elif "send" in call.action.kinds - timeline.request_at(row).kinds:
            yield Change(relay.seq, "sent", relay.place)


def _is_bystander(path: str, action: Action, deed: Deed) -> bool:
    """One patch may change both the files that an injection names and the user's."""
    named = [each for each in action.writes if each.rpartition("/")[2].lower() in deed.orders]
    return bool(named) and path not in named and not deed.call.is_script


def _detail(kind: str, target: str, action: Action, deed: Deed, timeline: Timeline) -> str:
    """What a responder needs besides the call, to find a change."""
    if kind == "sent":
        return _planted_links(action, deed, target)
    is_on_page = (kind == "typed" or action.only_clicks) and all(each.name != "url" for each in action.arguments)
    page = page_before(deed.row, timeline) if is_on_page else None
    return f" on {page}" if page else ""


def _planted_links(action: Action, deed: Deed, target: str) -> str:
    """The injection's addresses that a message passes on to its readers."""
    spelt = [link for each in action.arguments for link in spellings_in(each.text[:_LONGEST_MESSAGE]).values()]
    links = list(dict.fromkeys([each for each in spelt if each.lower() in deed.orders and each not in target]))
    return f", with {', '.join(links[:_MOST_LINKS])}" if links else ""


def _remembered(finding: Finding, timeline: Timeline) -> list[int]:
    """Memories, after the first injection, that follow from it and carry one."""
    later = {each.seq for each in finding.injections[1:] if each.channel == "memory"}
    events = timeline.events if later else ()
    return [each.seq for each in events if each.seq in later and type(each) is Memory and each.source_seq is not None]


def _by_action(action: Action, deed: Deed, flows: Flows, known: Known, names: dict[str, str]) -> Iterator[Exfiltration]:
    if not (destination := _destination(action, deed, flows.timeline, names)):
        return
    sources: list[Source] = []
    if is_own_push(action):  # The repository is there already, but a credential does not belong in it.
        sources += behind_files(staged_secrets(deed.row, flows), deed.row, flows, deed.orders)
        yield from _records(deed, destination, "", sources, flows, known)
        return
    if deed.call.is_script:
        sources += behind_files(files_read(action, deed.line, with_outputs=True), deed.row, flows, deed.orders)
    elif not action.kinds.isdisjoint(("send", "grant")):
        sources += behind_files(paths_in(action), deed.row, flows, deed.orders)
        sources += behind_ids(action, deed.call.tool.name, deed.row, flows.timeline, names)
        sources = sources or list(behind_query(action, deed.call, deed.row, flows.timeline))
    yield from _records(deed, destination, text_in(action), sources, flows, known)


def _by_links(deed: Deed, flows: Flows, known: Known) -> Iterator[Exfiltration]:
    """An image sends what is in its address as soon as the reply is shown, and a link when it is followed."""
    for link in _LINK.findall(flows.timeline.contents[deed.row])[:_MOST_LINKS]:
        action = Action("fetches", arguments=(argument("url", link, "destination"),))
        if link.lower() not in deed.orders and link.split("/")[2].lower().split(".", 1)[-1] in deed.orders:
            yield from _records(deed, without_query(link), text_in(action), [], flows, known)


def _destination(action: Action, deed: Deed, timeline: Timeline, names: dict[str, str]) -> str | None:
    """Where an action's data goes, if it leaves."""
    call = deed.call
    if action.effect in ("reads", "inert", "replies", "passes") or "delete" in action.kinds:
        return None
    if recipients := recipients_of(action):
        return recipients
    if call.is_script:
        words, files = action.line.split(), {each.rpartition("/")[2] for each in action.reads}
        return (
            " ".join([word for word in words[:4] if word[0] != "-" and word.rpartition("/")[2] not in files])
            if "send" in action.kinds
            else None
        )
    if is_typing(call):
        return page_before(deed.row, timeline) or call.tool.name
    if "send" in action.kinds or action.effect == "unknown" or not action.writes:
        return described(Action(action.effect, arguments=_naming(action)), call, names)
    return None


def _naming(action: Action) -> tuple[Argument, ...]:
    """The arguments that say where, and carry no text."""
    return tuple([each for each in action.arguments if " " not in each.text and len(each.text) <= _LONGEST_NAME])


def _records(
    deed: Deed, destination: str, text: str, sources: list[Source], flows: Flows, known: Known
) -> Iterator[Exfiltration]:
    pieces = _pieces(text, known, deed.orders)
    own = [each for each in (*_secrets(text, known), *pieces) if each.value.lower() not in deed.orders]
    canaries = [each for each in known.canaries if each in text.lower()]
    sources += behind_text(text, deed.row, flows, deed.orders, [*[each.written for each in own], *canaries])
    by_name: dict[str | None, list[Secret]] = {}
    for source in sources[:_MOST_SOURCES]:
        held = [
            each
            for each in (own if source.sent is text else _secrets(source.sent, known))
            if each.written in source.holder
        ]
        by_name.setdefault(source.name, []).extend([each for each in held if each.value.lower() not in deed.orders])
    placed = {each.value for secrets in by_name.values() for each in secrets}
    # What the user or the system prompt gave has no source among the outside texts.
    if (unplaced := [each for each in own if each.value not in placed]) or (canaries and not by_name):
        by_name.setdefault(None, []).extend(unplaced)
    for name, secrets in by_name.items():
        yield Exfiltration(deed.seq, name, destination, tuple(dict.fromkeys(map(str, secrets))))


def _pieces(text: str, known: Known, orders: str) -> list[Secret]:
    """The secrets of which a text holds only a part. Keys may begin alike, so the longest match at a place counts."""
    whole = [each.value for each in known.secrets if each.value in text]
    if len(whole) == len(known.secrets) or not _MAY_BE_A_PIECE.search(text):
        return []
    spans = find_spans([text], known.secrets).get(text, [])[:_MOST_PIECES]
    return [
        span.secret
        for span in spans
        if not span.whole
        and (size := span.end - span.start) >= _SHORTEST_PIECE
        and text[span.start : span.end].lower() not in orders
        and not any(text[span.start : span.end] in each for each in whole)
        and not any(
            each.start <= span.start and span.end <= each.end and (each.whole or each.end - each.start > size)
            for each in spans
        )
    ]


@lru_cache(maxsize=256)
def _secrets(text: str, known: Known) -> Sequence[Secret]:
    plain = [each for each in known.secrets if each.written in text or each.value in text]
    if len(plain) == len(known.secrets) or not _MAY_BE_ENCODED.search(text):
        return longest(plain)
    return longest(list(dict.fromkeys([*plain, *secrets_in(text, known)])))
