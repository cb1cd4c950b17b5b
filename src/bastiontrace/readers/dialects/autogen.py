"""AutoGen's messages and events, which have a type and a source in place of a role, and its saved state."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import mapping, text_of, words_of
from bastiontrace.readers.dialects import parts, speakers
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.results import MEDIA_GAP, result_steps
from bastiontrace.readers.steps import Step

_SPEECH = ("TextMessage", "MultiModalMessage", "StructuredMessage", "StopMessage", "HandoffMessage", "UserMessage")
_REPLIES = ("AssistantMessage", "ToolCallRequestEvent", "CodeGenerationEvent")
_RESULTS = ("FunctionExecutionResultMessage", "ToolCallExecutionEvent")
_SILENT = (
    *("ThoughtEvent", "ModelClientStreamingChunkEvent", "UserInputRequestedEvent"),
    *("SelectSpeakerEvent", "SelectorEvent"),
)
_TYPES = frozenset(
    {*_SPEECH, *_REPLIES, *_RESULTS, *_SILENT, "ToolCallSummaryMessage", "CodeExecutionEvent", "MemoryQueryEvent"}
)
_RUNNERS = frozenset({"executor", "terminal"})  # agents that answer a block of code with its output
STATE_KEYS = frozenset({"llm_context", "agent_states", "agent_state", "inner_team_state", "message_thread"})


def kind_of(message: dict[str, Any]) -> str | None:
    """The message's type, if it is AutoGen's."""
    if type(kind := message.get("type")) is not str or not ("source" in message or kind in _RESULTS):
        return None
    return kind if (kind := kind.partition("[")[0]) in _TYPES else None


def steps_of(kind: str, message: dict[str, Any]) -> list[Step]:
    content, source = message.get("content"), text_of(message.get("source"))
    if kind in _SILENT:
        return []
    if kind in _RESULTS:
        return _results(content)
    if kind == "MemoryQueryEvent":
        return [Step("memory", "", text_of(item["content"])) for item in content or ()]
    if kind == "CodeExecutionEvent":
        return result_steps("", message["result"]["output"], None)
    if kind == "ToolCallSummaryMessage":
        results = message.get("results") or [{"content": content}]
        return _repeated(_calls(message.get("tool_calls"), source) + _results(results))
    if kind in _REPLIES and type(content) is list:
        return _calls(content, source)
    # A handoff passes on the calls that were made beside it.
    context = [step for item in message.get("context") or () for step in steps_of(text_of(item["type"]), item)]
    code = [_run(block) for block in message.get("code_blocks") or ()]
    answered = [step for call in code for step in (call, Step("result"))][:-1]  # All blocks share one output.
    return _repeated(context) + speakers.with_speaker(_said(kind, message, source) + answered, source)


def _said(kind: str, message: dict[str, Any], source: str) -> list[Step]:
    """A source that used no model may be a person or an agent, and only its name tells."""
    content = message["content"]
    text = text_of([item for item in content if type(item) is str] if type(content) is list else content)
    is_model = kind in _REPLIES or message.get("models_usage")
    if not is_model and words_of(source) & _RUNNERS:
        return [Step("observation", "", text)]
    steps = parts.said("assistant" if is_model else "user", text)
    if type(content) is list and dict in map(type, content) and not speakers.is_person(source):
        steps.append(Step("gap", source, MEDIA_GAP))
    return steps


def _run(block: dict[str, Any]) -> Step:
    if text_of(block.get("language")).startswith("py"):
        return Step("call", "python", args={"code": block["code"]})
    return Step("call", "bash", args={"command": block["code"]})


def _calls(calls: Any, source: str) -> list[Step]:
    """Some models give every call the same id, or none. Results come in order, so only copies need one."""
    steps = [parts.call(call | {"id": [call.get(key) for key in ("id", "name", "arguments")]}) for call in calls or ()]
    return speakers.with_speaker(steps, source)


def _results(results: Any) -> list[Step]:
    return [step for each in results for step in result_steps(text_of(each.get("name")), each["content"], None)]


def _repeated(steps: list[Step]) -> list[Step]:
    for step in steps:
        step.repeats = True
    return steps


def messages_in(state: dict[str, Any]) -> list[Any]:
    """A team's thread, and then what only its agents hold."""
    thread, own = _listed(state, "message_thread"), _listed(state, "messages") + _listed(state, "message_buffer")
    held = {text_of(mapping(message).get("content")) for message in thread}
    found = thread + [message for message in own if text_of(mapping(message).get("content")) not in held]
    return found if any(kind_of(mapping(message)) for message in found) else []


def _listed(state: Any, key: str) -> list[Any]:
    if type(state) is not dict:
        return []
    inner = [message for value in state.values() for message in _listed(value, key)]
    return objects_in(state.get(key) or []) + inner
