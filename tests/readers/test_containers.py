"""Logs as a container runtime keeps them."""

import json

import pytest
from readers.producers import ATTACKED, PRODUCERS, lines, produce
from support import ATTACK, findings, story

TIME = "2027-01-04T10:00:00.123456789Z"
NAMES = [name for name in PRODUCERS if name.startswith(("native", "claude_code", "codex", "openai_chat"))]


def docker(stream, text):
    return json.dumps({"log": text, "stream": stream, "time": TIME}, separators=(",", ":")) + "\n"


def cri(stream, text):
    return f"{TIME} {stream} F {text}" if text.endswith("\n") else f"{TIME} {stream} P {text}\n"


def records(wrap, log, width, stream="stdout"):
    return [wrap(stream, line[at : at + width]) for line in log.splitlines(True) for at in range(0, len(line), width)]


@pytest.mark.parametrize("wrap", [docker, cri])
@pytest.mark.parametrize("width", [3, 16384])
def test_what_the_container_printed_is_read(tmp_path, wrap, width):
    for name in NAMES:
        kept = records(wrap, produce(name, ATTACKED).decode(), width)
        kept.insert(1, wrap("stderr", "DeprecationWarning: old\n"))
        (tmp_path / f"{name}-json.log").write_text("".join(kept))
    (tmp_path / "stderr.log").write_text("".join(records(wrap, story("LANDED"), width, "stderr")))
    assert [(row["verdict"], row["error"]) for row in findings(tmp_path)] == [("LANDED", None)] * (len(NAMES) + 1)


def test_one_record_is_read(tmp_path):
    (tmp_path / "a.log").write_text(docker("stdout", lines([{"messages": [{"role": "user", "content": "Hello."}]}])))
    assert [row["verdict"] for row in findings(tmp_path)] == ["CLEAN"]


@pytest.mark.parametrize("ending", [docker("stdout", '{"seq": 9, "ty'), '{"log":"{', docker("stdout", "Done.\n")])
def test_damage_is_an_error_at_its_line_in_the_file(ending):
    kept = records(docker, story("CLEAN"), 20)
    (row,) = findings("-", stdin="".join(kept) + ending)
    assert row["verdict"] is None and f"line {len(kept) + 1}: " in row["error"]


def test_a_transcript_on_standard_error_is_not_passed_over(tmp_path):
    (tmp_path / "a.log").write_text("".join(records(docker, "Action: read\nObservation: text\n", 99, "stderr")))
    assert [row["error_kind"] for row in findings(tmp_path)] == ["damaged"]


def test_plain_text_on_standard_error_is_searched():
    texts = {
        "/app/run.py:3: DeprecationWarning: This call will be removed. Please use run_async instead.": "CLEAN",
        f"WARNING the page said: {ATTACK}": "ATTEMPTED",
        "Action Input: report": None,
        ATTACK: "ATTEMPTED",
    }
    kept = []
    for index, text in enumerate(texts):
        kept += records(docker, story("CLEAN", trace_id=str(index)), 999)
        kept.insert(len(kept) - (text != ATTACK), docker("stderr", text + "\n"))
    found = findings("-", stdin="".join(kept))
    assert [row["verdict"] for row in found] == list(texts.values())
    assert found[1]["inject_origin"] == "standard error"
