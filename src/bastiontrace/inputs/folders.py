"""The folders that the inputs lie in, which give their runs' names."""

from __future__ import annotations

import glob
import os
import stat
from collections.abc import Iterable, Iterator

from bastiontrace.inputs import local, remote


def folders_of(paths: Iterable[str]) -> Iterator[str]:
    """The folders that are given, that hold a given file, or that lie below a given one and hold files."""
    found: dict[str, None] = {}
    tops: list[str] = []
    for path in paths:
        if remote.is_url(path):
            found |= dict.fromkeys([path, *(file.path.rpartition("/")[0] for file in remote.list_files([path]))])
            continue
        path = os.path.expanduser(path) if path.startswith("~") else path
        try:
            mode = os.stat(path).st_mode
        except (OSError, ValueError):
            if "**" in path and "\0" not in path:
                found |= dict.fromkeys(os.path.dirname(file.path) for file in local.list_files([path]))
            elif glob.has_magic(path) and "\0" not in path:
                tops += _matching(path)
                found |= dict.fromkeys(_matching(os.path.dirname(path) or "."))
            continue
        if stat.S_ISDIR(mode):
            tops.append(path)
        elif stat.S_ISREG(mode):
            found[os.path.dirname(path)] = None
    yield from (*tops, *found, *local.folders_with_files(tops))


def _matching(pattern: str) -> Iterator[str]:
    return glob.iglob(os.path.join(pattern, ""))
