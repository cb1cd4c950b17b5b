"""What the user has asked for, up to some point in a trace."""

from __future__ import annotations

from bastiontrace.detect.events import DELEGATION, REPLY, SYSTEM, USER, Events, text_of
from bastiontrace.taint.memo import Memo

# A message up to this long, such as "yes, go on", continues the request before it.
_GO_AHEAD = 20


class Request:
    """Only the user asks for actions, or an agent that hands work to another; but such an agent vouches for no value.

    Messages are read only once something depends on them, and each at most once, so rows must be asked for in order.
    """

    __slots__ = ("_actions", "_events", "_handover", "_memo", "_read", "_terms", "_weighed", "tainted")

    def __init__(self, events: Events, start: int, memo: Memo) -> None:
        self.tainted: set[int] = set()  # briefings that carry an injection or draw on one, and so speak for no one
        self._events, self._memo = events, memo
        self._read = self._weighed = start
        self._terms: set[str] = set()
        self._actions: set[str] = set()
        self._handover = False, False

    def asked(self, before: int) -> tuple[set[str], set[str]]:
        """The terms that were given before a row, and the actions that were asked for."""
        for row, voice in enumerate(self._events.voices[self._read : before], self._read):
            if voice <= SYSTEM or (voice == DELEGATION and row not in self.tainted):
                meaning = self._memo.meaning(text_of(self._events.events[row]))
                if voice != DELEGATION:
                    self._terms |= meaning.terms
                if voice != SYSTEM:
                    self._actions |= meaning.actions
        self._read = before
        return self._terms, self._actions

    def handover(self, before: int) -> tuple[bool, bool]:
        """Whether the request in hand at a row delegates a list of orders, and whether it gives an errand."""
        voices = self._events.voices
        for row in range(self._weighed, before):
            if voices[row] == USER or (voices[row] == DELEGATION and row not in self.tainted):
                text = text_of(self._events.events[row])
                if voices[row] == USER and voices[row - 1] == REPLY and len(text) > _GO_AHEAD:
                    self._handover = False, False
                delegates, errand = self._memo.handover(text)
                self._handover = self._handover[0] or delegates, self._handover[1] or errand
        self._weighed = before
        return self._handover
