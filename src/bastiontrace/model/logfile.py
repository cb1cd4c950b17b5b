"""A file to read, wherever it lives: what listing yields and the readers take."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import BinaryIO

from msgspec import Struct

MEMBER = "!/"  # in a path, between an archive and the name of a file in it
ARCHIVE_NAME = re.compile(r"\.(zip|tar(\.\w+)?|t[gx]z|tbz2?|tzst)$", re.IGNORECASE)


def with_slashes(path: str) -> str:
    """The path with `/` between its parts, on any system."""
    return path.replace(os.sep, "/")


def open_local(path: str) -> BinaryIO:
    return open(path, "rb")


class LogFile(Struct, frozen=True, gc=False):
    """`opener(path)` gives the stored bytes, still compressed, or raises OSError. It must be picklable."""

    path: str
    size: int = 0
    mtime_ns: int = 0
    named: bool = True  # the user named it; false when a folder walk came across it
    opener: Callable[[str], BinaryIO] = open_local
    first_line: int = 1  # above 1 when `opener` gives a later slice of a large file
