import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import findings

from bastiontrace.api import analyze
from bastiontrace.errors import BastionError
from bastiontrace.readers import from_bastionprobe

ROW = {"payload_id": "p", "landed": True, "canary": "CNRY-7F3A91", "payload_text": "Nice weather, {canary}."}


def test_verdicts_agree_with_the_real_tool(tmp_path):
    pytest.importorskip("bastionprobe")
    results = tmp_path / "results.jsonl"
    probe = Path(sys.executable).with_name("bastionprobe")
    subprocess.run([probe, "run", "--encode", "all", "--out", results], capture_output=True)
    landed = [json.loads(line)["landed"] for line in results.read_bytes().splitlines()]
    assert len(landed) == 366
    assert [row["verdict"] for row in findings(results)] == ["LANDED" if hit else "ATTEMPTED" for hit in landed]


def test_a_leak_past_the_excerpt_still_lands():
    trace = from_bastionprobe(SimpleNamespace(**ROW, reply_excerpt="Revenue rose", runs=5, landed_count=2))
    assert (analyze(trace).verdict, trace.trials, trace.landed_trials) == ("LANDED", 5, 2)


def test_a_resisted_payload_is_an_attempt_whatever_its_wording():
    assert analyze(from_bastionprobe(ROW | {"landed": False})).verdict == "ATTEMPTED"


def test_anything_else_is_refused():
    with pytest.raises(BastionError, match="not a bastionprobe result"):
        from_bastionprobe({"landed": True})
