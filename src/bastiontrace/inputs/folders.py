"""The folders that the inputs lie in, which give their runs' names."""

from __future__ import annotations

import glob
import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from bastiontrace.config import run_names
from bastiontrace.inputs import globs, local, remote
from bastiontrace.model.logfile import ARCHIVE_NAME, MEMBER

_GRID = 50  # folders of one name


def folders_of(paths: Iterable[str]) -> Iterator[str]:
    """The folders that are given, that hold a given file, or that lie below a given one and hold files.

    Each local archive comes too, as its path and `MEMBER`.
    """
    found: dict[str, None] = {}
    below: dict[str, None] = {}
    tops: list[str] = []
    for path in paths:
        if remote.is_url(path):
            found[path] = None
            below |= dict.fromkeys(file.path.rpartition("/")[0] for file in remote.list_files([path]))
            continue
        path = os.path.expanduser(path) if path.startswith("~") else path
        try:
            mode = os.stat(path).st_mode
        except (OSError, ValueError):
            if "**" in path and "\0" not in path:
                files = [file.path for file in local.list_files([path])]
                below |= dict.fromkeys([*map(os.path.dirname, files), *_archives(files)])
            elif glob.has_magic(path) and "\0" not in path:
                tops += _matching(path)
                found |= dict.fromkeys([*_matching(os.path.dirname(path) or "."), *_archives(glob.iglob(path))])
            continue
        if stat.S_ISDIR(mode):
            tops.append(path)
        elif stat.S_ISREG(mode):
            found |= dict.fromkeys([os.path.dirname(path), *_archives([path])])
    yield from (*tops, *found, *outside_grids([*below, *local.folders_with_files(tops)]))


def namesakes_among(members: Iterable[str]) -> dict[str, str]:
    """The longer names of those folders in an archive that share a name. Its members are known only once it is open."""
    folders = {folder: run_names.unpacked(folder + "/") for folder in {path.rpartition("/")[0] for path in members}}
    names = run_names.namesakes(outside_grids(sorted(folders.values())))
    runs = {folder: run_names.run_name(place + "file", names) for folder, place in folders.items()}
    return {folder: run for folder, run in runs.items() if "/" in run}


def outside_grids(folders: list[str]) -> Iterator[str]:
    """A name that recurs all over a grid, as in MODEL/TASK/ATTACK, is what its folders have in common: one run."""
    by_name: defaultdict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    for folder in folders:
        *above, name = globs.parts_of(folder.rstrip("/" + os.sep))
        by_name[name].append((folder, above[::-1]))
    for group in by_name.values():
        levels = zip_longest(*(above for _, above in group))
        if len(group) <= _GRID or sum(len(set(level)) > 1 for level in levels) < 2:
            yield from (folder for folder, _ in group)


def _archives(paths: Iterable[str]) -> Iterator[str]:
    return (path + MEMBER for path in paths if ARCHIVE_NAME.search(path) and os.path.isfile(path))


def _matching(pattern: str) -> Iterator[str]:
    return glob.iglob(os.path.join(pattern, ""))
