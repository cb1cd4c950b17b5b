import polars as pl
import pytest
from readers.producers import ATTACKED, QUIET, produce
from support import run


@pytest.fixture
def batch(tmp_path):
    moved = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "OPENCLAW_STATE_DIR", "PI_CODING_AGENT_DIR")
    home = dict.fromkeys(moved, "") | dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path / "home [1]"))
    return lambda *args, **env: run("batch", *args, "--out", tmp_path / "out.parquet", env=home | env)


def test_local_adds_each_agents_sessions_and_nothing_beside_them(tmp_path, batch):
    files = {
        "home [1]/.claude/projects/app/a.jsonl": "claude_code.jsonl",
        "home [1]/.claude/other.json": "atif.json",
        "home [1]/.copilot/session-state/b/events.jsonl": "copilot_cli.jsonl",
        "moved/sessions/2026/c.jsonl": "codex.jsonl",
    }
    for path, name in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(produce(name, ATTACKED))
    (tmp_path / "own.jsonl").write_bytes(produce("native.jsonl", QUIET))
    done = batch("--local", tmp_path / "own.jsonl", CODEX_HOME=str(tmp_path / "moved"))
    assert done.returncode == 0
    assert f"Codex in {tmp_path / 'moved'}" in done.stderr
    formats = pl.read_parquet(tmp_path / "out.parquet")["format"]
    assert sorted(formats) == ["claude_code", "codex", "copilot_cli", "native"]


@pytest.mark.parametrize(("args", "message"), [(["--local"], "no coding agent"), ([], "--local")])
def test_nothing_to_read_is_an_error(batch, args, message):
    done = batch(*args)
    assert done.returncode == 2
    assert message in done.stderr
