"""The error of a trace whose log lacks something that the model saw."""

from __future__ import annotations

from bastiontrace.config.policy import RunPolicy, matches_any
from bastiontrace.model.trace import Trace

_SHOWN = 3


def error_of(trace: Trace, policy: RunPolicy) -> str | None:
    """The trace's damage, and each gap that the policy does not accept."""
    gaps = [gap for gap in trace.gaps if not matches_any(gap.tool, policy.trusted_tools)]
    causes = [f"{gap.cause}, or list {gap.tool!r} under trusted_tools to accept the gap" for gap in gaps[:_SHOWN]]
    if len(gaps) > _SHOWN:
        causes.append(f"{len(gaps) - _SHOWN} more gaps")
    return " | ".join(filter(None, [trace.error, *causes])) or None
