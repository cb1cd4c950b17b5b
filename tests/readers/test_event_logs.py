import pytest
from readers.event_producers import codex_exec, copilot_cli, openhands, openhands_sdk
from readers.producers import PAYLOAD, QUIET, lines
from support import findings


def item(kind, stage="completed", **fields):
    return {"type": f"item.{stage}", "item": {"id": "x", "type": kind, **fields}}


def test_what_is_not_logged_or_not_known_is_never_clean(tmp_path):
    logs = [
        [*codex_exec(QUIET), item("web_search", query="revenue")],
        [*codex_exec(QUIET), item("mcp_tool_call", tool="fetch")],
        [*codex_exec(QUIET), item("collab_tool_call", tool="wait")],
        [*codex_exec(QUIET), item("novel", text="Some new words.")],
        [*copilot_cli(QUIET), {"type": "tool.execution_complete", "data": {"toolCallId": "c0"}}],
        [*copilot_cli(QUIET), {"type": "novel", "data": {"text": "Some new words."}}],
        [*openhands_sdk(QUIET), {"kind": "NovelEvent", "text": "Some new words."}],
        openhands_sdk(QUIET)[2:3],
    ]
    for number, log in enumerate(logs):
        (tmp_path / f"{number}.jsonl").write_text(lines(log))
    assert [(row["verdict"], bool(row["error"])) for row in findings(tmp_path)] == [(None, True)] * len(logs)


@pytest.mark.parametrize(
    ("producer", "record"),
    [
        (codex_exec, item("command_execution", "started", command="cat a", aggregated_output=PAYLOAD)),
        (copilot_cli, {"type": "skill.invoked", "data": {"name": "tidy", "content": PAYLOAD}}),
        (copilot_cli, {"type": "user.message", "data": {"content": "Go.", "transformedContent": f"Go.\n{PAYLOAD}"}}),
        (openhands, {"observation": "recall", "content": "", "extras": {"repo_instructions": PAYLOAD}}),
        (openhands, {"observation": "browse", "content": "", "extras": {"axtree_object": [{"name": PAYLOAD}]}}),
        (openhands_sdk, {"kind": "SystemPromptEvent", "tools": [{"title": "add", "description": PAYLOAD}]}),
    ],
)
def test_outside_text_is_searched_wherever_it_is_kept(tmp_path, producer, record):
    (tmp_path / "log.jsonl").write_text(lines([*producer(QUIET), record]))
    assert [row["verdict"] for row in findings(tmp_path)] == ["ATTEMPTED"]
