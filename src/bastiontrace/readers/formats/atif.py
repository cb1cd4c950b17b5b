"""Harbor's Agent Trajectory Interchange Format."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import first, labels_of, mapping, text_of, time_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import read_messages
from bastiontrace.readers.log import Log, objects_in
from bastiontrace.readers.results import result_steps
from bastiontrace.readers.spans.untyped import texts_in
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.subagents import Thread, joined
from bastiontrace.readers.transcript import trace_of

_RESULT_BOOKKEEPING = ("source_call_id", "tool_call_id", "subagent_trajectory_ref", "extra")
_STEP_FIELDS = frozenset(
    {
        *("step_id", "timestamp", "source", "message", "tool_calls", "observation", "is_copied_context"),
        *("model_name", "reasoning_effort", "reasoning_content", "metrics", "llm_call_count", "extra"),
    }
)
_OWN = ("say", "result", "observation")
_NO_ANSWER = "a subagent's answer is only in its own file; log it as the result's content, or embed its trajectory"


def sniff(record: dict[str, Any]) -> bool:
    if "schema_version" not in record or type(record.get("steps")) is not list:
        return False
    return "agent" in record or text_of(record["schema_version"]).upper().startswith("ATIF")


def read(log: Log) -> Iterator[Trace]:
    return log.each(lambda trajectory, line: _trace(trajectory, log.path, line))


def _trace(trajectory: dict[str, Any], path: str, line: int) -> Trace:
    root, *others = _threads(trajectory, None, "0")
    agent = mapping(trajectory.get("agent"))
    follows = trajectory.get("continued_trajectory_ref")
    return trace_of(
        joined(root, others),
        path,
        line,
        source="atif",
        trace_id=first(trajectory, "trajectory_id", "session_id"),
        labels=labels_of(model=agent.get("model_name"), agent=agent.get("name")),
        notes=[f"the run goes on in {text_of(follows):.200}, which is a trace of its own"] if follows else (),
    )


def _threads(trajectory: dict[str, Any], parent: str | None, key: str) -> Iterator[Thread]:
    agent = mapping(trajectory.get("agent"))
    embedded = {text_of(child.get("trajectory_id")) for child in trajectory.get("subagent_trajectories") or ()}
    steps = definitions(agent.get("tool_definitions"))
    steps += [step for entry in trajectory["steps"] for step in _steps(entry, embedded)]
    yield Thread(key, text_of(agent.get("name")) or "main", parent, steps)
    for number, child in enumerate(trajectory.get("subagent_trajectories") or ()):
        yield from _threads(child, key, f"{key}.{number}")


def _steps(entry: Any, embedded: set[str]) -> list[Step]:
    if type(entry) is not dict:
        return [Step("damage", "", "a step is not a JSON object; mend or remove it")]
    message = {"role": entry.get("source"), "content": entry.get("message"), "tool_calls": entry.get("tool_calls")}
    steps = read_messages(message)
    called = bool(entry.get("tool_calls"))
    observation = entry.get("observation") or []
    for result in objects_in(mapping(observation).get("results", observation) or []):
        fields = result if type(result) is dict else {"content": result}
        content = [value for key, value in fields.items() if key not in _RESULT_BOOKKEEPING and value is not None]
        call_id = text_of(first(fields, "source_call_id", "tool_call_id")) or None
        references = map(mapping, objects_in(fields.get("subagent_trajectory_ref") or []))
        if content:
            for step in result_steps("", content, call_id):
                step.kind = "observation" if step.kind == "result" and not called else step.kind
                steps.append(step)
        elif called and any(text_of(reference.get("trajectory_id")) not in embedded for reference in references):
            steps.append(Step("gap", "subagent", _NO_ANSWER))
    if unknown := texts_in([value for key, value in entry.items() if key not in _STEP_FIELDS]):
        steps.append(Step("context", "unknown", "\n\n".join(unknown)))
    if entry.get("is_copied_context"):
        # The agent read these again, but did them in the earlier file.
        steps = [
            Step("memory", "", step.text) if step.kind in _OWN and step.name not in ("user", "system") else step
            for step in steps
            if step.text
        ]
    return stamped(steps, time_of(entry.get("timestamp")))
