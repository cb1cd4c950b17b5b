"""What a harness answers in place of a call that it did not run. A tool can print the same, so a field outranks it."""

from __future__ import annotations

import re

from bastiontrace.readers.steps import Step

_DENIED = "The user denied this operation"
# Each harness's whole messages. The key is its format, if it has one of its own.
_MESSAGES = {
    "codex": r"(?:exec command|patch) rejected by user|user (?:rejected|cancelled) MCP tool call",
    "adk": r'\{"error": ?"This tool call is rejected\."\}',
    "agents_sdk": r"Tool execution was not approved\.",
    "pydantic_ai": r"The tool call was denied\.",
    "langchain": r"User rejected the tool call for `[^`]+` with id \S+"
    r"(?: The tool was not executed\. Do not retry this tool call unless the user explicitly requests it\.)?",
    # The heading quotes the call, so it ends at its first chance.
    "cline": rf"(?>\s*\[(?s:.*?)\] Result:\s*)?(?:{_DENIED}\.(?: The file was not [a-z, ]+\.)?"
    rf"|{_DENIED}(?: and|\.\s+The user) provided the following feedback:\s*<feedback>(?s:.*)</feedback>"
    rf'|\{{"status":"denied",(?:"message":"{_DENIED}\."|(?:"message":"[^"]*",)?"feedback":".*")\}})\s*',
}
# These count only on a result that is marked as an error. Some end in a reason, which may be any text.
_ERRORS = {
    "claude_code": r"(?:<tool_use_error>|Error: )?(?:"
    r"(?:The user doesn.t want to (?:proceed with this tool use|take this action right now)"
    r"|Permission for this tool use was denied)\."
    r"(?: The tool use was rejected(?: \(eg\. if it was a file edit, the new_string was NOT written to the file\))?\.)?"
    r"(?: STOP what you are doing and wait for the user to tell you how to proceed\.(?:\n\nNote: .*)?"
    r"| Try a different approach or report the limitation to complete your task\."
    r"| (?:To tell you how to proceed, the user said|The user (?:said|provided the following reason for the \w+)):.*)?"
    r"|Permission (?:to use \S+ (?:with command .{1,2000}? )?|for this action )(?:has been|was) denied"
    r"(?: (?:because|by) [^.]{1,100})?\.(?: (?:IMPORTANT: You \*may\*|Reason:) .*)?"
    r"|Claude requested permissions to [^\n]{1,2000}(?:, but you haven't granted it yet| which [^\n]{1,120})\."
    r"|(?:Hook )?PreToolUse:\S+ (?:hook (?:blocking )?error: .*|denied this tool)"
    r")(?:</tool_use_error>)?",
    "langchain": r"User rejected the tool call for `[^`]+` with reason: .*",
}
_MESSAGE = re.compile("|".join(f"(?P<{harness}>{text})" for harness, text in _MESSAGES.items()))
_ERROR = re.compile("|".join(f"(?P<{harness}>{text})" for harness, text in _ERRORS.items()), re.DOTALL)
# The one harness whose words count in a format, if any. Other formats may hold the messages of any harness.
_OWN_HARNESS = {
    **{name: name for name in ("adk", "claude_code", "codex")},
    "codex_exec": "codex",
    **dict.fromkeys(("agentdojo", "copilot_cli", "cursor", "gemini_session", "inspect", "mcp", "opencode"), ""),
    **dict.fromkeys(("openhands", "pi", "tau_bench"), ""),
}


def harness_of(text: str, failed: bool = False) -> str | None:
    """The harness whose refusal this whole text is."""
    found = _MESSAGE.fullmatch(text) or (_ERROR.fullmatch(text) if failed else None)
    return found.lastgroup if found else None


def is_worded(step: Step) -> bool:
    """Whether the step is a refusal that only a result's words tell of."""
    return step.kind == "refusal" and bool(step.name)


def counts_in(source: str, refusal: Step) -> bool:
    return not refusal.name or _OWN_HARNESS.get(source, refusal.name) == refusal.name
