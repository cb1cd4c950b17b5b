"""The messages of OpenCode 2, which have a `type` and hold their own content."""

from __future__ import annotations

import base64
from typing import Any

from bastiontrace.readers.content import arguments, mapping, text_of
from bastiontrace.readers.dialects import harness, parts
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.results import MEDIA_GAP, hosted_gap, result_steps
from bastiontrace.readers.steps import Step

_DECLINED = {"type": "aborted", "message": "The user declined this tool call"}
_NO_TEXT = "an attached file's text is not in its message; export the session, without --sanitize"


def is_message(value: Any) -> bool:
    return type(value) is dict and "type" in value and "created" in mapping(value.get("time")) and "parts" not in value


def steps_of(message: dict[str, Any]) -> list[Step]:
    text = text_of(message.get("text"))
    match kind := text_of(message["type"]):
        case "user":
            files = [step for file in objects_in(message.get("files") or []) for step in _file(mapping(file))]
            skills = [step for skill in objects_in(message.get("skills") or []) for step in _skill(mapping(skill))]
            return parts.said("user", text) + files + skills
        case "assistant":
            return [step for part in objects_in(message.get("content") or []) for step in _part(part)]
        case "system":
            return parts.said("system", text)
        case "synthetic":
            return harness.attached(text)
        case "skill":
            return _skill(message)
        case "shell":  # a command that the user ran
            output = message.get("output")
            return [Step("context", "terminal", text_of(output.get("output") if type(output) is dict else output))]
        case "compaction":
            return [Step("memory", "", summary)] if (summary := text_of(message.get("summary"))) else []
    return [] if kind.endswith("-switched") else foreign.unknown_record(kind, message)


def _skill(skill: dict[str, Any]) -> list[Step]:
    text = text_of(skill.get("text"))
    return [Step("instructions", "", text, origin=text_of(skill.get("name")) or None)] * bool(text)


def _file(file: dict[str, Any]) -> list[Step]:
    """An image or a PDF that the user attached is the user's."""
    if text_of(file.get("mime")).startswith(("image/", "audio/", "video/", "application/pdf")):
        return []
    try:
        text = base64.b64decode(text_of(file.get("data")), validate=True).decode(errors="replace")
    except ValueError:
        text = ""
    name = text_of(file.get("name")) or None
    return [Step("context", "attachment", text, origin=name) if text else Step("gap", "attachment", _NO_TEXT)]


def _part(part: Any) -> list[Step]:
    if type(part) is not dict or part.get("type") != "tool":
        return parts.steps_of("assistant", [part])
    tool, call_id, state = text_of(part.get("name")), parts.id_of(part), mapping(part.get("state"))
    steps = [Step("call", tool, "", call_id, arguments(state.get("input")))]
    if state.get("status") in ("streaming", "pending", "running"):
        return steps
    error, blocks = mapping(state.get("error")), objects_in(state.get("content") or [])
    if error.get("type") == "permission.rejected" or _DECLINED.items() <= error.items():
        steps.append(Step("refusal", id=call_id))
    texts = [mapping(block).get("text", block) for block in blocks if mapping(block).get("type") != "file"]
    steps += result_steps(tool, [error.get("message"), *texts] if error or blocks else state.get("structured"), call_id)
    if len(texts) < len(blocks) or state.get("attachments"):
        steps.append(Step("gap", tool, MEDIA_GAP))
    return steps + [hosted_gap(tool)] * (part.get("executed") is True and not error)
