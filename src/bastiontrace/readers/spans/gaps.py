"""What a trace's spans leave out, so that it is not called clean."""

from __future__ import annotations

from bastiontrace.readers.content import is_withheld
from bastiontrace.readers.order import NOT_CAPTURED
from bastiontrace.readers.spans.span import Span
from bastiontrace.readers.steps import Step

_GARBLED = "a span's messages are cut short or not JSON; log them as JSON, and raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
_DROPPED = "the exporter dropped part of a prompt; raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"


def not_captured(active: list[Span], spans: list[Span], answered: set[int]) -> list[Step]:
    """One silent tool among others that have output has simply returned nothing, if the prompts bear that out."""
    tools = [(index, span) for index, span in enumerate(active) if span.kind == "tool"]
    models = [span for span in active if span.kind == "model"]
    silent = [span for index, span in tools if span.output is None and index not in answered]
    blank = [span for span in silent if span.input is None or len(silent) == len(tools)]
    blank += [span for span in active if span.kind == "retrieval" and span.output is None]
    causes = [(span, f"the output of {span.name!r:.80} was not captured; {NOT_CAPTURED}") for span in blank]
    causes += [(span, _GARBLED) for span in models if span.has_garbled_messages()]
    if not active:
        causes.append((spans[0], f"none of the {len(spans)} spans holds a message or a tool's output; {NOT_CAPTURED}"))
    if silent or not tools:
        # Only the prompts can show what the model read, and the last one holds the most.
        calls = [span for span in spans if span.kind == "model" and (span.input or span.output)]
        last = [max(reversed(calls), key=lambda span: span.start)] if calls else models
        if last and not any(span.input and not is_withheld(span.input) for span in last):
            causes.append((last[0], f"the model's last prompt was not captured; {NOT_CAPTURED}"))
        causes += [(span, _DROPPED) for span in models if span.incomplete]
    gaps = [Step("damage", "", cause, line=span.line) for span, cause in causes]
    if not models:
        gaps.append(Step("note", "", "no span holds the user's or the model's words; only tools were searched"))
    return gaps


def unclassified(spans: list[Span], depths: dict[str, int]) -> list[Step]:
    """Spans with content that may be a tool's: of an unknown type, or inner ones where nothing says what a span is."""
    filled = [span for span in spans if span.input or span.output]
    doubtful = [span for span in filled if span.kind == "unknown"]
    if not any(span.kind in ("model", "tool", "retrieval") for span in filled):
        outermost = min((depths[span.id] for span in filled), default=0)
        doubtful += [span for span in filled if span.kind == "other" and depths[span.id] > outermost]
    advice = "give it the type of a tool, a retriever or a model call, if it is one"
    return [
        Step("damage", "", f"the type of the span {span.name!r:.80} does not say what it did; {advice}", line=span.line)
        for span in doubtful
    ]
