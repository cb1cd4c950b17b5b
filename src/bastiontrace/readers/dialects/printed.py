"""Messages and blocks that a logger turned into text, with `str` or as JSON within JSON."""

from __future__ import annotations

import re
from typing import Any

from bastiontrace.readers import python_text
from bastiontrace.readers.content import mapping
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.steps import Step

_TOOL_BLOCKS = {"assistant": "tool_use", "user": "tool_result"}
# The objects of OpenAI's and Anthropic's SDKs, and the messages of LangChain and Gemini.
_OBJECT = re.compile(
    r"\[?[A-Z]\w{0,60}(?:Message|Block|ToolCall|Item)\(\w+=.*\)\]?\Z"
    r"|content=['\"\[].* (?:additional_kwargs|tool_call_id)=|parts=\[Part\(",
    re.DOTALL,
)
# How the Agents SDK folds a run into a reply, at a handoff
_HISTORY = re.compile(r"For context, here is the conversation so far[a-z ]{0,50}:\n<CONVERSATION HISTORY>(?=\n1\. )")
_ENTRY = re.compile(r"\n\d++\. (?:(\w++)(?: \([^\n)]{0,200}\))?: )?")
_REMEDY = "an SDK's object was logged as text, as by `default=str`; log its model_dump()"


def listed(text: str) -> list[Any]:
    """The items of a list that is written in JSON or Python."""
    value = parsed(text)
    value = python_text.literal(python_text.expression(text)) if type(value) is str else value
    return value if type(value) is list else []


def blocks(role: str, text: str) -> list[Any]:
    """The blocks that a text spells out, if the role's tool use is among them."""
    kind = _TOOL_BLOCKS.get(role)
    found = listed(text) if kind and kind in text else []
    return found if any(mapping(block).get("type") == kind for block in found) else []


def history(text: str) -> list[dict[str, Any]]:
    """The numbered items of a folded run. Each is JSON, or follows its role or type."""
    if not _HISTORY.match(text):
        return []
    _, *entries = _ENTRY.split(text.removesuffix("\n</CONVERSATION HISTORY>"))
    items = []
    for label, body in zip(entries[::2], entries[1::2], strict=True):
        if label in ("user", "assistant", "system", "developer"):
            items.append({"role": label, "content": body})
        else:
            items.append({"type": label} | (mapping(body) or {"type": "history", "text": body}))
    return items


def of_object(text: str) -> list[Step]:
    """It is searched, but whose words it holds and what it calls are unknown."""
    return [Step("context", "unknown", text), Step("damage", "", _REMEDY)] if _OBJECT.match(text) else []
