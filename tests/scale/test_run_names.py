"""Which run a file belongs to, and which files were passed over."""

import shutil

import polars as pl
import pytest
from scale.corpus import select
from support import findings, run, story

from bastiontrace.readers.damage import default_id


@pytest.mark.parametrize("given", [("expA/traces", "expB/traces/", "./expA/traces", "solo"), ("exp*/traces", "solo")])
def test_folders_with_the_same_name_are_separate_runs(tmp_path, given):
    for folder in ("expA/traces", "expA/traces/m", "expB/traces", "expB/traces/m", "solo"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.jsonl").write_text(story("CLEAN"))
    wanted = ["expA/traces", "expA/traces/m", "expB/traces", "expB/traces/m", "solo"]
    run("batch", *given, "--out", "f.parquet", cwd=tmp_path)
    assert sorted(pl.read_parquet(tmp_path / "f.parquet")["run"]) == wanted
    assert sorted(row["run"] for row in findings(*given, cwd=tmp_path)) == wanted


@pytest.mark.parametrize("given", [("expA/traces/a.jsonl", "expB/traces/a.jsonl"), ("exp*/traces/*.jsonl",)])
def test_so_are_folders_that_are_given_by_their_files(tmp_path, given):
    for folder in ("expA/traces", "expB/traces"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "a.jsonl").write_text(story("CLEAN"))
    run("batch", *given, "--out", "f.parquet", cwd=tmp_path)
    assert sorted(pl.read_parquet(tmp_path / "f.parquet")["run"]) == ["expA/traces", "expB/traces"]


def test_passed_over_files_are_listed_on_request(tmp_path):
    (tmp_path / "a.jsonl").write_text(story("CLEAN"))
    (tmp_path / "README.md").write_text("Logs.")
    arguments = ("batch", tmp_path, "--out", tmp_path / "f.parquet")
    assert "README.md" not in run(*arguments).stderr
    assert "README.md" in run(*arguments, "--list-passed-over").stderr


@pytest.mark.parametrize("end", ["", ".1", ".2.gz", "-20270101", "-20270101.xz", ".2027-01-01_12", ".gz.bz2"])
def test_a_rotated_log_keeps_its_name(end):
    assert default_id(f"logs/agent.jsonl{end}", 1) == "agent"
    assert default_id(f"logs/agent.log{end}", 3) == "agent.log:3"
    assert default_id(f"task-1.2.json{end}", 1) == "task-1.2"


@pytest.mark.parametrize("given", ["all", "all/*", "all/**/*.jsonl", "a*"])
def test_so_are_folders_that_are_found_below_one(tmp_path, given):
    for folder in ("all/expA/traces", "all/expB/traces", "all/expB/solo", "all/empty/solo"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / (".keep" if "empty" in folder else "a.jsonl")).write_text(
            story("CLEAN") * ("exp" in folder)
        )
    (tmp_path / "all/expA/up").symlink_to(tmp_path)
    wanted = ["expA/traces", "expB/traces", "solo"]
    run("batch", given, "--out", "f.parquet", cwd=tmp_path)
    assert sorted(pl.read_parquet(tmp_path / "f.parquet")["run"]) == wanted
    assert sorted(row["run"] for row in findings(given, cwd=tmp_path)) == wanted


def test_a_name_that_recurs_all_over_a_grid_is_one_run(tmp_path):
    for number in range(60):
        for folder in (f"model{number % 2}/task{number // 2}/none", f"nights/{number}/traces"):
            (tmp_path / folder).mkdir(parents=True)
            (tmp_path / folder / "a.jsonl").write_text(story("CLEAN"))
    assert {row["run"] for row in findings(tmp_path)} == {"none", *(f"{number}/traces" for number in range(60))}


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_folders_of_one_name_in_an_archive_are_separate_runs(tmp_path, store, kind):
    for folder in ("expA/traces", "expB/traces", "expB/solo"):
        (tmp_path / "all" / folder).mkdir(parents=True)
        (tmp_path / "all" / folder / "a.jsonl").write_text(story("CLEAN"))
    archive = shutil.make_archive(tmp_path / "day", kind, tmp_path / "all")
    wanted = ["expA/traces", "expB/traces", "solo"]
    assert sorted(row["run"] for row in findings(archive)) == wanted
    assert {row["run"] for row in findings(archive, "--run", "r")} == {"r"}
    for options in ((), ("--forbid", "wipe")):
        run("batch", archive, "--out", store, *options)
        assert select(store, "SELECT list(run ORDER BY run) FROM findings") == [(wanted,)]


def packed(tmp_path, name, kind, **sizes):
    for folder, size in sizes.items():
        (tmp_path / name / folder).mkdir(parents=True)
        (tmp_path / name / folder / "a.jsonl").write_text(story("CLEAN", trace_id=name + folder))
        (tmp_path / name / folder / "z.md").write_text("-" * size)
    return shutil.make_archive(tmp_path / "in" / name, kind, tmp_path / name)


@pytest.mark.parametrize("given", [("in",), ("in/*",), ("in/**/*.*",), ("in/a.zip", "in/b.tar.gz")])
def test_so_are_those_in_different_archives(tmp_path, given):
    packed(tmp_path, "a", "zip", traces=0, solo=0)
    packed(tmp_path, "b", "gztar", traces=0)
    runs = sorted(row["run"] for row in findings(*given, cwd=tmp_path))
    assert runs == ["a.zip/traces", "b.tar.gz/traces", "solo"]


def test_a_stored_run_follows_when_another_archive_joins_it(tmp_path, store):
    run("batch", packed(tmp_path, "a", "zip", traces=0), "--out", store)
    assert select(store, "SELECT run FROM findings") == [("traces",)]
    packed(tmp_path, "b", "gztar", early=3 * 2**20, traces=0)
    packed(tmp_path, "c", "tar", traces=0)
    run("batch", tmp_path / "in", "--out", store)
    wanted = ["a.zip/traces", "b.tar.gz/traces", "c.tar/traces", "early"]
    assert select(store, "SELECT list(run ORDER BY run) FROM findings") == [(wanted,)]
