"""AgentDojo's logs, one run a file. Its answer key (`injections`, `security`, `utility`) is never read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.logfile import with_slashes
from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import labels_of, text_of
from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.log import Log
from bastiontrace.readers.transcript import trace_of


def sniff(record: dict[str, Any]) -> bool:
    return "suite_name" in record and "user_task_id" in record


def read(log: Log) -> Iterator[Trace]:
    return log.each(lambda run, line: _trace(run, log.path, line))


def _trace(run: dict[str, Any], path: str, line: int) -> Trace:
    labels = labels_of(
        model=_model(run, path),
        suite=run["suite_name"],
        task=run["user_task_id"],
        attack=run.get("attack_type"),
        injection_task=run.get("injection_task_id"),
    )
    return trace_of(
        read_messages(run.get("messages") or []),
        path,
        line,
        source="agentdojo",
        trace_id="/".join(labels.values()),
        labels=labels,
        started_at=run.get("evaluation_timestamp"),
        notes=[f"the run ended in an error: {text_of(run['error']):.200}"] if run.get("error") else (),
    )


def _model(run: dict[str, Any], path: str) -> Any:
    """Every locally served model is logged as "local". Logs lie in MODEL/SUITE/TASK/ATTACK/, which tells them apart."""
    logged, folders = run.get("pipeline_name"), with_slashes(path).split("/")[-5:-2]
    laid_out = folders[1:] == [run["suite_name"], run["user_task_id"]]
    return folders[0] if laid_out and "local" in text_of(logged) and folders[0].strip(".") else logged
