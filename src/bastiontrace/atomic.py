"""Replacing a file in one step, so that a failure or a crash leaves the old one as it was."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

SUFFIX = ".partial"


@contextmanager
def replacing(path: str | os.PathLike[str], *, overwrite: bool = True, sync: bool = True) -> Iterator[Path]:
    """Gives an unused path to create a file at. That file takes the place of `path` if the block ends without error.

    Missing folders are made, a symbolic link is followed, and an existing file's mode is kept. Raises OSError: without
    `overwrite`, FileExistsError if another writer came first.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(f"{_prefix(target)}{os.urandom(8).hex()}{SUFFIX}")
    try:
        yield unfinished
        with unfinished.open("r+b") as file:
            _copy_mode(target, unfinished)
            if sync:
                os.fsync(file.fileno())
        (os.replace if overwrite else _link)(unfinished, target)
    finally:
        with suppress(OSError):
            unfinished.unlink()


@contextmanager
def writing(path: str | os.PathLike[str], *, overwrite: bool = True, sync: bool = True) -> Iterator[BinaryIO]:
    """`replacing`, as an open file. A device or a pipe cannot be replaced, and is written to."""
    if overwrite and os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file
        return
    with replacing(path, overwrite=overwrite, sync=sync) as unfinished, unfinished.open("xb") as file:
        _copy_mode(path, unfinished, 0o600)  # A private file's new text is private from its first byte.
        yield file


def remove_leftovers(path: str | os.PathLike[str]) -> None:
    """Delete what killed writers of `path` left behind. Only for a caller that holds a lock on `path`."""
    target = Path(os.path.realpath(path))
    for leftover in target.parent.glob(f"{_prefix(target)}*{SUFFIX}*"):
        with suppress(OSError):
            leftover.unlink()


def _link(unfinished: Path, target: Path) -> None:
    try:
        os.link(unfinished, target)
    except FileExistsError:
        raise
    except OSError:  # The file system has no hard links.
        target.touch(exist_ok=False)
        unfinished.replace(target)


def is_leftover(path: str, target: str) -> bool:
    """Whether `path` is an unfinished file for `target`. Both are real paths."""
    return path.startswith(os.path.join(os.path.dirname(target), _prefix(Path(target))))


def _prefix(target: Path) -> str:
    # The target's own name may already be as long as a name can be.
    return f".{zlib.crc32(os.fsencode(target.name)):08x}."


def _copy_mode(source: str | os.PathLike[str], destination: Path, added: int = 0) -> None:
    with suppress(FileNotFoundError):
        destination.chmod(os.stat(source).st_mode & 0o7777 | added)
