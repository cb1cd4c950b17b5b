"""`opencode.db`, the SQLite database in which OpenCode keeps its sessions."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from functools import partial
from typing import Any

from bastiontrace.inputs.databases import read_only
from bastiontrace.model.trace import Trace
from bastiontrace.readers.content import text_of
from bastiontrace.readers.damage import at, unread
from bastiontrace.readers.formats.opencode import Session
from bastiontrace.readers.jsontext import parsed
from bastiontrace.readers.log import Log

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table'"
_SESSIONS = "SELECT session_id FROM message GROUP BY 1 ORDER BY min(time_created), 1"
_OTHER_SESSIONS = "SELECT session_id FROM session_message EXCEPT SELECT session_id FROM message"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"


def read(log: Log) -> Iterator[Trace]:
    """A trace for each session, whose line is its number. Another program's database gives none."""
    number = 0
    try:
        with read_only(log.path) as database:
            tables = {name for (name,) in database.execute(_TABLES)}
            if not tables >= {"session", "message", "part"}:
                return
            for number, (name,) in enumerate(database.execute(_SESSIONS), 1):
                yield log.attempt(partial(_trace, database, log.path), name, number)
            for (name,) in database.execute(_OTHER_SESSIONS) if "session_message" in tables else ():
                cause = f"the session {text_of(name)!r:.60} is stored in an unknown form; try `opencode export`"
                yield unread(log.path, number := number + 1, [at(log.path, number, cause)], "opencode")
            log.idle = not number
    except sqlite3.Error as error:
        cause = f"the SQLite database cannot be read ({error!s:.100}); copy it again, or export its records as JSON"
        yield unread(log.path, number + 1, [at(log.path, number + 1, cause)])


def _trace(database: sqlite3.Connection, path: str, name: Any, number: int) -> Trace:
    parts: dict[Any, list[Any]] = {}
    for message, data in database.execute(_PARTS, [name]):
        parts.setdefault(message, []).append(parsed(data))
    session = Session(text_of(name), number)
    for message, data in database.execute(_MESSAGES, [name]):
        session.add({"info": parsed(data), "parts": parts.pop(message, [])}, number)
    for orphans in parts.values():
        session.add({"parts": orphans}, number)
    return session.trace(path)
