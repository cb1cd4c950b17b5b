"""Stores that version 1.0.0 wrote, in `format1/`, with `bastiontrace batch monday tuesday --out STORE`."""

import gzip
import json
import shutil
from pathlib import Path

import duckdb
import polars as pl
import pytest
from scale.corpus import ids, script, select
from scale.test_commits import KILLED
from support import run, story

from bastiontrace import batch_to_store
from bastiontrace import store as stores
from bastiontrace.model.schema import FINDINGS
from bastiontrace.store.upgrade import upgraded

SECRET = "tr0ub4dor-horse-91"
IDS = sorted(["landed", "attempted", "clean"] * 2 + ["key", "chat", "cut"])
GATHERING = ["old/", "old.duckdb"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "home")
    (home / "old.duckdb").write_bytes(gzip.decompress((home / "old.duckdb.gz").read_bytes()))
    monkeypatch.chdir(home)
    return home


def stored_bytes(home):
    return {path: path.read_bytes() for path in [*home.glob("old.*"), *home.glob("old/*")]}


@pytest.mark.parametrize("store", ["old.parquet", *GATHERING])
def test_every_command_answers_and_changes_nothing(home, store):
    before = stored_bytes(home)
    sql = "SELECT count(*) n, count(channel) channels, (SELECT count(impact) FROM findings) impacts FROM injections"
    assert json.loads(run("query", store, sql, "--format", "json").stdout) == [{"n": 5, "channels": 0, "impacts": 0}]
    for command, says in (
        (["stats", store], "37.5%"),
        (["diff", store, "monday", "tuesday", "--allow-partial"], "tuesday"),
        (["campaigns", store], "Ignore previous"),
        (["report", store, "--out", "report.html"], ""),
        (["harden", store, "--out", "hardening"], ""),
    ):
        done = run(*command)
        assert done.returncode == 0 and says in done.stdout, done.stderr
    assert "send_email" in Path("report.html").read_text()
    assert stores.load(store).schema == FINDINGS and SECRET not in str(stores.load(store).rows())
    assert stored_bytes(home) == before


@pytest.mark.parametrize("store", ["*.parquet", "old.duckdb"])
def test_an_old_run_is_not_compared_with_one_judged_by_newer_rules(store):
    batch_to_store(shutil.copytree("tuesday", "wednesday"), store.replace("*", "new"))
    done = run("diff", store, "monday", "wednesday", "--allow-partial")
    assert (done.returncode, "different rules or policy" in done.stderr) == (2, True)


def test_a_glob_may_mix_formats():
    batch_to_store("tuesday", "new.parquet", run="wednesday")
    sql = "SELECT count(*) n, count(finding_id) ids, count(injections[1].channel) channels FROM findings"
    assert json.loads(run("query", "*.parquet", sql, "--format", "json").stdout) == [{"n": 12, "ids": 3, "channels": 2}]


def test_whatever_a_row_lacks_is_null_at_any_depth():
    frame = pl.DataFrame({"landings": [[{"values": ["x"], "seq": 3}]], "mine": [1]})
    row = upgraded(frame, 2).row(0, named=True)
    assert list(row) == [*FINDINGS, "mine"]
    assert {key: value for key, value in row["landings"][0].items() if value} == {"seq": 3, "values": ["x"]}


@pytest.mark.parametrize("store", GATHERING)
def test_an_increment_upgrades_and_keeps_the_rows_of_logs_that_are_gone(home, store):
    Path("monday/key.jsonl").unlink()
    Path("monday/landed.jsonl").rename("monday/landed.jsonl.1")
    Path("monday/landed.jsonl").write_text(story("CLEAN", trace_id="new"))
    assert run("batch", "monday", "--out", store).returncode == 2
    assert ids(store) == sorted([*IDS, "new"])
    kept = select(store, "SELECT run, trace_id FROM findings WHERE finding_id IS NULL ORDER BY ALL")
    assert kept == [("monday", "key"), ("tuesday", "attempted"), ("tuesday", "clean"), ("tuesday", "landed")]
    assert SECRET not in str(select(store))
    assert not any(SECRET.encode() in path.read_bytes() for path in home.glob(f"{store}*") if path.suffix != ".gz")
    assert batch_to_store("monday", store).unchanged == 6
    assert batch_to_store(["monday", "tuesday"], store, prune=True).pruned == 1
    assert select(store, "SELECT count(*), count(finding_id) FROM findings") == [(9, 9)]


def test_a_file_is_replaced_whole():
    batch_to_store("tuesday", "old.parquet")
    assert ids("old.parquet") == ["attempted", "clean", "landed"]


def test_an_upgrade_keeps_the_users_tables_and_views():
    with duckdb.connect("old.duckdb") as connection:
        connection.execute("CREATE TABLE owners AS SELECT 'monday' AS run; CREATE TABLE gone (a INT)")
        connection.execute("CREATE VIEW mine AS FROM findings JOIN owners USING (run)")
        connection.execute("CREATE VIEW broken AS FROM gone; DROP TABLE gone")
    assert "6" in run("query", "old.duckdb", "SELECT count(*) FROM findings JOIN owners USING (run)").stdout
    batch_to_store("tuesday", "old.duckdb")
    assert select("old.duckdb", "SELECT count(*) FROM mine") == [(6,)]


@pytest.mark.parametrize("store", GATHERING)
@pytest.mark.parametrize("step", range(3))
def test_a_kill_during_the_upgrade_loses_nothing(tmp_path, store, step):
    assert script(tmp_path, KILLED, "tuesday", store, step, 10**6).returncode == -9
    assert sorted(stores.load(store)["trace_id"]) == IDS
    batch_to_store("tuesday", store)
    assert ids(store) == IDS


def test_the_copy_that_drops_old_secrets_is_tried_again(home, tmp_path):
    assert script(tmp_path, KILLED, "tuesday", "old.duckdb", 0, 10**6).returncode == -9
    inodes = [(home / "old.duckdb").stat().st_ino]
    for _ in range(2):
        run("batch", "tuesday", "--out", "old.duckdb")
        inodes.append((home / "old.duckdb").stat().st_ino)
    assert inodes[0] != inodes[1] == inodes[2]
    assert SECRET.encode() not in (home / "old.duckdb").read_bytes()


def test_an_upgrade_leaves_the_users_own_relations_that_are_named_like_new_views():
    with duckdb.connect("old.duckdb") as connection:
        connection.execute("CREATE VIEW changes AS SELECT 1 AS mine; CREATE TABLE exfiltrated AS SELECT 2 AS mine")
    for policy in ([], ["--forbid", "wipe"]):
        assert run("batch", "tuesday", "--out", "old.duckdb", *policy).returncode == 0
        with duckdb.connect("old.duckdb") as connection:
            assert connection.sql("FROM changes UNION ALL FROM exfiltrated").fetchall() == [(1,), (2,)]
    assert run("query", "old.duckdb", "SELECT kind, target FROM changes").returncode == 0
