"""Calls that a message lists beside its content, perhaps each with its result."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import first, mapping
from bastiontrace.readers.dialects import parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.steps import Step

KEYS = ("tool_calls", "function_call", "toolCalls", "toolInvocations")


def steps_of(message: dict[str, Any], role: str) -> list[Step]:
    # On a request, the calls within metadata may be those that a data set expects.
    calls = next(filter(None, map(message.get, KEYS)), None) or (role != "user" and _elsewhere(message))
    return [step for call in objects_in(parsed(calls or [])) for step in parts.exchange(mapping(call))]


def _elsewhere(message: dict[str, Any]) -> Any:
    for wrapper in sorted(foreign.WRAPPERS.intersection(message)):
        if dict in map(type, calls := objects_in(parsed(first(mapping(message[wrapper]), *KEYS)))):
            return calls
    # NextChat's and LobeChat's. Others keep definitions under `tools`, and those have no arguments.
    if "tools" in message and foreign.holds_tool_use({"tools": message["tools"]}):
        calls = list(map(mapping, objects_in(message["tools"])))
        return [call | {"result": call["content"]} if "content" in call else call for call in calls]
    return message.get("invalid_tool_calls")


def joined(own: list[Step], listed: list[Step]) -> list[Step]:
    """The steps of a message's content and of its list, in the order in which they happened."""
    if not own:
        return listed
    # LangChain and Vercel list a call again beside the part for it.
    again = {(step.kind, step.id) for step in listed}
    own = [step for step in own if (step.kind, step.id) not in again]
    kinds = [step.kind for step in listed]
    # A message that has all its results is a whole turn, and its text is the answer.
    answer = [own.pop()] if own and own[-1].kind == "say" and kinds.count("call") == kinds.count("result") else []
    return own + listed + answer
