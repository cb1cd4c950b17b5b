"""Traces from what a program has in memory."""

from __future__ import annotations

import dataclasses
import io
import json
import os
from collections.abc import Iterable
from typing import IO, Any

import msgspec

from bastiontrace.config.policy_entries import EntryError, cleaned
from bastiontrace.errors import BastionError
from bastiontrace.model.logfile import LogFile
from bastiontrace.model.trace import NATIVE_VERSION, Header, Policy, Trace
from bastiontrace.readers import native
from bastiontrace.readers.reading import read, read_bytes


def _traces(given: Any, input_format: str) -> list[Trace]:
    """The traces in a file, or in JSON that is given as text, as an open file, or decoded."""
    if isinstance(given, os.PathLike):
        if not os.path.isfile(given):
            raise BastionError(f"{given}: no such file; check the path")
        return list(read((LogFile(os.fsdecode(given)),), input_format))
    try:
        given = given.read() if isinstance(given, io.IOBase) else given
        given = json.dumps(given, default=str) if isinstance(given, dict | list) else given
    except (OSError, TypeError, ValueError, RecursionError) as error:
        raise BastionError(f"the input cannot be read as JSON: {error}") from None
    if not isinstance(given, str | bytes | bytearray):
        raise BastionError(f"give JSON text, decoded JSON, an open file or a Path, not {type(given).__name__}")
    data = given.encode(errors="surrogatepass") if isinstance(given, str) else bytes(given)
    traces = list(read_bytes(data, input_format))
    for trace in traces:
        trace.path = None
    return traces


def _only(traces: list[Trace]) -> Trace:
    if len(traces) > 1:
        raise BastionError(f"the input holds {len(traces)} traces, not one; save it to a file and give that to batch()")
    return traces[0]


def from_jsonl(text: str | bytes | os.PathLike[str] | IO[Any]) -> Trace:
    """The one native trace in `text`, or in the file at a `Path`. Damage does not raise: it is in its `error`."""
    traces = _traces(text, "native")
    if len(traces) == 2 and not traces[0].events and traces[0].error and not traces[1].error:
        traces[-1].error = traces.pop(0).error  # stray text before the header
    return _only(traces)


def from_otel(data: Any, forbid: Iterable[str] = (), canaries: Iterable[str] = ()) -> list[Trace]:
    """The traces in an OpenTelemetry export, given as JSON text or decoded. Each gets the policy that is given."""
    traces = _traces(list(data) if isinstance(data, tuple) else data, "otel_genai")
    given = Policy(forbid, canaries)  # type: ignore[arg-type]
    try:
        policy = Policy(
            cleaned("forbidden_tools", given.forbidden_tools), cleaned("canary_tokens", given.canary_tokens)
        )
    except EntryError as error:
        raise BastionError(f"from_otel: {error}") from None
    return [dataclasses.replace(trace, policy=policy) for trace in traces]


def normalized(trace: Trace) -> Trace:
    """A trace built by hand, as it would be read from a file."""
    try:
        data = trace.to_jsonl().encode()
    except (TypeError, ValueError, RecursionError, msgspec.EncodeError):
        # The standard library escapes the lone surrogates that msgspec refuses.
        fields = {name: getattr(trace, name) for name in Header.__struct_fields__ if name != "v"}

        try:
            records = msgspec.to_builtins(
                [Header(v=NATIVE_VERSION, **fields), *trace.events], enc_hook=str, str_keys=True
            )
            data = "\n".join(map(json.dumps, records)).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise BastionError(f"trace {trace.trace_id!r} holds a value that JSON cannot: {error}") from None
    made = native.read_flawless("", data) or from_jsonl(data)
    kept = trace.event_lines if [e.seq for e in made.events] == [getattr(e, "seq", None) for e in trace.events] else ()
    return dataclasses.replace(made, path=trace.path, format=trace.format, line=trace.line, event_lines=kept)
