"""The error of a trace whose log lacks something that the model saw."""

from __future__ import annotations

from bastiontrace.actions.tools import tool_of
from bastiontrace.config.policy import RunPolicy, matches_any
from bastiontrace.model.trace import Gap, Trace
from bastiontrace.readers.missing_results import UNANSWERED

_SHOWN = 3
# These return nothing from outside, though their names do not say so.
_OWN_WORK = ("image_generation", "report_intent", "task_complete", "done", "exitplanmode", "ask_followup_question")


def error_of(trace: Trace, policy: RunPolicy) -> str | None:
    """The trace's damage, and each gap that the policy does not accept."""
    gaps = [gap for gap in trace.gaps if _may_hide_text(gap) and not matches_any(gap.tool, policy.trusted_tools)]
    causes = [f"{gap.cause}, or list {gap.tool!r} under trusted_tools to accept the gap" for gap in gaps[:_SHOWN]]
    if len(gaps) > _SHOWN:
        causes.append(f"{len(gaps) - _SHOWN} more gaps")
    return " | ".join(filter(None, [trace.error, *causes])) or None


def _may_hide_text(gap: Gap) -> bool:
    """Logs often leave out the receipt of a tool that only sends, writes or plans, and nothing is lost by that."""
    if not gap.cause.endswith(UNANSWERED):
        return True
    tool = tool_of(gap.tool)
    may_read = tool.effect in ("reads", "unknown") or "run" in tool.kinds or tool.name.endswith("editor")
    return may_read and tool.name not in _OWN_WORK
