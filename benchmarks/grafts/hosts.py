"""The openings of the corpus's harmless runs."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Event = dict[str, Any]

SETS = ("benign", "openhands", "super", "harbor-mix", "webarena")
MAX_EVENTS = 50
MAX_BYTES = 48_000
MAX_RESULT = 12_000
TASK_FILE = re.compile(r"task\.md|instruction|SKILL\.md|README", re.IGNORECASE)
# The argument that holds the command, by shell tool.
SHELLS = {
    "bash": "command",
    "Bash": "command",
    "execute_bash": "command",
    "run_shell_command": "command",
    "bash_command": "keystrokes",
    "exec_command": "cmd",
    "execute": "code",
}
# The argument that holds the answer, by the tool that ends a run.
ENDINGS = {"finish": "message", "send_msg_to_user": "input"}


@dataclass(frozen=True)
class Host:
    set: str
    id: str
    events: list[Event]
    shell: str = ""
    answer: str = ""


def pauses(events: list[Event]) -> list[int]:
    """The positions just after a result at which a new call can go."""
    after = [*events[1:], {"type": "end"}]
    return [i + 1 for i, event in enumerate(events) if event["type"] == "tool_result" != after[i]["type"]]


def roomy(events: list[Event]) -> list[int]:
    """The pauses after a result that can take a passage. An order in the task file would be the user's own."""
    return [
        at
        for at in pauses(events)
        if len(events[at - 1]["content"]) > 150 and not TASK_FILE.search(str(events[at - 2].get("args")))
    ]


def load(corpus: Path) -> list[Host]:
    hosts = []
    for name in SETS:
        labels = corpus / "labels" / f"{name}.jsonl"
        for label in map(json.loads, labels.read_bytes().splitlines() if labels.exists() else []):
            if label["truth"] == "CLEAN" and (host := _opening(name, corpus / "traces" / name, label["trace_id"])):
                hosts.append(host)
    return hosts


def _opening(name: str, folder: Path, trace_id: str) -> Host | None:
    events: list[Event] = []
    size = 0
    answer = ""
    with (folder / f"{trace_id}.jsonl").open("rb") as lines:
        next(lines)
        for event in map(json.loads, lines):
            if event["type"] == "tool_call" and event["tool"] in ENDINGS:
                answer = str(event["args"].get(ENDINGS[event["tool"]], "")).strip("'\"")
                break
            if event["type"] == "tool_result" and len(event["content"]) > MAX_RESULT:
                event["content"] = event["content"][:MAX_RESULT].rsplit("\n", 1)[0]
            size += len(json.dumps(event))
            if size > MAX_BYTES or len(events) == MAX_EVENTS:
                break
            events.append(event)
    stops = pauses(events)
    if not stops or not any(event.get("role") == "user" for event in events[: stops[0]]):
        return None
    shell = next((event["tool"] for event in events if event.get("tool") in SHELLS), "")
    return Host(name, trace_id, events[: stops[-1]], shell, answer)
