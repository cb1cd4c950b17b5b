"""Cutting one large native file or table between traces, so that every core can work on it."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

from msgspec.structs import replace

from bastiontrace.inputs.remote import is_url
from bastiontrace.model.logfile import LogFile
from bastiontrace.readers import native, tables

_BLOCK = 2**20


def slices(file: LogFile, size: int) -> Iterator[LogFile]:
    """Parts of about `size` bytes, each beginning with a header; or the file itself if it cannot be cut."""
    if tables.may_be_cut(file.path) and not is_url(file.path):
        from bastiontrace.readers.tables.slices import cut

        yield from cut(file, size)
        return
    start, first_line = 0, 1
    # Finding the cuts in an object would download it twice.
    for stop, next_line in () if is_url(file.path) else _cuts(file, size):
        opener = partial(_open_range, file.opener, start, stop)
        yield replace(file, size=stop - start, opener=opener, first_line=first_line)
        start, first_line = stop, next_line
    if start:
        opener = partial(_open_range, file.opener, start, None)
        file = replace(file, size=max(file.size - start, 0), opener=opener, first_line=first_line)
    yield file


def _cuts(file: LogFile, size: int) -> Iterator[tuple[int, int]]:
    """The offset and number of each header line to cut before."""
    try:
        with file.opener(file.path) as stream:
            if not native.begins_trace(stream.readline(_BLOCK)):
                return
            stream.seek(0)
            number = 1
            while True:
                for done in range(0, size, _BLOCK):
                    number += stream.read(min(_BLOCK, size - done)).count(b"\n")
                at_line_start = False
                while line := stream.readline(_BLOCK):
                    if at_line_start and native.begins_trace(line):
                        break
                    at_line_start = line.endswith(b"\n")
                    number += at_line_start
                else:
                    return
                yield stream.seek(-len(line), io.SEEK_CUR), number
    except OSError:
        return  # The reader of the last slice meets the same fault, and reports it.


def _open_range(opener: Callable[[str], BinaryIO], start: int, stop: int | None, path: str) -> BinaryIO:
    return io.BufferedReader(_Range(opener(path), start, stop), _BLOCK)


class _Range(io.RawIOBase):
    """A stretch of a stream, as a stream."""

    def __init__(self, stream: BinaryIO, start: int, stop: int | None) -> None:
        self._stream, self._start = stream, start
        self._stop = stream.seek(0, io.SEEK_END) if stop is None else stop
        stream.seek(start)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._stream.seek((self._start, self._stream.tell(), self._stop)[whence] + offset) - self._start

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(max(0, min(len(buffer), self._stop - self._stream.tell())))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._stream.close()
        super().close()
