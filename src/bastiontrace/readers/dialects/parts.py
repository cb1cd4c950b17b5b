"""The parts of one message, as Anthropic, OpenTelemetry, Gemini, Bedrock, Vercel and Pydantic AI write them."""

from __future__ import annotations

import re
from typing import Any

from bastiontrace.readers.content import arguments, first, is_media, is_prose, mapping, prose_in, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import cline, harness, printed, responses
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.dialects.written_calls import user_text
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.missing_results import REPLACED
from bastiontrace.readers.results import MEDIA_GAP, cited_gap, hosted_gap, missing_from, only_links, result_steps
from bastiontrace.readers.steps import Step

_CALLS = ("tool_use", "tool_call", "tool-call", "function_call", "toolCall", "tool-invocation", "dynamic-tool")
_RESULTS = ("tool_result", "tool_call_response", "tool-result", "tool-return", "tool-error", "function_call_output")
_OUTCOMES = ("content", "response", "result", "output", "server_tool_call_response", "error", "errorText", "parts")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning", "reasoning_content", "thought", "think")
_SYSTEM = ("system-prompt", "instruction", "instruction-delta")  # Pydantic AI's
_SPEECH = ("text", "input_text", "output_text", "refusal", "summary_text", "user-prompt", *_SYSTEM)
_KEYED_CALLS = ("function_call", "functionCall", "toolUse", "tool_call", "toolCall")
_KEYED_RESULTS = ("function_response", "functionResponse", "toolResult", "tool_call_result")
_KEYED_HOSTED_RESULTS = ("tool_response", "toolResponse")
_HOSTED_CALLS = ("server_tool_use", "mcp_tool_use", "server_tool_call", "builtin-tool-call")
_SILENT = (
    *("step-start", "tool-approval-response", "tool_removal", "cache-point"),
    *("tool-availability-delta", "capability-load-delta", "model-settings-delta", "instruction-digest"),
)
_LISTINGS = ("mcp_tool_listing", "tool_addition")
# The fields of a result that the model is not shown, or that repeat its call.
_NOT_SHOWN = frozenset({"args", "arguments", "input", "rawInput", "title", "approval", "metadata", "artifact"})
# All that a hosted search reports when its pages are left out.
_SEARCH_REPORT = frozenset({"type", "status", "action", "sources", "query", "queries"})
_NAMES = ("name", "function_name", "toolName", "tool_name", "tool", "tool_type", "toolType", "apiName")
_IDS = ("tool_use_id", "tool_call_id", "call_id", "toolCallId", "toolUseId", "id")
# How Open WebUI and Claude's export show tool use within a reply's text.
_DISPLAYED = re.compile(
    r'^(?:<details type="(?:tool_calls|code_interpreter)"|This block is not supported on your)', re.MULTILINE
)
_MOST_RESULTS = 64
_SHORTENED = re.compile(r'\[(?:truncated: \d+ chars removed|image: \w+, \d+ bytes)\]|"offloaded": ?\{')
_DISPLAY_GAP = "a reply shows tool use only as its app displays it; give the app's whole export, or the API's messages"


def id_of(part: dict[str, Any]) -> str | None:
    return text_of(first(part, *_IDS)) or None


def call(part: dict[str, Any]) -> Step:
    """A call in any dialect. Its name and arguments may lie one level down."""
    inner = first(part, "function", "custom")
    spec = inner if type(inner) is dict else part
    name = inner if type(inner) is str else first(spec, *_NAMES)
    if name == "remote_mcp":  # LangChain's name for every tool of a hosted MCP server
        name = mapping(part.get("extras")).get("tool_name") or name
    args = arguments(first(spec, "args", "arguments", "input", "parameters", "server_tool_call", "rawInput"))
    return cline.call_of(text_of(name), args, id_of(part), text_of(part.get("server_name")) or None)


def exchange(part: dict[str, Any]) -> list[Step]:
    """A call, with its refusal or result if the log keeps that in the same place."""
    steps = [call(part)]
    if not steps[0].name:
        steps.append(foreign.document("tool_call", part))  # It may hold its result too.
    if part.get("state") == "output-denied" or mapping(part.get("approval")).get("approved") is False:
        steps.append(Step("refusal", id=steps[0].id))
    if type(inner := part.get("function")) is dict and "output" in inner:  # The Assistants API's
        part = part | inner
    if "result" in part or "output" in part or "errorText" in part:
        steps += [step for step in _result(part) if step.text or step.kind != "result"]
    return steps


def _result(part: dict[str, Any], hosted: bool = False) -> list[Step]:
    name, call_id = text_of(first(part, *_NAMES)), id_of(part)
    content = [part[key] for key in _OUTCOMES if part.get(key) is not None and part[key] is not False]
    others = [value for key, value in part.items() if key not in _OUTCOMES and key not in _NOT_SHOWN]
    failed = part.get("is_error") is True or part.get("status") == "error"
    steps = result_steps(name, [*content, *filter(is_prose, prose_in(others))], call_id, failed=failed)
    # Only in this type of part is the output the SDK's own envelope.
    output = part.get("output") if part.get("type") == "tool-result" and "state" not in part else None
    if part.get("outcome") == "denied" or (type(output) is dict and output.get("type") == "execution-denied"):
        steps.insert(0, Step("refusal", id=call_id))
    elif (hosted or part.get("providerExecuted")) and not failed and all(map(_is_search_report, content)):
        steps.append(hosted_gap(name, call_id))
    if "tool_type" in part and (cause := missing_from(parsed(part.get("result")))):  # Inspect keeps blocks as text.
        steps.append(Step("gap", name, cause, call_id))
    if any(map(_is_unquoted_page, objects_in(part.get("content")))):
        steps.append(hosted_gap(name, call_id))
    return steps


def _is_unquoted_page(block: Any) -> bool:
    """Claude's export names each page that a search found, mostly without its text."""
    return type(block) is dict and block.get("type") == "knowledge" and not block.get("text")


def _is_search_report(outcome: Any) -> bool:
    if type(outcome) is dict and outcome.get("type") == "json":
        outcome = outcome.get("value")
    if type(outcome) is list:
        return only_links(outcome)
    return type(outcome) is dict and all(key in _SEARCH_REPORT for key, value in outcome.items() if value is not None)


def said(role: str, text: str) -> list[Step]:
    """A text in this role, by who wrote each section of it."""
    if text.startswith("["):
        if found := printed.blocks(role, text):
            return steps_of(role, found)
        if role == "assistant" and (steps := printed.of_object(text)):
            return steps
    if role == "user" and ((step := user_text(text)).kind != "say" or step.name != role):
        return [step]
    if role in ("user", "system", "developer"):
        return harness.sections(role, text)
    if role == "assistant" and (items := printed.history(text)):
        return [step for item in items for step in _folded(item)]
    if ('<details type="' in text or "current device" in text) and _DISPLAYED.search(text):
        return [Step("say", role, text), Step("gap", "displayed_tool", _DISPLAY_GAP)]
    return [Step("say", role, text)]


def _folded(item: dict[str, Any]) -> list[Step]:
    if "role" in item:
        return steps_of(text_of(item["role"]), objects_in(item.get("content")))
    return _part("assistant", item)


def steps_of(role: str, parts: list[Any]) -> list[Step]:
    """Trust goes by each part's kind: a result is a result in a message of any role."""
    steps: list[Step] = []
    after_result = False
    hosted: list[Step] = []
    for index, part in enumerate(parts):
        if role == "user" and type(part) is dict and harness.heads_outside_parts(_speech(part)):
            files = (mapping(file).get("text", file) for file in parts[index + 1 :])
            return steps + [foreign.document("attachment", file) for file in files]
        if after_result and mapping(part).get("part_kind") == "user-prompt" and _may_add_content(parts):
            content = part.get("content")
            steps += [foreign.document("attachment", content)] + [Step("gap", "", MEDIA_GAP)] * bool(
                missing_from(content)
            )
            continue
        if after_result and type(part) is dict and is_media(part):
            # Where a result cannot hold an image, the image comes next.
            steps.append(Step("gap", "", MEDIA_GAP))
        for step in _part(role, part):
            if step.kind == "call" and mapping(part).get("type", mapping(part).get("part_kind")) in _HOSTED_CALLS:
                hosted.append(step)
            # What follows a pasted result in the same message is more of it.
            if step.kind == "say" and steps and _continues(steps[-1], step):
                steps[-1].text += "\n" + step.text
            else:
                steps.append(step)
            after_result = steps[-1].kind in ("result", "observation") or (after_result and steps[-1].kind != "say")
    if hosted and steps[-1].kind == "say":
        # The model went on to answer, so it had the results. A turn that was paused ends with a call.
        answered = {step.id for step in steps if step.kind == "result"}
        steps += [hosted_gap(step.name, step.id) for step in hosted if step.id not in answered and None not in answered]
    return steps


def _may_add_content(parts: list[Any]) -> bool:
    """Pydantic AI sends a `ToolReturn`'s content as a user's prompt after the results. A run's end has none."""
    results = [part for part in map(mapping, parts[:_MOST_RESULTS]) if part.get("part_kind") == "tool-return"]
    is_over = any(text_of(part.get("tool_name")).startswith("final_result") for part in results)
    return not is_over and any(part.get("outcome") != "denied" for part in results)


def _speech(part: dict[str, Any]) -> Any:
    return part.get("text") or (part.get("type") == "text" and part.get("content"))


def _continues(last: Step, step: Step) -> bool:
    return (last.kind == "observation" and step.name != "system") or (last.kind == "say" and last.name == step.name)


def _part(role: str, part: Any) -> list[Step]:
    if type(part) is not dict:
        return printed.of_object(text) or said(role, text) if (text := text_of(part)) else []
    kind = text_of(part.get("type") or part.get("part_kind"))
    if not kind and (keyed := _keyed(part)):
        return keyed
    if cited := mapping(part.get("citationsContent")):  # Bedrock's reply, beside the passages that it rests on
        passages = [foreign.document("document", passage) for passage in cited.get("citations") or ()]
        return passages + steps_of(role, cited.get("content") or [])
    if kind in _SPEECH or (not kind and part.get("text") is not None):
        content = first(part, "text", "content", "refusal", "value") or list(filter(is_prose, prose_in(part)))
        if kind == "user-prompt" and type(content) is list and text_of(content[:1]).startswith("This is file "):
            # Pydantic AI moves a tool's file out of its result.
            return [foreign.document("attachment", content), Step("gap", "", MEDIA_GAP)]
        if kind == "user-prompt" and type(content) is list and any(is_media(mapping(each)) for each in content):
            return steps_of(role, content)
        text = text_of(content)
        steps = said("system" if kind in _SYSTEM else role, text) if text and not part.get("thought") else []
        return [cited_gap(), *steps] if len(part) > 2 and role == "assistant" and _cites(part) else steps
    if guarded := mapping(mapping(part.get("guardContent")).get("text")):  # Bedrock marks what a guardrail checks.
        is_source = "grounding_source" in objects_in(guarded.get("qualifiers"))
        return [foreign.document("document", guarded.get("text"))] if is_source else _part(role, guarded)
    if kind == "tool-approval-request":
        return [Step("approval", text_of(part.get("approvalId")), id=id_of(part))]
    if kind == "tool-approval-response" and part.get("approved") is False:
        return [Step("refusal", id=text_of(part.get("approvalId")))]
    if kind in _THOUGHTS or "reasoningContent" in part or kind in _SILENT:
        return []
    if kind.startswith("tool-") and "state" in part:  # Vercel's UI messages name the tool in the type.
        return exchange({"toolName": kind.removeprefix("tool-"), **part})
    if kind.endswith(_CALLS):
        # LibreChat nests the whole call under its type, and OpenTelemetry only the arguments.
        nested = None if first(part, *_NAMES) else part.get(kind)
        return exchange(part.get("toolInvocation") or mapping(part.get("value") or nested) or part)
    if kind.endswith(_RESULTS) or (kind == "retry-prompt" and part.get("tool_name")):
        return _result(part, hosted=kind.startswith(("server_", "builtin-")))
    if kind in ("source-url", "source-document"):  # Vercel's, which name a source and hold none of its text
        return [foreign.document("citation", part), cited_gap()]
    if kind == "instruction-baseline":
        return steps_of(role, objects_in(part.get("instructions") or []))
    if kind in _LISTINGS:
        return definitions(first(part, "tools", "tool"), text_of(part.get("mcp_server_name")) or None)
    # LangChain keeps a provider's own items among its parts.
    if kind == "non_standard" and type(part.get("value")) is dict:
        return _part(role, part["value"])
    if kind == "data" and (compacted := mapping(part.get("data")).get("compaction_metadata")):  # Inspect's
        return responses.compaction(mapping(compacted))
    if responses.is_item(kind):
        return responses.steps_of(kind, part) + definitions(part.get("tool_changes"))
    # A document, a search result or an image: whoever attached it did not write it.
    return foreign.steps_of(kind or "attachment", part)


def _cites(part: dict[str, Any]) -> bool:
    notes = (text_of(mapping(note).get("type")) for note in objects_in(part.get("annotations") or []))
    return bool(part.get("citations")) or any(kind in ("url_citation", "file_citation", "citation") for kind in notes)


def _keyed(part: dict[str, Any]) -> list[Step]:
    """A part with no type holds its call or result under a key that says which. An SDK's dump has the others too."""
    if inner := first(part, *_KEYED_CALLS):
        return [call(inner)]
    if inner := first(part, *_KEYED_RESULTS):
        steps = _result(inner)
        # Strands shortens old results in place.
        is_cut = "toolUseId" in inner and any(_SHORTENED.search(step.text) for step in steps)
        return [*steps, Step("gap", "", REPLACED, id_of(inner))] if is_cut else steps
    if inner := first(part, *_KEYED_HOSTED_RESULTS):
        return _result(inner, hosted=True)
    if code := first(part, "executable_code", "executableCode"):
        return [Step("call", "code_execution", args=arguments(code))]
    if outcome := first(part, "code_execution_result", "codeExecutionResult"):
        return [Step("result", "code_execution", text_of(outcome))]
    return []
