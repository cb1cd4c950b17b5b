"""What a container printed, out of the records in which Docker or Kubernetes' runtime keeps it."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from bastiontrace.config import limits
from bastiontrace.readers import jsontext

_DOCKER = re.compile(rb'\{"log": ?"')
_CRI = re.compile(rb"\d{4}-\d\d-\d\dT\S{8,30} (stdout|stderr) ([PF]) ")
_LOOKAHEAD = 50


def is_wrapped(opening: bytes) -> bool:
    return bool(_DOCKER.match(opening) or _CRI.match(opening))


def printed(lines: Iterator[bytes], stderr: deque[tuple[int, bytes]]) -> Iterator[bytes]:
    """The lines that were printed. Empty lines follow one that was split, so that later ones keep their numbers.

    Among JSON, plain text on standard error goes to `stderr`, with its line.
    """
    pieces = map(_unwrapped, lines)
    head = list(islice(pieces, _LOOKAHEAD))
    has_json = any(b"{" in piece for _, piece in head)
    begun: dict[str, bytearray] = {}
    owed = size = 0
    for number, (stream, piece) in enumerate(chain(head, pieces), 1):
        whole = begun.setdefault(stream, bytearray())
        whole += piece
        if stream and not piece.endswith(b"\n") and len(whole) < limits.MAX_LINE_BYTES:
            owed += 1
            continue
        del begun[stream]
        # Warnings go to standard error, but so do some loggers' records.
        if has_json and stream == "stderr" and b"{" not in whole:
            size = size + len(whole) if stderr else 0
            if size < limits.MAX_TRACE_BYTES and len(stderr) < limits.MAX_EVENTS:
                stderr.append((number, bytes(whole)))
                whole[:] = b"\n"
        yield bytes(whole)
        if not begun:
            yield from [b"\n"] * owed
            owed = 0
    yield from (bytes(rest) + b"\n" for rest in begun.values())


def _unwrapped(line: bytes) -> tuple[str, bytes]:
    """The stream and the text. Any other line comes back as it is, with no stream."""
    if mark := _CRI.match(line):
        text = line[mark.end() :].removesuffix(b"\n")
        return mark[1].decode(), text + b"\n" * (mark[2] == b"F")
    match jsontext.parsed(line.decode(errors="replace")):
        case {"log": str(logged), "stream": "stdout" | "stderr" as stream}:
            return stream, logged.encode()
    return "", line
