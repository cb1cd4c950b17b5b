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
    "definition",  # the descriptions of the tool `name`, or of the server `origin`; it counts once a trace
    "instructions",  # a file of house rules or a skill's body, from `origin`; it counts once a trace
    "hook",  # the output of the hook `name`
    "approval",  # the user was asked about the call with this `id`, and a refusal may give `name` as its id
    "refusal",  # the user or a guard stopped the call with this `id`; if only words say so, `name` is their harness
    "gap",  # `text` says what the model saw of the tool `name` and the log does not hold, and how to log it;
    # with no `name`, it is the tool of the call with this `id`, or else of the last result
    "delegate",  # from `agent` to `name`
    "reply",  # from `agent` to `name`, or else to the agent whose log it is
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
    origin: str | None = None  # the file, URL or server that outside text came from; the name on a message or its call
    repeats: bool = False  # a call that is dropped if an earlier one has its id; a result, if a recent one has its text
    mcp_server: str | None = None  # that of a call whose name does not tell it


def stamped(steps: list[Step], ts: str | float | None, line: int = 0) -> list[Step]:
    for step in steps:
        step.ts, step.line = ts, line
    return steps
