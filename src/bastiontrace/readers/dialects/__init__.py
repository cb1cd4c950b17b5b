"""Messages of any dialect to steps. Dialects mix within one log, so each message is judged alone."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import first, mapping, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import (
    autogen,
    call_text,
    chatgpt,
    common,
    langchain,
    listed_calls,
    open_webui,
    parts,
    printed,
    responses,
    retrieved,
    smolagents,
    speakers,
    trees,
    typed_parts,
)
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.dialects import written_calls as prose
from bastiontrace.readers.dialects.request import REQUEST_KEYS, grounding
from bastiontrace.readers.dialects.speakers import ROLES
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import MISSHAPEN, misshapen, objects_in
from bastiontrace.readers.results import hosted_gap, result_steps
from bastiontrace.readers.steps import Step

_TEXT_KEYS = ("content", "parts", "contents", "text", "value", "refusal")
_OTHER_TEXT_KEYS = frozenset(_TEXT_KEYS[1:])
_MESSAGE_KEYS = frozenset({*_TEXT_KEYS, *listed_calls.KEYS})
_CALLING_ROLES = ("function_call", "tool_call")  # in training data, where the content is the call
_ROLE_OF_KIND = {"request": "user", "response": "assistant"}  # Pydantic AI's
_BOOKKEEPING = frozenset({"role", "name", "id", "type", "status", "tool_call_id", "reasoning", "reasoning_content"})
_KNOWN_KEYS = _MESSAGE_KEYS | _BOOKKEEPING
_OUTPUT_KEYS = ("output", "result", "stdout", "stderr", "error")
_DOCUMENTS = ("input", "document", "search_result", "text")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction", "system_prompt")
_LIST_KEYS = (
    "messages",
    "history",
    "contents",
    "conversations",
    "conversation",
    "input",
    "items",
    "chat",
    "chat_messages",
)


def is_message(value: Any) -> bool:
    if type(value) is not dict:
        return False
    if "role" in value:
        return not _MESSAGE_KEYS.isdisjoint(value) or typed_parts.is_message(value)
    if "from" in value and "value" in value:
        return (role := text_of(value["from"])) in ROLES or role in _CALLING_ROLES
    if "parts" in value and text_of(value.get("kind")) in _ROLE_OF_KIND:
        return True
    if (speakers.role_of_sender(value) and not _MESSAGE_KEYS.isdisjoint(value)) or chatgpt.is_message(value):
        return True
    if autogen.kind_of(value) or smolagents.is_step(value) or ("Role" in value and typed_parts.is_message(value)):
        return True
    return responses.is_item(text_of(value.get("type"))) or langchain.unwrapped(value) is not None


def read_messages(messages: Any) -> list[Step]:
    """The steps of a message, or of a list of them. One of the wrong shape is damage, and costs the rest nothing."""
    steps: list[Step] = []
    for message in objects_in(messages):
        try:
            known = common.steps_of(message) if type(message) is dict else None
            steps += _steps(message) if known is None else known
        except MISSHAPEN as error:
            steps.append(Step("damage", "", misshapen(error)))
    return steps


def _steps(message: Any) -> list[Step]:
    if type(message) is dict and typed_parts.is_message(message):
        return _with_role(typed_parts.unwrapped(message))
    if type(message) is dict and type(message.get("role")) is str and message.get("type") != "additional_tools":
        return read_messages(list(open_webui.items(message))) if open_webui.is_reply(message) else _with_role(message)
    match message:
        case dict():
            kind = text_of(message.get("type"))
            if responses.is_item(kind):
                return responses.steps_of(kind, message)
            if fields := langchain.unwrapped(message) or ("from" in message and {**message, "role": message["from"]}):
                return _with_role(fields)
            if (role := speakers.role_of_sender(message)) and not _MESSAGE_KEYS.isdisjoint(message):
                return _with_role({**message, "role": role})
            if chatgpt.is_message(message):
                return chatgpt.steps_of(message)
            if own_kind := autogen.kind_of(message):
                return autogen.steps_of(own_kind, message)
            if smolagents.is_step(message):
                return smolagents.steps_of(message)
            if "parts" in message:
                role = _ROLE_OF_KIND.get(text_of(message.get("kind")), "user")
                # Pydantic AI repeats its instructions on each request, so only what was set into them is kept.
                rules = [
                    step for step in parts.said("system", text_of(message.get("instructions"))) if step.kind != "say"
                ]
                return rules + parts.steps_of(role, objects_in(message["parts"]))
            if kind and "tool_calls" not in message:
                return (foreign.steps_of if kind in _DOCUMENTS else foreign.unknown_record)(kind, message)
            return [Step("context", "unknown", text_of(message)), Step("damage", "", "a message has no role; add one")]
        case [str(role), content] if role in ROLES:
            return _with_role({"role": role, "content": content})
        case list():
            return read_messages(message)
        case str():
            return printed.of_object(message) or parts.said("user", message) if message else []
    raise ValueError("a message is not a JSON object")


def _with_role(message: dict[str, Any]) -> list[Step]:
    role = message["role"]
    role = ROLES.get(role) or ROLES.get(role := text_of(role).strip().lower().removeprefix("messagerole."), role)
    content = message.get("content") if _OTHER_TEXT_KEYS.isdisjoint(message) else _content(message)
    if role in _CALLING_ROLES:
        return _calls(message, content)
    if role == "tool" or (role == "user" and message.get("tool_call_id")):
        return _results(message, content)
    if message.get("message_type") == "observation":
        return [Step("observation", "", text_of(content))]
    if type(content) is dict and "parts" in content:  # Mastra's
        content = content["parts"]
    if type(content) is str:
        steps = (role != "system" and prose.scratchpad(role, content)) or (parts.said(role, content) if content else [])
    else:
        steps = parts.steps_of(role, objects_in(content))
    if not message.keys() <= _KNOWN_KEYS:
        # A reply comes after its sources, and a request before its attachments.
        if beside := retrieved.documents(_stray(message), on_message=True):
            steps = beside + steps if role == "assistant" else steps + beside
        # Some chat templates list the tools on the system message.
        steps = (_hosted(message) if role == "assistant" else definitions(first(message, "tools", "functions"))) + steps
    if listed := listed_calls.steps_of(message, role):
        steps = listed_calls.joined(steps, listed)
    if name := speakers.name_of(message):
        steps = speakers.with_speaker(steps, name)
    if listed or message.keys() <= _KNOWN_KEYS or any(step.kind == "call" for step in steps):
        return steps
    stray = _stray(message)
    if role == "assistant" and _is_titled_log(message):
        return foreign.unknown_record("titled message", message)
    if stray and ((content is None and "content" not in message) or foreign.holds_tool_use(stray)):
        steps += foreign.steps_of(role, stray)
    return steps


def _calls(message: dict[str, Any], content: Any) -> list[Step]:
    """A message whose content is its calls."""
    if type(calls := parsed(content)) is str and (written := call_text.bare(calls) or call_text.marked(calls)):
        calls = [{"name": name, "arguments": args} for name, args in written]
    return [step for call in objects_in(calls) for step in parts.exchange(call if type(call) is dict else message)]


def _hosted(message: dict[str, Any]) -> list[Step]:
    """What the provider's own tools did, where a reply keeps that beside its content."""
    steps = read_messages(mapping(message.get("additional_kwargs")).get("tool_outputs") or [])
    steps += grounding(mapping(message.get("response_metadata")))
    found = mapping(message.get("provider_specific_fields"))  # LiteLLM's
    steps += parts.steps_of("tool", [*(found.get("web_search_results") or ()), *(found.get("tool_results") or ())])
    for run in map(mapping, objects_in(message.get("executed_tools") or [])):  # Groq's
        name = text_of(first(run, "name", "type"))
        outputs = [run[key] for key in ("output", "search_results", "browser_results", "code_results") if run.get(key)]
        steps.append(parts.call({**run, "name": name}))
        steps += result_steps(name, outputs, None) if outputs else [hosted_gap(name)]
    if any(mapping(note).get("type") == "url_citation" for note in objects_in(message.get("annotations"))):
        steps.append(hosted_gap("web_search"))
    return steps


def _is_titled_log(message: dict[str, Any]) -> bool:
    """Gradio shows a tool's work as a reply with a title, in any wording that the app likes."""
    title = text_of(mapping(message.get("metadata")).get("title"))
    return bool(title) and ("options" in message or "tool" in title.lower())


def _content(message: dict[str, Any]) -> Any:
    content, listed = message.get("content"), message.get("parts")
    if content and listed and type(listed) is list:
        # Beside its parts, Vercel's `content` is only their text.
        return listed if any(mapping(part).get("text") for part in listed) else [*listed, *objects_in(content)]
    return content or first(message, *_TEXT_KEYS[1:], "content")


def _stray(message: dict[str, Any]) -> dict[str, Any]:
    """What lies under keys that no dialect uses."""
    return {key: value for key, value in message.items() if key not in _KNOWN_KEYS and value}


def _results(message: dict[str, Any], content: Any) -> list[Step]:
    if type(content) is list:
        steps = parts.steps_of("tool", content)
        is_approval = content and mapping(content[0]).get("type") == "tool-approval-response"
        if is_approval or any(step.kind == "result" for step in steps):
            return steps
    if type(content) is dict and content.get("type") == "function" and "tool_call_id" not in message:
        return definitions(content)  # Langfuse lists the tools on offer as messages.
    if content is None and "content" not in message:
        content = list(_stray(message).values())
    elif more := [message[key] for key in _OUTPUT_KEYS if message.get(key) and message[key] != content]:
        content = [content, *more]
    if message.get("images"):  # Ollama's
        content = [content, {"type": "image"}]
    name = speakers.name_of(message) or first(message, "name", "function", "toolName", "tool_name")
    name = name or mapping(message.get("tool_call")).get("function")
    call_id = first(message, "tool_call_id", "toolCallId", "tool_call_ids")
    call_id = next(iter(call_id), None) if type(call_id) is list else call_id
    return result_steps(text_of(name), content, text_of(call_id) or None, failed=message.get("status") == "error")


def messages_in(request: Any) -> list[Any]:
    """The messages of a request, a saved state, or a bare list; none if it holds none."""
    request = parsed(request)
    if type(request) is list:
        if len(request) == 1 and type(request[0]) is list and not _is_pair(request[0]):
            return messages_in(request[0])
        for item in request:
            if is_message(item) or _is_pair(item):
                return request
        return []
    if type(request) is not dict:
        return []
    if is_message(request) and "messages" not in request:
        return [request]
    # Open WebUI's list beside its tree has only the branch on display.
    if not trees.KEYS.isdisjoint(request) and (found := trees.messages_in(request)):
        return found
    if "version" in request and not autogen.STATE_KEYS.isdisjoint(request) and (found := autogen.messages_in(request)):
        return found
    if "steps" in request and any(map(smolagents.is_step, objects_in(request["steps"])[:1])):
        return objects_in(request["steps"])
    for key in _LIST_KEYS:
        if key in request and (found := messages_in(request[key]) or _prompt(request, key)):
            system = first(request, *_SYSTEM_KEYS) or first(mapping(request.get("config")), *_SYSTEM_KEYS)
            system = system.get("parts", system) if type(system) is dict else system
            return [{"role": "system", "content": system}, *found] if system else found
    return next((found for key in REQUEST_KEYS if key in request and (found := messages_in(request[key]))), [])


def _is_pair(item: Any) -> bool:
    return type(item) is list and len(item) == 2 and type(item[0]) is str and item[0] in ROLES


def _prompt(request: dict[str, Any], key: str) -> list[Any]:
    """The Responses API and Gemini take a lone string as the user's message, and Gemini parts with no role."""
    if type(given := request[key]) is str:
        return [given] if key in ("input", "contents") and "model" in request else []
    return objects_in(given) if key == "contents" and any("parts" in mapping(it) for it in objects_in(given)) else []


def as_reply(output: Any) -> dict[str, Any]:
    """The message for a model's output that was logged with no role: its text, its parts or its calls."""
    value = parsed(output)
    if type(value) is dict and not _MESSAGE_KEYS.isdisjoint(value) and foreign.holds_tool_use(value):
        return {"role": "assistant", **value}
    calls: list[Any] = []
    rest: list[Any] = []
    for item in value if type(value) is list else ():
        (calls if type(item) is dict and foreign.holds_tool_use(item) else rest).append(item)
    return {"role": "assistant", "content": text_of(rest if calls else output), "tool_calls": calls}


def automatic_turns(response: Any, asked: list[Any]) -> list[Any]:
    """The calls that Gemini's SDK ran by itself, and their results. It lists them after the request's messages."""
    history = first(mapping(response), "automatic_function_calling_history", "automaticFunctionCallingHistory")
    turns = objects_in(history or [])
    known = [step for step in read_messages(asked) if step.name != "system"] if turns else []
    for index, turn in enumerate(turns):
        if (steps := read_messages(turn)) != known[: len(steps)]:
            return turns[index:]
        del known[: len(steps)]
    return []


def replies_in(response: Any) -> list[Any]:
    """The messages of a model's response."""
    response = parsed(response)
    if type(response) is not dict or is_message(response):
        return messages_in(response)
    for key, inner in (("choices", "message"), ("candidates", "content"), ("generations", "message")):
        if choices := response.get(key):
            chosen = [mapping(choice) for choice in objects_in(choices[0] if key == "generations" else choices)]
            return [first(c, inner, "delta") or {"role": "assistant", "content": c.get("text")} for c in chosen]
    for key in ("output", "message", "content", "messages", "response", "body", "outputBodyJson"):
        if key in response and (found := replies_in(response[key])):
            return found
    return []
