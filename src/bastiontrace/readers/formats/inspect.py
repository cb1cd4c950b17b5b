"""Inspect's logs, as `.json` or as a zipped `.eval`. Each sample and epoch is a trace; scores are never read."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from bastiontrace.config import limits
from bastiontrace.model.trace import Trace
from bastiontrace.readers.compression import zstd
from bastiontrace.readers.content import labels_of, mapping
from bastiontrace.readers.damage import at, blame, unread
from bastiontrace.readers.formats.inspect_sample import steps_of
from bastiontrace.readers.log import Log, line_records, too_large
from bastiontrace.readers.transcript import trace_of


def sniff(record: dict[str, Any]) -> bool:
    return type(record.get("eval")) is dict and ("samples" in record or "task" in record["eval"])


def read(log: Log) -> Iterator[Trace]:
    if log.is_zip:
        yield from _archive(log)
        return
    for line, document in log.objects():
        for sample in document.get("samples") or ():
            yield log.attempt(partial(_trace, log.path, mapping(document.get("eval"))), sample, line)


def _archive(log: Log) -> Iterator[Trace]:
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    faults = (zipfile.BadZipFile, EOFError, RuntimeError, ValueError, OSError, zlib.error, zstd().ZstdError)

    def member(name: str) -> tuple[Any, list[str]]:
        try:
            entry = archive.getinfo(name)
            if entry.file_size > limits.MAX_TRACE_BYTES:
                return None, [at(log.path, 1, too_large(name))]
            _, value, problem = line_records(1, archive.read(entry))[0]
        except (*faults, IndexError) as error:
            value, problem = None, f"cannot be unpacked ({error}); copy the file again"
        return value, [f"{log.path}, {name}: {problem}"] if problem else []

    try:
        archive = zipfile.ZipFile(log.stream)
    except faults as error:
        log.complain(1, f"the archive is cut short or corrupt ({error}); copy it again")
        return
    names = dict.fromkeys(archive.namelist())  # A sample that was retried is stored twice, and the later one counts.
    header = next((member(name)[0] for name in ("header.json", "_journal/start.json") if name in names), None)
    read_sample = partial(_trace, log.path, mapping(mapping(header).get("eval")))
    for name in sorted(name for name in names if name.startswith("samples/") and name.endswith(".json")):
        sample, problems = member(name)
        yield (
            blame(log.attempt(read_sample, sample, 1), problems)
            if sample or not problems
            else unread(log.path, 1, problems)
        )


def _trace(path: str, evaluation: dict[str, Any], sample: dict[str, Any], line: int) -> Trace:
    opening = mapping(next(iter(sample.get("events") or ()), None))
    labels = labels_of(
        model=evaluation.get("model"), suite=evaluation.get("task"), task=sample["id"], epoch=sample.get("epoch")
    )
    return trace_of(
        steps_of(sample),
        path,
        line,
        source="inspect",
        trace_id=f"{labels.get('suite', 'sample')}/{labels.get('task')}/epoch-{labels.get('epoch', 1)}",
        labels=labels,
        started_at=opening.get("timestamp") or evaluation.get("created"),
    )
