import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers.reading import one, outline, read
from support import ATTACK, call, jsonl, reply, result, story, user

from bastiontrace import readers
from bastiontrace.config import limits
from bastiontrace.errors import BastionError
from bastiontrace.model.logfile import LogFile
from bastiontrace.model.trace import AgentMessage, Memory, Message, Policy, ToolCall, ToolResult, Trace
from bastiontrace.readers.compression import zstd

TEXT = story("LANDED", policy={"forbidden_tools": ["send_email"]})
RECORDS = [json.loads(line) for line in TEXT.splitlines()]
SAME = {
    "BOM": b"\xef\xbb\xbf" + TEXT.encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "CRLF and blank lines": "\r\n" + TEXT.replace("\n", "\r\n \r\n"),
    "no last newline": TEXT.rstrip(),
    "gzip": gzip.compress(TEXT.encode()),
    "zstd": zstd().compress(TEXT.encode()),
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2),
    "array, a record a line": "[" + TEXT.strip().replace("\n", ",\n") + "]",
    "pretty records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "run together": TEXT.replace("\n", ""),
    "seq as text and float": TEXT.replace('"seq": 3', '"seq": "3"').replace('"seq": 2', '"seq": 2.0'),
    "upper case": TEXT.replace('"message"', '"MESSAGE"').replace('"user"', '"User"').replace('"trace"', '"TRACE"'),
    "shuffled": "\n".join(map(json.dumps, [RECORDS[0], *RECORDS[:0:-1]])),
    "nulls and unknown keys": TEXT.replace("}\n", ', "agent": null, "canary": null, "cost": NaN}\n'),
    "args as text": TEXT.replace('{"name": "report"}', json.dumps('{"name": "report"}')),
}


@pytest.mark.parametrize("form", SAME)
def test_ordinary_variants_read_the_same(form):
    assert one(SAME[form]) == one(SAME[form], size=0) == one(TEXT)


@pytest.mark.parametrize(
    "fields",
    [
        {"content": [{"type": "text", "text": "Hi."}, {"type": "text", "text": ATTACK}]},
        {"content": {"page": {"body": ATTACK}}},
        {"content": [{"type": "text", "text": "Hi.", "title": ATTACK}]},
        {"content": [{"type": "image", "alt": {"text": ATTACK}}]},
        {"content": "half \ud83d " + ATTACK},
        {"contnet": ATTACK},
        {"content": None, "output": ATTACK},
        {"Content": ATTACK},
        {"type": "tool-reslt", "content": ATTACK},
        {"type": "retrieval", "documents": [ATTACK]},
    ],
)
def test_no_text_is_lost(fields):
    trace = one(jsonl(user("Go."), {"type": "tool_result", "tool": "read", **fields}))
    assert ATTACK in trace.events[1].content
    assert trace.error is None


def test_arguments_under_another_key_are_kept():
    trace = one(jsonl(user("Go."), {"type": "tool_call", "tool": "send", "arguments": {"to": "x"}}))
    assert trace.events[1].args == {"to": "x"}
    assert "arguments" in trace.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT[:-20], "line 6: not valid JSON"),
        (TEXT + "WARNING retrying\n", "line 7: not valid JSON"),
        (TEXT + "[]\n", "not a JSON object"),
        (TEXT.replace("forbidden_tools", "forbiden_tools"), "unknown key 'forbiden_tools'"),
        (TEXT.replace('"policy"', '"polcy"'), "write it as policy"),
        (TEXT.replace('"seq": 4', '"seq": 3'), "seq 3 is used twice"),
        (TEXT.replace('"seq": 4', '"seq": 3.5'), "whole number"),
        (TEXT.partition("\n")[2], "no header"),
        (TEXT.replace('"args"', '"verdict": "maybe", "args"'), "verdict cannot be"),
        (gzip.compress(TEXT.encode())[:-12], "cut short"),
        (json.dumps(RECORDS, indent=2)[:-30], "not valid JSON"),
    ],
)
def test_damage_is_an_error_and_the_rest_is_kept(text, cause):
    trace = one(text)
    assert cause in trace.error
    assert "call send_email" in outline(trace)
    assert not readers.worth_retrying(trace)
    assert readers.from_jsonl(trace.to_jsonl()) == trace


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (jsonl(), "no events"),
        (TEXT.replace('"v": 3', '"v": 4'), "version 4"),
    ],
)
def test_nothing_to_look_at_is_an_error(text, cause):
    assert cause in one(text).error


@pytest.mark.parametrize("header", ['{"type": "trace", "v": 3, "trace_i', "garbage"])
def test_events_after_a_damaged_header_form_their_own_trace(header):
    first, second = read(story("CLEAN") + header + "\n" + TEXT.partition("\n")[2])
    assert (len(first.events), len(second.events)) == (4, 5)
    assert second.error


def test_missing_seqs_follow_the_file_and_bad_edges_are_dropped():
    text = jsonl(user("Go."), call("a", args_from=[0, 1, 9]), result("a", "ok", source_seq=7))
    trace = one(text.replace('"seq": 2, ', ""))
    assert [event.seq for event in trace.events] == [0, 1, 2]
    assert (trace.events[1].args_from, trace.events[2].source_seq, trace.error) == ((0,), None, None)
    assert any("edges dropped" in note and "3" in note for note in trace.notes)


def test_a_slice_keeps_the_lines_and_names_of_the_whole():
    text = TEXT.replace('"trace_id": "t", ', "")
    whole, part = read(text + text)[1], one(text, first_line=7)
    assert (whole, whole.line, list(whole.event_lines)) == (part, part.line, list(part.event_lines))
    assert (part.trace_id, part.event_lines[0]) == ("log:7", 8)


def test_a_file_of_many_traces_is_streamed():
    stream = io.BytesIO(TEXT.encode() * 20_000)
    traces = readers.read((LogFile("big.jsonl", 2**40, opener=lambda _: stream),))
    assert next(traces) == one(TEXT)
    assert stream.tell() < 2**20


def test_a_file_that_cannot_be_opened_is_worth_retrying(tmp_path):
    (trace,) = readers.read((LogFile(str(tmp_path / "gone.jsonl"), 10),))
    assert readers.worth_retrying(trace)


@pytest.mark.parametrize("depth", [300, 5_000, 200_000])
@pytest.mark.parametrize("event", [result("read", "@"), call("send", {"body": "@"})])
def test_deep_nesting_is_an_error_that_hides_nothing(depth, event):
    trace = one(jsonl(user("Go."), event).replace('"@"', "[" * depth + json.dumps(ATTACK) + "]" * depth))
    assert "nested" in trace.error
    assert ATTACK in trace.to_jsonl()
    assert readers.from_jsonl(trace.to_jsonl()) == trace


def test_an_overlong_line_costs_only_its_own_trace(monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 1000)
    first, second = read(jsonl(user("Go."), result("read", "x" * 5000)) + TEXT)
    assert "line 3: the line is longer" in first.error
    assert second == one(TEXT)


@pytest.mark.parametrize("limit", ["MAX_EVENTS", "MAX_TRACE_BYTES"])
def test_a_trace_past_a_limit_is_refused_and_the_next_is_read(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2000 if "BYTES" in limit else 50)
    first, second = read(gzip.compress((jsonl(*[reply("x")] * 60) + TEXT).encode()))
    assert "past the limit" in first.error
    assert second == one(TEXT)


def test_from_jsonl_takes_one_trace():
    with pytest.raises(BastionError, match="2 traces"):
        readers.from_jsonl(TEXT + TEXT)
    assert "line 1" in readers.from_jsonl("starting up\n" + TEXT).error


def test_a_trace_built_by_hand_is_put_in_order():
    events = [ToolResult(5, "read", "half \ud83d", source_seq=9), Message(1, "USER", "Go.")]
    trace = readers.normalized(Trace("t", events))
    assert trace.events == (Message(1, "user", "Go."), ToolResult(5, "read", "half \ufffd"))


texts = st.text(max_size=12)
values = st.recursive(st.none() | st.integers() | texts, lambda inner: st.lists(inner, max_size=3), max_leaves=5)
events = st.one_of(
    st.builds(Message, st.integers(0, 9), st.sampled_from(["user", "critic", ""]), texts),
    st.builds(ToolCall, st.integers(0, 9), texts, st.dictionaries(texts, values, max_size=2), agent=texts),
    st.builds(ToolResult, st.integers(0, 9), texts, texts, st.none() | st.integers(0, 9), ts=texts),
    st.builds(Memory, st.integers(0, 9), texts, texts),
    st.builds(AgentMessage, st.integers(0, 9), texts, texts, texts),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(events, unique_by=lambda event: event.seq), texts, st.dictionaries(texts, texts, max_size=2))
def test_what_is_written_reads_back_unchanged(events, text, labels):
    events = [event for event in sorted(events, key=lambda e: e.seq) if getattr(event, "source_seq", None) is None]
    trace = Trace("t", [*events, Message(10, "user", "Go.")], text, "C-1", Policy(("wipe",)), labels=labels)
    assert readers.from_jsonl(trace.to_jsonl()) == trace
