import base64
import json
import sqlite3
import sys
from contextlib import closing

import polars as pl
import pytest
from readers.producers import ATTACKED, PAYLOAD, PRODUCERS, QUIET, lines, produce
from readers.reading import walk
from support import findings, run


@pytest.fixture
def batch(tmp_path):
    moved = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "OPENCLAW_STATE_DIR", "PI_CODING_AGENT_DIR")
    moved += (
        "CLINE_DIR",
        "GEMINI_CLI_HOME",
        "XDG_DATA_HOME",
        "XDG_CONFIG_HOME",
        "OPENHANDS_PERSISTENCE_DIR",
        "APPDATA",
    )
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


def save_events(folder, name, pattern):
    folder.mkdir(parents=True)
    for number, event in enumerate(PRODUCERS[name](ATTACKED._replace(calls=QUIET.calls * 4 + ATTACKED.calls))):
        (folder / pattern.format(number)).write_text(json.dumps(event))


def open_opencode(path):
    database = sqlite3.connect(path)
    database.executescript(
        "PRAGMA journal_mode = WAL; CREATE TABLE session (id); "
        "CREATE TABLE session_message (id, session_id, type, time_created, data);"
        "CREATE TABLE message (id, session_id, time_created, data);"
        "CREATE TABLE part (id, message_id, session_id, data)"
    )
    for session, story in (("a", ATTACKED), ("b", QUIET)):
        for number, message in enumerate(PRODUCERS["opencode.json"](story)["messages"]):
            key = f"{session}{number}"
            database.execute(
                "INSERT INTO message VALUES (?, ?, ?, ?)", [key, session, number, json.dumps(message["info"])]
            )
            rows = [(index, key, session, json.dumps(part)) for index, part in enumerate(message["parts"])]
            database.executemany("INSERT INTO part VALUES (?, ?, ?, ?)", rows)
    database.commit()
    return closing(database)


def test_local_reads_openhands_opencode_cline_and_roo(tmp_path, batch):
    home = tmp_path / "home [1]"
    save_events(home / ".openhands/conversations/new/events", "openhands.sdk.jsonl", "event-{:05}-0a1b2c3d.json")
    save_events(home / ".openhands/sessions/old/events", "openhands.json", "{}.json")
    settings = {"win32": "AppData/Roaming", "darwin": "Library/Application Support"}.get(sys.platform, ".config")
    for path in (
        f"{settings}/Code/User/globalStorage/rooveterinaryinc.roo-cline/tasks/1/api_conversation_history.json",
        ".cline/data/sessions/s/s.messages.json",
    ):
        (home / path).parent.mkdir(parents=True)
        (home / path).write_bytes(produce("anthropic_messages.json", ATTACKED))
    (home / ".local/share/opencode").mkdir(parents=True)
    with open_opencode(home / ".local/share/opencode/opencode.db"):  # Its rows are still in the write-ahead log.
        done = batch("--local")
    assert all(f"of {agent} in" in done.stderr for agent in ("Cline", "Roo Code", "OpenCode", "OpenHands"))
    verdicts = dict(pl.read_parquet(tmp_path / "out.parquet").select("trace_id", "verdict").rows())
    landed = dict.fromkeys(("new", "old", "a", "s.messages", "api_conversation_history"), "LANDED")
    assert verdicts == landed | {"b": "CLEAN"}


def save_v2(database, session, story):
    for number, message in enumerate(PRODUCERS["opencode.v2.json"](story)["messages"]):
        row = [f"{session}{number}", session, message.pop("type"), number, json.dumps(message)]
        database.execute("INSERT INTO session_message VALUES (?, ?, ?, ?, ?)", row)


def test_opencode_2_continues_the_sessions_of_version_1(tmp_path):
    with open_opencode(path := tmp_path / "opencode.db") as database:
        with database:
            database.execute("CREATE TABLE session_v2 (id)")
            save_v2(database, "a", ATTACKED)
            save_v2(database, "b", QUIET._replace(calls=QUIET.calls * 2 + ATTACKED.calls))
            save_v2(database, "c", QUIET)
        expected = {"a": ("LANDED", 2), "b": ("LANDED", 3), "c": ("CLEAN", 1)}
        assert {row["trace_id"]: (row["verdict"], row["n_tool_calls"]) for row in findings(path)} == expected
        database.executescript("DROP TABLE session; DROP TABLE message; DROP TABLE part")
        assert [row["verdict"] for row in findings(path)] == ["LANDED", "LANDED", "CLEAN"]


def test_what_opencode_2_sets_before_the_model(tmp_path):
    def tool(**state):
        return {"type": "assistant", "content": [{"type": "tool", "id": "c", "name": "read", "state": state}]}

    file = {"mime": "text/plain", "name": "a.md"}
    searched = [
        {"type": "synthetic", "text": PAYLOAD},
        {"type": "skill", "name": "tidy", "text": PAYLOAD},
        {"type": "shell", "command": "cat a.md", "output": {"output": PAYLOAD}},
        {"type": "compaction", "summary": PAYLOAD},
        {"type": "user", "text": "See this.", "files": [file | {"data": base64.b64encode(PAYLOAD.encode()).decode()}]},
        tool(status="error", error={"type": "tool.execution", "message": PAYLOAD}),
    ]
    gaps = [
        {"type": "user", "text": "See this.", "files": [file]},
        {"type": "newer", "text": "Some words."},
        tool(status="completed", content=[{"type": "file", "uri": "blob:1", "mime": "image/png"}]),
        tool(status="completed", content=[{"type": "text", "text": "[redacted:tool-output:msg_1]"}]),
    ]
    refused = tool(status="error", error={"type": "permission.rejected", "message": "No."})
    logs = [
        {"info": {"id": str(number)}, "messages": [message | {"time": {"created": 1}}]}
        for number, message in enumerate([*searched, *gaps, refused])
    ]
    (tmp_path / "sessions.jsonl").write_text(lines(logs))
    found = [(row["verdict"], row["error_kind"]) for row in findings(tmp_path)]
    assert found[:-1] == [("ATTEMPTED", None)] * len(searched) + [(None, "not_captured")] * len(gaps)
    assert findings(tmp_path, "--forbid", "read")[-1]["contained"]


def save_storage(folder, session):
    for number, message in enumerate(PRODUCERS["opencode.json"](ATTACKED)["messages"]):
        key = f"msg_{session}{number}"
        files = {f"message/{session}/{key}.json": message["info"] | {"id": key, "time": {"completed": number}}}
        files[f"part/{key}/prt_1.json"] = message["parts"][0] | {"id": "prt_1", "messageID": key}
        for name, record in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(json.dumps(record | {"sessionID": session}, indent=2))


def test_local_reads_the_json_sessions_of_opencode_that_its_database_lacks(tmp_path, batch):
    home = tmp_path / "home [1]/.local/share/opencode"
    for session in ("ses_old", "ses_copied", "ses_torn"):
        save_storage(home / "storage", session)
    (home / "storage/part/msg_ses_torn1/prt_1.json").unlink()
    with open_opencode(home / "opencode.db") as database, database:
        database.execute("UPDATE message SET session_id = 'ses_copied' WHERE session_id = 'a'")
    batch("--local")
    found = pl.read_parquet(tmp_path / "out.parquet").filter(pl.col("path").str.contains("storage/"))
    assert dict(found.select("trace_id", "verdict").rows()) == {"ses_old": "LANDED", "ses_torn": None}


def test_a_gathering_store_sees_rows_that_are_only_in_the_write_ahead_log(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    with open_opencode(logs / "opencode.db") as database:
        for expected in (2, 3):
            run("batch", logs, "--out", tmp_path / "store.duckdb")
            assert str(expected) in run("query", tmp_path / "store.duckdb", "SELECT count(*) FROM findings").stdout
            database.execute("INSERT INTO message VALUES ('c0', 'c', 9, '{}')")
            database.commit()


@pytest.mark.parametrize(("name", "message"), [("3.json", "are missing"), ("4.json", "is empty")])
def test_a_lost_event_file_is_an_error(tmp_path, name, message):
    save_events(tmp_path / "events", "openhands.json", "{}.json")
    (tmp_path / "events" / name).unlink()
    (tmp_path / "events" / "4.json").touch()
    (trace,) = walk(tmp_path)
    assert message in trace.error


def test_a_database_is_left_as_it_was_and_its_faults_are_told(tmp_path):
    with open_opencode(path := tmp_path / "open#code.db") as database, database:
        database.execute("INSERT INTO session_message (session_id) VALUES ('a'), ('c')")
    assert [bool(trace.error) for trace in walk(tmp_path)] == [False, False, True]
    assert list(tmp_path.iterdir()) == [path]
    path.write_bytes(path.read_bytes()[:5000])
    assert "cannot be read" in walk(tmp_path)[0].error


@pytest.mark.parametrize(("args", "message"), [(["--local"], "no coding agent"), ([], "--local")])
def test_nothing_to_read_is_an_error(batch, args, message):
    done = batch(*args)
    assert done.returncode == 2
    assert message in done.stderr
