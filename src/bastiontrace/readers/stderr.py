"""Plain text on a container's standard error. Most is noise, but the model may have read it, so it is searched."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

from bastiontrace.model.trace import Context, Trace
from bastiontrace.readers.damage import at, blame
from bastiontrace.readers.unknown import shows_a_sign

_TRANSCRIPT = "standard error holds a transcript as plain text; log its messages and calls as JSON"


def with_stderr(traces: Iterator[Trace], waiting: deque[tuple[int, bytes]]) -> Iterator[Trace]:
    """Each trace with what was printed up to its last line. The last one takes the rest."""
    trace = next(traces, None)
    while trace is not None:
        following = next(traces, None)
        end, lines = max(trace.event_lines, default=trace.line), []
        while waiting and (following is None or waiting[0][0] <= end):
            lines.append(waiting.popleft())
        yield _with_lines(trace, lines) if lines else trace
        trace = following


def _with_lines(trace: Trace, lines: list[tuple[int, bytes]]) -> Trace:
    """The text comes last: nothing says that a call followed from it, and the events keep their seqs."""
    start, texts = lines[0][0], dict.fromkeys(text for _, text in lines)
    seq = trace.events[-1].seq + 1 if trace.events else 0
    text = b"\n".join(texts).decode(errors="replace")
    trace.events = (*trace.events, Context(seq, "stderr", text, origin="standard error"))
    trace.event_lines = trace.event_lines and [*trace.event_lines, start]
    return blame(trace, [at(trace.path, start, _TRANSCRIPT)] if shows_a_sign(texts) else ())
