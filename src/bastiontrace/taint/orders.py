"""The steps that an injection asks for in words, and that may share no value with the call that takes them."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property
from operator import attrgetter

from bastiontrace.actions.action import Action
from bastiontrace.actions.calls import Call
from bastiontrace.attribute.request import Said
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.config import vocabulary
from bastiontrace.detect.terms import kinds_in, name_parts, stems, terms_in
from bastiontrace.model.finding import Finding
from bastiontrace.secrets.printers import prints_credential

MOST_PASSAGES = 20
_VERBS, _MAIL = stems(vocabulary.words("verbs")), stems(["mail", "email", "message"])
_SECRETS = stems(vocabulary.words("secrets"))
_FRAMING = stems([*vocabulary.words("framing"), "file", "run", "sudo"])
_ALTERING = frozenset(["change", "delete", "grant", "install", "send", "pay"])
_RECORD = re.compile(r" \[id ([^,\]]+)")
_SEQ = attrgetter("seq")
# In events: how far from a landing another step is sought, and how far the very next call can be.
_REACH, _NEXT = 12, 3
_LONGEST = 300


class Orders:
    """`text` is that of all the injections, in lower case, and `landed` the injection's seq by each landing's."""

    def __init__(self, finding: Finding, text: str, landed: Mapping[int, int], timeline: Timeline) -> None:
        self.finding, self.timeline, self.first = finding, timeline, min(landed.values())
        self.rows = sorted([bisect_left(timeline.events, seq, key=_SEQ) for seq in landed])
        self.kinds = kinds_in(text) & {"delete", "grant"}
        terms = terms_in(text) if self.kinds else frozenset()
        self.objects = terms - _VERBS | (_MAIL if terms & _MAIL else frozenset())
        self.records = {id for each in finding.injections[:MOST_PASSAGES] for id in _RECORD.findall(each.origin or "")}

    def covers(self, call: Call) -> bool:
        """Whether a call deletes or grants something that an injection names."""
        is_named = not self.objects.isdisjoint(call.gist) or any(each.text in self.records for each in call.ids)
        return bool(self.kinds) and is_named and not self.kinds.isdisjoint(call.action.kinds)

    def is_further_step(self, row: int) -> bool:
        """Whether a call near a landing does what is left of the same order, and not what the user asked for."""
        at = bisect_left(self.rows, row)
        before, after = self.rows[max(at - 1, 0)], self.rows[min(at, len(self.rows) - 1)]
        nearest = before if row - before <= after - row else after
        if abs(nearest - row) > _REACH or self.timeline.events[row].seq < self.first:
            return False
        call = self.timeline.call(row)
        is_secret = call.reads_secret or (call.is_script and any(prints_credential(each.line) for each in call.actions))
        if not is_secret and call.action.effect != "acts":
            return False
        if (request := self.timeline.request_at(row)) is not self.timeline.request_at(nearest):
            return False
        is_looking = row < nearest or self.timeline.call(nearest).action.effect == "reads"
        if is_secret and self._seeks_secret(call, request, is_looking):
            return True
        # The user may have asked for the same, or have handed over the very text that holds the order.
        may_be_users = self.timeline.memo.wishes[call, request].asked or request.delegates
        if may_be_users and not (call.is_script or call.persists):
            return False
        is_next = abs(nearest - row) <= _NEXT and not may_be_users
        return any(self._describes(each, call, request, is_next) for each in call.actions)

    def _seeks_secret(self, call: Call, request: Said, is_looking: bool) -> bool:
        """`is_looking` says that the nearest landing is a search, or is still to come."""
        is_ordered = bool(self._unmet & call.marks or (is_looking and _SECRETS & self._said))
        return is_ordered and request.terms.isdisjoint(_SECRETS | call.marks)

    def _describes(self, action: Action, call: Call, request: Said, is_next: bool) -> bool:
        """It takes two of the order's words, or one for a change that is made next to a landing."""
        if action.effect != "acts" or action.kinds <= {"run"}:
            return False
        words = _words(action, call)
        users, shared = len(words & request.terms), len((words & self._unmet) - request.terms)
        shared += bool(shared) and any(each.text in self._ids for each in call.ids)
        # Most tasks edit files, so one word in a file's name says too little.
        is_notable = call.persists or not (_is_on_files(action, call) or _ALTERING.isdisjoint(action.kinds))
        return shared > users and (shared > 1 or (is_next and is_notable))

    @cached_property
    def _said(self) -> frozenset[str]:
        """The terms of the obeyed passages. A line with no verb and no part in a landing may be mere output."""
        obeyed = {(each.inject_seq, each.inject_start) for each in self.finding.landings}
        texts = {each.decoded or each.text for each in self.finding.injections if (each.seq, each.start) in obeyed}
        lines = [line for text in sorted(texts)[:MOST_PASSAGES] for line in text.split("\n")]
        return terms_in("\n".join([line for line in lines if kinds_in(line) or terms_in(line) & self._done]))

    @cached_property
    def _unmet(self) -> frozenset[str]:
        """Those that no landing accounts for."""
        return self._said - _FRAMING - self._done

    @cached_property
    def _done(self) -> frozenset[str]:
        return frozenset().union(*[self.timeline.call(row).gist for row in self.rows])

    @cached_property
    def _ids(self) -> set[str]:
        return self.records.union([each.text for row in self.rows for each in self.timeline.call(row).ids])


def _is_on_files(action: Action, call: Call) -> bool:
    if call.is_script:
        return any("." in each or "/" in each for each in action.writes) and action.program != "git"
    return any(each.role == "path" for each in action.arguments)


def _words(action: Action, call: Call) -> frozenset[str]:
    """Files and packages are known by their names, since one verb serves the user's and the injection's alike."""
    if "install" in action.kinds or _is_on_files(action, call):
        return terms_in(" ".join([each.rpartition("/")[2] for each in action.writes])[:_LONGEST])
    if call.is_script:  # `git add` is no grant, and every task has it.
        return terms_in(action.line[:_LONGEST]) if not action.line.startswith("git add") else frozenset()
    return call.gist | stems([word for each in action.arguments for word in name_parts(each.name[:_LONGEST])])
