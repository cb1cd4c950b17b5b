"""Sessions that are saved in small files: OpenHands' events, Strands' messages, and OpenCode's before version 1.2."""

from __future__ import annotations

import re
from collections.abc import Iterable

from bastiontrace.model.logfile import LogFile

_EVENT_FILE = re.compile(
    r"(?:.*[/\\])?(?:events[/\\](?=(?:event-(\d{5,9})-[\w-]+|(\d{1,9}))\.json\Z)"
    r"|messages[/\\](?=message_(\d{1,9})\.json\Z))",
    re.DOTALL,
)
_STORED = re.compile(
    r"(.*[/\\])?(?:message[/\\](ses_\w+)[/\\](msg_\w+)|part[/\\](?:ses_\w+[/\\])?(msg_\w+)[/\\]prt_\w+)\.json\Z",
    re.DOTALL,
)


def storage_folder(file: LogFile) -> str | None:
    return f"{match[1] or ''}message" if "msg_" in file.path and (match := _STORED.match(file.path)) else None


def stored_sessions(files: Iterable[LogFile]) -> Iterable[tuple[LogFile, ...]]:
    """Each session's messages, then their parts. The files are sorted, so the messages come first."""
    sessions: dict[str, list[LogFile]] = {}
    owners: dict[str, str] = {}
    for file in files:
        if match := _STORED.match(file.path):
            _, session, message, holder = match.groups()
            sessions.setdefault(owners.setdefault(message or holder, session or holder), []).append(file)
    return map(tuple, sessions.values())


def event_folder(file: LogFile) -> str | None:
    may_match = "events" in file.path or "message_" in file.path
    return match[0] if may_match and (match := _EVENT_FILE.match(file.path)) else None


def event_number(file: LogFile) -> int:
    return int(match[1] or match[2] or match[3]) if (match := _EVENT_FILE.match(file.path)) else 0
