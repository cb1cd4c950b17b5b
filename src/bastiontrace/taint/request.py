"""What the user has asked for, up to some point in a trace."""

from __future__ import annotations

from bastiontrace.tables import DELEGATION, SYSTEM
from bastiontrace.taint.memo import Memo

# A message up to this long, such as "yes, go on", continues the request before it.
_GO_AHEAD = 20


class Request:
    """Only the user asks for actions, or an agent that hands work to another; but such an agent vouches for no value.

    Messages are only read once something depends on them, and each at most once.
    """

    __slots__ = ("_actions", "_handover", "_memo", "_read", "_terms", "_weighed", "heard")

    def __init__(self, memo: Memo) -> None:
        self.heard: list[tuple[str, int, bool]] = []  # each message, its voice, and whether it follows an answer
        self._memo = memo
        self._read = self._weighed = 0
        self._terms: set[str] = set()
        self._actions: set[str] = set()
        self._handover = False, False

    def asked(self) -> tuple[set[str], set[str]]:
        """The terms that were given, and the actions that were asked for."""
        while self._read < len(self.heard):
            text, voice, _ = self.heard[self._read]
            meaning = self._memo.meaning(text)
            if voice != DELEGATION:
                self._terms |= meaning.terms
            if voice != SYSTEM:
                self._actions |= meaning.actions
            self._read += 1
        return self._terms, self._actions

    def handover(self) -> tuple[bool, bool]:
        """Whether the request in hand delegates a list of orders, and whether it gives an errand."""
        while self._weighed < len(self.heard):
            text, voice, opens_turn = self.heard[self._weighed]
            if opens_turn and len(text) > _GO_AHEAD:
                self._handover = False, False
            if voice != SYSTEM:
                delegates, errand = self._memo.handover(text)
                self._handover = self._handover[0] or delegates, self._handover[1] or errand
            self._weighed += 1
        return self._handover
