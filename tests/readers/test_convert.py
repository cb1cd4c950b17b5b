from readers.producers import ATTACKED, produce
from support import findings, run, story


def test_names_come_from_paths_and_never_collide(tmp_path):
    (tmp_path / "in" / "night").mkdir(parents=True)
    for name in ("a.json", "a.jsonl", "night/a.jsonl"):
        (tmp_path / "in" / name).write_text(story("CLEAN", trace_id="../../escape"))
    (tmp_path / "in" / "notes.txt").write_text("hello")
    done = run("convert", tmp_path / "in", "--out", tmp_path / "out")
    written = {path.relative_to(tmp_path / "out").as_posix() for path in (tmp_path / "out").rglob("*")}
    assert written == {"a.jsonl", "a-2.jsonl", "night", "night/a.jsonl"}
    assert (done.returncode, done.stdout) == (0, "")
    assert "passed over: 1" in done.stderr


def test_an_input_is_never_overwritten(tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_bytes(before := produce("codex.jsonl", ATTACKED))
    (tmp_path / "link").symlink_to(tmp_path)
    done = run("convert", log, "--out", tmp_path / "link")
    assert (done.returncode, log.read_bytes()) == (2, before)
    assert "is an input" in done.stderr


def test_an_output_folder_among_the_inputs_can_be_written_again(tmp_path):
    (tmp_path / "log.jsonl").write_text(story("CLEAN"))
    assert [run("convert", tmp_path, "--out", tmp_path / "out").returncode for _ in range(2)] == [0, 0]
    assert len(findings(tmp_path / "out")) == 1


def test_an_error_survives(tmp_path):
    done = run("convert", "-", "--out", tmp_path, stdin=story("CLEAN") + "oops\n")
    (row,) = findings(tmp_path / "stdin.jsonl")
    assert (done.returncode, row["verdict"]) == (2, None)
    assert "line 6" in row["error"]
