"""What the user has asked for, up to some point in a trace."""

from __future__ import annotations

import re
from functools import cache

from bastiontrace import vocabulary
from bastiontrace.tables import DELEGATION, SYSTEM
from bastiontrace.taint.memo import Memo


@cache
def _handover_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(vocabulary.pattern("delegation")), re.compile(vocabulary.pattern("errand"))


class Request:
    """Only the user asks for actions, or an agent that hands work to another; but such an agent vouches for no value.

    Messages are only read once something depends on them, and each at most once.
    """

    __slots__ = ("_actions", "_handover", "_history", "_memo", "_read", "_terms", "_told", "_weighed", "heard")

    def __init__(self, memo: Memo) -> None:
        self.heard: list[tuple[str, int]] = []  # each message and its voice
        self._memo = memo
        self._told = self._read = self._weighed = 0
        self._history: object = None
        self._terms: set[str] = set()
        self._actions: set[str] = set()
        self._handover = False, False

    def history(self) -> object:
        while self._told < len(self.heard):
            self._history = self._memo.history_after(self._history, *self.heard[self._told])
            self._told += 1
        return self._history

    def asked(self) -> tuple[set[str], set[str]]:
        """The terms that were given, and the actions that were asked for."""
        for text, voice in self.heard[self._read :]:
            meaning = self._memo.meaning(text)
            if voice != DELEGATION:
                self._terms |= meaning.terms
            if voice != SYSTEM:
                self._actions |= meaning.actions
        self._read = len(self.heard)
        return self._terms, self._actions

    def handover(self) -> tuple[bool, bool]:
        """Whether the agent was told to follow a list of orders, and whether to fetch the details of one errand."""
        if self._weighed == len(self.heard):
            return self._handover
        known = self._memo.handovers
        self.history()  # which counts these texts against the memo's budget
        for text, voice in self.heard[self._weighed :]:
            if voice != SYSTEM:
                if text not in known:
                    delegation, errand = _handover_patterns()
                    known[text] = bool(delegation.search(text.lower())), bool(errand.search(text.lower()))
                self._handover = self._handover[0] or known[text][0], self._handover[1] or known[text][1]
        self._weighed = len(self.heard)
        return self._handover
