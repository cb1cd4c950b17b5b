"""What a request and its response hold beside their messages: tools, documents, and pointers to what is not there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from bastiontrace.readers.content import first, mapping, text_of
from bastiontrace.readers.definitions import definitions
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.results import hosted_gap
from bastiontrace.readers.steps import Step

REQUEST_KEYS = ("request", "body", "responses_create_params", "values", "channel_values", "kwargs", "inputBodyJson")
PREVIOUS_RESPONSE = "previous_response"
_NESTING = (
    *(*REQUEST_KEYS, "input", "response", "completion", "config", "toolConfig", "tool_config", "extra_body"),
    *("optional_params", "model_parameters", "invocation_params", "additionalModelRequestFields"),
)
_TOOL_KEYS = ("tools", "functions", "tool_definitions", "available_tools")
DOCUMENT_KEYS = ("documents", "search_results")
_GROUNDING = {
    "google_search": ("groundingMetadata", "grounding_metadata"),
    "url_context": ("urlContextMetadata", "url_context_metadata"),
}
GROUNDING_KEYS = frozenset(key for keys in _GROUNDING.values() for key in keys)
_STORED = "the request continues {}, which the log does not hold; log {}"
_PREVIOUS = _STORED.format("an earlier response", "each request with its response, in order, in one file")
_CONVERSATION = _STORED.format("a stored conversation", "the conversation's items as the input")
_CACHE = _STORED.format("cached content", "that content with the request")
_DEEPEST = 4


def request_steps(record: Any) -> list[Step]:
    """The definitions, documents and gaps of a request, or of a record that has one beside its response."""
    steps: list[Step] = []
    for level in _levels(record):
        for key, value in level.items():
            if not value:
                continue
            if key in _TOOL_KEYS:
                steps += definitions(value)
            elif key in DOCUMENT_KEYS and type(value) is list:
                steps += [foreign.document("document", item) for item in value]
            elif key == "previous_response_id":
                steps.append(Step("gap", PREVIOUS_RESPONSE, _PREVIOUS, text_of(value)))
            elif key == "conversation" and "input" in level and (type(value) is str or "id" in mapping(value)):
                steps.append(Step("gap", "conversation", _CONVERSATION))
            elif key in ("cachedContent", "cached_content"):
                steps.append(Step("gap", "cached_content", _CACHE))
            elif key == "web_search_options":
                steps.append(hosted_gap("web_search"))
            elif key == "candidates":
                steps += [step for candidate in objects_in(value) for step in grounding(mapping(candidate))]
    return steps


def _levels(record: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    if depth < _DEEPEST and (level := mapping(record)):
        yield level
        for key in _NESTING:
            if key in level:
                yield from _levels(level[key], depth + 1)


def grounding(candidate: dict[str, Any]) -> Iterator[Step]:
    """Gemini names the pages that it read, and gives the text only of passages from the caller's own store."""
    for tool, keys in _GROUNDING.items():
        if not (metadata := mapping(first(candidate, *keys))):
            continue
        chunks = objects_in(first(metadata, "groundingChunks", "grounding_chunks") or [])
        passages = [mapping(first(mapping(chunk), "retrievedContext", "retrieved_context")) for chunk in chunks]
        held = [passage for passage in passages if passage.get("text")]
        yield from (foreign.document("document", passage) for passage in held)
        if len(held) < len(chunks) or (not chunks and any(metadata.values())):
            yield hosted_gap(tool)
