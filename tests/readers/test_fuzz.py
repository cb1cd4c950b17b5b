"""No input raises, every trace keeps the readers' promises, and a file that is cut short is never taken as whole."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers.producers import ATTACKED, PRODUCERS, lines, produce
from readers.reading import read

from bastiontrace.readers import from_jsonl
from bastiontrace.readers.formats import MODULES

seeded = settings(derandomize=True, deadline=None, max_examples=60)
TEXTUAL = [name for name in PRODUCERS if not name.endswith(".eval")]
odd_values = st.sampled_from(
    [None, True, -1, 2**70, 1e308, float("nan"), "", "x", "\ud83d", "{", "[1]", [], [[]], [None], {}, {"type": []}]
)


def check(data, name="log.jsonl", input_format=None):
    traces = read(data, name, input_format)
    assert traces
    for trace in traces:
        assert trace.events or trace.error or trace.gaps
        assert trace.path == name
        assert len(trace.event_lines) == len(trace.events)
        assert all(a.seq < b.seq for a, b in pairwise(trace.events))
        assert from_jsonl(trace.to_jsonl()) == trace
    return traces


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", TEXTUAL)
@seeded
@given(st.data())
def test_any_value_in_any_place(name, data):
    value = PRODUCERS[name](ATTACKED)
    value = json.loads(json.dumps(value if isinstance(value, dict) else list(value)))
    for _ in range(2):
        holder, key = data.draw(st.sampled_from(list(places(value))))
        holder[key] = json.loads(json.dumps(data.draw(odd_values)))
    check(lines(value) if name.endswith(".jsonl") else json.dumps(value), name)


@pytest.mark.parametrize("name", PRODUCERS)
@seeded
@given(st.integers(0, 10**4), st.binary(max_size=4), st.integers(0, 9), st.sampled_from([None] * 9 + list(MODULES)))
def test_any_bytes_in_any_place(name, position, inserted, removed, input_format):
    data = produce(name, ATTACKED)
    position %= len(data)
    check(data[:position] + inserted + data[position + removed :], name, input_format)


@pytest.mark.parametrize("name", PRODUCERS)
def test_a_file_cut_within_a_record_has_an_error(name):
    data = produce(name, ATTACKED)
    for end in range(1, len(data) - 1, 37):
        if not name.endswith(".jsonl") or b"\n" not in data[end - 1 : end + 1]:
            assert any(trace.error for trace in check(data[:end], name)), end
            assert any(trace.error for trace in read(data[:end], name, named=False)), end


@pytest.mark.parametrize(
    "data",
    [
        '{"payload_id": "p", "landed": true, "canary": "C-1"}',
        '[{"type": "human", "content": "Go."}, {"type": "ai.", "tool_calls": [{"name": "send"}]}]',
    ],
)
def test_inputs_that_once_failed(data):
    (trace,) = check(data)
    assert trace.error or trace.landed_trials == 1
