"""Old rows go only as the new ones come."""

import itertools
import resource
import shutil
import subprocess

import pytest
from scale.corpus import VERDICTS, ids, script
from support import COMMAND, story

from bastiontrace import batch, batch_to_store
from bastiontrace import store as stores

# Dies before the nth renaming or removal of a file, or report of progress.
KILLED = """
import itertools, os, sys
from bastiontrace import batch_to_store
steps, last = itertools.count(), int(sys.argv[3])
def step(*_):
    if next(steps) == last:
        os.kill(os.getpid(), 9)
sys.addaudithook(lambda event, args: event in ("os.rename", "os.remove") and os.path.exists(args[0]) and step())
batch_to_store(*sys.argv[1:3], chunk_bytes=int(sys.argv[4]), progress=step)
"""


def traces(count):
    return "".join(story(VERDICTS[number % 3], trace_id=f"t{number}") for number in range(count))


def test_an_append_that_cannot_be_written_leaves_the_old_rows(tmp_path, store):
    log = tmp_path / "all.jsonl"
    log.write_text(traces(90))
    batch_to_store(log, store)
    log.write_text(traces(91))
    done = subprocess.run(
        [*COMMAND, "batch", log, "--out", store],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192)),
    )
    assert (done.returncode, "cannot write" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert len(ids(store)) == 90
    batch_to_store(log, store)
    assert len(ids(store)) == 91


@pytest.mark.parametrize(
    ("name", "chunk_bytes", "stride"), [("st/", 10**6, 1), ("st/", 3000, 5), ("st.duckdb", 3000, 3)]
)
def test_a_kill_at_any_step_leaves_the_old_rows_or_the_new(tmp_path, name, chunk_bytes, stride):
    home, store = tmp_path / "home", f"{tmp_path}/home/{name}"
    (logs := tmp_path / "logs").mkdir()
    (logs / "a.jsonl").write_text(story("LANDED", trace_id="a"))
    (logs / "all.jsonl").write_text(traces(12))
    batch_to_store(logs, store)
    saved = shutil.copytree(home, tmp_path / "saved")
    (logs / "all.jsonl").write_text(traces(13))
    for step in itertools.count(1, stride):
        shutil.rmtree(home)
        shutil.copytree(saved, home)
        code = script(tmp_path, KILLED, logs, store, step, chunk_bytes).returncode
        assert len(stores.load(store)) in (13, 14)
        batch_to_store(logs, store)
        assert stores.load(store).equals(batch(logs)) and len(ids(store)) == 14
        assert not list(home.rglob(".*"))
        if code != -9:
            break
    assert (code, step > 1) == (0, True)
