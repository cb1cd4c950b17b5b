"""Writing the files that answers go into."""

from __future__ import annotations

from pathlib import Path

from bastiontrace import atomic
from bastiontrace.errors import BastionError


def write_whole(path: Path, text: str) -> None:
    try:
        with atomic.writing(path) as file:
            file.write(text.encode())
    except OSError as error:
        raise BastionError(f"{path}: cannot write: {error.strerror}; check the path and permissions") from None
