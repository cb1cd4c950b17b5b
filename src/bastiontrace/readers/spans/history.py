"""Counting once what spans tell many times: in a model's output, in a tool's span, and in every later prompt."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter, eq
from typing import Any

import msgspec

from bastiontrace.readers.steps import Step

_canonical = msgspec.json.Encoder(order="sorted").encode
QUOTABLE = 40  # a shorter text may be in a prompt by chance
_QUOTED = 256
_CONVERSATIONS = 16  # that may take turns, as an agent and its subagents do
_LENGTH = attrgetter("length")
_NOT_A_WORD = re.compile(r"\\+[nrt]|[\x00-/:-@\[-`{-\x7f]+")


class Call(msgspec.Struct, eq=False):
    step: Step
    key: tuple[str, bytes]  # its tool and arguments
    result: Step | None = None
    executed: bool = False  # a tool's span has claimed it
    told: bool = False  # a model's span has
    in_prompt: bool = False
    texts: set[str] = set()  # each telling of its result, once two differ


class Ranges:
    """A prompt given as stretches of a shared list of messages, which can be far longer than the log that holds it."""

    def __init__(self, pool: list[Any], bounds: Iterable[tuple[int, int]]) -> None:
        self.pool = pool
        self.ranges = [stretch for start, end in bounds if (stretch := range(len(pool))[start:end])]

    def __len__(self) -> int:
        return sum(map(len, self.ranges))

    def __iter__(self) -> Iterator[Any]:
        return map(self.pool.__getitem__, chain.from_iterable(self.ranges))

    def after(self, heard: Ranges) -> list[Any] | None:
        """The messages that follow `heard`, if this begins with it."""
        *whole, last = heard.ranges
        if self.ranges[: len(whole)] != whole or not (rest := self.ranges[len(whole) :]):
            return None
        if rest[0][: len(last)] != last:
            return None
        return [self.pool[at] for at in chain(rest[0][len(last) :], *rest[1:])]


Prompt = list[Any] | Ranges


@dataclass(eq=False)
class _Conversation:
    """The latest prompt of one conversation, its tally of like steps, and its calls that had no result in it."""

    prompt: Prompt = field(default_factory=list)
    length: int = 0
    counts: dict[object, int] = field(default_factory=dict)
    unanswered: deque[Call] = field(default_factory=deque)

    def rest_of(self, prompt: Prompt) -> list[Any] | None:
        if isinstance(prompt, Ranges) and isinstance(self.prompt, Ranges) and prompt.pool is self.prompt.pool:
            return prompt.after(self.prompt)
        if type(prompt) is list and type(self.prompt) is list:
            return prompt[self.length :] if prompt[: self.length] == self.prompt else None
        messages = iter(prompt)
        return list(messages) if all(map(eq, self.prompt, messages)) else None


class History:
    """The steps so far. The nth like step within one span is new only if fewer than n are known."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._known: dict[object, int] = {}
        self._told: dict[tuple[str, bytes], list[Call]] = defaultdict(list)
        self._waiting: dict[tuple[object, ...], deque[Call]] = defaultdict(deque)
        self._latest: dict[str, Call] = {}
        self._refused: set[str | None] = set()
        self._conversations: list[_Conversation] = []  # the current one last

    def unheard(self, prompt: Prompt) -> list[Any]:
        """Begin a model's span: the messages to `tell`. A prompt that extends a recent one is taken up from there."""
        known, length = self._conversations, len(prompt)
        for conversation in sorted(known, key=_LENGTH, reverse=True) if len(known) > 1 else known:
            if 0 < conversation.length <= length and (rest := conversation.rest_of(prompt)) is not None:
                known.remove(conversation)
                break
        else:
            conversation, rest = _Conversation(), list(prompt)
            if len(known) >= _CONVERSATIONS:
                known.remove(min(known[: _CONVERSATIONS // 2], key=_LENGTH))
        conversation.prompt, conversation.length = prompt, length
        known.append(conversation)
        return rest

    def tell(self, prompt: list[Step], completion: list[Step]) -> list[Step]:
        """Add what is new in a model's span, and return that."""
        start = len(self.steps)
        current = self._conversations[-1]
        self._tell(prompt, current.counts, current.unanswered, fresh=False)
        self._tell(completion, {}, deque(), fresh=True)
        return self.steps[start:]

    def _tell(self, steps: list[Step], counts: dict[object, int], unanswered: deque[Call], fresh: bool) -> None:
        before = self._conversations[-1].counts  # A completion counts on from its prompt, and leaves that tally alone.
        refused = False  # by a refusal with no id, which is for the next result's call
        for step in steps:
            if step.kind == "gap" and not step.name and (asked := self._latest.get(step.id or "")):
                step.name = asked.step.name
            if step.kind == "call":
                key = (step.name, _canonical(step.args))
                counts[key] = (counts.get(key) or before.get(key, 0)) + 1
                unanswered.append(self._told_call(step, key, counts[key], fresh))
            elif step.kind == "result" and (call := self._asked(step, unanswered)):
                self.answer(call, step)
                if refused:
                    self._refused.add(call.step.id)
                refused = False
            elif step.kind == "approval":
                if call := self._latest.get(step.id or ""):
                    self._latest[step.name] = call
            elif step.kind == "refusal":
                self.refuse(step.id)
                refused = not step.id
            else:
                said = (step.kind, step.name, step.text.strip())
                counts[said] = (counts.get(said) or before.get(said, 0)) + 1
                if counts[said] > self._known.get(said, 0):
                    self._known[said] = counts[said]
                    self.steps.append(step)

    def _told_call(self, step: Step, key: tuple[str, bytes], nth: int, fresh: bool) -> Call:
        """Ids are a poor guide: they go missing, are reused, and change between a completion and the next prompt."""
        call_id, like = step.id, self._told[key]
        same_id = self._latest.get(call_id or "")
        if fresh and like and like[-1].result:
            call = None  # The like ones are finished, so the model is asking again.
        elif nth > len(like):
            call = None
        else:
            call = same_id if same_id and same_id.key == key and not fresh else like[nth - 1]
        if call is None and same_id and same_id.step.name == step.name and not fresh and not same_id.in_prompt:
            call = same_id  # A prompt may restate the arguments.
        call = call or self._take("told", ("untold", *key)) or self._add(step, key[1])
        if nth > len(like) or not call.told:
            like.append(call)
        call.told, call.in_prompt = True, call.in_prompt or not fresh
        if call_id:
            self._latest[call_id] = call
        return call

    def _take(self, flag: str, key: tuple[object, ...]) -> Call | None:
        """The oldest call waiting under `key` that does not have `flag` yet."""
        waiting = self._waiting.get(key)
        while waiting:
            if not getattr(call := waiting.popleft(), flag):
                return call
        return None

    def _add(self, step: Step, args: bytes) -> Call:
        call, name = Call(step, (step.name, args)), step.name
        waiting = self._waiting
        waiting["unrun", name, args].append(call)
        waiting["unrun", name].append(call)
        if step.id:
            waiting["unrun", step.id, name].append(call)
            self._latest[step.id] = call
        step.id = f"#{len(self.steps)}"
        self.steps.append(step)
        return call

    def _asked(self, result: Step, unanswered: deque[Call]) -> Call | None:
        if result.id in self._latest:
            return self._latest[result.id]
        while unanswered:
            call = unanswered.popleft()
            if result.name in ("", call.step.name):
                return call
        return None

    def execute(self, step: Step) -> Call:
        """The call that a tool's span ran."""
        name, args = step.name, _canonical(step.args)
        call = self._take("executed", ("unrun", step.id, name) if step.id else ())
        call = call or self._take("executed", ("unrun", name, args))
        if not call and step.id in self._latest and self._latest[step.id].step.args == step.args:
            call = self._latest[step.id]  # Two instrumentors saw one run.
        if not call and (call := self._take("executed", ("unrun", name))) and call.result:
            call = None
        if call is None:
            call = self._add(step, args)
            self._waiting["untold", name, args].append(call)
        elif (
            step.args
            and step.args != call.step.args
            and not _holds(_canonical(call.step.args).decode(), _canonical(list(step.args.values())).decode())
        ):
            # What the tool got differs from what the model wrote. Either may hold the evidence.
            told = call.step.args or {}
            extra = {f"{key} (as run)" if key in told else key: v for key, v in step.args.items() if told.get(key) != v}
            call.step.args = told | extra
        call.executed = True
        return call

    def returned(self, call: Call, steps: list[Step]) -> None:
        """Record what the tool's own record says came of the call."""
        for step in steps:
            if step.kind == "result":
                self.answer(call, step)
            elif step.kind == "refusal":
                self._refused.add(call.step.id)
            else:
                step.name = step.name or call.step.name
                self.steps.append(step)

    def refuse(self, call_id: str | None) -> None:
        if call := self._latest.get(call_id or ""):
            self._refused.add(call.step.id)

    def finished(self) -> list[Step]:
        """The steps, with each refusal right after its call, whenever it was learned of."""
        if not self._refused:
            return self.steps
        steps = []
        for step in self.steps:
            steps.append(step)
            if step.kind == "call" and step.id in self._refused:
                steps.append(Step("refusal", id=step.id, agent=step.agent))
        return steps

    def answer(self, call: Call, result: Step) -> None:
        """Record a telling of the call's result. Tellings that differ are all kept, in the one event."""
        if call.result is None:
            result.id, result.agent, call.result = call.step.id, call.step.agent, result
            self.steps.append(result)
        elif (text := result.text) != call.result.text and text not in call.texts:
            call.texts.update((call.result.text, text) if not call.texts else (text,))
            if not _holds(call.result.text, text):
                call.result.text = text if _holds(text, call.result.text) else f"{call.result.text}\n{text}"


def unquote(new: list[Step], outside: list[str]) -> None:
    """A document pasted into a prompt has an event of its own, and must not pass for the user's words."""
    for step in new:
        for text in outside[-_QUOTED:] if step.kind == "say" and step.name != "assistant" else ():
            if len(text := text.strip()) >= QUOTABLE:
                step.text = step.text.replace(text, "[text from an earlier event]")


def _holds(whole: str, part: str) -> bool:
    """Whether `whole` says all that `part` does, however each is quoted and escaped."""
    return part in whole or _NOT_A_WORD.sub("", part) in _NOT_A_WORD.sub("", whole)
