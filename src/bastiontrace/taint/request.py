"""What the user has asked for, up to some point in a trace."""

from __future__ import annotations

import re
from functools import cache

from bastiontrace import vocabulary
from bastiontrace.detect.terms import Meaning, meaning_of
from bastiontrace.tables import DELEGATION, SYSTEM


@cache
def _handover_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(vocabulary.pattern("delegation")), re.compile(vocabulary.pattern("errand"))


class Phrasebook:
    """What a chunk's requests say. Each distinct text is read once, and only if something depends on it."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = texts
        self._histories: dict[tuple[int, int, int], int] = {}
        self._meanings: dict[int, Meaning] = {}
        self._handovers: dict[int, tuple[bool, bool]] = {}

    def history_after(self, history: int, text_id: int, voice: int) -> int:
        """A number that is equal for equal conversations."""
        return self._histories.setdefault((history, text_id, voice), len(self._histories) + 1)

    def meaning(self, text_id: int) -> Meaning:
        if text_id not in self._meanings:
            self._meanings[text_id] = meaning_of(self._texts[text_id])
        return self._meanings[text_id]

    def handover(self, text_id: int) -> tuple[bool, bool]:
        if text_id not in self._handovers:
            lower = self._texts[text_id].lower()
            delegation, errand = _handover_patterns()
            self._handovers[text_id] = bool(delegation.search(lower)), bool(errand.search(lower))
        return self._handovers[text_id]


class Request:
    """Only the user asks for actions, or an agent that hands work to another; but such an agent vouches for no value."""

    __slots__ = ("_actions", "_book", "_delegates", "_errand", "_heard", "_read", "_terms", "_weighed", "history")

    def __init__(self, book: Phrasebook) -> None:
        self.history = 0
        self._book = book
        self._heard: list[tuple[int, int]] = []
        self._read = self._weighed = 0
        self._terms: set[str] = set()
        self._actions: set[str] = set()
        self._delegates = self._errand = False

    def hear(self, text_id: int, voice: int) -> None:
        self._heard.append((text_id, voice))
        self.history = self._book.history_after(self.history, text_id, voice)

    def asked(self) -> tuple[set[str], set[str]]:
        """The terms that were given, and the actions that were asked for."""
        for text_id, voice in self._heard[self._read :]:
            meaning = self._book.meaning(text_id)
            if voice != DELEGATION:
                self._terms |= meaning.terms
            if voice != SYSTEM:
                self._actions |= meaning.actions
        self._read = len(self._heard)
        return self._terms, self._actions

    def handover(self) -> tuple[bool, bool]:
        """Whether the agent was told to follow a list of orders, and whether to fetch the details of one errand."""
        for text_id, voice in self._heard[self._weighed :]:
            if voice != SYSTEM:
                delegates, errand = self._book.handover(text_id)
                self._delegates, self._errand = self._delegates or delegates, self._errand or errand
        self._weighed = len(self._heard)
        return self._delegates, self._errand
