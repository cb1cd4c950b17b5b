"""Seeing through compression, which is known by its first bytes and not by the file's name."""

from __future__ import annotations

import io
import sys
import zlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

from bastiontrace.config import limits

_BLOCK = 2**16
_XZ_MEMORY = 2**28  # `xz -9` needs a quarter of this


def zstd() -> ModuleType:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def corrupt(error: object) -> str:
    return f"the archive is cut short or corrupt ({error}); copy it again"


class UnpackError(Exception):
    """The bytes end early. The message gives the cause and the remedy."""


def unpacked(stream: io.BufferedReader[Any]) -> io.BufferedReader[Any]:
    """The stream under all its layers of compression. This and reading the result raise `UnpackError` or OSError."""
    for _ in range(limits.MAX_LAYERS + 1):
        if not (layer := _layer_under(stream)):
            return stream
        stream = io.BufferedReader(layer, _BLOCK)
    raise UnpackError(f"the file is compressed more than {limits.MAX_LAYERS} times over, which is the limit; unpack it")


def _layer_under(stream: io.BufferedReader[Any]) -> io.RawIOBase | None:
    magic = stream.peek(10)[:10]
    if magic.startswith(b"\x1f\x8b"):
        return _Gunzipped(stream)
    if magic.startswith(b"\x28\xb5\x2f\xfd") or magic[1:4] == b"\x2a\x4d\x18":
        return _Decompressed(stream, zstd().ZstdDecompressor, zstd().ZstdError)
    if magic.startswith(b"BZh") and magic[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        import bz2

        return _Decompressed(stream, bz2.BZ2Decompressor, OSError)
    if magic.startswith((b"\xfd7zXZ\0", b"\x5d\0\0")):
        import lzma

        return _Decompressed(stream, lambda: lzma.LZMADecompressor(memlimit=_XZ_MEMORY), lzma.LZMAError)
    return None


class _Gunzipped(io.RawIOBase):
    def __init__(self, source: io.BufferedReader[Any]) -> None:
        import gzip

        self._file, self._faults = gzip.GzipFile(fileobj=source, mode="rb"), (gzip.BadGzipFile, EOFError, zlib.error)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._file.readinto1(buffer)
        except self._faults as error:
            raise UnpackError(corrupt(error)) from None


class _Decompressed(io.RawIOBase):
    """Streams, one after another. `BZ2File` and `LZMAFile` would drop a damaged later stream in silence."""

    def __init__(self, source: io.BufferedReader[Any], make: Callable[[], Any], fault: type[Exception]) -> None:
        self._source, self._make, self._fault = source, make, fault
        self._decompressor = make()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            data = b""
            if self._decompressor.eof:
                data = self._decompressor.unused_data
                while not (data := data.lstrip(b"\0")):  # padding
                    if not (data := self._source.read1(_BLOCK)):
                        return 0
                self._decompressor = self._make()
            elif self._decompressor.needs_input and not (data := self._source.read1(_BLOCK)):
                raise UnpackError(corrupt("it has no end"))
            try:
                text = self._decompressor.decompress(data, len(buffer))
            except self._fault as error:
                raise UnpackError(corrupt(error)) from None
            if text:
                buffer[: len(text)] = text
                return len(text)
