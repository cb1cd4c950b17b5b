"""Message lists: OpenAI's Chat Completions and Responses, Anthropic's Messages, and LangChain's.

They come bare, one message a line, or inside a request that may have its response beside it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.approvals import Approvals
from bastiontrace.readers.content import first, labels_of, mapping, text_of, time_of
from bastiontrace.readers.damage import default_id
from bastiontrace.readers.dialects import (
    automatic_turns,
    batches,
    cline,
    foreign,
    is_message,
    langchain,
    messages_in,
    read_messages,
    replies_in,
    responses,
    retrieved,
)
from bastiontrace.readers.dialects.request import DOCUMENT_KEYS, PREVIOUS_RESPONSE, REQUEST_KEYS, request_steps
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

# Each request that continues a response repeats its steps, so both are bounded.
_MOST_RESPONSES = 500
_LONGEST_HISTORY = 2000
_IDS = (
    *("trace_id", "id", "custom_id", "conversation_id", "session_id", "sessionId", "thread_id", "instance_id"),
    *("conversationId", "uuid"),
)
_CHAT_IDS = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id")
_ONE_LIST = "put all that the model read under messages, and its reply under response"
# Names under which a record may keep more of its conversation.
_MORE = re.compile(
    r"(?i)(?:new|chat|all|conversation|message|previous|prior|generated)?_?(?:messages|history|items)"
    r"|inputs?|outputs?|reply|result|responses|response_obj|kwargs|request"
)


def sniff(record: dict[str, Any]) -> bool:
    return bool(messages_in(record) or _replies(record) or batches.is_line(record))


def read(log: Log) -> Iterator[Trace]:
    opening = next((record for record in log.preview() if sniff(record)), {})
    if not _is_bare(opening) or (log.holds_arrays() and not (log.is_document and first(opening, *_CHAT_IDS))):
        earlier: dict[str, list[Step]] = {}
        approvals = Approvals()
        return approvals.settled(
            log.each(lambda value, line: conversation(value, log.path, line, earlier, approvals), whole=_is_bare_list)
        )
    return _bare_messages(log)


def _bare_messages(log: Log) -> Iterator[Trace]:
    """A trace for each chat that the messages name. One that names none belongs with the message before it."""
    chats: dict[str, list[tuple[int, dict[str, Any]]]] = {"": []}
    name = ""
    for line, message in log.objects():
        if (name := text_of(first(message, *_CHAT_IDS)) or name) not in chats:
            chats[name] = chats.pop("", [])
        chats[name].append((line, message))
    for name, rows in chats.items():
        steps = [
            step
            for line, message in rows
            for step in stamped(read_messages(message), time_of(first(message, "timestamp", "created_at")), line)
        ]
        start, trace_id = (rows[0][0], name) if len(chats) > 1 else (1, None)
        yield trace_of(steps, log.path, start, source=_dialect({}, [row[1] for row in rows]), trace_id=trace_id)


def _is_bare(record: Any) -> bool:
    return is_message(record) and "messages" not in record


def _is_bare_list(items: list[Any]) -> bool:
    return any(map(_is_bare, islice(items, 50)))


def _replies(record: dict[str, Any]) -> list[Any]:
    own = {key: record[key] for key in ("choices", "candidates", "output") if key in record}
    # Preference data has two replies to one request.
    rated = [record[key] for key in ("chosen", "rejected") if key in record and is_message(record[key])]
    return replies_in(first(record, "response", "completion")) or replies_in(own) or rated


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """A row that wraps its chat in an object, with that object's fields as its own."""
    inner = first(record, "chat", "conversation")
    return inner | record if type(inner) is dict and messages_in(inner) else record


def conversation(
    value: Any, path: str, line: int, earlier: dict[str, list[Step]], approvals: Approvals | None = None
) -> Trace:
    record = given = _flattened(mapping(value))
    if is_batch := batches.is_line(given):
        record = value = batches.exchange(given)
    asked, replies = messages_in(value), _replies(record)
    asked = asked + automatic_turns(record.get("response") or record, asked)
    if not (messages := [*asked, *replies]) and not is_batch:
        raise ValueError("it holds no messages")
    steps = read_messages(messages)
    if not replies:
        steps += _other_response(first(record, "response", "completion", "output"))
    if not _is_bare(record) and not any(step.kind in ("call", "result", "observation") for step in steps):
        steps += foreign.beside_messages(record)
    if not _is_bare(record):
        levels = [record, *(mapping(record[key]) for key in REQUEST_KEYS if key in record)]
        steps = (
            [step for level in levels for step in _documents(level, steps)]
            + steps
            + _left_over(record, messages, steps)
        )
    if is_batch:
        steps += batches.lacking(given, bool(asked))
    elif not asked:
        steps.append(Step("damage", "", "the record holds a response but not what the model read; log the request too"))
    request, response = mapping(first(record, "request", "body")), mapping(record.get("response"))
    steps = _continued(request_steps(record) + steps, mapping(response.get("body")) or response or record, earlier)
    name = first(record, *_IDS)
    trace = trace_of(
        steps,
        path,
        line,
        source=_dialect(record, messages),
        trace_id=name or default_id(path, line),
        labels=labels_of(model=record.get("model") or request.get("model") or response.get("model")),
        started_at=first(response, "created_at", "created") or first(record, "created_at", "created", "timestamp"),
    )
    if approvals:
        approvals.note(trace, asked, replies)
    return trace


def _documents(record: dict[str, Any], steps: list[Step]) -> list[Step]:
    """What was retrieved for the chat, but for the request's own documents and the copies of what a step holds."""
    fields = {key: value for key, value in record.items() if key not in DOCUMENT_KEYS or type(value) is not list}
    if found := retrieved.documents(fields):
        held = {step.text for step in steps if step.kind in ("result", "observation", "context")}
        return [step for step in found if step.text not in held]
    return found


def _left_over(record: dict[str, Any], messages: list[Any], steps: list[Step]) -> list[Step]:
    """Damage for tool use in a second list of messages. Its place is unknown, and it may be an answer key."""
    keys = [key for key in filter(_MORE.fullmatch, record) if record[key]]
    for key in keys if len(keys) > 1 else ():
        more = replies_in(record[key]) or messages_in(record[key])
        if more and any(message is more[-1] for message in messages):
            continue
        if not more and type(record[key]) is list:
            more = [item["raw_item"] for item in record[key] if "raw_item" in mapping(item)]  # the Agents SDK's
        if more and _tool_use(read_messages(more)) - _tool_use(steps):
            return [Step("damage", "", f"tool use under {key} was not read; {_ONE_LIST}")]
    return []


def _tool_use(steps: list[Step]) -> set[str]:
    return {step.text or text_of([step.name, step.args]) for step in steps if step.kind in ("call", "result")}


def _continued(steps: list[Step], response: dict[str, Any], earlier: dict[str, list[Step]]) -> list[Step]:
    """Put the steps of the response that a request continues in place of its gap, if the file had that response."""
    previous = next((step.id for step in steps if step.kind == "gap" and step.name == PREVIOUS_RESPONSE), None)
    if previous in earlier:
        steps = earlier[previous] + [step for step in steps if (step.kind, step.name) != ("gap", PREVIOUS_RESPONSE)]
    if "output" in response and type(name := response.get("id")) is str and len(steps) <= _LONGEST_HISTORY:
        earlier[name] = steps
        if len(earlier) > _MOST_RESPONSES:
            del earlier[next(iter(earlier))]
    return steps


def _other_response(response: Any) -> list[Step]:
    """A response that holds no message is the reply's bare text, a report of a failed request, or beyond us."""
    if type(response) is str and not response.lstrip().startswith(("data:", "event:")):
        return [Step("say", "assistant", response)]
    values = response.values() if type(response) is dict else [response]
    if any(value and (type(value) is list or value is response) for value in values):
        return [Step("damage", "", "the response is streamed or in an unknown form; log the model's whole message")]
    return []


def _dialect(record: dict[str, Any], messages: list[Any]) -> str:
    for message in messages:
        if type(message) is not dict:
            continue
        if "role" not in message and langchain.unwrapped(message):
            return "langchain_messages"
        if "type" in message and responses.is_item(text_of(message["type"])):
            return "openai_responses"
        for block in objects_in(content) if type(content := message.get("content")) in (list, dict) else ():
            kind = text_of(block.get("type")) if type(block) is dict else ""
            if kind.endswith(("tool_use", "tool_result", "thinking")) or (
                kind == "text" and cline.details(text_of(block.get("text")))
            ):
                return "anthropic_messages"
            if kind in ("input_text", "output_text"):
                return "openai_responses"
    return "anthropic_messages" if "system" in record else "openai_responses" if "input" in record else "openai_chat"
