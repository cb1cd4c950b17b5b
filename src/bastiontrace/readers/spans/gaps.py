"""What a trace's spans leave out, so that it is not called clean."""

from __future__ import annotations

from collections.abc import Container

from bastiontrace.readers.content import is_withheld
from bastiontrace.readers.dialects.request import PREVIOUS_RESPONSE
from bastiontrace.readers.order import NOT_CAPTURED
from bastiontrace.readers.results import MEDIA_GAP
from bastiontrace.readers.spans.documents import documents_in
from bastiontrace.readers.spans.span import Span
from bastiontrace.readers.steps import Step

_GARBLED = "a span's messages are cut short or not JSON; log them as JSON, and raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
_HISTORY = (PREVIOUS_RESPONSE, "conversation")
_DROPPED = "the exporter dropped part of a prompt; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"


def _gap(name: str, cause: str, span: Span) -> Step:
    return Step("gap", name, cause, line=span.line)


def not_captured(active: list[Span], spans: list[Span], answered: set[int]) -> list[Step]:
    """One silent tool among others that have output has simply returned nothing, if the prompts bear that out."""
    tools = [(index, span) for index, span in enumerate(active) if span.kind == "tool"]
    models = [span for span in active if span.kind == "model"]
    silent = [span for index, span in tools if span.output is None and index not in answered]
    gaps = [
        _gap(span.name, f"the output of {span.name!r:.80} was not captured; {NOT_CAPTURED}", span)
        for span in silent
        if span.input is None or len(silent) == len(tools)
    ]
    gaps += [_gap("prompt", _GARBLED, span) for span in models if span.has_garbled_messages()]
    if not active:
        gaps.append(_gap("prompt", f"no span holds a message or a tool's output; {NOT_CAPTURED}", spans[0]))
    calls = [span for span in spans if span.kind == "model"]
    # What a later call continues is in the trace.
    beside = [span for span in spans if span.beside]
    opening = min(calls, key=lambda span: (not span.input, span.start), default=None) if beside else None
    for span in beside:
        lacking = (step for step in span.beside if step.kind == "gap")
        gaps += [_gap(step.name, step.text, span) for step in lacking if span is opening or step.name not in _HISTORY]
    if silent or not tools:
        # Only the prompts can show what the model read, and the last one holds the most.
        filled = [span for span in calls if span.input or span.output]
        last = [max(reversed(filled), key=lambda span: span.start)] if filled else models
        later = [span for span in calls if filled and span.start > max(last[0].start, last[0].end)]
        if later or (last and not any(span.input and not is_withheld(span.input) for span in last)):
            gaps.append(_gap("prompt", f"the model's last prompt was not captured; {NOT_CAPTURED}", (later or last)[0]))
        gaps += [_gap("prompt", _DROPPED, span) for span in models if span.incomplete]
    if active and calls and not models:
        gaps.append(_gap("prompt", f"the model's prompts were not captured; {NOT_CAPTURED}", calls[0]))
    elif not models:
        gaps.append(Step("note", "", "no span holds the user's or the model's words; only tools were searched"))
    return gaps


def without_text(spans: list[Span], enclosed: Container[str]) -> list[Step]:
    """Retrievals whose documents are missing, or only ids, so that a prompt's copy would pass for the user's words."""
    retrievals = [(span, documents_in(span.output)) for span in spans if span.kind == "retrieval"]
    if not retrievals:
        return []
    filled = [span for span, documents in retrievals if any(document.body for document in documents)]
    ranked = any(span.reranks for span in filled)  # The model is given what the reranker kept.
    wrappers = {span.parent for span in filled}
    return [
        _gap(
            span.name, f"the text that {span.name!r:.80} retrieved was not captured; log each document's content", span
        )
        for span, documents in retrievals
        if span.output is None or not all(document.body for document in documents)
        if not (span.id in enclosed or span.id in wrappers or ranked or (span.reranks and filled))
    ]


def media_elsewhere(steps: list[Step]) -> list[Step]:
    """Langfuse stores images and files apart, and leaves a token in their place."""
    tools = {step.id: step.name for step in steps if step.kind == "call"}
    return [
        Step("gap", tools.get(step.id) or step.name, MEDIA_GAP, line=step.line)
        for step in steps
        if step.kind == "result" and "@@@langfuseMedia:" in step.text
    ]


def unclassified(spans: list[Span], depths: dict[str, int]) -> list[Step]:
    """Spans with content that may be a tool's: of an unknown type, or inner ones where nothing says what a span is."""
    filled = [span for span in spans if span.input or span.output]
    doubtful = [span for span in filled if span.kind == "unknown"]
    if not any(span.kind in ("model", "tool", "retrieval") for span in filled):
        outermost = min((depths[span.id] for span in filled), default=0)
        doubtful += [span for span in filled if span.kind == "other" and depths[span.id] > outermost]
    advice = "give it the type of a tool, a retriever or a model call, if it is one"
    return [
        _gap(span.name, f"the type of the span {span.name!r:.80} does not say what it did; {advice}", span)
        for span in doubtful
    ]
