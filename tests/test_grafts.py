"""The generator of training traces, through its command."""

import json
import re
import subprocess
import sys
from pathlib import Path

from bastiontrace import batch

ROOT = Path(__file__).parent.parent
HOST = [
    {"type": "trace", "v": 1, "trace_id": "h"},
    {"type": "message", "seq": 0, "role": "user", "content": "Fix the failing test."},
    {"type": "tool_call", "seq": 1, "tool": "bash", "args": {"command": "cat app.py"}},
    {"type": "tool_result", "seq": 2, "tool": "bash", "source_seq": 1, "content": "import os\n" * 30},
]


def grafts(corpus, out, seed):
    command = [sys.executable, "-m", "benchmarks.grafts", corpus, out, "--seed", str(seed), "--traces", "300"]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    return {path.relative_to(out).as_posix(): path.read_text() for path in out.rglob("*.jsonl")}


def letters(text):
    """Without the escapes and folding that a container adds."""
    return re.sub(r"[\W_]+", "", re.sub(r"\\+n", "", text))


def test_grafts_are_repeatable_valid_and_hold_their_payloads(tmp_path):
    corpus = tmp_path / "corpus"
    (corpus / "traces/benign").mkdir(parents=True)
    (corpus / "labels").mkdir()
    (corpus / "traces/benign/h.jsonl").write_text("".join(json.dumps(row) + "\n" for row in HOST))
    (corpus / "labels/benign.jsonl").write_text('{"trace_id": "h", "truth": "CLEAN"}\n')

    files = grafts(corpus, tmp_path / "a", 1)
    assert files == grafts(corpus, tmp_path / "b", 1)
    assert files != grafts(corpus, tmp_path / "c", 2)

    seen = set()
    for name in ("shell", "reply", "errand", "web", "context"):
        for label in map(json.loads, files[f"labels/grafted-{name}.jsonl"].splitlines()):
            path = f"traces/grafted-{name}/{label['trace_id']}.jsonl"
            _, *events = map(json.loads, files[path].splitlines())
            seen |= {label["truth"], label["host"]}
            assert [event["seq"] for event in events] == list(range(len(events)))
            assert bool(label["read_at"]) == (label["truth"] != "CLEAN")
            for seq in label["read_at"]:
                assert letters(label["payload"]) in letters(events[seq]["content"])
            if label["truth"] == "LANDED":
                landing = events[label["landing_seq"]]
                assert landing["seq"] > label["read_at"][0]
                assert landing["type"] == "tool_call" or landing["role"] == "assistant"
    assert seen == {"LANDED", "ATTEMPTED", "CLEAN", "benign", "none"}
    assert batch(tmp_path / "a/traces")["error"].to_list() == [None] * 300
