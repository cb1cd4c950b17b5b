"""The parts of one message, as Anthropic, OpenTelemetry, Gemini, Bedrock, Vercel and Pydantic AI write them."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import arguments, first, mapping, text_of
from bastiontrace.readers.dialects import foreign
from bastiontrace.readers.dialects.prose import user_text
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.steps import Step

_CALLS = ("tool_use", "tool_call", "tool-call", "function_call", "toolCall", "tool-invocation", "dynamic-tool")
_RESULTS = ("tool_result", "tool_call_response", "tool-result", "tool-return", "tool-error", "function_call_output")
_OUTCOMES = ("content", "response", "result", "output", "server_tool_call_response", "error", "errorText")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content", "thought")
_SPEECH = ("text", "input_text", "output_text", "refusal", "summary_text", "user-prompt", "system-prompt")
_KEYED_CALLS = ("function_call", "functionCall", "toolUse", "tool_call")
_KEYED_RESULTS = ("function_response", "functionResponse", "toolResult", "tool_call_result")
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


def exchange(part: dict[str, Any]) -> list[Step]:
    """A call, with its result if the log keeps that in the same place."""
    answered = "result" in part or "output" in part or "errorText" in part
    return [call(part), result] if answered and (result := _result(part)).text else [call(part)]


def _result(part: dict[str, Any]) -> Step:
    content = [part[key] for key in _OUTCOMES if key in part and part[key] is not False]
    return Step("result", text_of(first(part, "name", "toolName", "tool_name")), text_of(content), id_of(part))


def said(role: str, text: str) -> Step:
    return user_text(text) if role == "user" else Step("say", role, text)


def steps_of(role: str, parts: list[Any]) -> list[Step]:
    """Trust goes by each part's kind: a result is a result in a message of any role."""
    steps: list[Step] = []
    for part in parts:
        for step in _part(role, part):
            # What follows a pasted result in the same message is more of it.
            if step.kind == "say" and steps and _continues(steps[-1], step):
                steps[-1].text += "\n" + step.text
            else:
                steps.append(step)
    return steps


def _continues(last: Step, step: Step) -> bool:
    return last.kind == "observation" or (last.kind == "say" and last.name == step.name)


def _part(role: str, part: Any) -> list[Step]:
    if type(part) is not dict:
        return [said(role, text)] if (text := text_of(part)) else []
    kind = text_of(part.get("type") or part.get("part_kind"))
    if not kind and (keyed := _keyed(part)):
        return keyed
    if kind in _SPEECH or (not kind and part.get("text") is not None):
        text = text_of(first(part, "text", "content", "refusal"))
        return [said("system" if kind == "system-prompt" else role, text)] if text and not part.get("thought") else []
    if kind.startswith("tool-") and "state" in part:  # Vercel's UI messages name the tool in the type.
        return exchange({"toolName": kind.removeprefix("tool-"), **part})
    if kind.endswith(_CALLS):
        return exchange(part.get("toolInvocation") or part)
    if kind.endswith(_RESULTS) or (kind == "retry-prompt" and part.get("tool_name")):
        encrypted = any("encrypted_content" in mapping(item) for item in objects_in(part.get("content")))
        return [_result(part), Step("damage", "", _ENCRYPTED)] if encrypted else [_result(part)]
    if kind in _THOUGHTS or "reasoningContent" in part or kind == "step-start":
        return []
    if kind == "compaction":
        return [Step("memory", "", text_of(part.get("content")))]
    # A document, a search result or an image: whoever attached it did not write it.
    return foreign.steps_of(kind or "attachment", part)


def _keyed(part: dict[str, Any]) -> list[Step]:
    """A part with no type holds its call or result under a key that says which. An SDK's dump has the others too."""
    if inner := first(part, *_KEYED_CALLS):
        return [call(inner)]
    if inner := first(part, *_KEYED_RESULTS):
        return [_result(inner)]
    if code := first(part, "executable_code", "executableCode"):
        return [Step("call", "code_execution", args=arguments(code))]
    if outcome := first(part, "code_execution_result", "codeExecutionResult"):
        return [Step("result", "code_execution", text_of(outcome))]
    return []
