"""The steps in a smolagents agent's memory."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import mapping, text_of
from bastiontrace.readers.dialects import parts
from bastiontrace.readers.results import MEDIA_GAP
from bastiontrace.readers.steps import Step


def is_step(step: Any) -> bool:
    return type(step) is dict and ("task_images" in step or "model_output_message" in step)


def steps_of(step: dict[str, Any]) -> list[Step]:
    if "task" in step:
        return parts.said("user", text_of(step["task"]))
    reply = mapping(step.get("model_output_message"))
    text = text_of(step.get("model_output") or reply.get("content"))
    # A step in which a tool raised has its calls only in the reply.
    calls = [parts.call(call) for call in step.get("tool_calls") or reply.get("tool_calls") or ()]
    steps = (parts.said("assistant", text) if text else []) + calls
    seen = text_of([step.get("observations"), mapping(step.get("error")).get("message")])
    is_final = step.get("is_final_answer")
    if is_final or len(calls) > 1:  # The model reads nothing after its answer, and one text for all calls.
        steps += [Step("result", call.name, id=call.id) for call in calls]
    if is_final:
        steps.append(Step("say", "assistant", text_of(step.get("action_output"))))
    elif seen or calls:
        steps.append(Step("result" if len(calls) == 1 else "context", "" if len(calls) == 1 else "observation", seen))
    return [*steps, Step("gap", "", MEDIA_GAP)] if step.get("observations_images") else steps
