"""Cline and Roo Code: calls written as XML in a reply, and a harness's report in the user's role."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from bastiontrace.readers.content import arguments, first, text_of
from bastiontrace.readers.dialects import harness
from bastiontrace.readers.refusals import harness_of
from bastiontrace.readers.steps import Step, stamped

_DETAILS = "<environment_details>"
_TO_THE_USER = ("attempt_completion", "ask_followup_question", "plan_mode_respond")
# Both run one of their own tools wherever its tag stands in a reply.
_OWN_TOOL = re.compile(
    "<(execute_command|read_file|write_to_file|replace_in_file|apply_diff|apply_patch|insert_content|edit_file"
    "|search_and_replace|search_files|list_files|list_code_definition_names|codebase_search|browser_action|web_fetch"
    "|web_search|use_mcp_tool|access_mcp_resource|new_task|new_rule|switch_mode|fetch_instructions|update_todo_list"
    f"|run_slash_command|generate_image|use_skill|{'|'.join(_TO_THE_USER)})>"
)
_CALL = re.compile(
    rf"{_OWN_TOOL.pattern}|(?:^[ \t]*+|(?<=[.:!]) ?|(?<=</thinking>))<([a-z]+(?:_[a-z]+)+)>(?=\s*+<[a-z_]+>)",
    re.MULTILINE,
)
_TAG = re.compile(r"<(/?)([a-z_]\w*)>")
_HEADING = re.compile(r"\s*\[(\w+)")
_NOT_RUN = re.compile(r"^(?:Tool \[\w+\] was not executed because|Skipping tool |Tool was interrupted)", re.MULTILINE)
_MCP_WRAPPERS = ("use_mcp_tool", "CallMcpTool")  # The second is Cursor's.
_ANSWER = re.compile(r"<(?:feedback|answer|user_message)>")
_NO_RESULT = ("[TASK RESUMPTION]", "[ERROR]", "Task was interrupted")
_UNMARKED = "the message after a call does not open with `[tool] Result:`, so it was taken as the user's; restore that"


def details(text: str) -> Step | None:
    """The report that is added to each request. Only a terminal's output in it comes from outside."""
    if not text.startswith(_DETAILS):
        return None
    return Step("context", "terminal", text) if "New Output" in text else Step("say", "system", text)


def is_session(steps: Sequence[Step]) -> bool:
    """Whether the harness's report comes before the first call or reply."""
    for step in steps:
        if step.kind == "call" or step.name == "assistant":
            break
        if step.text.startswith(_DETAILS):
            return True
    return False


def with_answers(steps: Sequence[Step]) -> list[Step]:
    """The user's answers and further requests come as the results of the tools that address the user."""
    out: list[Step] = []
    asked: dict[str | None, str] = {}
    for step in steps:
        out.append(step)
        if step.kind == "call":
            asked[step.id] = step.name
        elif step.kind in ("result", "observation") and step.id and asked.pop(step.id, "") in _TO_THE_USER:  # noqa: SIM102
            if answer := _ANSWER.search(step.text):
                said, step.text = step.text[answer.start() :], step.text[: answer.start()]
                out += stamped(harness.sections("user", said), step.ts, step.line)
    return out


def written_calls(reply: Step, answers: Sequence[Step], key: int) -> list[Step]:
    """Every call in a reply, then the refusals of those that did not run. Each answer gets its call's id.

    Cline runs them all if parallel calls are on. Otherwise, like Roo Code, it runs one and says which it skipped.
    """
    calls: list[Step] = []
    waiting: defaultdict[str, deque[Step]] = defaultdict(deque)
    for tag, values in _elements(reply.text):
        calls.append(
            replace(call_of(tag, values, f"xml-{key}-{len(calls)}"), ts=reply.ts, agent=reply.agent, line=reply.line)
        )
        waiting[tag].append(calls[-1])
    refused = []
    for answer in answers if calls else ():
        heading = _HEADING.match(answer.text)
        if answer.id or not heading or not waiting[heading[1]]:
            continue
        call = waiting[heading[1]].popleft()
        # An earlier tool's output could pose as the user's answer.
        if call.name not in _TO_THE_USER or answer is answers[0]:
            answer.id = call.id
        if harness_of(answer.text) == "cline":
            refused.append(call)
    if calls and any(_NOT_RUN.search(answer.text) for answer in answers):
        refused += [call for rest in waiting.values() for call in rest if call is not calls[0]]
    return calls + [Step("refusal", id=call.id, agent=reply.agent) for call in refused]


def lost_result(call: Step, following: Sequence[Step]) -> list[Step]:
    """A gap if what follows a call passes for the user's words, with no mark of a result or of the user."""
    said = "\n".join(step.text for step in following if step.kind == "say" and step.name == "user")
    if not said or call.name in _TO_THE_USER or _ANSWER.search(said) or said.lstrip().startswith(_NO_RESULT):
        return []
    return [Step("gap", call.name, _UNMARKED, line=call.line)]


def call_of(name: str, args: dict[str, Any], call_id: str | None = None, server: str | None = None) -> Step:
    """A call to an MCP tool goes by that tool's name and arguments."""
    tool = first(args, "tool_name", "toolName") if name in _MCP_WRAPPERS else None
    if type(tool) is str and tool not in _TO_THE_USER:
        server = text_of(first(args, "server_name", "server")) or "unknown"
        name, args = tool, arguments(args.get("arguments"))
    return Step("call", name, "", call_id, args, mcp_server=server)


def _elements(reply: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each tool's tag and parameters. A tag within a parameter of one of their own tools is only text."""
    at = 0
    last_closers: dict[str, int] = {}
    while call := _CALL.search(reply, at):
        last_closers = last_closers or {tag[2] * len(tag[1]): tag.start() for tag in _TAG.finditer(reply)}
        name, at, is_closed = call[1] or call[2], call.end(), False
        spans: dict[str, list[int]] = {}
        while not is_closed and (tag := _TAG.search(reply, at)) and not _OWN_TOOL.match(tag[0]):
            at, is_closed = tag.end(), tag[0] == f"</{name}>"
            if tag[1]:
                if tag[2] in spans:  # A file's content may hold its own closing tag.
                    spans[tag[2]][1] = tag.start()
                continue
            span = spans.setdefault(tag[2], [at, at])
            if last_closers.get(tag[2], -1) < at:
                span[1] = following.start() if (following := _TAG.search(reply, at)) else len(reply)
                continue
            end = reply.find(f"</{tag[2]}>", at)
            inner = None if call[1] else _OWN_TOOL.search(reply, at, end)
            at = span[1] = inner.start() if inner else end
        if spans or is_closed:
            yield name, _values(reply, spans)


def _values(reply: str, spans: dict[str, list[int]]) -> dict[str, str]:
    """A parameter that lies within another's text is part of it."""
    values, reached = {}, 0
    for name, (start, end) in spans.items():
        if end > reached or start >= reached:
            values[name], reached = reply[max(start, reached) : end].strip(), end
    return values
