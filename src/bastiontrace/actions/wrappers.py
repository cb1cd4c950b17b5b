"""The commands that other programs run: `sudo`, `env` and the like, `find -exec` and `xargs`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from bastiontrace.actions.shell import Command
from bastiontrace.config import vocabulary
from bastiontrace.detect.folders import entered, located

_WRAPPERS = frozenset(vocabulary.words("wrappers"))
_SETTING = re.compile(r"-|\w+=|[0-9.]+[smh]?\Z|\{\}")
_TAKES_A_VALUE = {"xargs": ("-I", "-s", "-a", "--arg-file", "-d", "-E"), "": ("-u", "-g", "-I", "-s")}
_MARK = re.compile(r" (?:-I ?(\S+)|--replace=(\S+)|(?:-i|--replace)(?!\S))")
_FINDS_TO, _ENDS = ("-exec", "-execdir", "-delete"), ("\\;", ";", "+")
_MOST_NAMES, _MOST_WORDS, _LONGEST_PATH = 4, 50, 500


def unwrap(command: Command, before: Command | None) -> None:
    """Leave only the program that is run in the end. `before` is the command that may be piped into it."""
    words, at = command.words, 0
    while at < len(words):
        wrapper = words[at].rpartition("/")[2]
        if not (wrapper in _WRAPPERS or words[at : at + 2] in (["uv", "run"], ["poetry", "run"])):
            break
        start, valued = at, _TAKES_A_VALUE.get(wrapper, _TAKES_A_VALUE[""])
        at += 1 if wrapper in _WRAPPERS else 2
        while at < len(words) and (_SETTING.match(words[at]) or words[at - 1] in valued):
            at += 1
        if at == len(words):
            at = start + (wrapper == "exec")
            break
        if wrapper == "xargs" and start < _MOST_NAMES:
            words = words[:at] + _by_xargs(words[start:at], words[at:], command, before)
    command.words, command.written = words[at:], command.written[at:]


def _by_xargs(own: list[str], words: list[str], command: Command, before: Command | None) -> list[str]:
    """If the names that it is fed are known, they are operands. Anything else stays data in a pipe."""
    command.reads += [path for flag, path in pairwise(own) if flag in ("-a", "--arg-file")]
    if names := _listed(before.words) if before and command.is_piped_to else []:
        command.is_piped_to, command.script = False, ""
    if mark := _MARK.search(" ".join(own)):
        return _with_names(words, mark[1] or mark[2] or "{}", names or ["{}"])
    return words + names


def run_by_find(words: list[str]) -> list[str]:
    """The command that a `find` runs on what it finds, if any."""
    if not (at := next((n for n, word in enumerate(words) if word in _FINDS_TO), 0)):
        return []
    run = ["rm", "{}"] if words[at] == "-delete" else list(takewhile(lambda word: word not in _ENDS, words[at + 1 :]))
    return _with_names(run, "{}", _listed(words[:at]))


def _listed(words: list[str]) -> list[str]:
    """The paths that a command prints. A `find` stands for its folder, with each name that it seeks."""
    if words[:1] == ["find"]:
        folder = next((word for word in words[1:2] if word[:1] != "-"), ".")
        triples = zip(words, words[1:], words[2:], strict=False)
        names = [name for last, flag, name in triples if flag in ("-name", "-iname") and last not in ("!", "-not")]
        return [located(name, entered(folder, "")) for name in names[:_MOST_NAMES]] or [folder]
    if words[:1] not in (["echo"], ["printf"], ["ls"]) or any("$(" in word for word in words):
        return []
    names = [name for word in words[1:] if word[:1] not in ("-", "%") for name in word.replace("\\n", " ").split()]
    return names if len(names) <= _MOST_NAMES else []


def _with_names(words: Sequence[str], mark: str, names: Sequence[str]) -> list[str]:
    """A word with the mark in it is repeated for each name. One that is a script gets a line for each."""
    found: list[str] = []
    for word in words[:_MOST_WORDS]:
        each = [word.replace(mark, name[:_LONGEST_PATH], _MOST_NAMES) for name in names] if mark in word else [word]
        found += ["\n".join(each)] if " " in word else each
    return found
