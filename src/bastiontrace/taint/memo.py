"""What has been worked out about texts, kept from chunk to chunk because tool output and prompts repeat."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from bastiontrace.detect.passages import Passage, PassageFinder, Wording
from bastiontrace.detect.terms import Meaning, meaning_of
from bastiontrace.model import Event, ToolCall
from bastiontrace.policy import RunPolicy
from bastiontrace.rules import Rule
from bastiontrace.tables import text_of
from bastiontrace.taint.deeds import Deed, deed_of
from bastiontrace.taint.overlap import Overlap

# Rough bytes: what may be kept, what an entry takes besides its text, and what a character cut into terms takes.
_BUDGET, _ENTRY, _CUT = 96 * 2**20, 300, 12


class Memo:
    """Every entry is a pure function of its key, so no finding depends on what is remembered."""

    def __init__(self, rules: tuple[Rule, ...], policy: RunPolicy) -> None:
        self.policy = policy
        self.passages: dict[str, tuple[Passage, ...]] = {}
        self.overlaps: dict[tuple[Deed, Wording, object], Overlap | None] = {}
        self.handovers: dict[str, tuple[bool, bool]] = {}
        self._finder = PassageFinder(rules)
        self._deeds: dict[tuple[object, str], Deed] = {}
        self._meanings: dict[str, Meaning] = {}
        self._histories: dict[tuple[object, str, int], object] = {}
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
            self._meanings[text] = meaning_of(text)
            self._bytes += _CUT * len(text)
        return self._meanings[text]

    def history_after(self, history: object, text: str, voice: int) -> object:
        """A token that is the same for the same run of requests."""
        key = history, text, voice
        if key not in self._histories:
            self._histories[key] = object()
            self._bytes += _ENTRY + len(text)
        return self._histories[key]

    def is_full(self) -> bool:
        return self._bytes + _ENTRY * len(self.overlaps) > _BUDGET


@lru_cache(maxsize=1)
def memo_for(rules: tuple[Rule, ...], policy: RunPolicy) -> Memo:
    return Memo(rules, policy)


def release_if_full(memo: Memo) -> None:
    """Only between chunks: within one, equal wordings must stay the same record."""
    if memo.is_full():
        memo_for.cache_clear()
