"""From a group of files to traces: open it, recognise its format, and let no failure escape."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from bastiontrace.config import limits
from bastiontrace.model.logfile import LogFile, open_local
from bastiontrace.model.trace import Trace
from bastiontrace.readers import formats, native, tables, unknown
from bastiontrace.readers.damage import at, blame, unread
from bastiontrace.readers.file_groups import FileGroup, file_groups
from bastiontrace.readers.log import MISSHAPEN, Log, cannot_read, misshapen
from bastiontrace.readers.stderr import with_stderr

if TYPE_CHECKING:
    from bastiontrace.readers.archives import Allowance

_SMALL = 8 * 2**20
_CURSOR_TEXT = re.compile(
    rb"(\xef\xbb\xbf)?user:\s*\n<(user_query|user_info|attached_files|cursor_commands|external_links|image_files|timestamp)>"
)
_BINARY = getattr(os, "O_BINARY", 0)


def read(group: FileGroup, input_format: str | None = None, passed_over: list[str] | None = None) -> Iterator[Trace]:
    """The traces in a group of files. What cannot be read comes as a trace with an `error`.

    The paths of files that are plainly not logs are added to `passed_over`.
    """
    return _read(group, _Reading(input_format, [] if passed_over is None else passed_over))


def read_bytes(data: bytes, input_format: str) -> Iterator[Trace]:
    return _read_source((LogFile(""),), data, _Reading(input_format, []))


class _Reading(NamedTuple):
    input_format: str | None
    passed_over: list[str]
    depth: int = 0  # how many archives the file is in
    allowance: Allowance | None = None


def _read(group: FileGroup, how: _Reading) -> Iterator[Trace]:
    file = group[0]
    try:
        if type(file.opener) is tables.Slice:
            from bastiontrace.readers.tables import slices

            yield from slices.read(file, file.opener, how.input_format)
            return
        data = _small_file(file)
        if data and how.input_format in (None, "native") and len(group) == file.first_line == 1:  # noqa: SIM102
            if data.startswith(b'{"') and (trace := native.read_flawless(file.path, data)):
                yield trace
                return
        if data is not None:
            yield from _read_source(group, data, how)
            return
        with file.opener(file.path) as stream:
            yield from _read_source(group, stream, how)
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


def _read_source(group: FileGroup, source: BinaryIO | bytes, how: _Reading) -> Iterator[Trace]:
    file = group[0]
    log = Log(file, source, group[1:])
    as_table = tables.is_asked_for(how.input_format)
    if not file.named and unknown.is_something_else(log):
        how.passed_over.append(file.path)
    elif log.is_archive:
        yield from _read_archive(file, log, how)
    elif cause := unknown.closed(log):
        yield from _read_closed(file, log, how, cause)
    elif log.is_parquet or (file.path and tables.is_csv(log, as_table and file.named)):
        yield from _read_table(file, log, how)
    elif _CURSOR_TEXT.match(log.magic):
        from bastiontrace.readers.formats import cursor_text

        yield from cursor_text.read(log)
    else:
        yield from _read_log(file, log, None if as_table else how.input_format, how.passed_over)
    for relative in log.relatives:  # A format that joins them takes them out.
        yield from _read((relative,), how)


def _read_log(file: LogFile, log: Log, name: str | None, passed_over: list[str]) -> Iterator[Trace]:
    found = False
    try:
        if file.named or log.is_zip or unknown.may_be_json(log):
            name = name or ("native" if file.first_line > 1 else formats.recognise(log))
        else:
            name = None
        if name is None:
            problems = [cause] if (cause := unknown.complaint(log, file.named)) else []
        else:
            traces = formats.load(name).read(log)
            for trace in traces if log.stderr is None else with_stderr(traces, log.stderr):
                found = True
                trace.format = trace.format or name
                yield blame(trace, log.problems)
            if found:
                return
            problems = log.problems
            if not problems and (file.named or not log.idle):
                cause = f"found no {name} trace in the file; check that it is whole, or try another --input-format"
                problems = [at(file.path, file.first_line, cause)]
    except MISSHAPEN as error:
        problems = [at(file.path, file.first_line, misshapen(error))]
    if problems:
        yield unread(file.path, file.first_line, problems, name)
    else:
        passed_over.append(file.path)


def _read_closed(file: LogFile, log: Log, how: _Reading, cause: str) -> Iterator[Trace]:
    """Of the containers that no format opens, a plain file may still be OpenCode's database."""
    found = False
    if log.magic.startswith(b"SQLite") and file.opener is open_local and not log.is_compressed:
        from bastiontrace.readers.formats import opencode_database

        for trace in opencode_database.read(log):
            found = True
            yield trace
    if found or log.idle:
        log.relatives = ()  # SQLite has read them.
    if log.idle:
        how.passed_over.append(file.path)
    elif not found:
        yield unread(file.path, 1, [cause])


def _read_table(file: LogFile, log: Log, how: _Reading) -> Iterator[Trace]:
    from bastiontrace.readers.tables import rows

    traces = rows.read_file(log, file.named, how.input_format)
    if (first := next(traces, None)) is None:
        how.passed_over.append(file.path)
    else:
        yield first
        yield from traces


def _read_archive(file: LogFile, log: Log, how: _Reading) -> Iterator[Trace]:
    from bastiontrace.inputs import folders
    from bastiontrace.readers import archives

    if how.depth >= limits.MAX_LAYERS:
        cause = f"archives are nested more than {limits.MAX_LAYERS} deep, which is the limit; unpack the outer ones"
        yield unread(file.path, 1, [f"{file.path}: {cause}"])
        return
    allowance = how.allowance or archives.Allowance()
    found = False
    with archives.opened(log, allowance) as archive:
        faults = archive.faults
        if log.is_zip and not faults and (archive.is_inspect_log or file.path.lower().endswith(".eval")):
            log.stream = archive.stream
            yield from _read_log(file, log, "inspect", how.passed_over)
            return
        inside = how._replace(depth=how.depth + 1, allowance=allowance)
        longer_names = folders.namesakes_among(member.path for member in archive.members)
        for group in file_groups(archive.members):
            if allowance.left < 0:
                faults = [archives.past_the_limit()]
                break
            for trace in _read(group, inside):
                found = True
                trace.archive_folder = trace.archive_folder or longer_names.get(group[0].path.rpartition("/")[0])
                yield trace
    if file.named and not found and not faults:
        faults = ["found no logs in the archive; check that it is the right one"]
    if faults:
        yield unread(file.path, 1, [f"{file.path}: {fault}" for fault in faults])
    elif not archive.members:
        how.passed_over.append(file.path)
