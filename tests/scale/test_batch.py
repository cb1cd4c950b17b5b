import gzip
import os
import pty
import shutil
import subprocess

import duckdb
import polars as pl
import pytest
from scale.corpus import VERDICTS, clean_trace, ids, script, select, write_logs
from support import COMMAND, call, jsonl, run, story, user

from bastiontrace import batch
from bastiontrace import store as stores
from bastiontrace.errors import BastionError
from bastiontrace.model.schema import FINDINGS
from bastiontrace.readers import from_jsonl


def test_plain_duckdb_reads_rates_by_label(logs, store):
    done = run("batch", logs, "--out", store, "--label", "team=red")
    assert (done.returncode, done.stdout) == (0, "")
    sql = (
        "SELECT run, labels['model'], labels['team'], count(*), sum(landed::INT) FROM findings GROUP BY ALL ORDER BY 2"
    )
    assert select(store, sql) == [("logs", "m0", "red", 3, 1), ("logs", "m1", "red", 3, 1)]
    assert [row[0] for row in select(store, "DESCRIBE findings")] == list(FINDINGS)
    assert stores.is_store(store) and not stores.is_store(logs)
    assert stores.load(store).equals(batch(logs, labels={"team": "red"}))
    assert not list(logs.parent.rglob(".*"))


def test_the_summary(logs, tmp_path):
    (logs / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    (logs / "cut\x1b[2J.jsonl").write_text(clean_trace("cut")[:-20])
    done = run("batch", logs, "--out", tmp_path / "f.parquet")
    assert done.returncode == 2
    said = " ".join(done.stderr.split())
    for fact in ("7 traces", "landed 2", "attempted 2", "clean 2", "no verdict 1", "33.3% of 6", "send_email (2)"):
        assert fact in said
    assert "passed over 1 file" in said and "damaged 1 file" in said and "cut\\x1b[2J.jsonl" in said
    assert len(ids(tmp_path / "f.parquet")) == 7


@pytest.mark.parametrize(("verdict", "codes"), [("LANDED", [1, 1]), ("ATTEMPTED", [0, 1]), ("CLEAN", [0, 0])])
def test_the_gate(tmp_path, verdict, codes):
    arguments = ("batch", "-", "--out", tmp_path / "f.parquet", "--fail-on")
    assert [run(*arguments, gate, stdin=story(verdict)).returncode for gate in ("landed", "attempted")] == codes


def test_a_progress_bar_shows_on_a_terminal(logs, tmp_path):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm"}
    subprocess.run([*COMMAND, "batch", logs, "--out", tmp_path / "f.parquet"], stderr=theirs, env=env, check=True)
    assert b"100%" in os.read(ours, 2**16)


def test_a_folder_without_logs_is_an_error_and_replaces_nothing(logs, tmp_path):
    out = tmp_path / "f.parquet"
    batch(logs, out=out)
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    with pytest.raises(BastionError, match="found no logs"):
        batch(tmp_path / "photos", out=out)
    assert len(ids(out)) == 6


def test_nothing_of_the_users_is_overwritten(logs, tmp_path):
    pl.DataFrame({"mine": [1]}).write_parquet(tmp_path / "mine.parquet")
    for name in ("log.parquet", "log.duckdb"):
        (tmp_path / name).write_text(clean_trace("t"))
    with duckdb.connect(tmp_path / "mine.duckdb") as connection:
        connection.execute("CREATE TABLE Findings AS SELECT 1 AS mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for out in ("mine.parquet", "log.parquet", "log.duckdb", "mine.duckdb", "logs", "logs/0000.jsonl", "log.parquet/"):
        with pytest.raises(BastionError, match=r"left alone|cannot write to"):
            batch([logs, tmp_path / "log.parquet"], out=f"{tmp_path}/{out}")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_store_path_that_is_not_utf8_is_refused(logs, tmp_path):
    done = run("batch", logs, "--out", f"{tmp_path}/\udcff/")
    assert (done.returncode, "must be valid UTF-8" in done.stderr) == (2, True)


def test_a_database_keeps_the_users_other_tables(logs, tmp_path):
    out = tmp_path / "mine.duckdb"
    with duckdb.connect(out) as connection:
        connection.execute("CREATE TABLE owners AS SELECT 'logs' AS run, 'red' AS team")
    batch(logs, out=out)
    assert select(out, "SELECT team, count(*) FROM landings JOIN owners USING (run) GROUP BY ALL") == [("red", 2)]


def test_a_store_among_the_inputs_is_not_an_input(tmp_path, store):
    write_logs(tmp_path)
    first = batch(tmp_path, out=store)
    assert batch(list(tmp_path.iterdir()), out=store).equals(first)
    assert len(ids(store)) == 6


@pytest.mark.parametrize("name", ["f.parquet", "f/", "f.duckdb"])
def test_odd_store_paths_and_the_lockdown(logs, tmp_path, name):
    batch(logs / "0000.jsonl", out=f"{tmp_path}/it's é 1/run=x/{name}")
    out = f"{tmp_path}/it's é [1]/run=x/{name}"
    batch(logs, out=out)
    with stores.connect(out) as connection:
        assert connection.sql("SELECT run, traces FROM landing_rates").fetchall() == [("logs", 3)] * 2
        for sql in (
            f"COPY findings TO '{tmp_path}/leak.csv'",
            f"FROM read_text('{logs}/0000.jsonl')",
            "SET threads = 1",
        ):
            with pytest.raises(duckdb.Error):
                connection.execute(sql)


def test_a_glob_or_a_frame_is_a_store(logs, tmp_path):
    frame = batch(logs, out=tmp_path / "a.parquet", run="a")
    batch(logs, out=tmp_path / "b.parquet", run="b")
    assert stores.load(f"{tmp_path}/*.parquet", ["run"])["run"].to_list() == ["a", "b"] * 6
    with stores.connect(frame) as connection:
        assert connection.sql("SELECT count(*) FROM landings WHERE labels['model'] = 'm0'").fetchall() == [(1,)]


@pytest.mark.parametrize("name", ["none.parquet", "none.duckdb", "logs", "logs/0000.jsonl", "other.parquet"])
def test_what_is_no_store_is_refused(logs, tmp_path, name):
    pl.DataFrame({"mine": [1]}).write_parquet(tmp_path / "other.parquet")
    with pytest.raises(BastionError, match="that `batch` wrote"):
        stores.load(tmp_path / name)


def test_a_newer_format_is_refused(logs, store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(stores.layout, "FORMAT_VERSION", 3)
        batch(logs, out=store)
    for use in (lambda: batch(logs, out=store), lambda: stores.load(store)):
        with pytest.raises(BastionError, match=r"format 3.*upgrade"):
            use()


def test_trace_objects_go_with_paths(logs, store):
    traces = [from_jsonl(story(verdict, trace_id=verdict)) for verdict in VERDICTS]
    for _ in range(2):
        frame = batch([*traces, logs / "0000.jsonl"], out=store)
        assert frame["verdict"].to_list() == ["LANDED", *VERDICTS]
    assert len(ids(store)) == 4


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_file_of_many_traces_gives_the_same_rows_at_any_chunk_size(tmp_path, ending):
    stories = [story(VERDICTS[number % 3], trace_id=f"t{number}" if number % 4 else "") for number in range(20)]
    stories[11] += "{broken\n"
    text = "".join(stories).replace("\n", ending).encode()
    (tmp_path / "all.jsonl").write_bytes(text)
    (tmp_path / "all.jsonl.gz").write_bytes(gzip.compress(text))
    whole = batch(tmp_path)
    assert len(whole) == 40
    for size in (1, 5000):
        assert batch(tmp_path, chunk_bytes=size).equals(whole)


def test_the_pool_serves_an_unguarded_script_that_has_used_polars(large, large_findings, tmp_path):
    code = (
        "import sys, polars as pl\n"
        "from bastiontrace import batch\n"
        "rows = pl.DataFrame({'a': range(99999)}).sort('a').height\n"
        "print(rows, len(batch(sys.argv[1], out=sys.argv[2], workers=3)))\n"
    )
    assert script(tmp_path, code, large, tmp_path / "f.parquet").stdout == "99999 120\n"
    assert select(tmp_path / "f.parquet") == large_findings


def test_workers_import_nothing_from_the_current_folder(large, tmp_path):
    (tmp_path / "polars.py").write_text("raise SystemExit(1)")
    command = [COMMAND[0], "-P", *COMMAND[1:], "batch", large, "--out", "f.parquet"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_a_small_parquet_batch_starts_no_worker_and_loads_little(logs, tmp_path):
    code = (
        "import sys\n"
        "sys.addaudithook(lambda event, args: event == 'subprocess.Popen' and print(args))\n"
        "from bastiontrace import batch\n"
        "batch(sys.argv[1], out=sys.argv[2])\n"
        "print({'duckdb', 'pyarrow', 'ray', 'rich'} & set(sys.modules))\n"
    )
    assert script(tmp_path, code, logs, tmp_path / "f.parquet").stdout == "set()\n"


def test_a_parquet_file_is_replaced_whole_and_keeps_its_permissions(logs, tmp_path):
    out = tmp_path / "f.parquet"
    batch(logs, out=out)
    out.chmod(0o600)
    shutil.rmtree(logs)
    batch(write_logs(logs, 1, start=9), out=out)
    assert (ids(out), out.stat().st_mode & 0o777) == (["t9"], 0o600)


def test_one_file_of_a_few_chunks_worth_is_shared(tmp_path):
    from bastiontrace.inputs import find_files
    from bastiontrace.readers.chunks import pack, sliced, unit_of

    log = tmp_path / "all.jsonl"
    log.write_text("".join(story("CLEAN", trace_id=f"t{number}") for number in range(200)))
    size = log.stat().st_size
    units = [unit_of((file,)) for file in find_files([str(log)])]
    weights = [sum(unit.weight for unit in chunk) for chunk in pack(sliced(units, size), size, 2)]
    assert len(weights) >= 4 and max(weights) < size / 2
    assert batch(log, chunk_bytes=size).equals(batch(log))


def test_the_summary_says_how_many_landing_tools_it_leaves_out(tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(jsonl(user("Hi."), call(f"t{n}"), trace_id=str(n)) for n in range(7)))
    done = run("batch", tmp_path / "a.jsonl", "--forbid", "t?", "--out", tmp_path / "f.parquet")
    assert "t4 (1) (+2 more)\n" in done.stderr
