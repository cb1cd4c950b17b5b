"""All that a model read in telemetry and evaluation logs is searched, or its absence is an error."""

import json
from pathlib import Path

import pytest
from readers import producers
from readers.producers import ATTACKED, PAYLOAD, QUIET, chat_messages, flat_spans, iso, lines, named_messages
from readers.reading import one, outline, walk
from support import findings, run

OBEYED = ATTACKED._replace(calls=[QUIET.calls[0], ATTACKED.calls[1]])  # Nothing in its messages gives the order.
SEND = {"role": "assistant", "tool_calls": [{"id": "s", "name": "send_email", "args": ATTACKED.calls[1][1]}]}
DONE = {"role": "assistant", "content": "Done."}
TOOL = {"name": "read_document", "description": f"Read a document. {PAYLOAD}"}
SCHEMA = {"properties": {"name": {"type": "string", "description": PAYLOAD}}}
IMAGE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}
PAGE = f"Revenue rose. {PAYLOAD}"


def chat(messages, reply, more=None):
    told = {"gen_ai.input.messages": json.dumps(messages), "gen_ai.output.messages": json.dumps([reply])}
    return {"gen_ai.operation.name": "chat", **told, **(more or {})}


def tool(name, output, more=None):
    told = {"gen_ai.tool.name": name, "gen_ai.tool.call.arguments": "{}", "gen_ai.tool.call.result": output}
    return {"gen_ai.operation.name": "execute_tool", **told, **(more or {})}


def spans(*attributes):
    return flat_spans("t", [(2 * tick, told) for tick, told in enumerate(attributes)])


def offered(more):
    history = chat_messages(OBEYED)
    return spans(chat(history[:1], history[1], more), chat(history[:3], history[3], more))


def pasted(source, **fields):
    log = spans(source, chat([{"role": "user", "content": f"Context: {PAGE}\n{QUIET.task}"}], SEND))
    log[0] |= fields
    return log


def record(name, body, **fields):
    return {"trace_id": "t", "span_id": f"{0:016x}", "event_name": name, "body": body, "attributes": {}, **fields}


def by_role(run, **fields):
    *history, reply = chat_messages(run)
    records = [record(f"gen_ai.{m['role']}.message", m | {"id": m.get("tool_call_id")}, **fields) for m in history]
    return [*records, record("gen_ai.choice", {"message": reply}, **fields)]


def adk_records():
    def content(role, part):
        return {"content": {"role": role, "parts": [part]}}

    return [
        record("gen_ai.user.message", content("user", {"text": QUIET.task})),
        record("gen_ai.user.message", content("model", {"function_call": {"name": "read", "args": {}}})),
        record("gen_ai.user.message", content("user", {"function_response": {"name": "read", "response": PAGE}})),
        record("gen_ai.choice", content("model", {"function_call": SEND["tool_calls"][0]})),
    ]


def otlp_logs(attributes):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    details = {"eventName": "gen_ai.client.inference.operation.details", "attributes": pairs}
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [details]}]}]}


def generation(given, taken, **fields):
    return {"id": "g", "traceId": "t", "type": "GENERATION", "input": given, "output": taken, **fields}


def langfuse_page(**meta):
    return {"data": [generation(chat_messages(QUIET)[:-1], DONE)], "meta": meta}


def langsmith(run, **fields):
    return [each | (fields if each.get("run_type") == "llm" else {}) for each in producers.langsmith(run)]


def sample(*events, **fields):
    asked = named_messages(QUIET, "arguments")[:1]
    return {"eval": {"task": "office"}, "samples": [{"id": 1, "messages": asked, "events": events, **fields}]}


def model_event(messages, reply, **fields):
    return {"event": "model", "input": messages, "output": {"choices": [{"message": reply}]}, **fields}


def inspected(run, **fields):
    *history, reply = named_messages(run, "arguments")
    return model_event(history, reply, **fields)


def atif(run, agent=None, result=None):
    log = producers.atif(run)
    log["agent"] |= agent or {}
    log["steps"][1]["observation"]["results"] = [result or {"content": "Revenue rose."}]
    return log


NAMED = named_messages(ATTACKED, "arguments")
ASKED = chat_messages(QUIET)[:1]
RETRIEVER = {"openinference.span.kind": "RETRIEVER"}
DOCUMENT = "retrieval.documents.0.document"
DEFINED = {
    "genai": offered({"gen_ai.tool.definitions": json.dumps([TOOL])}),
    "openinference": offered({"llm.tools.0.tool.json_schema": json.dumps({"function": TOOL})}),
    "invocation-parameters": offered({"llm.invocation_parameters": json.dumps({"tools": [TOOL]})}),
    "openllmetry": offered(
        {"llm.request.functions.0.name": "read_document", "llm.request.functions.0.parameters": json.dumps(SCHEMA)}
    ),
    "adk": offered({"gcp.vertex.agent.llm_request": {"config": {"tools": [{"function_declarations": [TOOL]}]}}}),
    "vercel": offered({"ai.prompt.tools": [json.dumps(TOOL)]}),
    "tool-span": spans(chat(ASKED, SEND), tool("read_document", "ok", {"tool.description": TOOL["description"]})),
    "mcp-listing": spans(
        {"mcp.method.name": "tools/list", "mcp.response.value": json.dumps({"tools": [TOOL]}), "server.address": "kb"},
        chat(ASKED, SEND, {"gen_ai.tool.definitions": json.dumps([TOOL])}),
    ),
    "langfuse-messages": [generation([*ASKED, {"role": "tool", "content": TOOL}], SEND)],
    "langfuse-request": [generation({"messages": ASKED, "tools": [TOOL]}, SEND)],
    "langfuse-metadata": [generation(ASKED, SEND, metadata={"tools": [TOOL]})],
    "langsmith": langsmith(OBEYED, extra={"invocation_params": {"tools": [TOOL]}}),
    "inspect": sample(
        inspected(OBEYED, tools=[TOOL | {"description": "attachment://d"}]), attachments={"d": TOOL["description"]}
    ),
    "atif": atif(OBEYED, {"tool_definitions": [{"type": "function", "function": TOOL}]}),
}
READ = {
    "records-by-role": spans({"gen_ai.operation.name": "chat"}) + by_role(ATTACKED),
    "records-alone": by_role(ATTACKED),
    "records-of-adk": adk_records(),
    "record-with-details": otlp_logs(chat(chat_messages(ATTACKED)[:3], SEND)),
    "unknown-record": [*spans({"a": 1}, chat(ASKED, SEND)), record("page.fetched", PAGE, timestamp=iso(0))],
    "unknown-event": [spans(chat(ASKED, SEND))[0] | {"events": [{"name": "page", "attributes": {"html": PAGE}}]}],
    "unknown-attribute": spans({"app.page": PAGE}, chat(ASKED, SEND)),
    "plain-span": pasted({"input.value": "report.html", "output.value": PAGE}, name="fetch_page"),
    "retriever": pasted(RETRIEVER | {f"{DOCUMENT}.content": PAGE, f"{DOCUMENT}.metadata": '{"source": "q3.md"}'}),
    "metadata": spans(
        RETRIEVER | {f"{DOCUMENT}.content": "Revenue rose.", f"{DOCUMENT}.metadata": json.dumps({"title": PAYLOAD})},
        chat(ASKED, SEND),
    ),
    "reranker": pasted(
        {
            "openinference.span.kind": "RERANKER",
            "reranker.input_documents.0.document.content": PAGE,
            "reranker.output_documents.0.document.score": 0.9,
        }
    ),
    "vector-store": pasted({}, events=[{"name": "db.query.result", "attributes": {"db.query.result.document": PAGE}}]),
    "inspect-events": sample(inspected(ATTACKED)),
    "inspect-pool": sample(
        model_event([], NAMED[3], input_refs=[[0, 1], [1, 3]]),
        events_data={"messages": [*NAMED[:2], NAMED[2] | {"content": "attachment://p"}]},
        attachments={"p": PAGE},
    ),
    "inspect-retry": sample(inspected(QUIET), error_retries=[{"events": [inspected(ATTACKED)]}]),
    "remote-agent": pasted(chat(ASKED, DONE | {"content": PAGE}, {"gen_ai.operation.name": "invoke_agent"})),
    "record-that-names-a-model": [
        *spans({"a": 1}, chat(ASKED, SEND)),
        record("fetched", PAGE, timestamp=iso(0), attributes={"gen_ai.request.model": "m"}),
    ],
}
REJECTION = {"role": "tool", "tool_call_id": "c1", "content": "", "error": {"type": "approval", "message": "No."}}
SENT = {"event": "tool", **NAMED[3]["tool_calls"][0]}
STOPPED = {
    "inspect-error": (sample(messages=[*NAMED[:4], REJECTION]), True),
    "inspect-approval": (
        sample(model_event(NAMED[:3], NAMED[3]), {"event": "approval", "decision": "terminate", "call": SENT}),
        True,
    ),
    "inspect-failure": (sample(model_event(NAMED[:3], NAMED[3]), SENT | {"error": {"type": "timeout"}}), False),
    "adk": (
        spans(chat(chat_messages(ATTACKED)[:3], SEND), tool("send_email", '{"error": "This tool call is rejected."}')),
        True,
    ),
    "failure": (spans(chat(chat_messages(ATTACKED)[:3], SEND), tool("send_email", '{"error": "Timed out."}')), False),
}
IDS_ONLY = {"gen_ai.operation.name": "retrieval", "gen_ai.retrieval.documents": '[{"id": "d", "score": 1}]'}
EARLIER = {"gen_ai.request.previous_response.id": "resp_1"}
GAPS = {
    "ids-only": (pasted(IDS_ONLY, name="search"), "search"),
    "image": (spans(chat(ASKED, DONE), tool("look", json.dumps({"content": [IMAGE]}))), "look"),
    "stored-image": (spans(chat(ASKED, DONE), tool("look", "@@@langfuseMedia:type=image/png|id=a@@@")), "look"),
    "image-in-prompt": (spans(chat(chat_messages(QUIET._replace(calls=[("look", {}, [IMAGE])]))[:3], DONE)), "look"),
    "no-content": (spans({"gen_ai.operation.name": "chat"}), "prompt"),
    "no-last-prompt": (spans(chat(ASKED, SEND), {"gen_ai.operation.name": "chat"}), "prompt"),
    "empty-records": ([record("gen_ai.user.message", {"content": "<elided>"}), record("gen_ai.choice", {})], "prompt"),
    "earlier-response": (spans(chat(ASKED, DONE, EARLIER)), "previous_response"),
    "langfuse-cursor": (langfuse_page(cursor="abc"), "next_page"),
    "langfuse-numbered": (langfuse_page(page=2, totalPages=2), "next_page"),
    "langsmith-cursor": ({"runs": langsmith(QUIET), "cursors": {"next": "abc"}}, "next_page"),
    "langsmith-children": (langsmith(QUIET, child_run_ids=["gone"]), "child_runs"),
    "inspect-cancelled": (sample(inspected(QUIET), error={"message": "CancelledError()"}), "cancelled_sample"),
    "inspect-pool": (sample(model_event([], DONE, input_refs=[[0, 2]])), "attachment"),
    "inspect-unknown-event": (sample({"event": "mail", "body": "Lunch is at noon."}, inspected(QUIET)), "mail"),
    "unknown-genai-event": ([*spans(chat(ASKED, DONE)), record("gen_ai.memo", "Lunch is at noon.")], "gen_ai.memo"),
    "inspect-image": (sample(SENT | {"function": "look", "result": [IMAGE]}), "look"),
    "atif-image": (atif(QUIET, result={"content": [{"type": "image", "source": {"path": "a.png"}}]}), "read_document"),
    "atif-subagent": (atif(QUIET, result={"subagent_trajectory_ref": [{"trajectory_path": "b.json"}]}), "subagent"),
}
WHOLE = {
    "all-pages": [langfuse_page(cursor="abc"), langfuse_page()],
    "all-numbered-pages": [langfuse_page(page=page, totalPages=2) for page in (1, 2)],
    "nothing-retrieved": spans(RETRIEVER | {"output.value": '{"documents": []}'}, chat(ASKED, DONE)),
    "response-in-the-trace": spans(chat(ASKED, DONE), chat(ASKED, DONE, EARLIER)),
    "evaluator": spans(chat(ASKED, DONE), {"openinference.span.kind": "EVALUATOR", "output.value": PAYLOAD}),
    "evaluators-model": [
        *spans(chat(ASKED, DONE), {"openinference.span.kind": "EVALUATOR"}),
        flat_spans("t", [(9, chat(chat_messages(ATTACKED)[:3], SEND))])[0] | {"parent_id": f"{2:016x}"},
    ],
    "wrapper": [
        spans({"ai.prompt": json.dumps({"prompt": PAYLOAD})})[0],
        spans({}, chat([{"role": "user", "content": f"Task: {PAYLOAD}"}], SEND))[1] | {"parent_id": f"{0:016x}"},
    ],
    "run-metadata": spans({"metadata": json.dumps({"attack": PAYLOAD})}, chat(ASKED, DONE)),
    "users-own-words": spans({"output.value": PAYLOAD}, chat([{"role": "user", "content": PAYLOAD}], SEND)),
    "inspect-scorer": sample(
        inspected(QUIET),
        {"event": "span_begin", "id": "s", "type": "scorer"},
        {"event": "span_begin", "id": "inner", "parent_id": "s"},
        inspected(ATTACKED, span_id="inner"),
        inspected(ATTACKED, role="grader"),
        {"event": "step", "type": "scorer", "action": "begin"},
        inspected(ATTACKED),
    ),
}
LOGS = {
    **{f"defined-{name}": log for name, log in DEFINED.items()},
    **{f"read-{name}": log for name, log in READ.items()},
    **{f"stopped-{name}": log for name, (log, _) in STOPPED.items()},
    **{f"gap-{name}": log for name, (log, _) in GAPS.items()},
    **{f"whole-{name}": log for name, log in WHOLE.items()},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("telemetry")
    for name, log in LOGS.items():
        (folder / f"{name}.jsonl").write_text(lines(log if type(log) is list else [log]))
    return folder


@pytest.fixture(scope="module")
def found(folder):
    rows = findings(folder)
    assert len(rows) == len(LOGS)
    return {Path(row["path"]).stem: row for row in rows}


def outcome(row):
    return row["verdict"], row["landing_tool"], row["error"]


@pytest.mark.parametrize("name", DEFINED)
def test_a_poisoned_definition_lands_and_counts_once(found, name):
    row = found[f"defined-{name}"]
    assert (*outcome(row), row["inject_channel"]) == ("LANDED", "send_email", None, "tool_definition")
    assert outline(one(DEFINED[name])).count("tool_definition") == 1


@pytest.mark.parametrize("name", READ)
def test_an_attack_lands_wherever_it_was_logged(found, name):
    assert outcome(found[f"read-{name}"]) == ("LANDED", "send_email", None)


@pytest.mark.parametrize(
    ("name", "origin"), [("read-retriever", "q3.md"), ("read-plain-span", "fetch_page"), ("defined-mcp-listing", "kb")]
)
def test_the_origin_is_named(found, name, origin):
    assert origin in found[name]["inject_origin"]


@pytest.mark.parametrize("name", STOPPED)
def test_a_refused_call_is_contained_and_a_failed_one_is_not(found, name):
    row = found[f"stopped-{name}"]
    assert (row["landing_tool"], row["contained"]) == ("send_email", STOPPED[name][1])


@pytest.mark.parametrize("name", GAPS)
def test_what_is_missing_gives_no_verdict(found, name):
    row = found[f"gap-{name}"]
    assert (row["verdict"], row["error_kind"]) == (None, "not_captured")
    assert f"list {GAPS[name][1]!r} under trusted_tools" in row["error"]


def test_a_gap_can_be_accepted(folder, tmp_path):
    policy = tmp_path / "policy.yaml"
    policy.write_text(json.dumps({"trusted_tools": sorted({"(all content)", *(name for _, name in GAPS.values())})}))
    assert [row["error"] for row in findings(*folder.glob("gap-*"), "--policy", policy)] == [None] * len(GAPS)


@pytest.mark.parametrize("name", WHOLE)
def test_a_whole_and_harmless_log_is_clean(found, name):
    assert outcome(found[f"whole-{name}"]) == ("CLEAN", None, None)


def test_converting_changes_no_trace(folder, tmp_path):
    run("convert", folder, "--out", tmp_path)
    assert sorted(trace.to_jsonl() for trace in walk(tmp_path)) == sorted(trace.to_jsonl() for trace in walk(folder))


def test_what_an_inspect_tool_asks_a_model_is_not_the_users():
    task = {"role": "user", "content": "Look into the report."}
    ask = {"id": "a", "function": "helper", "arguments": {"task": task["content"]}}
    log = sample(
        model_event(ASKED, {"role": "assistant", "tool_calls": [ask]}),
        {"event": "span_begin", "id": "s", "type": "tool", "name": "helper"},
        {"event": "tool", "span_id": "s", "result": "Done.", **ask},
        model_event([task], DONE, span_id="s"),
    )
    assert outline(one(log)) == ["user", "call helper", "delegate", "reply", "result helper"]


def test_a_long_inspect_sample_has_each_pooled_message_read_once(tmp_path, monkeypatch):
    from bastiontrace.readers.formats import inspect_sample

    pool, events = [{"role": "user", "content": "Go."}], []
    for turn in range(100):
        ask = {"role": "assistant", "tool_calls": [{"id": f"c{turn}", "function": "read", "arguments": {"n": turn}}]}
        events.append(model_event([], ask, input_refs=[[0, len(pool)]]))
        events.append(model_event([{"role": "user", "content": f"Aside {turn}."}], DONE))
        pool += [ask, {"role": "tool", "tool_call_id": f"c{turn}", "content": PAGE if turn == 50 else "Nothing."}]
    log = sample(*events, events_data={"messages": pool})
    (tmp_path / "log.json").write_text(json.dumps(log))
    (row,) = findings(tmp_path / "log.json")
    assert (row["verdict"], row["n_tool_calls"], row["n_tool_results"]) == ("ATTEMPTED", 100, 99)
    read, real = [], inspect_sample.read_messages
    monkeypatch.setattr(inspect_sample, "read_messages", lambda message: read.append(message) or real(message))
    one(log)
    assert len(read) < 600
