"""Where coding agents keep this user's sessions."""

from __future__ import annotations

import glob
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from bastiontrace.inputs.databases import read_only

_TASKS = "tasks/*/api_conversation_history.json"
# Each agent's own folder, the variable that moves the part before any `|`, and its sessions within.
# The rest of the folder holds settings and keys.
_AGENTS = {
    "Claude Code": (".claude", "CLAUDE_CONFIG_DIR", ("projects",)),
    "Cline": (".cline|data", "CLINE_DIR", (_TASKS, "sessions/*/*.messages.json")),
    "Codex": (".codex", "CODEX_HOME", ("sessions", "archived_sessions")),
    "Copilot CLI": (".copilot", "COPILOT_HOME", ("session-state/*/events.jsonl", "session-state/*.jsonl")),
    "Cursor": (".cursor", "", ("projects/*/agent-transcripts",)),
    "Gemini CLI": ("|.gemini", "GEMINI_CLI_HOME", ("tmp/*/chats",)),
    "OpenClaw": (".openclaw", "OPENCLAW_STATE_DIR", ("agents/*/sessions/*.jsonl",)),
    "OpenCode": (".local/share|opencode", "XDG_DATA_HOME", ("opencode*.db", "opencode*.db-wal")),
    "OpenHands": (".openhands", "OPENHANDS_PERSISTENCE_DIR", ("conversations/*/events", "sessions/*/events")),
    "pi": (".pi/agent", "PI_CODING_AGENT_DIR", ("sessions",)),
}
_EXTENSIONS = {"Cline": "saoudrizwan.claude-dev", "Roo Code": "rooveterinaryinc.roo-cline"}
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_EDITOR_SETTINGS = {"win32": ("APPDATA", "AppData/Roaming"), "darwin": ("", "Library/Application Support")}


def local_sessions() -> list[tuple[str, Path, list[str]]]:
    """Each agent that has sessions, with its folder and their paths."""
    found = []
    for agent, folder, patterns in _places():
        paths = [str(folder / name) for pattern in patterns for name in glob.glob(pattern, root_dir=folder)]
        paths += _unmigrated(folder / "storage", paths) if agent == "OpenCode" else []
        if paths:
            found.append((agent, folder, sorted(paths)))
    return found


def _unmigrated(storage: Path, databases: list[str]) -> list[str]:
    """The folders of the JSON sessions that no database holds. OpenCode 1.2 copies them, and leaves them in place."""
    copied: set[str] = set()
    for path, table in product(databases, ("message", "session_message")):
        if path.endswith(".db"):
            with suppress(sqlite3.Error), read_only(path) as database:  # Its reader reports a fault.
                copied.update(name for (name,) in database.execute(f"SELECT DISTINCT session_id FROM {table}"))
    sessions = [folder for folder in storage.glob("message/ses_*") if folder.name not in copied]
    parts = (storage / "part" / message.stem for folder in sessions for message in folder.glob("*.json"))
    return [*map(str, sessions), *filter(os.path.isdir, map(str, parts))]


def _places() -> Iterator[tuple[str, Path, tuple[str, ...]]]:
    for agent, (place, variable, patterns) in _AGENTS.items():
        default, _, below = place.partition("|")
        yield agent, _folder(variable, default) / below, patterns
    settings = _folder(*_EDITOR_SETTINGS.get(sys.platform, ("XDG_CONFIG_HOME", ".config")))
    for editor in (*(settings / name for name in _EDITORS), _folder("", ".vscode-server/data")):
        for agent, extension in _EXTENSIONS.items():
            yield agent, editor / "User" / "globalStorage" / extension, (_TASKS,)


def _folder(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}"))
