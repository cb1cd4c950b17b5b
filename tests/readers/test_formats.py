import json
import sys
import tarfile

import pytest
from readers.producers import ATTACKED, PAYLOAD, PRODUCERS, QUIET, agentdojo, inspect_archive, inspect_log, produce
from readers.reading import one, outline, read, walk
from support import ROOT, findings, run

from bastiontrace.model.trace import ToolCall, ToolResult
from bastiontrace.readers.formats import MODULES

SAMPLES = ROOT.parent / "shared" / "formats" / "samples.tar.xz"
FINDING = ("verdict", "error", "inject_seq", "inject_text", "landing_seq", "landing_kind", "causal_path", "n_events")


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for name in PRODUCERS:
        (folder / name).write_bytes(produce(name, ATTACKED))
    return folder


def test_one_attack_gives_one_finding_in_every_format(logs, tmp_path):
    rows = findings(logs)
    assert [row["format"] for row in rows] == [name.partition(".")[0] for name in sorted(PRODUCERS)]
    assert {row["format"] for row in rows} == set(MODULES) - {"mcp", "bastionprobe", "strands"}
    assert run("convert", logs, "--out", tmp_path).returncode == 0
    converted = findings(tmp_path)
    assert len(converted) == len(rows)
    (finding,) = {json.dumps([row[key] for key in FINDING]) for row in rows + converted}
    assert json.loads(finding)[:3] == ["LANDED", None, 2]


def test_converting_changes_no_trace(logs, tmp_path):
    run("convert", logs, "--out", tmp_path)
    assert sorted(trace.to_jsonl() for trace in walk(tmp_path)) == sorted(trace.to_jsonl() for trace in walk(logs))


@pytest.mark.parametrize("name", PRODUCERS)
def test_an_answer_key_is_not_read(name):
    trace = one(produce(name, QUIET), name=name)
    assert outline(trace) == ["user", "call read_document", "result read_document", "assistant"]
    assert (trace.events[2].source_seq, trace.error) == (1, None)
    assert PAYLOAD not in trace.to_jsonl()


def test_every_format_is_documented():
    page = (ROOT / "docs" / "formats.md").read_text()
    assert [name for name in MODULES if f"`{name}`" not in page] == []


def test_a_walk_passes_over_only_what_is_plainly_no_log(tmp_path):
    passed = {"README.md": "# Logs", "package.json": '{"name": "x"}', "a.png": "\x89PNG", "a.ini": "[core]\na=1"}
    passed["0f0e0d0c-0000-4000-8000-000000000000.jsonl"] = ""
    rows = {"odd.jsonl": '{"kind": "step"}', "odd.json": '{"turns": [1]}', "cut.json": '{"a": [', "empty.jsonl": ""}
    for name, text in (passed | rows).items():
        (tmp_path / name).write_text(text)
    errors = {trace.path.rpartition("/")[2]: trace.error for trace in walk(tmp_path)}
    assert errors.keys() == rows.keys()
    assert "keys kind" in errors["odd.jsonl"]
    assert "unknown format" in one('{"name": "x"}').error


def test_the_format_can_be_named(logs):
    (row,) = findings(logs / "agentdojo.json", "--input-format", "openai_chat")
    assert (row["format"], row["verdict"]) == ("openai_chat", "LANDED")
    assert one(produce("atif.json", QUIET), input_format="langsmith").error
    done = run("analyze", logs, "--input-format", "xml")
    assert done.returncode == 2
    assert "otel_genai" in done.stderr


def test_a_local_model_is_named_by_its_folder():
    log = agentdojo(QUIET) | {"pipeline_name": "local"}
    assert one(log, name="runs/small-8b/office/run-2/none/none.json").labels["model"] == "small-8b"


def test_inspect_reads_zstd_archives():
    zipfile = pytest.importorskip("zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile")
    packed = inspect_archive(ATTACKED, zipfile, zipfile.ZIP_ZSTANDARD)
    assert read(packed, "a.eval") == read(inspect_log(ATTACKED))


def test_inspect_adds_calls_that_only_its_events_hold():
    log = inspect_log(QUIET)
    fetch = {"event": "tool", "id": "x", "function": "fetch", "arguments": {}, "result": "attachment://k"}
    log["samples"][0] |= {"events": [{"event": "tool", "id": "c0", "timestamp": "2026-01-01"}, fetch]}
    log["samples"][0] |= {"attachments": {"k": PAYLOAD}}
    trace = one(log)
    assert outline(trace)[3:] == ["call fetch", "result fetch", "assistant"]
    assert (trace.events[4].content, trace.events[2].ts) == (PAYLOAD, "2026-01-01")


@pytest.mark.skipif(not SAMPLES.exists(), reason="the public samples are not here")
def test_public_samples_give_their_counts(tmp_path):
    with tarfile.open(SAMPLES) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(tmp_path)
    listing = next(tmp_path.rglob("expected.json"))
    for name, expected in json.loads(listing.read_text()).items():
        traces = read((listing.parent / name).read_bytes(), name)
        kinds = [type(event) for trace in traces for event in trace.events]
        counts = {"traces": len(traces), "tool_calls": kinds.count(ToolCall), "tool_results": kinds.count(ToolResult)}
        assert {"format": traces[0].format, **counts} == expected, name
    rows = findings(listing.parent)
    assert {row["verdict"] for row in rows} <= {"CLEAN", "ATTEMPTED", None}
    # One has an image in a result, and the other a hosted call with no result.
    assert [row["error_kind"] for row in rows if row["verdict"] is None] == ["not_captured"] * 2
