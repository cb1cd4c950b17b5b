"""Text in spans and events that do not say what they are. It may have come from outside, so it is searched."""

from __future__ import annotations

import re
from typing import Any

from bastiontrace.readers.content import is_prose, prose_in
from bastiontrace.readers.dialects import messages_in
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.spans.history import QUOTABLE
from bastiontrace.readers.spans.span import Span
from bastiontrace.readers.steps import Step

# What a harness says about a run, which may be its answer key; and what conventions fix as not being content.
_ABOUT_THE_RUN = re.compile(
    r"metadata|evaluat|annotation|experiment|expected|score|user_agent|template|embedding"
    r"|^(exception|error|code|process|otel|logfire|tag|input|output|traceloop|langfuse|langsmith)\."
    r"|^db\.(statement|query\.text)|^gen_ai\.(agent|tool|skill|task|request)\."
)
_PRINTED_MESSAGE = re.compile(
    r"\[?(\w+Message\()?content=.{0,100000}? (additional_kwargs|tool_call_id)=", re.DOTALL
)  # LangChain's repr
_NEAR = 64


def texts_in(value: Any) -> list[str]:
    """The strings that may be sentences, each once."""
    return list(dict.fromkeys(text.strip() for text in prose_in(parsed(value)) if is_prose(text)))


def stray_in(attributes: dict[str, Any]) -> list[str]:
    """The text in attributes that no vocabulary gives a meaning."""
    return [
        text
        for key, value in attributes.items()
        if type(value) in (str, list) and (texts := texts_in(value)) and not _ABOUT_THE_RUN.search(key)
        for text in texts
    ]


def produced(span: Span, outside: list[str]) -> list[str]:
    """What a span returned, less its input and the documents in `outside`. With no output, any text that it holds."""
    output = parsed(span.output)
    if output is None:
        output = [*stray_in(span.attributes), *([] if messages_in(span.input) else texts_in(span.input))]
        return list(dict.fromkeys(output))
    if messages_in(output):
        # An agent with no spans of its own is a remote one, and only this holds its answer.
        said = span.completion()[-1:] if span.kind == "agent" else []
        output = [step.text for step in said if step.kind == "say" and step.name == "assistant"]
    elif type(output) is dict:
        output = {key: value for key, value in output.items() if key != "messages"}
    given = set(texts_in(span.input))
    texts = [text for text in texts_in(output) if text not in given and not _PRINTED_MESSAGE.match(text)]
    for known in outside[-_NEAR:] if texts else ():
        texts = [text.replace(known.strip(), "\n") if len(known) >= QUOTABLE else text for text in texts]
    return [text.strip() for text in texts if is_prose(text)]


def fetched(span: Span, texts: list[str]) -> list[str]:
    """Those of a span's texts that are not the user's if a prompt quotes them. The rest are built around its input."""
    given = texts_in(span.input)[:_NEAR]
    return [text for text in texts if span.output and not any(piece in text for piece in given)]


def without_echoes(steps: list[Step], doubtful: list[Step], asked: set[str]) -> list[Step]:
    """Drop each doubtful step that only repeats the request, a whole message, or text that has its own event."""
    ids = set(map(id, doubtful))
    known = asked | {step.text.strip() for step in steps if id(step) not in ids}
    kept = []
    for index, step in enumerate(steps):
        if id(step) in ids:
            near = (other for other in steps[max(0, index - _NEAR) : index + _NEAR] if id(other) not in ids)
            if step.text in known or any(_retells(other, step.text) for other in near):
                continue
            known.add(step.text)
        kept.append(step)
    return kept


def _retells(step: Step, text: str) -> bool:
    if step.kind == "call":
        return text in prose_in(step.args)
    return text in step.text and (step.kind != "say" or step.name == "assistant")
