"""From what the user typed to the files to read, and from those to chunks of work."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import attrgetter

from bastiontrace.errors import BastionError
from bastiontrace.inputs import local, remote
from bastiontrace.inputs.openers import MISSING
from bastiontrace.model.logfile import LogFile


def find_files(paths: Sequence[str]) -> Iterator[LogFile]:
    """Each file that `paths` name or hold, once, in order of path.

    What is missing or cannot be listed comes as a file that fails to open, so that it gets an error row.
    """
    urls = sorted({path for path in paths if remote.is_url(path)})
    files = local.list_files(set(paths).difference(urls))
    if urls:
        files = heapq.merge(files, remote.list_files(urls), key=attrgetter("path"))
    missing: list[LogFile] = []
    for file in files:
        if file.size != MISSING:
            return chain(missing, [file], files)
        missing.append(file)
    where = ", ".join(paths[:3]) + (", ..." if len(paths) > 3 else "")
    raise BastionError(f"found no files at {where or 'an empty list of paths'}; give log files, folders or globs")
