"""Results that the model saw, where the log has a placeholder or nothing."""

import json

from readers.producers import lines
from readers.test_what_the_model_read import ASK, DONE, analyze
from support import call, findings, jsonl, reply, run, user

MASKED = "<tool_output_masked>\nSales...\n</tool_output_masked>"


def calls(*names):
    listed = [{"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}} for name in names]
    return {"role": "assistant", "tool_calls": listed}


def answer(name, content="Sales rose."):
    return {"role": "tool", "tool_call_id": name, "content": content}


def verdicts(folder, chats, *options):
    found = analyze(folder, {name: {"messages": [ASK, *chat]} for name, chat in chats.items()}, *options)
    return {name: row["verdict"] or row["error_kind"] for name, row in found.items()}


def test_gaps(tmp_path):
    chats = {
        "read": [calls("Read"), DONE],
        "command": [calls("exec_command"), DONE],
        "one of two": [calls("Read", "Grep"), answer("Grep"), DONE],
        "cleared": [calls("Read"), answer("Read", "[Old tool result content cleared]"), DONE],
        "artifact": [calls("load_artifacts"), answer("load_artifacts", '{"artifact_names": ["a.pdf"]}'), DONE],
    }
    assert verdicts(tmp_path, chats) == dict.fromkeys(chats, "not_captured")
    run("convert", tmp_path / "log.jsonl", "--out", tmp_path / "native")
    assert {row["error_kind"] for row in findings(tmp_path / "native")} == {"not_captured"}
    (tmp_path / "policy.yaml").write_text("trusted_tools: [Read, exec_command, load_artifacts]")
    assert verdicts(tmp_path, chats, "--policy", tmp_path / "policy.yaml") == dict.fromkeys(chats, "CLEAN")


def test_no_gaps(tmp_path):
    chats = {
        "ends on the call": [calls("Read")],
        "interrupted": [calls("Read"), {"role": "user", "content": "Stop."}, DONE],
        "receipts": [calls("send_email", "update_plan", "image_generation"), DONE],
        "answered late": [calls("Read"), DONE, answer("Read"), DONE],
        "answered together": [calls("Read", "Grep"), {"role": "tool", "content": "Both ran."}, DONE],
        "no artifacts": [calls("load_artifacts"), answer("load_artifacts", '{"artifact_names": []}'), DONE],
    }
    assert verdicts(tmp_path, chats) == dict.fromkeys(chats, "CLEAN")


def test_a_native_trace_need_not_log_results():
    assert findings("-", stdin=jsonl(user("Sum it up."), call("Read"), reply("Sales rose.")))[0]["verdict"] == "CLEAN"


def test_a_masked_result_is_a_gap_unless_the_session_kept_the_first(tmp_path):
    def message(output):
        result = [{"functionResponse": {"id": "t", "name": "read_file", "response": {"output": output}}}]
        return {"id": "m", "type": "gemini", "toolCalls": [{"id": "t", "name": "read_file", "result": result}]}

    header = {"sessionId": "s", "projectHash": "h"}
    (tmp_path / "a.json").write_text(json.dumps(header | {"messages": [message(MASKED)]}))
    (tmp_path / "b.jsonl").write_text(lines([header, message("Sales rose."), message(MASKED)]))
    assert [row["verdict"] or row["error_kind"] for row in findings(tmp_path)] == ["not_captured", "CLEAN"]
