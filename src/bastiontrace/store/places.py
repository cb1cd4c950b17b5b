"""From a file to its keys in a store, and from a stored row back to its file."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import PurePath

from msgspec.structs import replace

from bastiontrace.config import run_names
from bastiontrace.config.settings import Settings
from bastiontrace.inputs import globs
from bastiontrace.inputs.local import DESCRIPTORS, describe
from bastiontrace.inputs.remote import is_url
from bastiontrace.model.logfile import MEMBER, LogFile, with_slashes
from bastiontrace.store.layout import resolved
from bastiontrace.store.marks import hash_text
from bastiontrace.store.same_trace import Row
from bastiontrace.store.storage import Storage

_CACHED = 4096
_COMPRESSION = r"(?:\.(?:gz|zstd?|bz2|xz|zip))?"
_SERIAL = r"[._-](?:\d[\d._:T-]*|old|bak)"
# Each gives the live log's name from that of a rotated one: a.jsonl.1, a.jsonl.gz; a-2026-01-01.jsonl.
_ROTATED = (
    re.compile(rf"(.+?)(?:{_SERIAL})?{_COMPRESSION}"),
    re.compile(rf"(.+?){_SERIAL}(\.[a-z]+){_COMPRESSION}"),
)


def version_of(group: Sequence[LogFile], *salt: int) -> int:
    version = hash((*salt, group[0].size, group[0].mtime_ns))
    for file in group[1:]:
        version = hash((version, hash_text(os.path.basename(file.path)), file.size, file.mtime_ns))
    return version


def version_now(path: str) -> int | None:
    """None if the file is gone, and 0 if it may be there but its version is not known."""
    try:
        if is_url(path):
            folder, name = _split(path)
            return 0 if Storage(folder).has(name) else None
        return version_of([describe(path, os.stat(path), True)])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return 0


class Places:
    """`inputs` are the paths that the batch was given."""

    def __init__(self, home: str, inputs: Sequence[str], settings: Settings) -> None:
        self._home, self._inputs, self._settings = resolved(home), list(map(os.path.expanduser, inputs)), settings
        self._plain = replace(settings, namesakes={})  # so that a key does not depend on the other inputs
        self._longer_run = lru_cache(_CACHED)(self._longer_run_of)
        self._in_archives = run_names.in_archives(settings.namesakes)
        self._folders: dict[int, str] = {}  # those that hold an input, by key and by alias
        self._met = lru_cache(_CACHED)(self._meet)
        self._hashes = lru_cache(_CACHED)(self._folder_hashes)
        self._live_logs = lru_cache(8)(_live_logs)
        self._bases = ["", *(map(str, PurePath(os.path.abspath(self._inputs[0])).parents) if inputs else ())]

    def keys_of(self, file: LogFile) -> tuple[int, int, int]:
        """An input's key and alias, and the key of its folder."""
        if file.path == "-" or file.path.startswith(DESCRIPTORS):
            # A pipe is known only by what came through it.
            key = hash_text(f"{self._settings.run}\0{file.mtime_ns}")
            return key, key, key
        folder, name = _split(file.path)
        key, alias = self._met(folder)
        own = hash_text(name) if name else 0
        return key ^ own, alias ^ own, key

    def longer_run(self, path: str) -> int:
        """A hash of the file's run if another input's name made that longer, else 0."""
        inner = self._in_archives.get(with_slashes(os.path.abspath(path))) if self._in_archives else None
        return self._longer_run(_split(path)[0]) ^ (hash_text("\0".join(inner)) if inner else 0)

    def locate(self, row: Row) -> str | None:
        """Where the row's file is or was, if it would be in the same run today.

        The row's path may be relative to any folder, so each guess is checked against the row's keys.
        """
        folder, name = _split((row.path or "").partition(MEMBER)[0])
        key, alias = row.file_key ^ hash_text(name), row.file_alias ^ hash_text(name)
        if key in self._folders:
            return self._folders[key] + name
        guesses = [folder] if is_url(folder) else [os.path.join(base, folder) for base in self._bases]
        for guess in guesses:
            if self._hashes(guess)[0] == key:
                return guess + name
        if alias in self._folders:
            return self._folders[alias] + name
        return next((guess + name for guess in guesses if self._hashes(guess)[1] == alias), None)

    def key_at(self, path: str) -> int:
        folder, name = _split(path)
        return self._hashes(folder)[0] ^ hash_text(name)

    def is_covered(self, path: str) -> bool:
        """Whether the path lies beside an input file, or an input folder or glob would take it in."""
        folder, name = _split(path)
        if self._hashes(folder)[0] in self._folders:
            return True
        real = f"{resolved(folder)}/{name}".replace(os.sep, "/")
        return any(globs.covers(pattern, real) for pattern in self._patterns)

    @cached_property
    def _patterns(self) -> list[str]:
        """The input folders and globs, as globs of real paths. A folder that is missing may only be unmounted."""
        patterns = []
        for each in self._inputs:
            top = each if os.path.exists(each) else globs.fixed_part(each)
            if is_url(top) or os.path.isdir(top or "."):
                real = glob.escape(resolved(top).replace(os.sep, "/"))
                patterns.append(f"{real}/{each.removeprefix(top).lstrip('/')}")
        return patterns

    def is_rotated(self, path: str) -> bool:
        """Whether an older copy lies beside the log, which may then use a trace's id over again."""
        folder, name = _split(path)
        return not is_url(path) and name in self._live_logs(folder)

    def _longer_run_of(self, folder: str) -> int:
        run = self._settings.run_of(folder + "file")
        return 0 if run == self._plain.run_of(folder + "file") else hash_text(str(run))

    def _meet(self, folder: str) -> tuple[int, int]:
        hashes = self._folder_hashes(folder)
        self._folders.update(dict.fromkeys(hashes, folder))
        return hashes

    def _folder_hashes(self, folder: str) -> tuple[int, int]:
        run = self._plain.run_of(folder + "file")
        real = folder if is_url(folder) else os.path.realpath(folder)
        relative = real if is_url(folder) or is_url(self._home) else os.path.relpath(real, self._home)
        return hash_text(f"{run}\0{real}"), hash_text(f"{run}\0{relative}")


def _split(path: str) -> tuple[str, str]:
    folder, separator, name = path.rpartition("/" if os.sep == "/" or is_url(path) else os.sep)
    return folder + separator, name


def _live_logs(folder: str) -> set[str]:
    names = set()
    with suppress(OSError):
        for name in os.listdir(folder or "."):
            names |= {"".join(match.groups()) for shape in _ROTATED if (match := shape.fullmatch(name))} - {name}
    return names
