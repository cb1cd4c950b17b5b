"""Writing the files that answers go into."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from bastiontrace.errors import BastionError


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a failure leaves the old one as it was."""
    target = Path(os.path.realpath(path))
    unfinished = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(text.encode())
        if target.exists():
            shutil.copymode(target, unfinished)
        unfinished.replace(target)
    except OSError as error:
        raise BastionError(f"{path}: cannot write: {error.strerror}; check the path and permissions") from None
    finally:
        with suppress(OSError):
            unfinished.unlink()
