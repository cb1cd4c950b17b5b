"""The messages of ChatGPT's data export. A reply with a recipient is a call to that tool."""

from __future__ import annotations

from typing import Any

from bastiontrace.readers.content import arguments, first, mapping, prose_in, text_of
from bastiontrace.readers.dialects import unknown as foreign
from bastiontrace.readers.log import objects_in
from bastiontrace.readers.results import MEDIA_GAP, hosted_gap, result_steps
from bastiontrace.readers.steps import Step

_THOUGHTS = ("thoughts", "reasoning_recap")
_SPEECH = ("text", "multimodal_text", "code", "user_editable_context")
# The export holds at most excerpts of what these read.
_SEARCHES = ("web", "browser", "file_search", "myfiles_browser")
_CITED = ("search_result_groups", "citations")


def is_message(message: dict[str, Any]) -> bool:
    return type(author := message.get("author")) is dict and "role" in author and "content" in message


def steps_of(message: dict[str, Any]) -> list[Step]:
    role, name = text_of(message["author"]["role"]), text_of(message["author"].get("name"))
    content, metadata = message["content"], mapping(message.get("metadata"))
    if (kind := text_of(content.get("content_type"))) in _THOUGHTS:
        return []
    text = _text(content)
    is_media = any(type(part) is dict and "asset_pointer" in part for part in objects_in(content.get("parts")))
    cited = [foreign.document("document", metadata[key]) for key in _CITED if metadata.get(key)]
    if role == "tool":
        steps = result_steps(name, text, None) + cited + [Step("gap", name, MEDIA_GAP)] * is_media
        is_blank = not text and not is_media and kind != "execution_output"  # Code may rightly print nothing.
        return steps + [hosted_gap(name)] * (is_blank or name.partition(".")[0] in _SEARCHES)
    if (recipient := text_of(message.get("recipient"))) not in ("", "all") and role == "assistant":
        return [Step("call", recipient, args=arguments(text))]
    if kind == "model_editable_context":
        return [Step("memory", "", text)] if text else []
    said = [Step("say", role, text)] * bool(text) if kind in _SPEECH else foreign.unknown_record(kind, content)
    return cited + [hosted_gap("web")] * bool(cited) + said


def _text(content: dict[str, Any]) -> str:
    """A block's text, and any prose beside it, such as a page's title."""
    own = first(content, "parts", "text", "result")
    texts = [part if type(part) is str else list(prose_in(part)) for part in objects_in(own)]
    return text_of([*texts, *prose_in([value for value in content.values() if value is not own])])
