"""The folders that a trace's relative paths can start from."""

from __future__ import annotations

import re
from posixpath import join, normpath

from bastiontrace.attribute.timeline import Timeline
from bastiontrace.model.trace import ToolCall

# In a call's arguments as JSON.
_MOVE = re.compile(
    r"""(?:(?:\b|\\n)(?:cd|pushd) +(?:\\"|')?|"(?:workdir|cwd|directory|dir_path)": ?")"""
    r"""((?:[^\s"';&|)\\]|\\\\)+)( \w)?"""
)
_ROOT = re.compile(r"/|[A-Za-z]:/")
_MOST_FOLDERS, _LONGEST = 20, 500


def folders_of(cwd: str, timeline: Timeline) -> tuple[str, ...] | None:
    """The working folder, and each that a call moved to. None if one of them cannot be told."""
    start = current = normpath(cwd.replace("\\", "/"))
    if not _ROOT.match(start) or len(start) > _LONGEST:
        return None
    found = {start: None}
    for event, text in zip(timeline.events, timeline.contents, strict=True):
        for path, goes_on in _MOVE.findall(text) if type(event) is ToolCall else ():
            if goes_on or path[0] == "~" or "$" in path or len(path) > _LONGEST or len(found) > _MOST_FOLDERS:
                return None
            path = path.replace("\\\\", "/")
            # Some shells stay where the last call left them, and some start afresh.
            afresh, current = (normpath(path if _ROOT.match(path) else join(base, path)) for base in (start, current))
            found |= {afresh: None, current: None}
    return tuple(found)
