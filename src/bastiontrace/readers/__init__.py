"""Files to traces."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from bastiontrace.logfile import LogFile
from bastiontrace.model import Trace
from bastiontrace.readers import native

Family = tuple[LogFile, ...]


def families(files: Iterable[LogFile]) -> Iterator[Family]:
    """Group the files that make up one run, such as a session and its subagents, with the parent first."""
    for file in files:
        yield (file,)


def read(family: Family, input_format: str | None = None) -> Iterator[Trace]:
    """The traces in a family of files. What cannot be read comes as a trace with an `error`."""
    for file in family:
        with file.opener(file.path) as stream:
            yield from native.read(file.path, stream.read())
