"""Reading the other files of a group."""

from __future__ import annotations

from collections.abc import Iterator

from bastiontrace.readers.log import Log, cannot_read


def with_relatives(log: Log) -> Iterator[Log]:
    """The log, then each of its relatives, open. What goes wrong in them is the log's problem."""
    relatives, log.relatives = log.relatives, ()
    yield log
    for file in relatives:
        try:
            with file.opener(file.path) as stream:
                relative = Log(file, stream)
                relative.problems = log.problems
                yield relative
        except OSError as error:
            log.problems.append(f"{file.path}: {cannot_read(error)}")
