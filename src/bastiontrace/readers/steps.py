"""A step: one thing said, called or returned, before it has a seq. Every message dialect comes down to these."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

Kind = Literal[
    "say",  # `name` is the role
    "call",
    "result",  # `name` is the tool, if known
    "observation",  # a result pasted into a message, whose call may be written in the reply before it
    "memory",
    "context",  # other text from outside; `name` says what
    "delegate",  # from `agent` to `name`
    "reply",  # from `agent` to `name`
    "note",
    "damage",  # `text` says what could not be read
]


class Step(Struct, gc=False):
    kind: Kind
    name: str = ""
    text: str = ""
    id: str | None = None  # ties a result to its call; it may be missing or reused
    args: dict[str, Any] | None = None
    ts: str | float | None = None
    agent: str | None = None
    line: int = 0


def stamped(steps: list[Step], ts: str | float | None, line: int = 0) -> list[Step]:
    for step in steps:
        step.ts, step.line = ts, line
    return steps
