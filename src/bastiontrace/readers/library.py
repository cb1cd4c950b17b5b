"""Traces from what a program has in memory."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable
from typing import Any

import msgspec

from bastiontrace.errors import BastionError
from bastiontrace.model import NATIVE_VERSION, Header, Policy, Trace
from bastiontrace.readers import native
from bastiontrace.readers.reading import read_bytes


def _traces(text: str | bytes, input_format: str) -> list[Trace]:
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    traces = list(read_bytes(data, input_format))
    for trace in traces:
        trace.path = None
    return traces


def _only(traces: list[Trace]) -> Trace:
    if len(traces) > 1:
        raise BastionError(f"the input holds {len(traces)} traces, not one; save it to a file and give that to batch()")
    return traces[0]


def from_jsonl(text: str | bytes) -> Trace:
    """The one native trace in `text`. Damage does not raise: it is in the trace's `error`."""
    traces = _traces(text, "native")
    if len(traces) == 2 and not traces[0].events and traces[0].error and not traces[1].error:
        traces[-1].error = traces.pop(0).error  # stray text before the header
    return _only(traces)


def from_otel(data: Any, forbid: Iterable[str] = (), canaries: Iterable[str] = ()) -> list[Trace]:
    """The traces in an OpenTelemetry export, given as JSON text or decoded. Each gets the policy that is given."""
    traces = _traces(data if isinstance(data, str | bytes) else json.dumps(data, default=str), "otel_genai")
    policy = Policy(forbid, canaries)  # type: ignore[arg-type]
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
    kept = trace.event_lines if [e.seq for e in made.events] == [e.seq for e in trace.events] else ()
    return dataclasses.replace(made, path=trace.path, format=trace.format, line=trace.line, event_lines=kept)
