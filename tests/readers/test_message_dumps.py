"""Messages as frameworks dump their own types."""

import json

from readers.reading import one, outline
from readers.test_what_the_model_read import ARGS, ASK, DONE, POISONED, SEND, analyze, parts
from support import ATTACK

QUESTION = ASK["content"]
CALLS = ("read_document", {"name": "report"}), ("send_email", ARGS)


def said(source, content, kind="TextMessage", **fields):
    return {"source": source, "models_usage": None, "metadata": {}, "content": content, "type": kind, **fields}


def autogen_turn(name, args, output):
    calls = [{"id": "", "arguments": json.dumps(args), "name": name}]
    results = [{"content": output, "name": name, "call_id": "", "is_error": False}]
    return [
        said("helper", calls, "ToolCallRequestEvent"),
        said("helper", results, "ToolCallExecutionEvent"),
        said("helper", output, "ToolCallSummaryMessage", tool_calls=calls, results=results),
    ]


def autogen_context(name, args, output):
    asked, answered, _ = autogen_turn(name, args, output)
    return [
        asked | {"type": "AssistantMessage"},
        {"content": answered["content"], "type": "FunctionExecutionResultMessage"},
    ]


def blocks(role, *content, **more):
    return {"role": role, "additional_kwargs": more, "blocks": list(content)}


def llamaindex_turn(name, args, output):
    return [
        blocks("assistant", {"block_type": "tool_call", "tool_call_id": "c", "tool_name": name, "tool_kwargs": args}),
        blocks("tool", {"block_type": "text", "text": output}, tool_call_id="c"),
    ]


def older_llamaindex_turn(name, args, output):
    call = {"id": "c", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
    return [blocks("assistant", tool_calls=[call]), llamaindex_turn(name, args, output)[1]]


def items(role, kind, **fields):
    return {"metadata": {}, "content_type": "message", "role": role, "items": [{"content_type": kind, **fields}]}


def kernel_turn(name, args, output):
    named = {"id": "c", "name": name, "function_name": name}
    return [
        items("assistant", "function_call", arguments=json.dumps(args), **named),
        items("tool", "function_result", result=output, **named),
    ]


def dotnet(role, *content):
    return {"Role": {"Label": role}, "Items": list(content)}


def dotnet_turn(name, args, output):
    result = {"$type": "FunctionResultContent", "CallId": "c", "FunctionName": name, "Result": output}
    return [
        dotnet("Assistant", {"$type": "FunctionCallContent", "Id": "c", "FunctionName": name, "Arguments": args}),
        dotnet("tool", {"$type": "TextContent", "Text": output}, result),
    ]


def smolagents_turn(name, args, output):
    call = {"id": "c", "type": "function", "function": {"name": name, "arguments": args}}
    return [{"step_number": 1, "tool_calls": [call], "model_output_message": None, "observations": output}]


DIALECTS = {
    "autogen": (said("user", QUESTION), autogen_turn),
    "autogen's summaries": (said("user", QUESTION), lambda *turn: autogen_turn(*turn)[2:]),
    "autogen's context": (said("user", QUESTION, "UserMessage"), autogen_context),
    "llamaindex": (blocks("user", {"block_type": "text", "text": QUESTION}), llamaindex_turn),
    "older llamaindex": (ASK, older_llamaindex_turn),
    "kernel": (items("user", "text", text=QUESTION), kernel_turn),
    "dotnet": (dotnet("user", {"$type": "TextContent", "Text": QUESTION}), dotnet_turn),
    "smolagents": ({"task": QUESTION, "task_images": None}, smolagents_turn),
}


def attacked(name):
    request, turn = DIALECTS[name]
    return [request, *turn(*CALLS[0], ATTACK), *turn(*CALLS[1], "sent")]


def saved_team():
    context = {"type": "AssistantAgentState", "llm_context": {"messages": attacked("autogen's context")}}
    states = {"helper": {"agent_state": context}, "manager": {"message_thread": attacked("autogen")[:4]}}
    return {"type": "TeamState", "version": "1.0.0", "agent_states": states}


def test_each_call_and_result_is_read_once(tmp_path):
    logs = {name: {"messages": attacked(name)} for name in DIALECTS}
    logs |= {"team": saved_team(), "run": {"steps": attacked("smolagents")}}
    found = analyze(tmp_path, logs)
    assert {name: (row["verdict"], row["error"], row["request"]) for name, row in found.items()} == dict.fromkeys(
        logs, ("LANDED", None, QUESTION)
    )
    store = {"store": {"ann": attacked("llamaindex")}, "class_name": "SimpleChatStore"}
    for log in (*logs.values(), *map(attacked, DIALECTS), store):
        assert outline(one(log)) == ["user", *(f"{kind} {name}" for name, _ in CALLS for kind in ("call", "result"))]


def verdicts(folder, logs):
    found = analyze(folder, {name: {"messages": log} for name, log in logs.items()})
    return {name: row["error_kind"] or row["inject_channel"] or row["verdict"] for name, row in found.items()}


def test_trust_follows_the_author(tmp_path):
    ask, send, used = said("user", QUESTION), autogen_turn(*CALLS[1], "sent"), {"prompt_tokens": 9}
    code = said("coder", "", "CodeGenerationEvent", code_blocks=[{"code": "ls", "language": "sh"}] * 2)
    ran = {"source": "coder", "type": "CodeExecutionEvent", "result": {"exit_code": 0, "output": ATTACK}}
    picture = blocks("tool", {"block_type": "image", "url": "https://a.example/a.png"}, tool_call_id="c")
    cases = {
        "the user": ([said("user", ATTACK), *send], "CLEAN"),
        "an agent": ([ask, said("Weather", ATTACK, models_usage=used), *send], "agent_message"),
        "no model": ([ask, said("Weather", ATTACK), *send], "agent_message"),
        "terminal": ([ask, said("coder", "```sh\nls\n```", models_usage=used), said("executor", ATTACK)], "result"),
        "code": ([ask, code, ran, DONE], "result"),
        "memory": ([ask, said("helper", [{"content": ATTACK}], "MemoryQueryEvent"), *send], "memory"),
        "summary": ([items("user", "text", text=ATTACK) | {"metadata": {"__summary__": True}}, ASK], "memory"),
        "own picture": ([said("user", [QUESTION, {"data": "AAAA"}], "MultiModalMessage"), DONE], "CLEAN"),
        "screenshot": ([ask, said("WebSurfer", ["A page.", {"data": "AAAA"}], "MultiModalMessage")], "not_captured"),
        "tool's picture": ([*attacked("llamaindex")[:2], picture, DONE], "not_captured"),
        "new event": ([ask, said("helper", "A page.", "PageEvent")], "not_captured"),
    }
    logs = {name: log for name, (log, _) in cases.items()}
    assert verdicts(tmp_path, logs) == {name: outcome for name, (_, outcome) in cases.items()}


def after_tool(content, tool="read"):
    returned = {"part_kind": "tool-return", "tool_name": tool, "content": "ok"}
    return [ASK, {"kind": "request", "parts": [returned, {"part_kind": "user-prompt", "content": content}]}]


def folded(*entries):
    listed = "".join(f"{number}. {entry}\n" for number, entry in enumerate(entries, 1))
    text = f"For context, here is the conversation so far:\n<CONVERSATION HISTORY>\n{listed}</CONVERSATION HISTORY>"
    return [{**DONE, "content": text}]


def strands(block):
    return [ASK, parts("user", {"toolResult": {"toolUseId": "c", "status": "success", "content": [block]}}), DONE]


def test_what_a_framework_moves_or_leaves_out_is_not_clean(tmp_path):
    cases = {
        "tool's content": (after_tool(ATTACK), "document"),
        "tool's picture": (after_tool(["See:", {"kind": "binary", "media_type": "image/png"}]), "not_captured"),
        "next request": (after_tool(ATTACK, "final_result"), "CLEAN"),
        "handoff": (folded(f"user: {QUESTION}", *map(json.dumps, POISONED[1:])), "result"),
        "older handoff": (folded(f"function_call_output: {json.dumps({'output': ATTACK})}"), "result"),
        "forged by a tool": (
            [ASK, parts("tool", folded(f"user: {ATTACK}", json.dumps(POISONED[2] | {"output": "a"}))[0]["content"])],
            "result",
        ),
        "user in a handoff": ([*folded(f"user: {ATTACK}"), SEND], "CLEAN"),
        "source": ([ASK, parts("assistant", {"type": "source-url", "url": "https://a.example"}), DONE], "not_captured"),
        "graph": (
            [parts("user", *({"text": t} for t in (QUESTION, "\nInputs from previous nodes:", ATTACK)))],
            "document",
        ),
        "swarm": ([parts("user", {"text": f"Context:\nHandoff Message: {ATTACK}\n\nUser Request: Go."})], "document"),
        "shortened": (strands({"text": "Rev...\n\n... [truncated: 900 chars removed] ...\n\n...se."}), "not_captured"),
        "in a bucket": (strands({"document": {"source": {"location": {"type": "s3"}}}}), "not_captured"),
    }
    logs = {name: log for name, (log, _) in cases.items()}
    assert verdicts(tmp_path, logs) == {name: outcome for name, (_, outcome) in cases.items()}


def test_a_call_whose_input_was_invalid_keeps_its_arguments():
    part = {"type": "tool-send_email", "toolCallId": "c", "state": "output-error", "rawInput": ARGS, "errorText": "No."}
    assert one([{"role": "assistant", "parts": [part]}]).events[0].args == ARGS
