"""From a family of files to traces: open it, recognise its format, and let no failure escape."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import BinaryIO

from bastiontrace.logfile import LogFile, open_local
from bastiontrace.model import Trace
from bastiontrace.readers import formats, native, unknown
from bastiontrace.readers.damage import at, blame, unread
from bastiontrace.readers.log import MISSHAPEN, Log, cannot_read, misshapen

_SMALL = 8 * 2**20
_BINARY = getattr(os, "O_BINARY", 0)


def read(
    family: tuple[LogFile, ...], input_format: str | None = None, passed_over: list[str] | None = None
) -> Iterator[Trace]:
    """The traces in a family of files. What cannot be read comes as a trace with an `error`.

    The paths of files that are plainly not logs are added to `passed_over`.
    """
    trace = None
    for trace in _read(family, input_format):
        yield trace
    if trace is None and passed_over is not None:
        passed_over.append(family[0].path)


def _read(family: tuple[LogFile, ...], input_format: str | None) -> Iterator[Trace]:
    file = family[0]
    try:
        data = _small_file(file)
        if data and input_format in (None, "native") and len(family) == file.first_line == 1:  # noqa: SIM102
            if data.startswith(b'{"') and (trace := native.read_flawless(file.path, data)):
                yield trace
                return
        if data is not None:
            yield from read_source(family, data, input_format)
            return
        with file.opener(file.path) as stream:
            yield from read_source(family, stream, input_format)
    except OSError as error:
        yield unread(file.path, file.first_line, [f"{file.path}: {cannot_read(error)}"])


def _small_file(file: LogFile) -> bytes | None:
    if not 0 < file.size <= _SMALL:
        return None
    if file.opener is open_local:
        # A file object costs as much again as the read.
        descriptor = os.open(file.path, os.O_RDONLY | _BINARY)
        try:
            data = os.read(descriptor, file.size + 1)
        finally:
            os.close(descriptor)
    else:
        with file.opener(file.path) as stream:
            data = stream.read(file.size + 1)
    return data if len(data) == file.size else None


def read_source(family: tuple[LogFile, ...], source: BinaryIO | bytes, input_format: str | None) -> Iterator[Trace]:
    file = family[0]
    log = Log(file, source, family[1:])
    name = input_format
    if log.is_zip and (file.named or file.path.lower().endswith(".eval")):
        name = "inspect"
    elif not file.named and not unknown.may_be_log(log):
        return
    found = False
    try:
        name = name or ("native" if file.first_line > 1 else formats.recognise(log))
        if name is None:
            if cause := unknown.complaint(log, file.named):
                yield unread(file.path, file.first_line, [cause])
        else:
            for trace in formats.load(name).read(log):
                found = True
                trace.format = trace.format or name
                yield blame(trace, log.problems)
            if not found and (log.problems or file.named or not log.idle):
                cause = f"found no {name} trace in the file; check that it is whole, or try another --input-format"
                yield unread(file.path, file.first_line, log.problems or [at(file.path, file.first_line, cause)], name)
    except MISSHAPEN as error:
        yield unread(file.path, file.first_line, [at(file.path, file.first_line, misshapen(error))], name)
    for relative in log.relatives:  # A format that joins them takes them out.
        yield from read((relative,), input_format)
