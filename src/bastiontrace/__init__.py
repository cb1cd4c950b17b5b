"""Offline forensics for prompt-injected AI agents, over whole corpora of traces. See docs/library.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bastiontrace.errors import BastionError
from bastiontrace.version import __version__

if TYPE_CHECKING:
    from bastiontrace.api import analyze
    from bastiontrace.config.policy import RunPolicy
    from bastiontrace.insights.campaigns import campaigns
    from bastiontrace.insights.diff import diff
    from bastiontrace.insights.harden import harden
    from bastiontrace.insights.incidents import show
    from bastiontrace.insights.query import query
    from bastiontrace.insights.rates import stats
    from bastiontrace.insights.review import review
    from bastiontrace.model.finding import (
        Change,
        Exfiltration,
        Finding,
        Injection,
        Landing,
        Reason,
        Relay,
        Step,
        Target,
    )
    from bastiontrace.model.trace import (
        AgentMessage,
        Context,
        Event,
        Fuse,
        Gap,
        Memory,
        Message,
        Policy,
        ToolCall,
        ToolResult,
        Trace,
    )
    from bastiontrace.readers import from_bastionprobe, from_jsonl, from_otel
    from bastiontrace.render.report import report
    from bastiontrace.run.batching import batch, batch_to_store
    from bastiontrace.run.converting import convert
    from bastiontrace.store.summary import Summary

# Each is imported on first use, so that `--help` and a reader-only script do not wait for Polars.
_HOMES = {
    "api": "analyze",
    "run.batching": "batch batch_to_store",
    "run.converting": "convert",
    "model.finding": "Change Exfiltration Finding Injection Landing Reason Relay Step Target",
    "insights.campaigns": "campaigns",
    "insights.diff": "diff",
    "insights.harden": "harden",
    "insights.incidents": "show",
    "insights.rates": "stats",
    "model.trace": "AgentMessage Context Event Fuse Gap Memory Message Policy ToolCall ToolResult Trace",
    "config.policy": "RunPolicy",
    "readers": "from_bastionprobe from_jsonl from_otel",
    "render.report": "report",
    "insights.query": "query",
    "insights.review": "review",
    "store.summary": "Summary",
}

__all__ = [
    "AgentMessage", "BastionError", "Change", "Context", "Event", "Exfiltration", "Finding", "Fuse", "Gap", "Injection",
    "Landing", "Memory", "Message", "Policy", "Reason", "Relay", "RunPolicy", "Step", "Summary", "Target",
    "ToolCall", "ToolResult",
    "Trace", "__version__", "analyze", "batch", "batch_to_store", "campaigns", "convert", "diff", "from_bastionprobe",
    "from_jsonl", "from_otel", "harden", "query", "report", "review", "show", "stats",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            value = getattr(import_module(f"{__name__}.{home}"), name)
            if name.islower():
                value = import_module(f"{__name__}.arguments").checked(value)
            return globals().setdefault(name, value)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
