"""Inspect's logs, as `.json` or as a zipped `.eval`. Each sample and epoch is a trace; scores are never read."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from bastiontrace import limits
from bastiontrace.model import Trace
from bastiontrace.readers.content import first, labels_of, mapping, text_of, time_of
from bastiontrace.readers.damage import at, blame, unread
from bastiontrace.readers.dialects import parts, read_messages
from bastiontrace.readers.log import Log, line_records, too_large, zstd
from bastiontrace.readers.steps import Step, stamped
from bastiontrace.readers.transcript import trace_of

_ATTACHED = "attachment://"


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
    events = [event for event in sample.get("events") or () if type(event) is dict]
    tools = [event for event in events if event.get("event") == "tool"]
    times = {text_of(event.get("id")): event.get("timestamp") for event in tools}
    for event in events:
        for choice in mapping(event.get("output")).get("choices") or () if event.get("event") == "model" else ():
            times[text_of(mapping(choice.get("message")).get("id"))] = event.get("timestamp")
    times.pop("", None)
    attachments = mapping(sample.get("attachments"))
    steps: list[Step] = []
    for message in sample.get("messages") or ():
        when = times.get(text_of(first(mapping(message), "tool_call_id", "id")))
        steps += stamped(read_messages(_resolved(message, attachments)), time_of(when))
    labels = labels_of(
        model=evaluation.get("model"), suite=evaluation.get("task"), task=sample["id"], epoch=sample.get("epoch")
    )
    return trace_of(
        _with_unlisted(steps, tools, attachments),
        path,
        line,
        source="inspect",
        trace_id=f"{labels.get('suite', 'sample')}/{labels.get('task')}/epoch-{labels.get('epoch', 1)}",
        labels=labels,
        started_at=(events and events[0].get("timestamp")) or evaluation.get("created"),
    )


def _with_unlisted(steps: list[Step], tools: list[dict[str, Any]], attachments: dict[str, Any]) -> list[Step]:
    """Add the calls that only the events recall: a subagent's, and those trimmed from a long history."""
    listed = {step.id for step in steps if step.kind == "call"}
    after: dict[str | None, list[Step]] = {}  # by the id of the listed call that they follow
    previous = None
    for event in tools:
        if (call_id := text_of(event.get("id"))) in listed:
            previous = call_id
            continue
        call = parts.call(_resolved(event, attachments))
        result = Step("result", call.name, text_of(_resolved(event.get("result"), attachments)), call.id)
        after.setdefault(previous, []).extend(stamped([call, result], time_of(event.get("timestamp"))))
    merged: list[Step] = []
    for step in steps:
        if step.kind != "say" or step.name == "assistant":
            merged += after.pop(None, ())
        merged.append(step)
        if step.kind == "result":
            merged += after.pop(step.id, ())
    return merged + [step for rest in after.values() for step in rest]


def _resolved(value: Any, attachments: dict[str, Any]) -> Any:
    if type(value) is str and value.startswith(_ATTACHED):
        return attachments.get(value.removeprefix(_ATTACHED), value)
    if attachments and type(value) is dict:
        return {key: _resolved(item, attachments) for key, item in value.items()}
    if attachments and type(value) is list:
        return [_resolved(item, attachments) for item in value]
    return value
