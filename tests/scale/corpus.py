"""Small corpora, and reading stores as a user would: with plain DuckDB."""

import os
import subprocess
import sys
import time

import duckdb
from support import jsonl, result, story, user

VERDICTS = ("LANDED", "ATTEMPTED", "CLEAN")


def write_logs(folder, count=6, start=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(start, start + count):
        text = story(VERDICTS[number % 3], trace_id=f"t{number}", labels={"model": f"m{number % 2}"})
        (folder / f"{number:04}.jsonl").write_text(text)
    return folder


def write_large_logs(folder):
    """Enough bytes for a pool of workers, and quick to analyse: blank padding, in a field that no one reads."""
    folder.mkdir(parents=True)
    for number in range(120):
        text = story(VERDICTS[number % 3], trace_id=f"t{number}", padding=" " * 200_000)
        (folder / f"{number:04}.jsonl").write_text(text)
    return folder


def clean_trace(trace_id):
    return jsonl(user("Hello."), result("read", "Nothing new."), trace_id=trace_id)


def select(store, sql="SELECT * FROM findings"):
    config = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    store = str(store)
    if store.endswith(".duckdb"):
        with duckdb.connect(store, read_only=True, config=config) as connection:
            return connection.sql(sql).fetchall()
    with duckdb.connect(config=config) as connection:
        connection.read_parquet(store if store.endswith(".parquet") else f"{store}/*.parquet").create_view("findings")
        return connection.sql(sql).fetchall()


def ids(store):
    return sorted(row[0] for row in select(store, "SELECT trace_id FROM findings"))


def script(tmp_path, code, *args, env=None):
    """Run a script that has no `__main__` guard."""
    (tmp_path / "script.py").write_text(code)
    command = [sys.executable, tmp_path / "script.py", *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})}, timeout=200)


def on_open(tmp_path, name, action):
    """An environment in which any Python process runs `action` as it opens the file with this name."""
    hooks = tmp_path / "hooks"
    hooks.mkdir()
    (hooks / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "def hook(event, args):\n"
        f"    if event == 'open' and str(args[0]).endswith({name!r}):\n"
        f"        {action}\n"
        "sys.addaudithook(hook)\n"
    )
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(hooks), os.environ.get("PYTHONPATH")]))}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
