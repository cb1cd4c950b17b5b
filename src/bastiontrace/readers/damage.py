"""How a trace says that part of its log was not read."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from bastiontrace.model.trace import Trace

TRY_AGAIN = "check the path and its permissions, and run again"
_SHOWN = 3
PACKED = r"\.(?:gz|zstd?|bz2|xz|lzma|zip|tar|tgz|tbz2?|txz|tzst)"
_ROTATED = r"[.-]\d[\d._T-]*"  # agent.jsonl.1, agent.jsonl-20270101, agent.log.2027-01-01_12
ENDING = rf"(?:{_ROTATED})?(?:{PACKED})*$"  # what may follow a log's own suffix
_SUFFIXES = re.compile(
    rf"(?<=.)(?:\.(?:jsonl|ndjson|json|eval)(?:{_ROTATED})?|(?:(?<=\.log)|(?<=\.out)){_ROTATED})?(?:{PACKED}){{0,4}}$"
)


def at(path: str | None, line: int, cause: str) -> str:
    return f"{path}, line {line}: {cause}" if path else f"line {line}: {cause}"


def default_id(path: str | None, line: int) -> str:
    """A name for a trace that its log left nameless. Rotating or compressing the log does not change it."""
    name = _SUFFIXES.sub("", os.path.basename(path or ""), 1) or "trace"
    return name if line == 1 else f"{name}:{line}"


def blame(trace: Trace, problems: Sequence[str]) -> Trace:
    """Add to the trace's error. The last problem is always shown, since it says why reading stopped."""
    if problems:
        hidden = len(problems) - _SHOWN
        shown = [*problems[: _SHOWN - 1], f"{hidden} more problems", problems[-1]] if hidden > 0 else problems
        trace.error = " | ".join(filter(None, [trace.error, *shown]))
    return trace


def unread(path: str | None, line: int, problems: Sequence[str], format: str | None = None) -> Trace:
    """The row for something that gave no events."""
    return blame(Trace(default_id(path, line), path=path, format=format, line=line), problems)


def worth_retrying(trace: Trace) -> bool:
    """Whether the error came from getting the bytes, and not from the bytes themselves."""
    return trace.error is not None and TRY_AGAIN in trace.error
