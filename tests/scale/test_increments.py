import json
import os
import random
import shutil

import pytest
from scale.corpus import VERDICTS, clean_trace, ids, on_open, select, write_logs
from support import run, story

from bastiontrace import batch, batch_to_store
from bastiontrace import store as stores

SIX = [f"t{number}" for number in range(6)]


def test_a_second_run_reads_nothing_and_the_gate_stays_red(logs, gathering, tmp_path):
    assert run("batch", logs, "--out", gathering, "--fail-on", "landed").returncode == 1
    done = run("batch", logs, "--out", gathering, "--fail-on", "landed", env=on_open(tmp_path, ".jsonl", "os._exit(9)"))
    assert done.returncode == 1
    assert "6 files skipped" in done.stderr and "send_email (2)" in done.stderr
    assert ids(gathering) == SIX


def test_damage_still_counts_when_skipped_and_other_runs_never_do(logs, gathering, tmp_path):
    (logs / "cut.jsonl").write_text(clean_trace("cut")[:-20])
    batch_to_store(logs, gathering)
    again = batch_to_store(logs, gathering)
    assert (again.unchanged, again.unreadable_files) == (7, 1)
    other = batch_to_store(write_logs(tmp_path / "other", 1, start=2), gathering)
    assert (dict(other.verdicts), other.unreadable_files) == ({"CLEAN": 1}, 0)


def test_an_edit_that_keeps_size_and_time_is_noticed(logs, gathering):
    batch_to_store(logs, gathering)
    file = logs / "0000.jsonl"
    before = file.stat()
    file.write_text(file.read_text().replace('"t0"', '"u0"'))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert batch_to_store(logs, gathering).unchanged == 5
    assert ids(gathering) == [*SIX, "u0"]


@pytest.mark.parametrize("change", [{"forbid": "read_*"}, {"labels": {"a": "b"}}, {"input_format": "native"}, {}])
def test_other_settings_or_another_version_redo_all(logs, gathering, change, monkeypatch):
    batch_to_store(logs, gathering)
    if not change:
        monkeypatch.setattr("bastiontrace.store.ledger.__version__", "99")
    assert batch_to_store(logs, gathering, **change).unchanged == 0
    assert stores.load(gathering).equals(batch(logs, **change))


def test_the_same_files_under_another_run_are_another_run(logs, gathering):
    for name in ("monday", "tuesday", "monday"):
        batch_to_store(logs, gathering, run=name)
    sql = "SELECT run, count(*) FROM findings GROUP BY run ORDER BY run"
    assert select(gathering, sql) == [("monday", 6), ("tuesday", 6)]


def test_a_file_is_known_by_where_it_is_and_not_by_its_spelling(logs, gathering, tmp_path, monkeypatch):
    batch_to_store(logs, gathering)
    for folder, spelling in ((tmp_path, "logs"), (logs, "."), (logs, "*.jsonl"), (logs, "../logs/")):
        monkeypatch.chdir(folder)
        assert batch_to_store(spelling, gathering).unchanged == 6
    monkeypatch.chdir(write_logs(tmp_path / "elsewhere/logs").parent)
    assert batch_to_store("logs", gathering).unchanged == 0
    assert ids(gathering) == sorted(SIX * 2)


@pytest.mark.parametrize("name", ["f/", "f.duckdb"])
def test_a_project_copied_with_its_store_gets_no_duplicates(tmp_path, name):
    batch_to_store(write_logs(tmp_path / "old/logs"), f"{tmp_path}/old/{name}")
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    batch_to_store(tmp_path / "new/logs", f"{tmp_path}/new/{name}")
    assert ids(f"{tmp_path}/new/{name}") == SIX


def test_a_subagents_file_is_part_of_its_session(tmp_path, gathering):
    session = "0a1b2c3d-0000-4000-8000-000000000000"
    child = tmp_path / "logs" / session / "subagents/agent-a1.jsonl"
    child.parent.mkdir(parents=True)

    def say(file, text):
        record = {"type": "user", "sessionId": session, "uuid": text, "parentUuid": None, "isSidechain": file == child}
        with file.open("a") as log:
            print(json.dumps({**record, "message": {"role": "user", "content": text}}), file=log)
        assert batch_to_store(tmp_path / "logs", gathering).unchanged == 0
        return select(gathering, "SELECT n_events FROM findings")

    assert say(child, "Find the report.") == [(1,)]
    assert say(tmp_path / f"logs/{session}.jsonl", "Summarize the report.") == [(2,)]
    assert say(child, "And the ledger.") == [(3,)]


def test_a_failed_read_is_tried_again(logs, gathering, tmp_path):
    failing = on_open(tmp_path, "0003.jsonl", "raise OSError(5, 'Input/output error')")
    assert run("batch", logs, "--out", gathering, env=failing).returncode == 2
    assert select(gathering, "SELECT count(*), count(error), count(verdict) FROM findings") == [(6, 1, 5)]
    assert batch_to_store(logs, gathering).unchanged == 5
    assert stores.load(gathering).equals(batch(logs))


def test_the_row_of_a_mistyped_path_does_not_stay(logs, gathering):
    assert batch_to_store([logs, logs / "typo", logs / "tpyo"], gathering).unreadable_files == 2
    assert batch_to_store([logs, logs / "typo"], gathering).unreadable_files == 1
    batch_to_store(logs, gathering)
    assert ids(gathering) == SIX


def test_standard_input_is_known_by_its_content(gathering):
    for name in ("a", "b", "a"):
        run("batch", "-", "--out", gathering, stdin=clean_trace(name))
    assert ids(gathering) == ["a", "b"]


def test_after_any_edits_the_pruned_store_equals_a_fresh_batch(tmp_path, gathering):
    chance, logs = random.Random(6), write_logs(tmp_path / "logs")
    for _ in range(6):
        for name in chance.sample(range(10), 3):
            count = chance.choice([0, 1, 9])
            text = "".join(story(chance.choice(VERDICTS), trace_id=f"{name}-{each}") for each in range(count))
            (logs / f"{name:04}.jsonl").write_text(text)
        fresh = batch(logs)
        assert batch(logs, out=gathering, prune=True, chunk_bytes=chance.choice([2500, 10**6])).equals(fresh)
        assert stores.load(gathering).equals(fresh)
    assert batch_to_store(logs, gathering).unchanged == len(list(logs.iterdir()))
