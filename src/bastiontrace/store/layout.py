"""What a store looks like from outside: its names, and the record of what wrote it."""

from __future__ import annotations

import glob
import os
import re
import zlib
from collections.abc import Callable, Mapping
from functools import cache

from bastiontrace import atomic
from bastiontrace.errors import BastionError
from bastiontrace.inputs.openers import storable
from bastiontrace.inputs.remote import is_url
from bastiontrace.model.logfile import LogFile
from bastiontrace.version import __version__

FORMAT_VERSION = 2
FORMAT_KEY = "bastiontrace.format"
COLUMNS_KEY = "bastiontrace.columns"
VERSION_KEY = "bastiontrace.version"
RULES_KEY = "bastiontrace.rules"
PART = re.compile(r"part-(\d{9})-[0-9a-f]{8}\.parquet")
_OWN_SUFFIXES = (".parquet", ".duckdb", ".wal", ".lock", atomic.SUFFIX)


def is_database(path: str) -> bool:
    return path.lower().endswith(".duckdb")


def is_parquet(path: str) -> bool:
    return path.lower().endswith(".parquet")


def is_store(path: str | os.PathLike[str]) -> bool:
    """Whether a path stands for findings and not for logs."""
    path = os.path.expanduser(path)
    if is_url(path):
        from bastiontrace.store.storage import Storage

        return is_parquet(path) or (not glob.has_magic(path) and any(map(PART.fullmatch, Storage(path).names())))
    if not os.path.isdir(path):
        return is_database(path) or is_parquet(path)
    try:
        with os.scandir(path) as entries:
            kinds = (is_parquet(entry.name) for entry in entries if not entry.name.startswith((".", "_")))
            return (next(kinds, False) and all(kinds)) or bool(glob.glob("part-?????????-*.parquet", root_dir=path))
    except OSError:
        return False


def checked_target(out: str) -> str:
    """`out`, if it says what kind of store it is to be."""
    out = os.path.expanduser(out)
    if storable(whole := os.path.realpath(out)) != whole:
        raise BastionError(f"{storable(whole)}: a store's path must be valid UTF-8; choose another --out")
    if is_url(out) and is_database(out):
        raise BastionError(f"{out}: a DuckDB store cannot live in a bucket; use a Parquet folder, ending in /")
    known_kind = is_parquet(out) or is_database(out) or out.endswith(("/", os.sep)) or os.path.isdir(out)
    if known_kind and ("://" not in out or is_url(out)):
        return out
    raise BastionError(
        f"cannot write to {out!r}; give a .parquet file, a .duckdb file or a folder ending in /, "
        "on disk or at s3:// or gs://"
    )


def may_hold_work(out: str) -> bool:
    """Whether the store might already have some of the inputs' findings."""
    return not is_parquet(out) and (is_url(out) or os.path.exists(out))


def resolved(path: str) -> str:
    return path.rstrip("/") if is_url(path) else os.path.realpath(path)


def owner_test(out: str) -> Callable[[LogFile], bool]:
    """A test for whether a listed file belongs to the store at `out`, which may lie among the inputs."""
    home = resolved(out)
    own = {home, home + ".wal", beside(home, ".lock")}

    def owns(file: LogFile) -> bool:
        if not file.path.endswith(_OWN_SUFFIXES):
            return False
        real = resolved(file.path)
        return atomic.is_leftover(real, home) or not own.isdisjoint({real, os.path.dirname(real)})

    return owns


def beside(path: str, suffix: str) -> str:
    """A hidden name next to `path`, which no `*.parquet` matches."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}{suffix}")


def record(fingerprint: str) -> dict[str, str]:
    return {**shape(), VERSION_KEY: __version__, RULES_KEY: fingerprint}


def shape() -> dict[str, str]:
    """The part of the record that says which columns the rows have."""
    return {FORMAT_KEY: str(FORMAT_VERSION), COLUMNS_KEY: _columns_hash()}


@cache
def _columns_hash() -> str:
    from bastiontrace.model.schema import FINDINGS

    return f"{zlib.crc32(repr(list(FINDINGS.items())).encode()):08x}"


def is_current(found: Mapping[str, str]) -> bool:
    """Whether rows with this record can be used as they are."""
    return shape().items() <= found.items()


def check_format(path: str, found: Mapping[str, str]) -> int:
    """The format of the store with this record, unless it is too new."""
    version = found.get(FORMAT_KEY, "1")
    if not version.isdecimal() or int(version) > FORMAT_VERSION:
        raise BastionError(
            f"{path}: this store has format {version}, newer than the {FORMAT_VERSION} that bastiontrace "
            f"{__version__} knows; upgrade bastiontrace"
        )
    return int(version)


def not_ours(path: str, what: str) -> BastionError:
    return BastionError(f"{path}: {what}, so it is left alone; choose another --out")
