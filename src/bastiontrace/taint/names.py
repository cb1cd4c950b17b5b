"""The names that a log gives for the ids in a call, and the page that a browser was at."""

from __future__ import annotations

import re

from bastiontrace.actions.calls import Call
from bastiontrace.attribute.texts import Text
from bastiontrace.attribute.timeline import Timeline
from bastiontrace.detect.events import CALL, OUTSIDE
from bastiontrace.detect.origins import origin_of
from bastiontrace.detect.terms import name_parts, stem, stems

_TYPING = frozenset(["type", "fill", "input", "enter"])
_ON_A_PAGE = _TYPING | {"click", "dblclick", "select", "check", "press"}
# Tools call one kind of record by any of these words.
_ALIKE = (stems(["file", "document", "doc", "attachment", "drive", "folder"]), stems(["mail", "email", "inbox"]))
_OPAQUE = re.compile(r"[0-9]")  # An id in words names itself.
_ID = stem("id")
_REACH, _MOST_IDS, _LONGEST_ADDRESS = 50, 6, 200


def is_typing(call: Call) -> bool:
    return not _TYPING.isdisjoint(call.tool.name.split("_"))


def names_in(call: Call, row: int, timeline: Timeline) -> dict[str, str]:
    """By id, the name of each record or the label of each element that a tool is given."""
    ids = [each for each in call.action.arguments if each.role == "id" and _OPAQUE.search(each.text)][:_MOST_IDS]
    if not ids or call.is_script:
        return {}
    rows = [at for at in range(row - 1, max(row - _REACH, -1), -1) if timeline.voices[at] == OUTSIDE]
    is_element = not _ON_A_PAGE.isdisjoint(call.tool.name.split("_"))
    names = {}
    for each in ids:
        nouns = stems(name_parts(each.name)[:-1]) - {_ID} or call.tool.objects
        nouns = nouns.union(*[words for words in _ALIKE if words & nouns])
        # Each page numbers its elements afresh, and mails and files may be numbered alike.
        for at in rows[:1] if is_element else rows:
            is_sure = is_element or not each.text.isdigit() or _shows(nouns, at, timeline)
            if is_sure and (name := _name(each.text, timeline.texts[at])):
                names[each.text] = name
                break
    return names


def with_name(id: str, names: dict[str, str]) -> str:
    return f'{id} "{names[id]}"' if id in names else id


def _shows(nouns: frozenset[str], row: int, timeline: Timeline) -> bool:
    call = timeline.call_behind(row)
    return call is not None and not nouns.isdisjoint(call.tool.objects)


def _name(id: str, text: Text) -> str | None:
    """In the log's own case, or a secret in it would not be masked."""
    if not (lower := text.name_of(id.lower())):
        return None
    name = text.text[(at := text.lowered().find(lower)) : at + len(lower)]
    return name if name.lower() == lower else None


def without_query(address: str) -> str:
    return address.partition("?")[0][:_LONGEST_ADDRESS]


def page_before(row: int, timeline: Timeline) -> str | None:
    """The address that the browser last reported, or was last sent to."""
    for at in range(row - 1, max(row - _REACH, -1), -1):
        if timeline.voices[at] == OUTSIDE and (page := page_at(at, timeline)):
            return page
        if timeline.voices[at] == CALL and (action := timeline.call(at).action).effect == "fetches":
            return without_query(action.destinations[0]) if action.destinations else None
    return None


def page_at(row: int, timeline: Timeline) -> str | None:
    """The address of the page that a result shows, without its query."""
    origin = origin_of(row, timeline.events, at=len(timeline.contents[row])) or ""
    return without_query(origin) if origin.startswith(("http://", "https://")) else None
