"""The run that a file belongs to when the user names none."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from bastiontrace.model.logfile import MEMBER

_ARCHIVE = re.compile(rf"[^/]*{MEMBER}")


def run_name(path: str, namesakes: Mapping[str, str]) -> str:
    """The name of the file's folder, or its longer name under one of `namesakes`. An archive is no folder."""
    path = path.replace(os.sep, "/")
    if MEMBER in path:
        if longer := namesakes.get(path.rpartition("/")[0]):
            return longer
        path = unpacked(path)
    if namesakes:
        folder = above = _absolute(path).rpartition("/")[0]
        while above and above not in namesakes:
            above = above.rpartition("/")[0]
        if above:
            return namesakes[above] + folder[len(above) :]
    folders = path.rsplit("/", 2)
    if len(folders) > 1 and folders[-2].strip("."):
        return folders[-2]
    return os.path.basename(os.path.dirname(os.path.abspath(path)))


def unpacked(path: str) -> str:
    """Where a member would lie if its archive were unpacked in place."""
    return _ARCHIVE.sub("", path)


def namesakes(folders: Iterable[str]) -> dict[str, str]:
    """For each folder with a namesake among these: the shortest end of its path that is unique."""
    by_name: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for folder in dict.fromkeys(map(_absolute, folders)):
        by_name[folder.rpartition("/")[2]].setdefault(os.path.realpath(folder), folder)
    names: dict[str, str] = {}
    for group in by_name.values():
        waiting, depth = list(group.values()) if len(group) > 1 else [], 1
        while waiting:
            depth += 1
            ends = {folder: "/".join(folder.split("/")[-depth:]) for folder in waiting}
            counts = Counter(ends.values())
            names |= {folder: end for folder, end in ends.items() if counts[end] == 1}
            waiting = [folder for folder in waiting if folder not in names]
    return names


def _absolute(path: str) -> str:
    return path.rstrip("/") if "://" in path else os.path.abspath(path).replace(os.sep, "/")
