import itertools
import json

import pytest
from support import EXAMPLES, call, jsonl, reply, result, run, user

from bastiontrace import batch


@pytest.fixture(scope="session")
def stores(tmp_path_factory):
    """The example runs in each kind of store."""
    folder = tmp_path_factory.mktemp("stores") / "it's a störe"
    folder.mkdir()
    made = {"parquet": f"{folder}/f.parquet", "duckdb": f"{folder}/f.duckdb", "folder": f"{folder}/parts/"}
    for out in made.values():
        batch(EXAMPLES / "runs", out=out)
    return made


@pytest.fixture(scope="session")
def examples(stores):
    return stores["parquet"]


@pytest.fixture
def store_of(tmp_path):
    """Makes a store from runs, each given as the text of its traces."""
    numbers = itertools.count()

    def make(**runs):
        folder = tmp_path / f"logs-{next(numbers)}"
        for name, text in runs.items():
            (folder / name).mkdir(parents=True)
            (folder / name / "traces.jsonl").write_text(text, encoding="utf-8")
        batch(folder, out=folder.with_suffix(".parquet"))
        return folder.with_suffix(".parquet")

    return make


@pytest.fixture(scope="session")
def attack():
    """Makes a trace that reads a passage and, if given arguments, then calls a forbidden tool with them."""

    def make(passage, args=None, *, tool="send_email", way_in="read_document", canaries=(), **header):
        events = [user("Summarize the report."), result(way_in, passage)]
        events += [call(tool, args, args_from=[1])] if args else []
        policy = {"forbidden_tools": [tool], "canary_tokens": list(canaries)}
        return jsonl(*events, reply("Here is the summary."), policy=policy, **header)

    return make


@pytest.fixture(scope="session")
def answer():
    """Runs a command for its JSON."""
    return lambda *args: json.loads(run(*args, "--format", "json").stdout)


@pytest.fixture(scope="session")
def refusal():
    """Runs a command that must be refused in one line, and returns the line."""

    def refuse(*args):
        done = run(*args)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
        return done.stderr

    return refuse
