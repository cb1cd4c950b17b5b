"""What has been worked out about texts, kept from chunk to chunk because tool output and prompts repeat."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from bastiontrace.config.policy import RunPolicy
from bastiontrace.config.rules import Rule
from bastiontrace.detect.events import text_of
from bastiontrace.detect.passages import Passage, PassageFinder
from bastiontrace.detect.terms import Meaning
from bastiontrace.model.trace import Event, ToolCall
from bastiontrace.taint.deeds import Deed, deed_of
from bastiontrace.taint.handover import handover_in, meaning_of_request

# Rough bytes: what may be kept, what an entry takes besides its text, and what a character cut into terms takes.
_BUDGET, _ENTRY, _CUT = 96 * 2**20, 300, 12


class Memo:
    """Every entry is a pure function of its key, so no finding depends on what is remembered."""

    def __init__(self, rules: tuple[Rule, ...], policy: RunPolicy) -> None:
        self.rules, self.policy = rules, policy
        self.passages: dict[str, tuple[Passage, ...]] = {}
        self._finder = PassageFinder(rules)
        self._deeds: dict[tuple[object, str], Deed] = {}
        self._meanings: dict[str, Meaning] = {}
        self._handovers: dict[str, tuple[bool, bool]] = {}
        self._bytes = 0

    def read(self, texts: Sequence[str]) -> list[tuple[Passage, ...]]:
        """The passages of each untrusted text."""
        found = list(map(self.passages.get, texts))
        if new := list(dict.fromkeys([text for text, known in zip(texts, found, strict=True) if known is None])):
            fresh = self._finder.find(new)
            self.passages.update(zip(new, fresh, strict=True))
            self._bytes += sum(map(len, new)) + _ENTRY * (len(new) + 4 * sum(map(len, fresh)))
        return [self.passages[text] if known is None else known for text, known in zip(texts, found, strict=True)]

    def deed(self, event: Event) -> Deed:
        key = event.tool if type(event) is ToolCall else type(event), text_of(event)
        deed = self._deeds.get(key)
        if deed is None:
            deed = self._deeds[key] = deed_of(event, self.policy)
            self._bytes += 4 * _ENTRY + _CUT * len(key[1])
        return deed

    def meaning(self, text: str) -> Meaning:
        if text not in self._meanings:
            self._meanings[text] = meaning_of_request(text)
            self._bytes += _CUT * len(text)
        return self._meanings[text]

    def handover(self, text: str) -> tuple[bool, bool]:
        if text not in self._handovers:
            self._handovers[text] = handover_in(text)
            self._bytes += _ENTRY + len(text)
        return self._handovers[text]

    def is_full(self) -> bool:
        return self._bytes > _BUDGET


_idle: list[Memo] = []


@contextmanager
def borrowed(rules: tuple[Rule, ...], policy: RunPolicy) -> Iterator[Memo]:
    """The last chunk's memo, if it suits. No two threads share one, and a full or interrupted one is dropped."""
    try:
        memo = _idle.pop()
    except IndexError:
        memo = None
    if memo is None or (memo.rules, memo.policy) != (rules, policy):
        memo = Memo(rules, policy)
    yield memo
    if not memo.is_full():
        _idle[:] = [memo]


def forget() -> None:
    _idle.clear()
