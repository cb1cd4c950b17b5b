"""What Claude Code adds to the model's context between messages. A type that is not named here is searched whole."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from bastiontrace.readers.content import first, is_prose, mapping, prose_in, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.steps import Kind, Step

_RULES = ("instructions", "nested_memory", "invoked_skills")
_OWN_NOTES = ("todo", "todo_reminder", "task_reminder", "plan_file_reference")  # the model wrote them
_LISTINGS = ("deferred_tools_delta", "agent_listing_delta", "deferred_tools_record", "skill_discovery")
_HOOK_FIELDS = ("type", "hookName", "hookEvent", "toolUseID", "command")
_SKILL = re.compile(r"^- (?=\S+:\s)", re.MULTILINE)


def steps_of(attachment: dict[str, Any]) -> list[Step]:
    kind = text_of(attachment.get("type")) or "attachment"
    if kind == "queued_command":
        steps = read_messages({"role": "user", "content": attachment.get("prompt")})
        return relayed(steps, attachment)
    if "hook" in kind.split("_"):
        return _hook(kind, attachment)
    if kind == "skill_listing":
        entries = filter(None, map(str.strip, _SKILL.split(text_of(attachment.get("content")))))
        return [Step("definition", "Skill", entry, origin=entry.partition(": ")[0][:100]) for entry in entries]
    if kind == "mcp_instructions_delta":
        servers = map(text_of, objects_in(attachment.get("addedNames")))
        blocks = map(text_of, objects_in(attachment.get("addedBlocks")))
        return [Step("definition", "", block, origin=next(servers, None)) for block in blocks if block]
    if kind == "prompt_snapshot":
        prompt = read_messages({"role": "system", "content": attachment.get("systemPrompt")})
        return prompt + definitions(attachment.get("tools"))
    if kind in _LISTINGS:
        return [Step("definition", "", text) for text in prose_in(attachment) if is_prose(text)]
    if kind in _OWN_NOTES:
        return [Step("memory", "", text)] if (text := "\n".join(prose_in(attachment))) else []
    if kind in _RULES:
        return list(_files(attachment, "instructions", "")) or [Step("instructions", "", text_of(attachment))]
    if kind == "relevant_memories" and (steps := list(_files(attachment, "context", kind))):
        return steps
    if "content" not in attachment and "snippet" not in attachment and not foreign.carries_text(attachment):
        return []
    return [foreign.document(kind, attachment)]


def relayed(steps: list[Step], record: dict[str, Any]) -> list[Step]:
    """A prompt whose `origin` is not a person came from another agent or a channel."""
    source = text_of(mapping(record.get("origin")).get("kind"))
    for step in steps if source not in ("", "human") else ():
        if step.kind == "say" and step.name == "user":
            step.kind, step.name = "context", source
    return steps


def _hook(kind: str, attachment: dict[str, Any]) -> list[Step]:
    if kind == "hook_success":  # Of its `stdout`, the model is shown only this.
        text = text_of(attachment.get("content"))
    else:
        text = "\n".join(prose_in([value for key, value in attachment.items() if key not in _HOOK_FIELDS]))
    name, command = text_of(first(attachment, "hookName", "hookEvent")), text_of(attachment.get("command"))
    steps = [Step("hook", name, text, origin=command or None)] if text else []
    blocked = kind == "hook_blocking_error" and attachment.get("hookEvent") == "PreToolUse"
    if blocked or attachment.get("decision") == "deny":
        steps.append(Step("refusal", id=text_of(attachment.get("toolUseID"))))
    return steps


def _files(value: Any, kind: Kind, name: str) -> Iterator[Step]:
    """Each object that has a file's text, at any depth."""
    if type(value) is dict and type(text := value.get("content")) is str:
        yield Step(kind, name, text.strip(), origin=text_of(first(value, "path", "name")) or None)
    for item in value.values() if type(value) is dict else value if type(value) is list else ():
        yield from _files(item, kind, name)
