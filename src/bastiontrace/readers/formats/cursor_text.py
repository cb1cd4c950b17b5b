"""Cursor's older transcripts, which are plain text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bastiontrace.model.trace import Trace
from bastiontrace.readers.dialects import cline
from bastiontrace.readers.formats import cursor
from bastiontrace.readers.log import Log
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_MARK = re.compile(r"^(?:(user|assistant):[ \t]*$|\[(Tool call|Tool result|Thinking)\] ?)", re.MULTILINE)
_ARGUMENT = re.compile(r"^  ([\w-]+): ?", re.MULTILINE)


def read(log: Log) -> Iterator[Trace]:
    _, *pieces = _MARK.split(log.rest().decode("utf-8-sig", "replace").replace("\r\n", "\n"))
    steps: list[Step] = []
    line = 1
    for role, mark, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        steps += stamped(_steps(role or mark, body), None, line)
        line += body.count("\n")
    steps += [Step("damage", "", log.fault)] if log.fault else []
    yield trace_of(steps, log.path, 1, source="cursor")


def _steps(kind: str, body: str) -> list[Step]:
    tool, _, rest = body.partition("\n")
    if kind == "Tool call":
        _, *pairs = _ARGUMENT.split(rest)
        call = cline.call_of(tool.strip(), dict(zip(pairs[::2], map(str.strip, pairs[1::2]), strict=True)))
        return [call, Step("gap", call.name or "unknown", cursor.NO_RESULT)]
    if kind == "Tool result":
        return [Step("result", "", rest.strip())]
    if kind == "Thinking" or not body.strip():
        return []
    return cursor.from_user({"type": "text", "text": body}) if kind == "user" else [Step("say", kind, body.strip())]
