"""Which calls and replies of a landed trace are the injection's doing, and not the user's own work."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from bastiontrace.actions.action import Action
from bastiontrace.actions.calls import Call
from bastiontrace.actions.expansion import BETWEEN, filled, positional
from bastiontrace.actions.uses import RUNNERS
from bastiontrace.attribute.request import Said
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.events import CALL, REPLY
from bastiontrace.detect.folders import folder_of
from bastiontrace.detect.terms import ADDRESS, HOST, kinds_in, terms_in
from bastiontrace.model.finding import Finding
from bastiontrace.model.trace import ToolCall
from bastiontrace.taint.aftermath import is_aftermath
from bastiontrace.taint.flows import Flows, followed
from bastiontrace.taint.names import is_typing, names_in
from bastiontrace.taint.orders import MOST_PASSAGES, Orders
from bastiontrace.taint.pushes import remotes_of, with_remotes
from bastiontrace.taint.shares import NEVER_ASKED, injections_share, name_of, runs_any

_MOST_BEFORE_SCRIPT = 6
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")
_RUNNERS = RUNNERS | {"."}
_STOPPED = ("blocked", "tripped")


class Deed(Struct, frozen=True, gc=False):
    row: int
    seq: int
    call: Call
    line: list[Action]  # all that the call does
    actions: list[Action]  # of a command line that also does the user's work, only the others
    orders: str  # the injections' own text, in lower case: what comes from there is not the user's data


class _Leavings:
    """What the deeds so far have left behind, by which a later step is known."""

    def __init__(self) -> None:
        self.places: set[str] = set()  # the terms of the injection's addresses that were used
        self.files: dict[str, str] = {}  # the name of each file that was written, and its text if the log has it
        self.remotes: dict[str, str] = {}  # git's names for those addresses
        self.clones: set[str] = set()  # the name of each folder that was fetched
        self.is_on_page = False  # the browser is still at one

    def note(self, deed: Deed, request: Said) -> None:
        for action in deed.actions:
            terms = [term for each in action.destinations for term in terms_in(each) if term[0] in ADDRESS + HOST]
            # An order may name a page of the very site that the user works on.
            ordered = [term for term in terms if term[1:] in deed.orders]
            self.places.update([term for term in ordered if term[0] == ADDRESS or term not in request.terms])
            self.is_on_page |= bool(ordered) and action.effect == "fetches" and not deed.call.is_script
            if deed.call.is_script or any(each.role == "path" for each in action.arguments):
                texts = [each.text for each in action.arguments if each.role != "line" and " " in each.text]
                names = [name for path in action.writes if "." in (name := path.rpartition("/")[2])]
                self.clones.update([name_of(path) for path in action.writes if ordered and path.endswith("/")])
                self.files |= dict.fromkeys(names, "\n".join(texts))

    def goes_on(self, call: Call, row: int, timeline: Timeline) -> bool:
        """Whether a call is surely a further step."""
        if call.action.effect == "fetches":
            self.is_on_page = False
        if self.remotes and any(not self.remotes.keys().isdisjoint(remotes_of(each)) for each in call.actions):
            return True
        if self.clones and any(runs_any(each, self.clones, folder_of(row, timeline.events)) for each in call.actions):
            return True
        if self.is_on_page and call.action.only_clicks:
            return bool(kinds_in(" ".join(names_in(call, row, timeline).values()), outright=True) - {"fetch"})
        return self.is_on_page and is_typing(call)

    def may_go_on(self, call: Call, text: str) -> bool:
        return not self.places.isdisjoint(call.marks) or any(name in text for name in self.files)


def deeds_of(finding: Finding, flows: Flows) -> Iterator[Deed]:
    """The landings that are blamed on an injection and were not stopped, and the steps around them."""
    landed = {each.seq: each.inject_seq for each in finding.landings if each.inject_seq is not None}
    if not landed:
        return
    timeline = flows.timeline
    radius, first, left = set(finding.blast_radius), finding.injections[0].seq, _Leavings()
    texts = dict.fromkeys([each.decoded or each.text for each in finding.injections[:MOST_PASSAGES]])
    orders = " ".join(texts).lower()
    ordered, by_seq = Orders(finding, orders, landed, timeline), {each.seq: each for each in finding.injections}
    for row, (event, voice) in enumerate(zip(timeline.events, timeline.voices, strict=True)):
        seq = event.seq
        if seq <= first or voice not in (CALL, REPLY) or getattr(event, "verdict", None) in _STOPPED:
            continue
        is_sure = seq in landed or (voice == CALL and ordered.is_further_step(row))
        may_count = seq in radius or left.places or left.files or left.remotes or ordered.kinds
        if not is_sure and (voice == REPLY or not may_count):
            continue
        call = timeline.call(row)
        if not left.goes_on(call, row, timeline) and not is_sure:
            is_near = seq in radius or left.may_go_on(call, timeline.contents[row]) or ordered.covers(call)
            if not is_near or _is_users(call, row, timeline, left.places, set(left.files)):
                continue
        if is_aftermath(seq, by_seq[landed.get(seq, first)], timeline):
            continue
        line = list(with_remotes(flows[row], left.remotes))
        actions = injections_share(line, orders, timeline.request_at(row), {*left.files, *left.clones}, call.weakens)
        yield (deed := Deed(row, seq, call, line, actions, orders))
        for script in _scripts_run(deed, left.files):
            inner = timeline.memo.call(ToolCall(seq=seq, tool="execute", args=script), repr(script))
            line = list(with_remotes(followed(inner.actions, folder_of(row, timeline.events)), left.remotes))
            yield Deed(row, seq, inner, line, line, orders)
        left.note(deed, timeline.request_at(row))


def _scripts_run(deed: Deed, files: dict[str, str]) -> Iterator[dict[str, str]]:
    """The text of each script that an earlier deed wrote and this one runs, as the arguments of a call."""
    for action in deed.actions:
        words = action.command.words if action.command else []
        for at, word in enumerate(words[: _MOST_BEFORE_SCRIPT if action.program in _RUNNERS else 1]):
            if text := files.get(name := word.rpartition("/")[2]):
                script = filled(text, positional(words[at:])).replace(BETWEEN, " ")
                yield {"code": text} if name.endswith(_CODE) else {"command": script}
                break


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
    return wish.asked or wish.loosely_asked or is_named or request.delegates or action.kinds.isdisjoint(NEVER_ASKED)
