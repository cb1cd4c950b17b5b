"""Joining the threads of a session and its subagents into one sequence of steps."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import accumulate

from bastiontrace.readers.steps import Step

_TURNS = ("say", "call", "result", "observation", "delegate")


@dataclass
class Thread:
    """What one agent did. `parent` is the `id` of the thread that started it."""

    id: str
    name: str
    parent: str | None = None
    steps: list[Step] = field(default_factory=list)


def joined(root: Thread, others: list[Thread]) -> list[Step]:
    """All the steps in order. A subagent's task and answer become messages between agents."""
    others = [thread for thread in others if thread.steps]
    if not others:
        return root.steps
    ids, names = {thread.id for thread in others}, {root.name}
    children: dict[str | None, list[Thread]] = {}
    for thread in others:
        children.setdefault(thread.parent if thread.parent in ids else root.id, []).append(thread)
        thread.name = thread.id if thread.name in names else thread.name
        names.add(thread.name)
    steps = _with_children(root, children)
    while children:  # Threads that name each other as parents.
        steps += [step for thread in children.popitem()[1] for step in _with_children(thread, children)]
    return steps


def _with_children(parent: Thread, children: dict[str | None, list[Thread]]) -> list[Step]:
    own = parent.steps
    for step in own:
        step.agent = step.agent or parent.name
        if step.kind == "reply":
            step.name = step.name or parent.name
    if parent.id not in children:
        return own
    times = list(accumulate((str(step.ts or "") for step in own), max))
    known = {_essence(step) for step in own}
    tasks: dict[str, list[int]] = {}  # the calls that hold each text as an argument, last first
    for index, step in reversed(list(enumerate(own))):
        for value in (step.args or {}).values():
            if type(value) is str:
                tasks.setdefault(value.strip(), []).append(index)
    placed = [(index, 1, "", step) for index, step in enumerate(own)]
    for child in children.pop(parent.id):
        # A forked thread opens with a copy of its parent's history.
        start = next((i for i, step in enumerate(child.steps) if _essence(step) not in known), len(child.steps))
        child.steps = child.steps[start:]
        spawns = [tasks[text] for step in child.steps if _is(step, "user") and tasks.get(text := step.text.strip())]
        position = spawns[0].pop() + 1 if spawns else 0 if child.steps and child.steps[0].ts else len(own)
        _address(child, parent)
        latest = ""
        for step in _with_children(child, children):
            latest = max(latest, str(step.ts or ""))
            position = max(position, bisect_left(times, latest) if times and times[-1] else 0)
            step.line = own[position - 1].line if position else 0  # Lines count in the parent's file.
            placed.append((position, 0, latest, step))
    return [step for *_, step in sorted(placed, key=lambda entry: entry[:3])]


def _essence(step: Step) -> tuple[str | None, ...]:
    return step.kind, None if step.kind in ("delegate", "reply") else step.name, step.text, step.id


def _is(step: Step, role: str) -> bool:
    return step.kind == "say" and step.name == role


def _address(child: Thread, parent: Thread) -> None:
    """In a subagent's thread the user is its parent, and the last reply of each turn goes back to it."""
    turns = [step for step in child.steps if step.kind in _TURNS and not _is(step, "system")]
    for step, following in zip(turns, [*turns[1:], None], strict=False):
        if _is(step, "user"):
            step.kind, step.agent, step.name = "delegate", parent.name, child.name
        elif _is(step, "assistant") and (following is None or following.kind == "delegate" or _is(following, "user")):
            step.kind, step.agent, step.name = "reply", child.name, parent.name
