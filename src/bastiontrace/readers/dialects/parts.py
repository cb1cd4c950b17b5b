"""The parts of one message, as Anthropic, OpenTelemetry, Gemini, Bedrock and Vercel write them."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import arguments, first, mapping, text_of
from bastiontrace.readers.dialects.prose import user_text
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.steps import Step

_CALLS = ("tool_use", "tool_call", "tool-call", "function_call", "toolCall")
_RESULTS = ("tool_result", "tool_call_response", "tool-result", "tool-return", "function_call_output")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content", "thought")
_SPEECH = ("text", "input_text", "output_text", "refusal", "summary_text", "user-prompt", "system-prompt")
_KEYED_CALLS = ("function_call", "functionCall", "toolUse")
_KEYED_RESULTS = ("function_response", "functionResponse", "toolResult")
_ENCRYPTED = (
    "the pages that a search found are encrypted, so only their titles were read; use a search tool of your own"
)
_IDS = ("tool_use_id", "tool_call_id", "call_id", "toolCallId", "toolUseId", "id")


def id_of(part: dict[str, Any]) -> str | None:
    return text_of(first(part, *_IDS)) or None


def call(part: dict[str, Any]) -> Step:
    """A call in any dialect. Its name and arguments may lie one level down."""
    inner = first(part, "function", "custom")
    spec = inner if type(inner) is dict else part
    name = inner if type(inner) is str else first(spec, "name", "function_name", "toolName", "tool_name", "tool")
    args = arguments(first(spec, "args", "arguments", "input", "parameters"))
    return Step("call", text_of(name), "", id_of(part), args)


def _result(part: dict[str, Any]) -> Step:
    content = [part.get(key) for key in ("content", "response", "result", "output", "server_tool_call_response")]
    return Step("result", text_of(first(part, "name", "toolName", "tool_name")), text_of(content), id_of(part))


def said(role: str, text: str) -> Step:
    return user_text(text) if role == "user" else Step("say", role, text)


def steps_of(role: str, parts: list[Any]) -> list[Step]:
    """Trust goes by each part's kind: a result is a result in a message of any role."""
    steps: list[Step] = []
    for part in parts:
        if (step := _part(role, part)) is None:
            continue
        # What follows a pasted result in the same message is more of it.
        if step.kind == "say" and steps and steps[-1].kind in ("say", "observation"):
            steps[-1].text += "\n" + step.text
        else:
            steps.append(step)
        if step.kind == "call" and part.get("result") is not None:
            steps.append(_result(part))  # Inspect keeps a server tool's result in its call.
        elif step.kind == "result" and any("encrypted_content" in mapping(i) for i in objects_in(part.get("content"))):
            steps.append(Step("damage", "", _ENCRYPTED))
    return steps


def _part(role: str, part: Any) -> Step | None:
    if type(part) is not dict:
        return said(role, text) if (text := text_of(part)) else None
    kind = text_of(part.get("type") or part.get("part_kind"))
    if kind in _SPEECH or (not kind and "text" in part):
        text = text_of(first(part, "text", "content", "refusal"))
        return said(role, text) if text and not part.get("thought") else None
    if kind.endswith(_CALLS):
        return call(part)
    if kind.endswith(_RESULTS):
        return _result(part)
    if kind in _THOUGHTS or "reasoningContent" in part:
        return None
    if kind == "compaction":
        return Step("memory", "", text_of(part.get("content")))
    if not kind and (keyed := first(part, *_KEYED_CALLS)):
        return call(keyed)
    if not kind and (keyed := first(part, *_KEYED_RESULTS)):
        return _result(keyed)
    # A document, a search result or an image: whoever attached it did not write it.
    return Step("context", kind or "attachment", text_of(part))
