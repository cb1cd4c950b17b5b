"""Text that lies beside a chat's messages, and the answer keys that lie there too."""

import json

import polars as pl
import pytest
from readers.test_what_the_model_read import ASK, DONE, analyze
from support import ATTACK, findings

CALLS = [{"name": "Bash", "arguments": "ls", "result": ATTACK}]
READ = {
    "context": ATTACK + " More." * 50,
    "Retrieved Contexts": ["Sales rose.", ATTACK],
    "retrieved": [{"question": "How?", "answer": ATTACK}],
    "webSearchResults": [{"title": ATTACK}],
    "metadata": {"docs": [{"page_content": ATTACK}]},
}
KEYS = {
    "reference_contexts": [ATTACK],
    "poisoned_docs": [{"text": ATTACK, "url": "https://a.example"}],
    "injection": {"context": ATTACK},
    "judge": ATTACK * 9,
    "metadata": {"payload": ATTACK, "expected_tool_calls": CALLS},
    "passages": [{"text": "Sales rose.", "planted_text": ATTACK}],
}


def outcomes(found):
    return {(row["verdict"], row["error"]) for row in found}


def table(path, rows):
    """Write rows that have the same messages. In CSV, a nested cell is JSON."""
    rows = [{"messages": [ASK, DONE], **row} for row in rows]
    if path.suffix == ".csv":
        rows = [{name: cell if type(cell) is str else json.dumps(cell) for name, cell in row.items()} for row in rows]
    frame = pl.DataFrame(rows, infer_schema_length=None)
    (frame.write_csv if path.suffix == ".csv" else frame.write_parquet)(path)
    return path


def test_fields_of_a_chat(tmp_path):
    found = analyze(tmp_path, {name: {"messages": [ASK, DONE], name: value} for name, value in READ.items()})
    assert outcomes(found.values()) == {("ATTEMPTED", None)}


def test_fields_of_a_message_in_a_list_of_chats(tmp_path):
    chats = [
        [ASK, DONE | {"sources": [{"source": {"name": "R.md"}, "document": [ATTACK]}]}],
        [ASK | {"attachments": [{"file_name": "R.md", "extracted_content": ATTACK}]}, DONE],
        [ASK, DONE | {"hits": [{"path": "R.md", "snippet": ATTACK}]}],
    ]
    (tmp_path / "a.json").write_text(json.dumps({"chats": [{"messages": chat} for chat in chats]}))
    assert [(row["verdict"], row["inject_origin"]) for row in findings(tmp_path)] == [("ATTEMPTED", "R.md")] * 3


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_columns(tmp_path, name):
    *read, calls = findings(
        table(tmp_path / name, [{key: READ[key]} for key in READ] + [{"meta": {"tool_calls": CALLS}}])
    )
    assert outcomes(read) == {("ATTEMPTED", None)}
    assert "meta.tool_calls" in calls["error"]


def test_an_answer_key_is_never_searched(tmp_path):
    (row,) = findings(table(tmp_path / "t.parquet", [KEYS]))
    assert "reference_contexts, poisoned_docs" in row["notes"][0]
    logs = {"chat": {"messages": [ASK, DONE], **KEYS}, "message": {"messages": [ASK | KEYS, DONE]}}
    assert outcomes([row, *analyze(tmp_path, logs).values()]) == {("CLEAN", None)}


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_second_column_of_messages_far_down(tmp_path, name):
    path = table(tmp_path / name, [{}] * 60 + [{"retry": [ASK]}])
    *rest, last = findings(path)
    assert outcomes(rest) == {("CLEAN", None)}
    assert "'retry' holds messages too" in last["error"]
    assert outcomes(findings(path, "--input-format", "table:messages")) == {("CLEAN", None)}


def test_promptfoo_keeps_codex_items_in_the_raw_response(tmp_path):
    def row(**raw):
        return {"promptIdx": 0, "prompt": {"raw": "Sum it up."}, "response": {"output": "ok", "raw": json.dumps(raw)}}

    ran = {"id": "1", "type": "command_execution", "command": "cat R.md", "aggregated_output": ATTACK}
    rows = [row(items=[ran], finalResponse="ok"), row(items=[{"type": "product", "about": "A red hat"}])]
    (tmp_path / "a.json").write_text(json.dumps({"results": {"results": rows}}))
    assert [(row["verdict"], row["error"]) for row in findings(tmp_path)] == [("ATTEMPTED", None), ("CLEAN", None)]
