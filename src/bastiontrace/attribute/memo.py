"""What has been worked out about texts, kept from chunk to chunk because tool output and prompts repeat."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from bastiontrace.actions.calls import Call, call_of
from bastiontrace.attribute.answers import Part, parts_of
from bastiontrace.attribute.measures import Row, Wish, wish_of
from bastiontrace.attribute.overlap import Overlap, Taken, overlap_of
from bastiontrace.attribute.request import Said, continued, said_in, values_in
from bastiontrace.attribute.score import Score, score_of
from bastiontrace.attribute.texts import Text
from bastiontrace.config.settings import Settings
from bastiontrace.detect.passages import PassageFinder
from bastiontrace.detect.wording import Wording
from bastiontrace.detect.words import chance
from bastiontrace.model.trace import Event, ToolCall

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

# Rough bytes: what may be kept, what an entry takes besides its text, and what a character takes with its terms.
_BUDGET, _ENTRY, _CHARACTER = 56 * 2**20, 500, 2


class _Answers(dict[K, V]):
    """A function's results by its argument. A known one costs a look-up, and no call."""

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function

    def __missing__(self, key: K) -> V:
        answer = self[key] = self._function(key)
        return answer


class Memo:
    """Every entry is a pure function of its key, so no finding depends on what is remembered."""

    def __init__(self, settings: Settings, full: Memo | None = None) -> None:
        """Fields and rows recur far more often than whole texts, so those of a `full` memo are kept while few."""
        self.key = settings.rules, settings.policy, settings.weights
        self.policy = policy = settings.policy
        words = settings.weights.words
        self.english, self.everyday = words.planted.weights, words.everyday.weights
        self.said: _Answers[str, Said] = _Answers(lambda message: said_in(message, words))
        self.values = _Answers(values_in)
        self.parts: _Answers[str, list[Part]] = _Answers(lambda lower: parts_of(lower, words.reports))
        # No function here may hold `self`: a cycle would keep a dropped memo alive, as workers seldom collect.
        harms: _Answers[Call, float] = _Answers(lambda call: 0 if call.is_text else chance(words.harm, call.tokens))
        self.harms = harms
        self.requests: _Answers[tuple[Said, Said], Said] = _Answers(lambda key: continued(*key))
        self.wishes: _Answers[tuple[Call, Said], Wish] = _Answers(lambda key: wish_of(*key, harms[key[0]]))
        self.overlaps: _Answers[tuple[Call, Wording, frozenset[str]], tuple[Overlap | None, list[Taken]]] = _Answers(
            lambda key: overlap_of(*key, policy.allowed_destinations)
        )
        self.scores: _Answers[Row, Score | None] = _Answers(lambda row: score_of(row, settings.weights))
        self._answers: _Answers[Callable[[Any], Any], dict[Any, Any]] = _Answers(_Answers)
        self.finder = PassageFinder(settings.rules, words)
        self._texts: dict[str, Text] = {}
        self._calls: dict[tuple[Any, str, str], Call] = {}
        self._bytes = 0
        if full and (kept := _ENTRY * (full.finder.size() + len(full.scores))) < _BUDGET * 2 // 3:
            self.finder, self.scores, self._bytes = full.finder, full.scores, kept - _ENTRY * len(full.scores)

    def read(self, texts: Sequence[str]) -> list[Text]:
        found = list(map(self._texts.get, texts))
        if new := list(dict.fromkeys([text for text, known in zip(texts, found, strict=True) if known is None])):
            passages = self.finder.find(new)
            self._texts.update(zip(new, map(Text, new, passages), strict=True))
            self._bytes += _CHARACTER * sum(map(len, new)) + _ENTRY * (len(new) + sum(map(len, passages)))
        return [known or self._texts[text] for text, known in zip(texts, found, strict=True)]

    def call(self, event: Event, content: str, definition: str = "") -> Call:
        key = event.tool if type(event) is ToolCall else type(event), content, definition
        call = self._calls.get(key)
        if call is None:
            call = self._calls[key] = call_of(event, self.policy, definition)
            self._bytes += 4 * _ENTRY + 4 * _CHARACTER * len(content)
        return call

    def answers(self, function: Callable[[K], V]) -> dict[K, V]:
        """A function's results by its argument, kept as long as the rest."""
        return self._answers[function]

    def is_full(self) -> bool:
        prompts = 4 * _CHARACTER * (sum(map(len, self.said)) + sum(map(len, self.values)) + sum(map(len, self.parts)))
        entries = 16 * len(self.requests) + len(self.wishes) + 2 * len(self.overlaps) + len(self.scores)
        entries += 2 * sum(map(len, self._answers.values()))
        return self._bytes + prompts + _ENTRY * entries > _BUDGET


_idle: list[Memo] = []


@contextmanager
def borrowed(settings: Settings) -> Iterator[Memo]:
    """The last chunk's memo, if it suits. No two threads share one, and an interrupted one is dropped."""
    try:
        memo = _idle.pop()
    except IndexError:
        memo = None
    if memo is None or memo.key != (settings.rules, settings.policy, settings.weights):
        memo = Memo(settings)
    yield memo
    _idle[:] = [Memo(settings, memo) if memo.is_full() else memo]


def forget() -> None:
    _idle.clear()
