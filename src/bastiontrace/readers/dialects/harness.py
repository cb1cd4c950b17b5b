"""Text that a coding harness sets into a user or system message: house rules, listings, hook output and reminders."""

from __future__ import annotations

import re
from functools import cache

from bastiontrace.readers.steps import Kind, Step

_FROM_AGENTS = (
    "subagent_notification",
    "agent-notification",
    "teammate-message",
    "agent-message",
    "cross-session-message",
)
_NOTICE = re.compile(
    rf"\s*<(?:{'|'.join(_FROM_AGENTS)})"
    r"""(?:.{0,200}?\b(?:agent[_-](?:id|path)|teammate_id|from)(?:="|": ?"|>)([^"<\n]{1,100}))?""",
    re.DOTALL,
)
# What a harness relays from a command, an editor or another agent. No part of a text that opens so is the user's.
REPORTS = (
    *("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr", "user_shell_command"),
    *("task-notification", "bash-notification", "new-diagnostics", "github-webhook-activity"),
    *_FROM_AGENTS,
    *("ide_selection", "ide_diagnostics", "workspace_diagnostics"),
)
# These may come before the user's words.
_RELAYED = (
    *("terminal_output", "git_working_state", "background_output", "attached_files", "environment_details"),
    *("ide_opened_file", "document_content", "in-app-browser-context"),
)
_RESULTS = ("tool_response", "tool_result", "tool_output", "function_results", "function_result")
FILES_FOLLOW = "--- Content from referenced files ---"  # Gemini CLI's. Each file is in parts of its own.
_AGENTS_FOLLOW = ("For context:", "Inputs from previous nodes:")  # ADK's and Strands', before what other agents said
_CREW_CLOSER = (
    "Begin! This is VERY important to you, use the tools available and give your best Final Answer, "
    "your job depends on it!\n\nThought:"
)
# What Codex's app and editor extension put before the request. Codex takes all up to the last "My request" for theirs.
_CODEX_HEADINGS = (
    "# (?:Context from my IDE setup|(?:Files|Applications) mentioned by the user|In app browser|Chrome tabs):",
    "# (?:MCP app context|Failing PR checks|Pull request merge conflict):",
    r"# (?:Selected text|Browser comments|Review findings):(?=\s++## )",
    "## (?:(?:Prior conversation|Referenced chats) with Codex|Referenced ChatGPT conversation):",
)
_ATTRIBUTES = r"[^>\n]{0,4000}+"
# How a section opens, what closes it, and what it holds. The opener's group is its origin.
_SECTIONS: tuple[tuple[str, str, Kind], ...] = (
    (r"<system-reminder>()", "</system-reminder>", "context"),
    # Files, pages and command output that the user mentioned, as Cline, Roo Code and pi set them in.
    *(
        (rf'<{tag} (?:path|url|hash|name)="([^"\n]*+)">', f"</{tag}>", "context")
        for tag in ("file_content", "folder_content", "url_content", "git_commit", "file")
    ),
    *((rf"<{tag}(?: {_ATTRIBUTES})?>()", f"</{tag}>", "context") for tag in (*REPORTS, *_RELAYED, *_RESULTS)),
    (rf'<channel source="([^"\n]*+)"{_ATTRIBUTES}>', "</channel>", "context"),
    # Copilot Chat's attached files have an id, and its instruction files have none.
    (rf'<attachment id="([^"\n]*+)"{_ATTRIBUTES}>', "</attachment>", "context"),
    (rf'<attachment filePath="([^"\n]*+)"{_ATTRIBUTES}>', "</attachment>", "instructions"),
    (rf'<source id="\d++"(?: name="([^"\n]*+)")?{_ATTRIBUTES}>', "</source>", "context"),  # what Open WebUI retrieved
    # Gemini CLI's shell mode, and its reports of what the editor shows
    (r"I ran the following shell command:$()", "", "context"),
    (f"{FILES_FOLLOW}()", "--- End of content ---", "context"),
    (r"Here is (?:a summary of changes in )?the user's editor context\b.*()", "", "context"),
    (rf"(?:{'|'.join(_CODEX_HEADINGS)})()", "## My request", "context"),
    # What CrewAI, Agno and LlamaIndex set into a prompt
    (r"This is the context you're working with:$()", _CREW_CLOSER, "context"),
    (r"# Useful context: $()", _CREW_CLOSER, "memory"),
    (r"You ONLY have access to the following tools, and should NEVER .*()", "Use the following format", "definition"),
    (
        r"Use the following references from the knowledge base if it helps:\s*+<references>()",
        "</references>",
        "context",
    ),
    *(
        (f"<{tag}_previous_interactions>()", f"</{tag}_previous_interactions>", "memory")
        for tag in ("memories_from", "summary_of")
    ),
    (r"Context information is below\.\n-{21}$()", "\n" + "-" * 21, "context"),
    (r"Use the context information below to assist the user\.\n-{20}$()", "\n" + "-" * 20, "context"),
    (r"Here are the relevant documents for the context:$()", "Instruction: Based on the above documents,", "context"),
    (r"Relevant memory content \(in chronological order\):$()", "", "memory"),  # AutoGen's
    # What an agent in a Strands swarm is told of the others
    (r"(?<=Context:\n)Handoff Message: ()", "\n\nUser Request: ", "context"),
    (r"Shared knowledge from previous agents:$()", "You have access to swarm coordination tools", "context"),
    (r"<hook_context>()", "</hook_context>", "hook"),
    # OpenClaw's mark on a mail or a webhook's body
    (rf"<<<EXTERNAL_UNTRUSTED_CONTENT{_ATTRIBUTES}>>>()", "<<<END_EXTERNAL_UNTRUSTED_CONTENT", "context"),
    (r"<state_snapshot>()", "</state_snapshot>", "memory"),  # Gemini CLI's summary
    (r'<skill name="[^"\n]*+" location="([^"\n]*+)">', "</skill>", "instructions"),
    (r'<command name="([^"\n]*+)">', "</command>", "instructions"),
    (r"# AGENTS\.md instructions(?: for )?(.*+)\s*+<INSTRUCTIONS>", "</INSTRUCTIONS>", "instructions"),
    (r"# AGENTS\.md instructions(?: for )?(.*)", "", "instructions"),
    (r"<skill>\s*+<name>[^<\n]*+</name>\s*+(?:<path>([^<\n]*+)</path>)?", "</skill>", "instructions"),
    (r"Base directory for this skill: (.*)", "", "instructions"),
    (r"Contents of (.{1,500}?) \([^()\n]{0,40}(?:instructions|memory)[^()\n]{0,100}\):", "", "instructions"),
    (r"Contents of (.{1,500}?(?:CLAUDE(?:\.local)?|AGENTS|/rules/[\w/.-]{1,200})\.md):", "", "instructions"),
    (r"--- Context from: (.*) ---", "--- End of Context from:", "instructions"),
    (r"Instructions from: (\S+\.md)$", "", "instructions"),
    (r"# (\.(?:cline|cursor|windsurf|roo)rules)\b", "", "instructions"),
    (rf"<always_applied_workspace_rules\b{_ATTRIBUTES}>()", "</always_applied_workspace_rules>", "instructions"),
    *(
        (f"<{tag}>()", f"</{tag}>", "instructions")  # Codex's, Cursor's, OpenHands' and Deep Agents'
        for tag in (
            "user_instructions",
            "cursor_rules_context",
            "REPOSITORY_INSTRUCTIONS",
            "EXTRA_INFO",
            "agent_memory",
        )
    ),
    (r"# MCP Server Instructions$()", "", "definition"),
    (r"The following skills are available for use with the Skill tool:()", "", "definition"),
    *(
        (f"<{tag}>()", f"</{tag}>", "definition")
        for tag in ("available_skills", "skills_instructions", "apps_instructions", "plugins_instructions")
    ),
    (rf"<hook_prompt\b{_ATTRIBUTES}>()", "</hook_prompt>", "hook"),
    *((f"<{event}-hook>()", f"</{event}-hook>", "hook") for event in ("user-prompt-submit", "session-start")),
    (r"([A-Z][\w:]{1,200}+) hook (?:feedback|success|additional context|blocking error[^:\n]{0,40}):", "", "hook"),
)
_OPENERS = "|".join(opener + "()" for opener, _, _ in _SECTIONS)
_OPENER = re.compile(rf"^[ \t]*+(?:{_OPENERS})", re.MULTILINE)
_TAGS = dict.fromkeys(tag[0] for opener, _, _ in _SECTIONS if (tag := re.match(r"<+[\w-]+", opener)))
# The openers that count in the middle of a line too. Each pattern begins with a literal, which is quick to look for.
_WITHIN_A_LINE = (
    re.compile(rf"<(?<=[^\n]<)(?:{'|'.join(tag[1:] for tag in _TAGS)})[ >]"),
    re.compile(r"# AGENTS\.md instructions(?=.{0,500}+\s{1,9}<INSTRUCTIONS>)"),
    re.compile(r"--- Context from: (?=.{1,500} ---\s)"),
)
_LONGEST_OPENER = 5000
_END_OF_CLOSER = re.compile(r"(?<=from:) .{1,500} ---|(?<=_CONTENT)[^>\n]{0,500}>>>|(?<=request)(?: for Codex)?:")
# Every opener has one of these, and looking for them is much quicker than the pattern.
_MARKS = ("<", "# ", "Content", " from: ", "skill", " hook ", "shell command:", "ontext", "You ONLY", "memory content")
# Claude Code's own words. They give orders, but quote nothing from outside.
_OWN_REMINDER = re.compile(
    r"\s*(This is a reminder that your todo list|Your todo list has changed|The (TodoWrite tool|task tools) ha\w+n't"
    r"|Plan mode (is|still) active|Whenever you read a file, you should consider)"
)
_PREAMBLE = re.compile(
    r"As you answer the user's questions, you can use the following context:|# claudeMd"
    r"|Codebase and user instructions are shown below\. Be sure to adhere to these instructions\."
    r"|IMPORTANT: These instructions OVERRIDE any default behavior and you MUST follow them exactly as written\."
)


def sections(role: str, text: str) -> list[Step]:
    """The text in order, as what the role said and what was set into it."""
    if not any(map(text.__contains__, _MARKS)):
        return [Step("say", role, text)]
    return _split(_on_own_lines(text), "say", role, in_reminder=False)


def notice(text: str) -> Step | None:
    """Another agent's message, if the text opens with the tag of one."""
    found = _NOTICE.match(text)
    return Step("reply", "", text, agent=found[1] or "unknown") if found else None


def heads_outside_parts(text: object) -> bool:
    """Whether the parts of a user's message that follow this one were added by the harness."""
    return type(text) is str and len(text) < 100 and text.strip() in (FILES_FOLLOW, *_AGENTS_FOLLOW)


def attached(text: str) -> list[Step]:
    """The sections of a text that a harness added to the user's message. None of it is the user's."""
    return _split(text, "context", "attachment", in_reminder=False)


def _on_own_lines(text: str) -> str:
    """A logger may join a message's parts with no line break. A tag that is only spoken of stays where it is."""
    for pattern in _WITHIN_A_LINE:
        if pattern.search(text):
            text = _broken_before(pattern, text)
    return text


def _broken_before(pattern: re.Pattern[str], text: str) -> str:
    last_closer = cache(text.rfind)

    def broken(found: re.Match[str]) -> str:
        start = found.start()
        if start and text[start - 1] != "\n" and (opener := _OPENER.match(text[start : start + _LONGEST_OPENER])):
            closer, after = _SECTIONS[(opener.lastindex or 2) // 2 - 1][1], start + opener.end()
            is_quoted = text[start - 1] == text[after : after + 1] == "`"
            if not is_quoted and (last_closer(closer) >= after or text.startswith(("\n", "\r\n"), after)):
                return "\n" + found[0]
        return found[0]

    return pattern.sub(broken, text)


def _next_opener(text: str, position: int, name: str) -> re.Match[str] | None:
    """A system prompt may show what a result will look like."""
    opener = _OPENER.search(text, position)
    while opener and name in ("system", "developer") and opener[0].lstrip().startswith(_RESULTS, 1):
        opener = _OPENER.search(text, opener.end())
    return opener


def _split(text: str, own_kind: Kind, name: str, in_reminder: bool) -> list[Step]:
    steps: list[Step] = []
    position = 0
    while opener := _next_opener(text, position, name):
        if (before := text[position : opener.start()]).strip():
            steps.append(Step(own_kind, name, before))
        index = opener.lastindex or 2
        _, closer, kind = _SECTIONS[index // 2 - 1]
        # The last closer counts, so that a quoted file cannot end its section early and speak as the role.
        end = text.rfind(closer, opener.end()) if closer else -1
        if end >= 0:
            rest = None if closer.endswith(">") else _END_OF_CLOSER.match(text, end + len(closer))
            position = rest.end() if rest else end + len(closer)
        else:
            following = None if closer else _next_opener(text, opener.end(), name)
            position = end = following.start() if following else len(text)
            own_kind, name = (own_kind, name) if in_reminder else ("context", "attachment")
        body, origin = text[opener.end() : end].strip(), (opener[index - 1] or "").strip() or None
        if origin and opener[0].lstrip().startswith("# AGENTS.md") and not origin.endswith(".md"):
            origin = origin.rstrip("/\\") + ("\\" if "\\" in origin else "/") + "AGENTS.md"  # Codex names the folder.
        if closer == "</system-reminder>" and not in_reminder:
            # Outside text that has no closer could forge one of the harness's own reminders.
            steps += _reminder(body, may_be_own=own_kind == "say" or not opener.start())
        elif body and (relayed := notice(text[opener.start() : position])):
            steps.append(relayed)
        elif body:
            steps.append(
                Step(kind, "" if kind != "context" else name if in_reminder else "attachment", body, origin=origin)
            )
    if not position or text[position:].strip():
        steps.append(Step(own_kind, name, text[position:].strip() if position else text))
    return steps


def _reminder(body: str, may_be_own: bool) -> list[Step]:
    if may_be_own and _OWN_REMINDER.match(body) and "system-reminder>" not in body:
        return [Step("say", "system", body)]
    return _split(_PREAMBLE.sub("", body), "context", "system-reminder", in_reminder=True)
