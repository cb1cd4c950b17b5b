"""Openers for a `LogFile` that is not simply the local file at its path. With `partial`, each can be pickled."""

from __future__ import annotations

import errno
import io
import os
from functools import partial
from typing import BinaryIO

from bastiontrace.model.logfile import LogFile

MISSING = -1  # the size of a path that the user gave and that names nothing


def open_other(actual: str, _path: str) -> BinaryIO:
    return open(actual, "rb")


def open_bytes(data: bytes, _path: str) -> BinaryIO:
    return io.BytesIO(data)


def refuse(error: OSError, _path: str) -> BinaryIO:
    raise error


def unreadable(path: str, error: OSError, size: int = 0) -> LogFile:
    return LogFile(storable(path), size, opener=partial(refuse, error))


def missing(path: str) -> LogFile:
    return unreadable(path, FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT)), MISSING)


def storable(path: str) -> str:
    """The path with any bytes that are not UTF-8 spelt out, since a table cannot hold them."""
    return os.fsencode(path).decode(errors="backslashreplace")
