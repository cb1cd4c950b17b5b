"""Codex's events. Most echo an item, but a call that was made from `exec` code is logged only here."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import arguments, first, mapping, text_of
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.results import MEDIA_GAP, hosted_gap, result_steps
from bastiontrace.readers.steps import Step

# Each is named once as an event, and once as the item of an `item_completed` event.
_COMMANDS = ("exec_command_end", "CommandExecution")
_PATCHES = ("patch_apply_end", "FileChange")
_TOOLS = ("mcp_tool_call_end", "McpToolCall", "dynamic_tool_call_response", "DynamicToolCall")
_SEARCHES = ("web_search_end", "WebSearch", "Extension")
_IMAGES = ("view_image_tool_call", "ImageView")
# These repeat an item, or tell the user's screen what the model is not told.
_ECHO_STARTS = (
    *("agent_", "collab_", "thread_", "turn_", "task_", "realtime_", "guardian_", "model_", "raw_response_", "hook_"),
    *("mcp_startup_", "patch_apply_", "image_generation_", "sub_agent_", "undo_", "session_", "request_", "plan_"),
)
_ECHO_ENDS = ("_begin", "_delta", "_started", "_request", "_review_mode", "ReviewMode", "error", "warning")
_ECHOES = frozenset(
    {"user_message", "token_count", "context_compacted", "background_event", "deprecation_notice"}
    | {"terminal_interaction", "safety_buffering", "UserMessage", "HookPrompt", "AgentMessage", "Plan", "Reasoning"}
    | {"CollabAgentToolCall", "SubAgentActivity", "ImageGeneration", "ContextCompaction", "Sleep"}
)


def call_that_ran(event: dict[str, Any]) -> str | None:
    """The id of the call, if the event says that its tool ran."""
    event = mapping(event.get("item")) or event
    ran = event.get("status") == "completed" or "Ok" in mapping(event.get("result"))
    return text_of(first(event, "call_id", "id")) if ran else None


def steps_of(event: dict[str, Any], called: set[str | None]) -> list[Step]:
    """What the event adds to the items. `called` has the ids of the calls so far."""
    if event.get("type") == "item_completed":
        event = mapping(event.get("item"))
    kind, call_id = text_of(event.get("type")), text_of(first(event, "call_id", "id")) or None
    if kind in _COMMANDS:
        if event.get("source") == "user_shell":
            return []  # The user ran it, and its output follows as a message.
        name, args = "exec_command", {"command": event.get("command")}
        output = first(event, "aggregated_output", "formatted_output") or [event.get("stdout"), event.get("stderr")]
    elif kind in _PATCHES:
        name, args, output = (
            "apply_patch",
            {"changes": event.get("changes")},
            [event.get("stdout"), event.get("stderr")],
        )
    elif kind in _TOOLS:
        invocation = mapping(event.get("invocation")) or event
        name, args = text_of(invocation.get("tool")), arguments(invocation.get("arguments"))
        output = [_tool_output(event.get("result")), event.get("content_items"), event.get("error")]
    elif kind in _SEARCHES:
        if found := event.get("results"):
            return [foreign.document("web_search", found)]
        return [] if kind == "Extension" or call_id in called else [hosted_gap("web_search")]
    elif kind in _IMAGES:
        return [Step("gap", "view_image", MEDIA_GAP)]
    elif kind in _ECHOES or kind.startswith(_ECHO_STARTS) or kind.endswith(_ECHO_ENDS):
        return []
    else:
        return foreign.unknown_record(kind or "event_msg", event)
    refusal = [Step("refusal", id=call_id)] if event.get("status") == "declined" else []
    if call_id and call_id in called:
        return refusal
    server = text_of((mapping(event.get("invocation")) or event).get("server")) or None
    return [Step("call", name, "", call_id, args, mcp_server=server), *refusal, *result_steps(name, output, call_id)]


def _tool_output(result: Any) -> Any:
    if type(result) is not dict:
        return result
    result = first(result, "Ok", "Err") or result
    return [result.get("content"), result.get("structuredContent")] if type(result) is dict else result
