"""OpenHands saves a conversation as a folder with a numbered file for each event."""

from __future__ import annotations

import re

from bastiontrace.model.logfile import LogFile

_EVENT_FILE = re.compile(r"(?:.*[/\\])?events[/\\](?=(?:event-(\d{5,9})-[\w-]+|(\d{1,9}))\.json\Z)", re.DOTALL)


def event_folder(file: LogFile) -> str | None:
    return match[0] if "events" in file.path and (match := _EVENT_FILE.match(file.path)) else None


def event_number(file: LogFile) -> int:
    return int(match[1] or match[2]) if (match := _EVENT_FILE.match(file.path)) else 0
