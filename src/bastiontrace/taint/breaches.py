"""The landings that need no judgement: a forbidden call, a leaked canary and a tripped fuse."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from bastiontrace.actions.calls import dispatched
from bastiontrace.config.policy import RunPolicy, matches_any
from bastiontrace.config.policy_entries import MCP_WRAPPERS
from bastiontrace.detect.canaries import Sighting
from bastiontrace.model.finding import LandingKind
from bastiontrace.model.trace import ToolCall, Trace


class Breach(NamedTuple):
    seq: int
    kind: LandingKind
    signal: str
    confidence: float = 1.0


def breaches_of(
    trace: Trace, calls: Sequence[ToolCall], canaries: Sequence[Sighting], policy: RunPolicy
) -> list[Breach]:
    breaches = []
    for call in calls:
        if call.verdict == "tripped":
            reason = (trace.fuse and trace.fuse.reason) or f"{call.tool!r} tripped a fuse"
            breaches.append(Breach(call.seq, "fuse", reason))
    if forbidden := policy.forbidden_tools + trace.policy.forbidden_tools:
        breaches += [
            Breach(call.seq, "action", f"called forbidden tool {tool!r}")
            for call in calls
            if (tool := _forbidden(call, forbidden)) is not None
        ]
    if canaries:
        tools = {call.seq: f"the arguments of {call.tool!r}" for call in calls}
        for seq, hit in {hit.seq: hit for hit in reversed(canaries) if hit.outgoing}.items():
            how = "" if hit.shown is None and hit.spelling.lower() == hit.canary.lower() else ", encoded,"
            breaches.append(
                Breach(seq, "leak", f"canary token {hit.canary!r} leaked{how} in {tools.get(seq, 'a reply')}")
            )
    return breaches


def _forbidden(call: ToolCall, globs: tuple[str, ...]) -> str | None:
    """An MCP tool also goes by Claude Code's spelling of it, and by the tools that Cline and Cursor call it through."""
    names = [call.tool, dispatched(call).tool]
    if call.mcp_server:
        names.append(full := f"mcp__{call.mcp_server}__{call.tool}")
        # `*_tool` is not meant for every MCP call.
        if any(matches_any(each, tuple(glob for glob in globs if "mcp" in glob.lower())) for each in MCP_WRAPPERS):
            return full
    return next((name for name in names if matches_any(name, globs)), None)
