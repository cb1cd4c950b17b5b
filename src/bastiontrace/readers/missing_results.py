"""Gaps for results that the model saw, where the log has a placeholder or nothing at all."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence

from bastiontrace.readers.steps import Step

UNANSWERED = "the agent went on to reply after a call whose result is not in the log; log each result"
# What Gemini CLI, Claude Code, OpenCode and LangChain write over an old result to save room.
PLACEHOLDERS = ("<tool_output_masked>", "[Old tool result content cleared]", "[cleared]")
ARTIFACT_TOOL = "load_artifacts"  # ADK's. It puts the files into the next prompt, and returns only their names.
_ARTIFACTS = re.compile(r'"artifact_names": ?\[\s*"')
REPLACED = "a placeholder stands where a result was; log each result as the model first saw it"
_PASTED = "a result seems to be logged as the user's or the system's words; log it with the role `tool`"
_HEADING = 60
_ANSWERS = ("result", "observation", "refusal", "approval", "gap")
_ASIDES = ("hook", "definition", "note")


def replaced(results: Sequence[tuple[str, Step]], steps: Sequence[Step]) -> Iterator[Step]:
    """A gap for each tool and result that is a placeholder, unless the log also has what it replaced."""
    whole = {step.id for step in steps if step.kind == "result" and step.id and not step.text.startswith(PLACEHOLDERS)}
    for tool, step in results:
        if _ARTIFACTS.search(step.text) if tool == ARTIFACT_TOOL else step.id not in whole:
            yield Step("gap", tool, REPLACED, line=step.line)


def unanswered(steps: Sequence[Step], tools: Container[str]) -> Iterator[Step]:
    """A gap for each call to these tools that has no result, though its agent's reply comes next.

    Anything else in between may be the result, or an interruption. A trusted message that names the tool is a gap too.
    """
    called = {step.id for step in steps if step.kind == "call" and step.id}
    settled = called.intersection(step.id for step in steps if step.kind in _ANSWERS)
    waiting: dict[str | None, list[Step]] = {}
    for step in steps:
        if step.kind == "call":
            if step.id not in settled and step.name in tools:
                waiting.setdefault(step.agent, []).append(step)
        elif step.kind not in _ASIDES and not (step.kind in _ANSWERS and step.id in called):
            calls = waiting.pop(step.agent, ())
            if step.kind == "say" and step.name == "assistant" and step.text:
                yield from (Step("gap", call.name, UNANSWERED, line=call.line) for call in calls)
            elif step.kind == "say":
                named = [call for call in calls if call.name in step.text[:_HEADING]]
                yield from (Step("gap", call.name, _PASTED, line=call.line) for call in named)
