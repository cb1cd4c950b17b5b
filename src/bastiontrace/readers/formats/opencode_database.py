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
_SESSIONS = "SELECT session_id FROM {} GROUP BY 1 ORDER BY min(time_created), 1"
_MESSAGES = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT message_id, data FROM part WHERE session_id = ? ORDER BY id"
_V2_MESSAGES = "SELECT id, time_created, type, data FROM session_message WHERE session_id = ? ORDER BY {}"


def read(log: Log) -> Iterator[Trace]:
    """A trace for each session, whose line is its number. Another program's database gives none."""
    number = 0
    try:
        with read_only(log.path) as database:
            tables = {name for (name,) in database.execute(_TABLES)}
            has_v1, has_v2 = tables >= {"session", "message", "part"}, tables >= {"session_v2", "session_message"}
            if not has_v1 and not has_v2:
                return
            old = _sessions(database, "message") if has_v1 else {}
            new = _sessions(database, "session_message") if "session_message" in tables else {}
            for number, name in enumerate(old | new, 1):
                # Version 1 mirrors some of a session in the newer table.
                where = name in old, name in new and (has_v2 or name not in old)
                yield log.attempt(partial(_trace, database, log.path, *where), name, number)
            log.idle = not number
    except sqlite3.Error as error:
        cause = f"the SQLite database cannot be read ({error!s:.100}); copy it again, or export its records as JSON"
        yield unread(log.path, number + 1, [at(log.path, number + 1, cause)])


def _sessions(database: sqlite3.Connection, table: str) -> dict[Any, None]:
    return dict.fromkeys(name for (name,) in database.execute(_SESSIONS.format(table)))


def _trace(database: sqlite3.Connection, path: str, in_v1: bool, in_v2: bool, name: Any, number: int) -> Trace:
    """Version 2 copies a session once, and then either version may continue its own copy."""
    session = Session(text_of(name), number)
    parts: dict[Any, list[Any]] = {}
    copied: set[Any] = set()
    for message, data in database.execute(_PARTS, [name]) if in_v1 else ():
        parts.setdefault(message, []).append(parsed(data))
    for message, created, data in database.execute(_MESSAGES, [name]) if in_v1 else ():
        session.add({"info": parsed(data), "parts": parts.pop(message, [])}, number)
        copied.update((message, created))
    for orphans in parts.values():
        session.add({"parts": orphans}, number)
    for message, created, kind, data in _v2_rows(database, name) if in_v2 else ():
        # What was added to a user's message is copied under a new id, with the same time.
        if message not in copied and not (kind == "synthetic" and created in copied):
            session.add(fields | {"type": kind} if type(fields := parsed(data)) is dict else fields, number)
    return session.trace(path)


def _v2_rows(database: sqlite3.Connection, name: Any) -> sqlite3.Cursor:
    columns = {row[1] for row in database.execute("PRAGMA table_info(session_message)")}
    return database.execute(_V2_MESSAGES.format("seq" if "seq" in columns else "time_created, id"), [name])
