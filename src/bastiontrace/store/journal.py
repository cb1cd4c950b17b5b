"""Changing several parts of a folder as one step.

Every new part is first written under a hidden name. The journal then lists the renames and removals, and once it is
there the change counts as made: whoever opens the folder next finishes it.
"""

from __future__ import annotations

import io
import os

import msgspec

from bastiontrace import atomic
from bastiontrace.errors import BastionError
from bastiontrace.store import layout
from bastiontrace.store.storage import Storage

_NAME = ".journal" + atomic.SUFFIX

Changes = dict[str, str | None]  # for each part, the hidden file that takes its name, or None to remove it


def commit(storage: Storage, changes: Changes) -> None:
    if len(changes) > 1:
        storage.write(_NAME, io.BytesIO(msgspec.json.encode(changes)))
    _apply(storage, changes)
    if len(changes) > 1:
        storage.remove(_NAME)


def finish(storage: Storage) -> None:
    _apply(storage, pending(storage))
    storage.remove(_NAME)


def pending(storage: Storage) -> Changes:
    """What is left to do of a change that was cut short."""
    try:
        data = storage.read_bytes(_NAME) if storage.has(_NAME) else b"{}"
        changes = msgspec.json.decode(data, type=Changes)
        for name, staged in changes.items():
            if not layout.PART.fullmatch(name) or (staged and os.path.basename(staged) != staged):
                raise msgspec.DecodeError
    except FileNotFoundError:
        return {}  # Its writer has just finished.
    except msgspec.DecodeError:
        raise BastionError(f"{storage.path(_NAME)}: this file is damaged; delete it, and run batch again") from None
    return {name: staged for name, staged in changes.items() if staged is None or storage.has(staged)}


def _apply(storage: Storage, changes: Changes) -> None:
    for name, staged in changes.items():
        if staged:
            storage.rename(staged, name)
        else:
            storage.remove(name)
