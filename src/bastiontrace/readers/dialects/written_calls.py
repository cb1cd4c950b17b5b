"""Agents with no tool-calling API: they write calls in their replies, and get the output back as a user message."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bastiontrace.readers.content import arguments, mapping, text_of
from bastiontrace.readers.dialects import call_text, cline, harness, printed
from bastiontrace.readers.steps import Step

_OUTPUT = re.compile(
    r"\s*(?:<returncode>|<tool_(?:response|result|output)\b|<function_results?>|<observation>|observation:"
    r"|execution result of \[|new terminal output:|current terminal screen:|\[?tool (?:result|output|response)\]?:"
    r"|call id: \S++\s++(?:observation|error):|error:\n(?s:.*)\nnow let's retry: "  # smolagents'
    r"|exitcode: -?\d|the last command <command>|\[[a-z]+_\w++(?: (?s:.*?))?\] result:)",
    re.IGNORECASE,
)
# A known report, or a tag that is named like one.
_REPORT = re.compile(
    rf"\s*<({'|'.join(harness.REPORTS)}|channel"
    r"|[a-z-]{1,40}[_-](?:stdout|stderr|notification|diagnostics|webhook-activity))[\s>]"
)
# How Claude Code, Codex, LangChain and Strands open a summary of earlier turns.
_SUMMARIES = (
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "Here is a summary of the conversation to date:",
    "## Conversation Summary\n* ",
)
# Claude Code's own order, at the end of each summary.
_CARRY_ON = re.compile(
    r"(?:Please c|C)ontinue the conversation from where [a-z ]{1,20}"
    r" without asking the user any further questions\."
)
_ACTION = re.compile(r"^Action: *(\S+) *\nAction Input:(.*)", re.MULTILINE | re.DOTALL)
_SCRATCHPAD = re.compile(
    r"^Action: *(\S+) *\nAction Input:((?>(?!\nAction:|\nObservation:).)*+)\nObservation:", re.MULTILINE | re.DOTALL
)
_UNREAD = "a result answers a call that is missing, or written in an unknown form; log the call under tool_calls"
OBSERVED = "\nObservation:"
_CALLING = "Calling tools:\n"  # smolagents'
_ANSWERS = ("observation", "result")
_FENCE = re.compile(r"^```(\w*) *\n((?>(?!```).)*+)```|<(code)>((?>(?!</?code>).)*+)", re.MULTILINE | re.DOTALL)


def user_text(text: str) -> Step:
    """A text in the user's role, by where it came from."""
    if _OUTPUT.match(text):
        return Step("observation", "", text)
    if relayed := _REPORT.match(text):
        return harness.notice(text) or Step("context", relayed[1], text)
    if text.startswith(_SUMMARIES):
        return summary(text)
    return cline.details(text) or Step("say", "user", text)


def summary(text: str) -> Step:
    return Step("memory", "", _CARRY_ON.sub("", text))


def scratchpad(role: str, text: str) -> list[Step]:
    """A ReAct agent appends each action and its observation to one growing message. None are found in most."""
    head, *turns = _SCRATCHPAD.split(text) if OBSERVED in text else [text]
    if not turns or user_text(text).kind != "say":
        return []
    if role != "assistant" and "Thought:" in head:
        head = "".join(head.rpartition("Thought:")[:2])
    steps = [Step("say", role, head)] if head.strip() else []
    for tool, args, seen in zip(turns[::3], turns[1::3], turns[2::3], strict=True):
        output = seen.rpartition("\nThought:")[0] if seen.rstrip().endswith("\nThought:") else seen
        steps += Step("call", tool, args=arguments(args.strip())), Step("result", tool, output.strip())
    return steps


def with_written_calls(steps: Sequence[Step]) -> Sequence[Step]:
    """In a run that has observations, or no calls of its own, add the calls that each reply spells out."""
    kinds, is_cline = {step.kind for step in steps}, cline.is_session(steps)
    if "observation" in kinds or ("call" not in kinds and ("result" in kinds or is_cline or any(map(_is_call, steps)))):
        steps = _with_calls(steps, is_cline)
    return cline.with_answers(steps) if is_cline else steps


def _is_call(step: Step) -> bool:
    return step.name == "assistant" and call_text.is_call(step.text)


def _with_calls(steps: Sequence[Step], is_cline: bool) -> list[Step]:
    out = []
    for index, step in enumerate(steps):
        out.append(step)
        end = index + 1
        if step.kind != "say" or step.name != "assistant" or (end < len(steps) and steps[end].kind == "call"):
            continue
        while end < len(steps) and steps[end].name != "assistant":
            end += 1
        answers = [later for later in steps[index + 1 : end] if later.kind in _ANSWERS]
        calls = [call for call in call_text.marked(step.text) if call[0] or _is_call(step)]
        if (is_cline or not calls) and (elements := cline.written_calls(step, answers, index)):
            out += elements if answers else elements + cline.lost_result(elements[0], steps[index + 1 : end])
            continue
        answer = answers[0] if answers and answers[0] is steps[index + 1] else None
        calls = calls or (answer and call_text.bare(step.text)) or _plain_calls(step.text, answered=bool(answer))
        out += [Step("call", name, "", None, arguments(args), step.ts, step.agent, step.line) for name, args in calls]
        # An observation may be a harness's complaint about a reply that had no call.
        if answer and answer.kind == "result" and not calls:
            out.append(Step("damage", "", _UNREAD, line=step.line))
    return out


def _plain_calls(text: str, answered: bool) -> list[call_text.Call]:
    if _CALLING in text and (listed := printed.listed(text.rpartition(_CALLING)[2])):
        calls = [mapping(mapping(call).get("function")) for call in listed]
        return [(text_of(call.get("name")), call.get("arguments")) for call in calls]
    if action := _ACTION.search(text):
        return [(action[1], action[2].strip())]
    if type(commands := mapping(text).get("commands")) is list:
        typed = "".join(text_of(mapping(command).get("keystrokes")) for command in commands)
        return [("bash", {"command": typed})] if typed else []
    # Any reply may quote code, so a block counts as a call only if output came back.
    if answered and (blocks := _FENCE.findall(text)):
        language, command, tag, code = blocks[-1]
        python = tag or language.startswith("py")
        return [("python", {"code": code or command}) if python else ("bash", {"command": command})]
    return []
