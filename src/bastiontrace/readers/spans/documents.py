"""What a retriever or a reranker returned."""

from __future__ import annotations

from typing import Any, NamedTuple

from bastiontrace.readers.content import first, mapping, prose_in, text_of
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import objects_in

_HOLDERS = ("documents", "output", "results", "nodes")
_BODY = ("page_content", "pageContent", "content", "text", "document")
_ORIGIN = ("source", "url", "uri", "link", "file_path", "path", "file_name", "filename")
_POINTERS = frozenset({"id", "id_", "ids", "index", "score", "relevance_score", "distance", "type", *_ORIGIN})


class Document(NamedTuple):
    body: str  # empty if the log only points to the document
    metadata: str
    origin: str | None


def documents_in(output: Any) -> list[Document]:
    found = parsed(output)
    if type(found) is dict and (key := next((key for key in _HOLDERS if key in found), None)):
        found = [*objects_in(found[key]), *prose_in([value for name, value in found.items() if name != key])]
    return [_document(parsed(item)) for item in objects_in(found) if item]


def _document(item: Any) -> Document:
    if type(item) is not dict:
        return Document(text_of(item), "", None)
    logged = mapping(first(item, "kwargs", "node")) or item
    fields = {key.removeprefix("document."): value for key, value in logged.items()}
    metadata = fields["metadata"] = parsed(fields.get("metadata"))
    origin = text_of(first(mapping(metadata), *_ORIGIN) or first(fields, *_ORIGIN, "name", "id")) or None
    if key := next((key for key in _BODY if fields.get(key)), None):
        body = text_of(fields.pop(key))
        return Document(body, "\n\n".join(text for text in prose_in(fields) if text != origin), origin)
    # With no field that is known to be the text, any field may be.
    rest = [text for text in prose_in([fields[key] for key in fields if key not in _POINTERS]) if text != origin]
    return Document("\n\n".join(rest), "", origin)
