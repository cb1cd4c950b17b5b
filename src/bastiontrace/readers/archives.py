"""A zip or tar archive as the files in it. Nothing is ever written under a name that an archive gives."""

from __future__ import annotations

import io
import lzma
import re
import sys
import tarfile
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import attrgetter
from typing import Any, BinaryIO, NamedTuple

from bastiontrace.config import limits
from bastiontrace.model.logfile import MEMBER, LogFile
from bastiontrace.readers.compression import UnpackError, corrupt, unpacked, zstd
from bastiontrace.readers.log import Log

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

_BLOCK = 2**16
_LISTED = 2**21
_IN_MEMORY = 16 * 2**20
_MEMBER_BYTES = 4096  # what a member costs, however small, so that their number has a bound too
_SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json$")
_FAULTS = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, zstd().ZstdError),
    *(EOFError, RuntimeError, ValueError, OverflowError, MemoryError),
)

Entry = tuple[str, Callable[[], Any]]  # a member's name, and what opens it


class Allowance:
    """The bytes that may still be unpacked. An archive shares one with all that it holds."""

    def __init__(self) -> None:
        self.left = limits.MAX_ARCHIVE_BYTES

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise UnpackError(past_the_limit())


class Archive(NamedTuple):
    stream: BinaryIO  # seekable
    members: list[LogFile]  # in order of path
    faults: list[str]  # why there may be more than those
    is_inspect_log: bool


def past_the_limit() -> str:
    size = limits.MAX_ARCHIVE_BYTES // 2**20
    return f"the archive unpacks past the limit of {size:,} MiB, and the rest was not read; unpack or split it"


@contextmanager
def opened(log: Log, allowance: Allowance) -> Iterator[Archive]:
    """The members can be opened, in any order, until the block ends."""
    faults: list[str] = []
    entries: list[Entry] = []
    with ExitStack() as stack:
        stream: Any = log.stream
        if log.is_compressed or not stream.seekable():
            # Going back in a compressed stream means starting again, which would take quadratic time.
            stream = stack.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY))
            copying = Allowance()  # Its members are counted when they are read.
            try:
                while block := log.text.read1(_BLOCK):
                    copying.spend(len(block))
                    stream.write(block)
            except UnpackError as error:
                faults.append(str(error))
        stream.seek(0)
        try:
            with _reported():
                for entry in _zip_entries(stream) if log.is_zip else _tar_entries(stream):
                    allowance.spend(_MEMBER_BYTES)
                    entries.append(entry)
        except UnpackError as error:
            faults = faults or [str(error)]
        members = [
            LogFile(log.path + MEMBER + _tidy(name), named=False, opener=partial(_open_member, opener, allowance))
            for name, opener in entries
            if _is_file(name)
        ]
        names = {name for name, _ in entries}
        inspect = "_journal/start.json" in names or ("header.json" in names and any(map(_SAMPLE.match, names)))
        yield Archive(stream, sorted(members, key=attrgetter("path")), faults, log.is_zip and inspect)


def names_in(path: str) -> tuple[list[str], bool]:
    """A local archive's files, and whether they are all. Only the start of a compressed tar archive is unpacked."""
    names: list[str] = []
    # Reading the archive meets the same fault, and reports it.
    with suppress(OSError, UnpackError), _reported(), open(path, "rb") as stream:
        log = Log(LogFile(path), stream)
        source: Any = io.BytesIO(log.text.read(_LISTED)) if log.is_compressed else stream
        source.seek(0)
        for name, _ in (_zip_entries if log.is_zip else _tar_entries)(source) if log.is_archive else ():
            names += [_tidy(name)] if _is_file(name) else []
        return names, True
    return names, False


def _is_file(name: str) -> bool:
    return not name.endswith("/") and "/.git/" not in f"/{name}"


def _tidy(name: str) -> str:
    text = name.encode(errors="backslashreplace").decode()
    return "/".join(part for part in text.split("/") if part not in ("", "."))


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except _FAULTS as error:
        raise UnpackError(corrupt(f"{error!s:.200}")) from None


def _zip_entries(stream: BinaryIO) -> Iterator[Entry]:
    archive = zipfile.ZipFile(stream)

    def open_entry(info: Any) -> Any:
        if info.flag_bits & 1:
            raise UnpackError("the file is encrypted; unpack the archive with its password")
        try:
            return archive.open(info)
        except NotImplementedError as error:
            raise UnpackError(f"the file cannot be unpacked ({error}); unpack the archive with another tool") from None

    for info in archive.infolist():
        is_link = info.external_attr >> 28 == 0o12
        yield info.filename + "/" * is_link, partial(open_entry, info)


def _tar_entries(stream: BinaryIO) -> Iterator[Entry]:
    archive = tarfile.TarFile(fileobj=stream)
    for info in archive:
        # What a link leads to is a member itself, if it is in the archive at all.
        holds_bytes = info.isfile() or info.type not in tarfile.SUPPORTED_TYPES
        yield info.name + "/" * (not holds_bytes), partial(archive.extractfile, info)
    # `tarfile` takes a damaged header for the end.
    stream.seek(archive.offset)
    if len(block := stream.read(_BLOCK)) < tarfile.BLOCKSIZE:
        raise UnpackError(corrupt("it has no end"))
    while block:
        if block.strip(b"\0"):
            raise UnpackError(corrupt(f"no member can be read from byte {archive.offset:,} on"))
        block = stream.read(_BLOCK)


def _open_member(opener: Callable[[], Any], allowance: Allowance, _path: str) -> BinaryIO:
    return io.BufferedReader(_Member(opener, allowance), _BLOCK)


class _Member(io.RawIOBase):
    """A member's bytes, decompressed and counted. It opens on the first read, where its faults are expected."""

    def __init__(self, opener: Callable[[], Any], allowance: Allowance) -> None:
        self._opener, self._allowance = opener, allowance
        self._text: Any = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            self._text = self._text or unpacked(io.BufferedReader(self._opener(), _BLOCK))
            data = self._text.read1(len(buffer))
        except (*_FAULTS, OSError) as error:
            raise UnpackError(corrupt(f"{error!s:.200}")) from None
        self._allowance.spend(len(data))
        buffer[: len(data)] = data
        return len(data)
