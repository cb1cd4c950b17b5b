import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from scale.corpus import VERDICTS, ids, on_open, script, select, wait_for, write_logs
from support import COMMAND, run, story

from bastiontrace import batch, batch_to_store
from bastiontrace import store as stores
from bastiontrace.errors import BastionError
from bastiontrace.run.runners import launching, wire

KILLED_AT_STEP = """
import itertools, os, sys
from bastiontrace import batch_to_store
steps = itertools.count()
batch_to_store(*sys.argv[1:], chunk_bytes=3000, progress=lambda *_: next(steps) == 3 and os.kill(os.getpid(), 9))
"""
TELLS_HOW = """
import sys
from bastiontrace.cli import main
sys.addaudithook(lambda event, _: event in ("os.fork", "subprocess.Popen") and print(event, flush=True))
main()
"""


@pytest.fixture
def stall(large, tmp_path):
    """Starts a batch, and returns it and the id of a worker once that hangs on a late file."""
    started = []

    def start(store):
        note = tmp_path / "stalled"
        env = on_open(tmp_path, "0110.jsonl", f"os.symlink(str(os.getpid()), {str(note)!r}); time.sleep(100)")
        command = [*COMMAND, "batch", large, "--out", store]
        # A shell's background jobs inherit an ignored SIGINT.
        options = {"env": {**os.environ, **env}, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
        wait_for(note.is_symlink)
        return started[0], os.readlink(note)

    yield start
    for process in started:
        process.kill()
        process.wait()


def running(pid):
    status = Path(f"/proc/{pid}/status")
    try:
        return "zombie" not in status.read_text()
    except OSError:
        return False


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_batch_leaves_no_worker_and_the_same_command_finishes(large, large_findings, logs, store, stall, how):
    batch_to_store(logs, store, run="earlier")
    process, worker = stall(store)
    with pytest.raises(BastionError, match="another batch"):
        batch_to_store(logs, store)
    process.send_signal(how)
    said = process.communicate(timeout=30)[1]
    assert "Traceback" not in said, said
    assert process.returncode not in (0, 1)
    wait_for(lambda: not running(worker))
    assert select(store, "SELECT count(*) FROM findings WHERE run = 'earlier'") == [(6,)]

    assert run("batch", large, "--out", store).returncode == 0
    assert select(store, "FROM findings WHERE run <> 'earlier'") == large_findings
    assert not list(logs.parent.rglob(".*"))


def test_a_worker_that_cannot_deliver_its_answer_ends_quietly(capfd):
    process, requests, answers = launching.spawn()
    answers.close()
    with requests:
        wire.send(requests, b"not a chunk")
        assert process.wait() == 0
    assert "Traceback" not in capfd.readouterr().err


def test_a_kill_in_the_middle_of_a_large_file_duplicates_nothing(tmp_path, gathering):
    logs = write_logs(tmp_path / "logs", 3)
    (logs / "all.jsonl").write_text("".join(story(VERDICTS[n % 3], trace_id=f"n{n}") for n in range(20)))
    assert script(tmp_path, KILLED_AT_STEP, logs, gathering).returncode == -9
    assert 3 < len(ids(gathering)) < 23
    assert batch_to_store(logs, gathering).unchanged == 3
    assert stores.load(gathering).equals(batch(logs))


def test_a_file_that_kills_its_worker_costs_only_its_own_row(large, large_findings, tmp_path):
    out = f"{tmp_path}/findings/"
    done = run("batch", large, "--out", out, env=on_open(tmp_path, "0057.jsonl", "os.kill(os.getpid(), 9)"))
    assert done.returncode == 2 and "0057.jsonl, line 1: could not be analysed: its worker died" in done.stderr
    assert select(out, "FROM findings WHERE error IS NULL") == large_findings[:57] + large_findings[58:]
    assert batch_to_store(large, out).unchanged == 119
    assert select(out, "FROM findings ORDER BY path") == large_findings


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(
    ("before", "how"),
    [
        ("", "os.fork"),
        ("import polars; polars.Series([2, 1]).sort()", "subprocess.Popen"),
        ("import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()", "subprocess.Popen"),
    ],
)
def test_workers_are_forked_only_where_that_is_safe(large, large_findings, tmp_path, before, how):
    done = script(tmp_path, before + TELLS_HOW, "batch", large, "--out", tmp_path / "f.parquet", "--workers", 2)
    assert (done.returncode, set(done.stdout.split())) == (0, {how}), done.stderr
    assert select(tmp_path / "f.parquet") == large_findings


def test_a_bug_in_a_worker_is_a_crash(large, tmp_path):
    env = {**os.environ, "PYTHONPATH": str(tmp_path)}
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def spoil(): sys.modules['polars'] = None\n"
        "spoil() if '-P' in sys.orig_argv else os.register_at_fork(after_in_child=spoil)"
    )
    done = subprocess.run([*COMMAND, "batch", large, "--out", tmp_path / "f.parquet"], env=env, capture_output=True)
    assert done.returncode not in (0, 1, 2)
    assert not (tmp_path / "f.parquet").exists()


def test_a_trace_that_trips_the_engine_costs_only_its_own_row(logs, monkeypatch):
    from bastiontrace import engine

    def examine(traces, settings, real=engine.examine):
        if any(trace.trace_id == "t4" and trace.events for trace in traces):
            raise IndexError
        return real(traces, settings)

    monkeypatch.setattr(engine, "examine", examine)
    assert batch(logs)["verdict"].to_list() == [*VERDICTS, "LANDED", None, "CLEAN"]


def test_a_full_disk_loses_nothing(large, large_findings, logs, store):
    batch_to_store(logs, store, run="earlier")
    done = subprocess.run(
        [*COMMAND, "batch", large, "--out", store],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert done.returncode == 2 and "cannot write" in done.stderr and "Traceback" not in done.stderr
    assert select(store, "SELECT count(*) FROM findings WHERE run = 'earlier'") == [(6,)]
    batch_to_store(large, store)
    assert select(store, "FROM findings WHERE run <> 'earlier'") == large_findings


def test_an_open_duckdb_session_gets_a_clear_message(logs, tmp_path):
    out = tmp_path / "f.duckdb"
    batch_to_store(logs, out)
    with duckdb.connect(out, read_only=True):
        done = run("batch", logs, "--out", out)
    assert done.returncode == 2 and "open DuckDB session" in done.stderr
    assert len(ids(out)) == 6
