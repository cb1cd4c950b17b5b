"""A short cut for the three messages that most logs consist of: a text, a list of calls and a result.

It takes only messages with no key or value that another dialect would read differently.
"""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import arguments
from bastiontrace.readers.dialects import cline, parts
from bastiontrace.readers.dialects.written_calls import OBSERVED
from bastiontrace.readers.results import result_steps
from bastiontrace.readers.steps import Step

_SPEECH_KEYS = frozenset({"role", "content", "tool_calls"})
_RESULT_KEYS = frozenset({"role", "content", "tool_call_id", "name"})
_CALL_KEYS = frozenset({"id", "type", "function", "index"})


def steps_of(message: dict[str, Any]) -> list[Step] | None:
    """None if the message needs the full reading."""
    role, content = message.get("role"), message.get("content")
    if role == "tool":
        name, call_id = message.get("name", ""), message.get("tool_call_id")
        if type(content) is type(name) is type(call_id) is str and content and _RESULT_KEYS.issuperset(message):
            return result_steps(name, content, call_id or None)
        return None
    if (role != "assistant" and role != "user") or not _SPEECH_KEYS.issuperset(message):
        return None
    if content is None or content == "":
        steps = []
    elif type(content) is str and OBSERVED not in content:
        steps = parts.said(role, content)
    else:
        return None
    if type(calls := message.get("tool_calls") or []) is not list:
        return None
    for call in calls:
        if type(call) is not dict or type(spec := call.get("function")) is not dict or len(spec) != 2:
            return None
        name, given, call_id = spec.get("name"), spec.get("arguments"), call.get("id")
        if not (type(name) is type(call_id) is str and name and call_id and given and _CALL_KEYS.issuperset(call)):
            return None
        steps.append(cline.call_of(name, arguments(given), call_id))
    return steps
