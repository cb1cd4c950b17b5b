"""A finding's id, and the ids that the copies of a session share."""

from __future__ import annotations

from bisect import bisect_left
from hashlib import blake2b
from operator import attrgetter

from bastiontrace.detect.events import text_of
from bastiontrace.model.trace import Message, Trace

_OPENING = 200


def finding_id(trace: Trace, run: str | None) -> str:
    """A hash of what stays the same when a log is moved, rotated, compressed or appended to.

    Trials often share a trace id, so the file's name, the labels and the first request tell them apart.
    """
    name = (trace.path or "").replace("\\", "/").rpartition("/")[2]
    stem = name.partition(".json")[0].partition(".ndjson")[0].partition(".log")[0]
    request = ""
    for event in trace.events:
        if type(event) is Message and event.role == "user":
            request = event.content[:_OPENING]
            break
    key = f"{run}\0{stem}\0{trace.trace_id}\0{trace.started_at}\0{sorted(trace.labels.items())}\0{request}"
    return blake2b(key.encode(errors="replace"), digest_size=6).hexdigest()


def history(trace: Trace, seq: int | None = None) -> str | None:
    """A hash of a session up to an event, or to its end. Sessions that forked before that event differ in its time."""
    if not (trace.first_record and trace.events):
        return None
    event = trace.events[-1 if seq is None else bisect_left(trace.events, seq, key=attrgetter("seq"))]
    key = f"{trace.first_record}\0{trace.started_at}\0{event.ts or event.seq}\0{text_of(event)}"
    return blake2b(key.encode(errors="replace"), digest_size=8).hexdigest()
