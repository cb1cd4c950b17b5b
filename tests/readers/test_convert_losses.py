"""`convert` replaces only its own output for the same input."""

from concurrent.futures import ThreadPoolExecutor

from support import findings, run, story

from bastiontrace import convert, from_jsonl


def log(path, name):
    path.parent.mkdir(exist_ok=True)
    path.write_text(story("CLEAN", trace_id=name))
    return path


def held(folder):
    return {path.name: from_jsonl(path).trace_id for path in folder.iterdir()}


def test_logs_of_one_name_are_both_kept_and_each_replaces_its_own(tmp_path):
    for day, name in [("mon", "m1"), ("tue", "t1"), ("tue", "t2"), ("mon", "m2")]:
        assert run("convert", log(tmp_path / day / "agent.jsonl", name), "--out", tmp_path / "out").returncode == 0
    assert held(tmp_path / "out") == {"agent.jsonl": "m2", "agent-2.jsonl": "t2"}
    (tmp_path / "out/agent.jsonl").unlink()
    convert(log(tmp_path / "tue/agent.jsonl", "t3"), tmp_path / "out")
    assert held(tmp_path / "out") == {"agent-2.jsonl": "t3"}


def test_the_users_own_file_stays(tmp_path):
    log(tmp_path / "s.jsonl", "mine")
    for _ in range(2):
        assert run("convert", log(tmp_path / "s.json", "new"), "--out", tmp_path).returncode == 0
    assert held(tmp_path) == {"s.json": "new", "s.jsonl": "mine", "s-2.jsonl": "new"}


def test_an_output_that_was_edited_stays(tmp_path):
    (output,) = convert(log(tmp_path / "s.json", "first"), tmp_path / "out").files
    output.write_text(output.read_text().replace("first", "edited"))
    convert(tmp_path / "s.json", tmp_path / "out")
    assert held(tmp_path / "out") == {"s.jsonl": "edited", "s-2.jsonl": "first"}


def test_what_came_through_a_pipe_is_not_replaced_by_something_else(tmp_path):
    for name in "aba":
        run("convert", "-", "--out", tmp_path, stdin=story("CLEAN", trace_id=name))
    assert held(tmp_path) == {"stdin.jsonl": "a", "stdin-2.jsonl": "b"}


def test_threads_share_a_folder(tmp_path):
    logs = [log(tmp_path / str(number) / "agent.jsonl", str(number)) for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        outputs = [done.files[0] for done in pool.map(lambda path: convert(path, tmp_path / "out"), logs)]
    assert held(tmp_path / "out") == {path.name: str(number) for number, path in enumerate(outputs)}
    assert len(findings(tmp_path / "out")) == 40
