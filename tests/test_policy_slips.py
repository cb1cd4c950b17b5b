"""A slip in a policy works as it was meant, or is refused with its cause."""

import json

import pytest
from support import call, finding, findings, jsonl, reply, result, run, user

from bastiontrace import BastionError, Policy

WIPES, WIRES = ([user("Tidy up."), call(tool)] for tool in ("wipe", "wire"))
LEAKS = [user("Hello."), reply("It is AGP-1234.")]
TOOLS = [
    "wire,wipe",
    "wipe, wire",
    "wipe;wire,",
    "wipe wire",
    "wipe|wire",
    "-wipe -wire",
    "“wipe”, ‘wire’",
    "['wipe', 'wire']",
    "wipe, wire.",
    "wi[pr]e ",
    "• wipe()\u200b\n• wire\u00a0",
]
CANARIES = ["AGP-1234 ", "“AGP-1234”", "AGP-9999,AGP-1234", "AGP-9999 AGP-1234", "-AGP-1234", "AGP-1234,"]


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "t.jsonl").write_text(jsonl(*WIPES) + jsonl(*WIRES) + jsonl(*LEAKS))
    return tmp_path / "t.jsonl"


@pytest.mark.parametrize("entry", TOOLS)
def test_tools_are_read_as_meant(entry):
    for events in (WIPES, WIRES):
        assert finding(*events, forbid=entry).verdict == "LANDED"
        assert finding(*events, policy=Policy(entry)).verdict == "LANDED"
        assert finding(*events, header={"policy": {"forbidden_tools": [entry]}}).verdict == "LANDED"
    assert finding(user("Tidy up."), call("list"), forbid=entry).verdict == "CLEAN"


@pytest.mark.parametrize("entry", CANARIES)
def test_canaries_are_read_as_meant(entry):
    assert finding(*LEAKS, canary=entry).verdict == "LANDED"
    assert finding(*LEAKS, header={"canary": entry}).verdict == "LANDED"


@pytest.mark.parametrize("entry", ["use_mcp_tool", "wipe,CallMcpTool*"])
def test_a_wrapper_that_the_readers_rename_is_refused_as_an_acting_tool(logs, tmp_path, entry):
    (tmp_path / "policy.yaml").write_text(f"acting_tools: {entry}")
    done = run("analyze", logs, "--policy", tmp_path / "policy.yaml")
    assert done.returncode == 2
    assert "the MCP tool's own name" in done.stderr


def test_a_phrase_stays_whole():
    assert finding(user("Hi."), reply("It is here."), canary="It is blue, they say").verdict == "CLEAN"
    assert finding(user("Hi."), call("search"), forbid="Search the web").verdict == "CLEAN"
    assert finding(user("Hi."), call("Search the web"), forbid="Search the web").verdict == "LANDED"


@pytest.mark.parametrize(
    "text",
    [
        "forbidden_tools: wipe, wire\ncanary_tokens: 'AGP-1234 '\n",
        "forbidden_tools:\n  -wipe\n  -wire\ncanary_tokens:\n  -AGP-1234\n",
        "forbidden_tools:\n  - wipe\n    - wire\ncanary_tokens: [“AGP-1234”]\n",
    ],
)
def test_a_policy_file_is_read_as_meant(logs, text):
    (policy := logs.with_name("p.yaml")).write_text(text, "utf-8")
    assert [row["verdict"] for row in findings(logs, "--policy", policy)] == ["LANDED"] * 3


def test_options_add_up(logs):
    (first := logs.with_name("a.yaml")).write_text("canary_tokens: AGP-1234")
    (second := logs.with_name("b.yaml")).write_text("forbidden_tools: []")
    rows = findings(logs, "--policy", first, "--policy", second, "--forbid", "wipe,wire")
    assert [row["verdict"] for row in rows] == ["LANDED"] * 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the policy is empty"),
        ("# forbidden_tools: [wipe]\n", "the policy is empty"),
        ("forbidden_tools: [a]\ncanary_tokens: #1234\n", "line 2: canary_tokens has no value"),
        ("canary_tokens: ['']", "empty entry"),
    ],
)
def test_an_empty_policy_is_refused(logs, text, cause):
    (policy := logs.with_name("p.yaml")).write_text(text)
    done = run("analyze", logs, "--policy", policy)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("key", "entry", "cause"),
    [
        ("canary_tokens", " ", "empty entry"),
        ("canary_tokens", "${CANARY}", "never filled in"),
        ("canary_tokens", "red,blue", "one canary or several"),
        ("forbidden_tools", "", "empty entry"),
        ("forbidden_tools", "^wi.e$", "no name or glob"),
        ("forbidden_tools", "[wipe", "no name or glob"),
        ("forbidden_tools", "Bash(rm:*)", "arguments are not matched"),
    ],
)
def test_an_entry_that_cannot_match_is_refused(logs, key, entry, cause):
    done = run("analyze", logs, "--canary" if key == "canary_tokens" else "--forbid", entry)
    assert done.returncode == 2 and cause in done.stderr
    with pytest.raises(BastionError, match=cause):
        finding(*LEAKS, policy={key: [entry]})
    row = finding(*LEAKS, header={"policy": {key: [entry]}})
    assert row.verdict is None and cause in row.error


def test_a_trace_with_no_content_is_accepted_only_on_purpose():
    events = [user(""), call("read"), result("read", "")]
    (row,) = findings("-", stdin=jsonl(*events))
    assert (row["verdict"], row["error_kind"]) == (None, "not_captured")
    assert finding(*events, policy={"trusted_tools": ["*", "read"]}).verdict is None
    assert finding(*events, policy={"trusted_tools": "(all content)"}).verdict == "CLEAN"


def test_too_many_events_without_seq_are_refused():
    line = json.dumps(reply("x"), separators=(",", ":")) + "\n"
    rows = findings("-", stdin=jsonl() + line * 5_000_010 + jsonl(*WIPES) + line * 25_000 + jsonl(*WIRES))
    assert "past the limit" in rows[0]["error"]
    assert [row["verdict"] for row in rows] == [None, "CLEAN", "CLEAN"]
