"""The folder that a shell call starts in, and relative paths as seen from there. It parses no shell."""

from __future__ import annotations

import re
from collections.abc import Sequence
from posixpath import normpath
from shlex import quote

from bastiontrace.model.trace import Event, ToolCall

_CD = re.compile(r"""(?:\A|(?<=[\s;&("']))(?:cd|pushd)(?: +("[^"\n]*"|'[^'\n]*'|[^\s;&|)"']+)| *(?=[;&\n]|\Z))""")
_SUBSHELL = re.compile(r"\([^()]*\)")
_SHELL = re.compile(r"(?:\S*/)?(?:ba|z|da|k)?sh -[a-z]*c")
_ROOTED = re.compile(r"[/~$`\\]|[\w.@-]+:")
_FOLDER_KEYS = ("workdir", "cwd", "working_dir", "working_directory")
_REACH, _LONGEST_COMMAND, _LONGEST_FOLDER = 50, 1000, 500


def located(path: str, folder: str) -> str:
    if not folder or path == "-" or _ROOTED.match(path):
        return path
    return normpath(f"{folder}/{path}")


def entered(target: str, folder: str) -> str:
    """Where `cd` leads. Empty is the folder that the session began in, or one that the log does not name."""
    found = "" if target == "-" else located(target or "~", folder)
    return found if found != "." and len(found) <= _LONGEST_FOLDER else ""


def line_of(argv: Sequence[str]) -> str:
    """A list of arguments as a script. That of `bash -lc SCRIPT` is the script itself."""
    if len(argv) == 1:
        return argv[0]
    if len(argv) > 2 and _SHELL.fullmatch(f"{argv[0]} {argv[-2]}"):
        return argv[-1]
    return " ".join([quote(each) if len(each.split()) != 1 or "'" in each or '"' in each else each for each in argv])


def command_in(call: ToolCall) -> str:
    command = call.args.get("command") or call.args.get("cmd") or ""
    return (line_of(list(map(str, command))) if type(command) is list else str(command))[:_LONGEST_COMMAND]


def folder_after(script: str, folder: str) -> str:
    for target in _CD.findall(_SUBSHELL.sub("", script)):
        folder = entered(target.strip("\"'"), folder)
    return folder


def folder_of(row: int, events: Sequence[Event]) -> str:
    """Not every shell outlives a call, so an earlier `cd` counts only if it ended its line."""
    call = events[row]
    if type(call) is not ToolCall or not command_in(call):
        return ""
    if given := next((value for key in _FOLDER_KEYS if type(value := call.args.get(key)) is str and value), None):
        return entered(given, "")
    folder = ""
    for each in events[max(row - _REACH, 0) : row]:
        if type(each) is ToolCall and each.tool == call.tool and each.agent == call.agent:
            script = command_in(each)
            if ("cd" in script or "pushd" in script) and (moves := list(_CD.finditer(script))):
                lasts = script[moves[-1].end() :].strip(" ;&\n") in ("", "pwd", "ls", "ls -la")
                folder = folder_after(script, folder) if lasts else ""
    return folder
