"""Where coding agents keep this user's sessions."""

from __future__ import annotations

import glob
import os
from pathlib import Path

# Each agent's own folder, the variable that moves it, and its sessions within. The rest holds settings and keys.
_AGENTS = {
    "Claude Code": (".claude", "CLAUDE_CONFIG_DIR", ("projects",)),
    "Codex": (".codex", "CODEX_HOME", ("sessions", "archived_sessions")),
    "Copilot CLI": (".copilot", "COPILOT_HOME", ("session-state/*/events.jsonl", "session-state/*.jsonl")),
    "Cursor": (".cursor", "", ("projects/*/agent-transcripts",)),
    "Gemini CLI": (".gemini", "", ("tmp/*/chats",)),
    "OpenClaw": (".openclaw", "OPENCLAW_STATE_DIR", ("agents/*/sessions/*.jsonl",)),
    "pi": (".pi/agent", "PI_CODING_AGENT_DIR", ("sessions",)),
}


def local_sessions() -> list[tuple[str, Path, list[str]]]:
    """Each agent that has sessions, with its folder and their paths."""
    found = []
    for agent, (default, variable, patterns) in _AGENTS.items():
        folder = Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}"))
        if paths := [str(folder / name) for pattern in patterns for name in glob.glob(pattern, root_dir=folder)]:
            found.append((agent, folder, sorted(paths)))
    return found
