"""Globs, matched against a listing."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from bastiontrace.model.logfile import with_slashes


def parts_of(path: str) -> list[str]:
    return with_slashes(path).split("/")


def fixed_part(pattern: str) -> str:
    """The folder that holds all that the pattern can match."""
    return "/".join(takewhile(lambda part: not glob.has_magic(part), parts_of(pattern)))


def covers(pattern: str, path: str) -> bool:
    """Whether the pattern matches the path or one of the folders above it."""
    return _covers(parts_of(with_slashes(pattern).rstrip("/")), parts_of(path))


def names(pattern: str, path: str) -> bool:
    """`logs/*.jsonl` says that each match is a log; `logs/*` sweeps up whatever is there, as a walk does."""
    return not pattern.endswith("*") and fnmatchcase(parts_of(path)[-1], parts_of(pattern)[-1])


def _covers(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return any(_covers(pattern[1:], parts[skip:]) for skip in range(len(parts)))
    return fnmatchcase(parts[0], pattern[0]) and _covers(pattern[1:], parts[1:])
