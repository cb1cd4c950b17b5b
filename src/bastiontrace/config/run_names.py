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
        archive, _, member = path.partition(MEMBER)
        place = _absolute(archive) + MEMBER
        folder = path.rpartition("/")[0]
        if "/" in member and (longer := _below(place + member, namesakes, place[:-1]) or namesakes.get(folder)):
            return longer
        path = unpacked(path)
    if namesakes and (longer := _below(_absolute(path), namesakes, "/")):
        return longer
    folders = path.rsplit("/", 2)
    if len(folders) > 1 and folders[-2].strip("."):
        return folders[-2]
    return os.path.basename(os.path.dirname(os.path.abspath(path)))


def _below(path: str, namesakes: Mapping[str, str], top: str) -> str | None:
    """The longer name of the nearest folder above the file that has one, up to `top`, and the way down from it."""
    folder = above = path.rpartition("/")[0]
    while len(above) >= len(top):
        if above in namesakes:
            return namesakes[above] + folder[len(above) :].replace(MEMBER, "/")
        above = above.rpartition("/")[0]
    return None


def unpacked(path: str) -> str:
    """Where a member would lie if its archive were unpacked in place."""
    return _ARCHIVE.sub("", path)


def namesakes(folders: Iterable[str]) -> dict[str, str]:
    """For each folder with a namesake among these: the shortest end of its path that is unique."""
    by_name: defaultdict[str, dict[str, str]] = defaultdict(dict)
    folders = list(dict.fromkeys(map(_absolute, folders)))
    for folder in folders:
        by_name[folder.rpartition("/")[2]].setdefault(os.path.realpath(folder), folder)
    names: dict[str, str] = {}
    for group in by_name.values():
        waiting, depth = list(group.values()) if len(group) > 1 else [], 1
        while waiting:
            depth += 1
            ends = {folder: "/".join(folder.split("/")[-depth:]) for folder in waiting}
            counts = Counter(ends.values())
            names |= {folder: end.replace(MEMBER, "/") for folder, end in ends.items() if counts[end] == 1}
            waiting = [folder for folder in waiting if folder not in names]
    # Any folder in the rest of an archive that was listed in part may have a namesake.
    partly = {folder for folder in folders if folder.endswith(MEMBER[0])}
    for folder in folders if partly else ():
        if folder.partition(MEMBER)[0].removesuffix(MEMBER[0]) + MEMBER[0] in partly:
            names[folder] = names.get(folder, folder.rpartition("/")[2]).removesuffix(MEMBER[0])
    return names


def in_archives(namesakes: Mapping[str, str]) -> dict[str, list[str]]:
    """The longer names in each archive, by its absolute path."""
    names: dict[str, list[str]] = {}
    for folder, name in sorted(namesakes.items()):
        if MEMBER in (place := folder + "/"):
            names.setdefault(place.partition(MEMBER)[0], []).append(name)
    return names


def _absolute(path: str) -> str:
    return path.rstrip("/") if "://" in path else os.path.abspath(path).replace(os.sep, "/")
