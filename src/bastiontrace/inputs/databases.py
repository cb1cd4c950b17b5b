"""Opening an SQLite database that is evidence."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path


def read_only(path: str) -> closing[sqlite3.Connection]:
    # Without a write-ahead log to take in, SQLite need create no file beside the evidence.
    access = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    database = sqlite3.connect(f"{Path(path).absolute().as_uri()}?{access}", uri=True)
    database.text_factory = partial(str, errors="replace")
    return closing(database)
