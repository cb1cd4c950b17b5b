"""Cline and Roo Code: calls written as XML in a reply, and a harness's report in the user's role."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bastiontrace.readers.steps import Step

_DETAILS = "<environment_details>"
_CALL = re.compile(r"^<([a-z]+(?:_[a-z]+)+)>\s*(?=<[a-z_]+>)", re.MULTILINE)
_PARAMETER = re.compile(r"\s*<([a-z_]+)>")
_DENIED = re.compile(r"\s*\[[^\n]*\] Result:\s*The user denied this operation")
_MOST_PARAMETERS, _OPENING = 20, 4


def details(text: str) -> Step | None:
    """The report that is added to each request. Only a terminal's output in it comes from outside."""
    if not text.startswith(_DETAILS):
        return None
    return Step("context", "terminal", text) if "New Output" in text else Step("say", "system", text)


def is_session(steps: Sequence[Step]) -> bool:
    return any(step.text.startswith(_DETAILS) for step in steps[:_OPENING])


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
