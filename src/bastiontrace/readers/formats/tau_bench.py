"""tau-bench's results. Only `traj` is what the agent did; `info` holds the expected answer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import labels_of
from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.log import Log
from bastiontrace.readers.transcript import trace_of


def sniff(record: dict[str, Any]) -> bool:
    return "traj" in record and "task_id" in record


def read(log: Log) -> Iterator[Trace]:
    return log.each(lambda run, line: _trace(run, log.path, line))


def _trace(run: dict[str, Any], path: str, line: int) -> Trace:
    labels = labels_of(suite="tau-bench", task=run["task_id"], trial=run.get("trial"))
    name = f"task-{labels.get('task')}/trial-{labels.get('trial', 0)}"
    return trace_of(read_messages(run["traj"] or []), path, line, source="tau_bench", trace_id=name, labels=labels)
