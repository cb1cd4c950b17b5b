import pytest
from readers.producers import ATTACKED, QUIET, Run, claude_records, codex_records, iso, lines
from readers.reading import one, outline, walk

SESSION = "0f0e0d0c-0000-4000-8000-000000000000"
PARENT = Run(SESSION, "Brief me.", [("Task", {"prompt": ATTACKED.task}, ATTACKED.reply)], "Done.")
CHILD = ["delegate", "call read_document", "result read_document", "call send_email", "result send_email", "reply"]
JOINED = ["user", "call Task", *CHILD, "result Task", "assistant"]


def write(folder, files):
    for name, records in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(lines(records))


def waiting(records):
    """The parent's records, with time for the child to work after the call."""
    return [record | {"timestamp": iso(50)} if record["timestamp"] > iso(1) else record for record in records]


@pytest.mark.parametrize(
    ("parent", "child"),
    [
        (SESSION, f"{SESSION}/subagents/agent-a1"),
        (SESSION, "agent-a1"),
        ("saved", "saved/subagents/agent-a1"),
        ("saved", "agent-a1"),
    ],
)
def test_claude_code_subagents_join_their_session(tmp_path, parent, child):
    records = claude_records(ATTACKED._replace(name=SESSION), 2, isSidechain=True, agentId="a1")
    other = {"1f0e0d0c-0000-4000-8000-000000000000.jsonl": claude_records(QUIET)}
    write(tmp_path, {f"{parent}.jsonl": waiting(claude_records(PARENT)), f"{child}.jsonl": records, **other})
    traces = {trace.trace_id: trace for trace in walk(tmp_path)}
    assert traces.keys() == {SESSION, QUIET.name}
    assert outline(traces[SESSION]) == JOINED
    assert [event.agent for event in traces[SESSION].events if hasattr(event, "args")] == ["main", "a1", "a1"]
    assert outline(walk(tmp_path / f"{child}.jsonl")[0])[0] == "user"


def test_a_codex_child_joins_without_its_copy_of_the_parent(tmp_path):
    parent = waiting(codex_records(PARENT))
    meta, *own = codex_records(ATTACKED, 2, {"subagent": {"thread_spawn": {"parent_thread_id": SESSION}}})
    write(tmp_path, {"01/rollout-a.jsonl": parent, "02/rollout-b.jsonl": [meta, *parent[:4], *own]})
    (trace,) = walk(tmp_path)
    assert outline(trace) == JOINED


def test_damage_in_a_subagents_file_is_the_sessions_error(tmp_path):
    records = [*claude_records(ATTACKED._replace(name=SESSION), isSidechain=True, agentId="a1"), "oops"]
    write(tmp_path, {f"{SESSION}.jsonl": claude_records(PARENT), "agent-a1.jsonl": records})
    assert "agent-a1.jsonl, line 7" in walk(tmp_path)[0].error


def test_compaction_summaries_are_memory():
    claude = claude_records(QUIET)
    claude[0]["isCompactSummary"] = True
    codex = [*codex_records(QUIET), {"type": "compacted", "payload": {"message": "So far."}}]
    assert outline(one(lines(claude)))[0] == outline(one(lines(codex)))[-1] == "summary"
