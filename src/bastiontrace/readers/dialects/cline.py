"""Cline and Roo Code: calls written as XML in a reply, and a harness's report in the user's role."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from bastiontrace.readers.dialects import harness
from bastiontrace.readers.steps import Step, stamped

_DETAILS = "<environment_details>"
_CALL = re.compile(r"(?:^[ \t]*+|(?<=[.:!]) ?|(?<=</thinking>))<([a-z]+(?:_[a-z]+)+)>\s*(?=<[a-z_]+>)", re.MULTILINE)
_PARAMETER = re.compile(r"\s*<([a-z_]+)>")
_DENIED = re.compile(r"\s*\[[^\n]*\] Result:\s*(The user denied this operation|\{\"status\":\"denied\")")
_TO_THE_USER = ("attempt_completion", "ask_followup_question", "plan_mode_respond")
_ANSWER = re.compile(r"<(?:feedback|answer|user_message)>")
_MOST_PARAMETERS = 20


def details(text: str) -> Step | None:
    """The report that is added to each request. Only a terminal's output in it comes from outside."""
    if not text.startswith(_DETAILS):
        return None
    return Step("context", "terminal", text) if "New Output" in text else Step("say", "system", text)


def is_session(steps: Sequence[Step]) -> bool:
    """Whether the harness's report comes before the first call or reply."""
    for step in steps:
        if step.kind == "call" or step.name == "assistant":
            break
        if step.text.startswith(_DETAILS):
            return True
    return False


def with_answers(steps: Sequence[Step]) -> list[Step]:
    """The user's answers and further requests come as the results of the tools that address the user."""
    out: list[Step] = []
    asked: dict[str | None, str] = {}
    for before, step in pairwise([Step("note"), *steps]):
        out.append(step)
        if step.kind == "call":
            asked[step.id] = step.name
        elif step.kind in ("result", "observation") and (tool := asked.pop(step.id, "")) in _TO_THE_USER:
            # An MCP server may give a tool such a name, but cannot word the opening of its result.
            is_own = step.id or (before.kind == "call" and step.text.startswith(f"[{tool}"))
            if is_own and (answer := _ANSWER.search(step.text)):
                said, step.text = step.text[answer.start() :], step.text[: answer.start()]
                out += stamped(harness.sections("user", said), step.ts, step.line)
    return out


def written_call(reply: str) -> tuple[str, object] | None:
    """The first call in a reply, which is the only one that is run."""
    call = _CALL.search(reply)
    if call is None:
        return None
    end = reply.rfind(f"</{call[1]}>")
    body, at = reply[call.end() : end if end > 0 else None], 0
    values: dict[str, str] = {}
    while len(values) < _MOST_PARAMETERS and (name := _PARAMETER.match(body, at)) and name[1] not in values:
        value, _, rest = body[name.end() :].rpartition(f"</{name[1]}>")
        values[name[1]], at = value.strip(), len(body) - len(rest)
    if call[1] == "use_mcp_tool" and "tool_name" in values:
        return values["tool_name"], values.get("arguments")
    return call[1], values


def is_denial(result: str) -> bool:
    return _DENIED.match(result) is not None
