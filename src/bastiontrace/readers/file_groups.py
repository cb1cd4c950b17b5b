"""Which files make up one run: a coding agent's session, and those of its subagents."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from bastiontrace.model.logfile import LogFile, with_slashes
from bastiontrace.readers.damage import PACKED
from bastiontrace.readers.event_files import event_folder, event_number, storage_folder, stored_sessions
from bastiontrace.readers.log import Log

FileGroup = tuple[LogFile, ...]

_MAY_BE_CHILD = ("agent-", "rollout-")
_MOST_HELD = 20_000
_SESSION = re.compile(rb'"sessionId"\s*:\s*"([^"]+)"')
_SIDECHAIN = re.compile(rb'"isSidechain"\s*:\s*true')
_THREAD = re.compile(rb'"session_meta".*?"id"\s*:\s*"([^"]+)"')
_PARENT_THREAD = re.compile(rb'"parent_thread_id"\s*:\s*"([^"]+)"')
# Claude Code saves a long result here. It is part of its session, which has all of it that the model saw.
_SAVED_OUTPUT = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/tool-results/")
# OpenHands copies a stretch of a conversation's events here.
_EVENT_CACHE = re.compile(r"/event_cache/\d+-\d+\.json$")
_JSONL = re.compile(rf"\.jsonl({PACKED})?$")


def file_groups(files: Iterable[LogFile]) -> Iterator[FileGroup]:
    """Group sorted files, the parent or the first event first."""
    for whole, run in groupby(files, _part_of):
        if whole and whole.endswith("message"):
            yield from stored_sessions(run)
        elif whole:
            yield tuple(sorted(run, key=event_number))
        else:
            yield from _sessions(run)


def _part_of(file: LogFile) -> str | None:
    """The folder of events or the database that a file belongs to. A database's latest rows are in its `-wal` file."""
    if file.path.endswith((".db", ".db-shm", ".db-wal")):
        return file.path.rpartition(".db")[0] + ".db"
    return event_folder(file) or storage_folder(file)


def _sessions(files: Iterable[LogFile]) -> Iterator[FileGroup]:
    """Only files beside one named like a subagent's are opened."""
    held: list[LogFile] = []
    folder = ""  # set while holding back a folder in which a subagent's file may turn up
    previous = None
    for file in files:
        path = with_slashes(file.path)
        if "tool-results" in path and not file.named and _SAVED_OUTPUT.search(path):
            continue
        if "event_cache/" in path and not file.named and _EVENT_CACHE.search(path):
            continue
        start = path.rfind("/") + 1
        # A session is named by a UUID, and its subagents' files sort before or after it.
        telling = path.startswith(_MAY_BE_CHILD, start) or (len(path) - start >= 42 and path[start + 8] == "-")
        if held:
            if len(held) < _MOST_HELD and (path.startswith(folder) or path.startswith("rollout-", start)):
                held.append(file)
                continue
            yield from _grouped(held)
            held = []
        if telling:
            folder = path[:start].partition("/subagents/")[0]
            held, previous = [previous, file] if previous else [file], None
            continue
        if previous:
            yield (previous,)
        previous = file
    yield from _grouped([previous] if previous else held)


def _name(file: LogFile) -> str:
    return with_slashes(file.path).rpartition("/")[2]


def _kinship(file: LogFile) -> tuple[str | None, str | None]:
    """The file's own id and its parent's."""
    try:
        with file.opener(file.path) as stream:
            head = Log(file, stream).head
    except OSError:
        return None, None  # Reading it meets the same fault, and reports it.
    if head and (thread := _THREAD.search(head[0][:4096])):
        parent = _PARENT_THREAD.search(head[0])
        return thread[1].decode("latin-1"), parent[1].decode("latin-1") if parent else None
    for line in head:
        if session := _SESSION.search(line):
            home = with_slashes(file.path).partition("/subagents/")[0].rpartition("/")[0]
            key = f"{home}/{session[1].decode('latin-1')}"
            return (None, key) if _SIDECHAIN.search(line) else (key, None)
    return None, None


def _grouped(files: list[LogFile]) -> Iterator[FileGroup]:
    logs = [file for file in files if _JSONL.search(file.path)]
    kinship = {file.path: _kinship(file) for file in logs if _name(file).startswith(_MAY_BE_CHILD) and len(logs) > 1}
    wanted = {parent for _, parent in kinship.values() if parent}
    owners = {own: path for path, (own, _) in kinship.items() if own}
    owners |= {stem: file.path for file in logs if (stem := _JSONL.sub("", with_slashes(file.path))) in wanted}
    for file in logs if wanted.difference(owners) else ():
        if file.path not in kinship and (own := _kinship(file)[0]):
            owners.setdefault(own, file.path)
    parents = {path: owners[parent] for path, (_, parent) in kinship.items() if parent in owners}
    children: dict[str, list[LogFile]] = {}
    roots = []
    for file in files:
        root, seen = file.path, set()
        while root in parents and root not in seen:
            seen.add(root)
            root = parents[root]
        if root == file.path or root in seen:
            roots.append(file)
        else:
            children.setdefault(root, []).append(file)
    return ((root, *children.get(root.path, ())) for root in roots)
