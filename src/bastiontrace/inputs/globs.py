"""Globs, matched against a listing."""

from __future__ import annotations

import glob
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile


def fixed_part(pattern: str) -> str:
    """The folder that holds all that the pattern can match."""
    return "/".join(takewhile(lambda part: not glob.has_magic(part), pattern.split("/")))


def covers(pattern: str, path: str) -> bool:
    """Whether the pattern matches the path or one of the folders above it."""
    return _covers(pattern.rstrip("/").split("/"), path.split("/"))


def names(pattern: str, path: str) -> bool:
    """`logs/*.jsonl` says that each match is a log; `logs/*` sweeps up whatever is there, as a walk does."""
    return not pattern.endswith("*") and fnmatchcase(path.rpartition("/")[2], pattern.rpartition("/")[2])


def _covers(pattern: Sequence[str], parts: Sequence[str]) -> bool:
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return any(_covers(pattern[1:], parts[skip:]) for skip in range(len(parts)))
    return fnmatchcase(parts[0], pattern[0]) and _covers(pattern[1:], parts[1:])
