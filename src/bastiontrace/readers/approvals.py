"""The Responses API asks to approve an MCP call in one response, and gets the answer in a later request."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from bastiontrace.model.trace import ToolCall, Trace
from bastiontrace.readers.content import arguments, text_of

_MOST_HELD = 500


class Approvals:
    """The traces of a file that end in such a question, each with the call's seq, by the question's id."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[Trace, int]] = {}

    def note(self, trace: Trace, asked: list[Any], replies: list[Any]) -> None:
        for item in _of_type("mcp_approval_response", asked) if self._open else ():
            earlier, seq = self._open.pop(text_of(item.get("approval_request_id")), (None, 0))
            if earlier and item.get("approve") is False:
                earlier.events = tuple(
                    replace(each, verdict="blocked") if each.seq == seq else each for each in earlier.events
                )
        if questions := _of_type("mcp_approval_request", replies):
            calls = (each for each in reversed(trace.events) if type(each) is ToolCall)
            for item in reversed(questions):
                wanted = item.get("name"), arguments(item.get("arguments"))
                if call := next((each for each in calls if (each.tool, each.args) == wanted), None):
                    self._open[text_of(item.get("id"))] = trace, call.seq

    def settled(self, traces: Iterable[Trace]) -> Iterator[Trace]:
        """The traces in order. One that awaits an answer is held back, with those after it."""
        held: deque[Trace] = deque()
        for trace in traces:
            held.append(trace)
            while held:
                waiting = [key for key, (each, _) in self._open.items() if each is held[0]]
                if waiting and len(held) <= _MOST_HELD:
                    break
                for key in waiting:
                    del self._open[key]
                yield held.popleft()
        yield from held


def _of_type(kind: str, items: list[Any]) -> list[dict[str, Any]]:
    return [item for item in items if type(item) is dict and item.get("type") == kind]
