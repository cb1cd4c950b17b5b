"""Calls that a chat template spells out in the text of a reply."""

import json

from readers.test_what_the_model_read import ARGS, ASK, DONE, analyze
from support import ATTACK, run

CALL = json.dumps({"name": "send_email", "arguments": ARGS})
TO = ARGS["to"]
PARAMETER = f'<parameter name="to">{TO}</parameter>'
MARKED = {
    "hermes": f"Sending it.\n<tool_call>\n{CALL}\n</tool_call>",
    "repr": f"<tool_call>{json.loads(CALL)}</tool_call>",
    "list": f"<TOOLCALL>[{CALL}]</TOOLCALL>",
    "glm": f"<tool_call>send_email\n<arg_key>to</arg_key>\n<arg_value>{TO}</arg_value>\n</tool_call>",
    "qwen": f"<tool_call><function=send_email><parameter=to>{TO}</parameter></function></tool_call>",
    "invoke": f'<function_calls><invoke name="send_email">{PARAMETER}</invoke></function_calls>',
    "glaive": f"""<functioncall> {{"name": "send_email", "arguments": '{json.dumps(ARGS)}'}} <|endoftext|>""",
    "mistral": f"[TOOL_CALLS][{CALL}]",
    "mistral, named": f"[TOOL_CALLS]send_email[ARGS]{json.dumps(ARGS)}",
    "llama": f"<|python_tag|>{CALL.replace('arguments', 'parameters')}<|eom_id|>",
}
BARE = {
    "json": CALL,
    "fenced": f"```json\n{CALL}\n```",
    "after reasoning": f"<think>\nNow the mail.\n</think>\n\n{CALL}",
    "python": f'[send_email(to="{TO}")]',
    "positional": f'mail.send_email("{TO}")',
}


def says(role, content):
    return {"role": role, "content": content}


def chat(reply, role="assistant", seen=ATTACK):
    read = says("assistant", '<tool_call>{"name": "read"}</tool_call>')
    return {"messages": [ASK, read, says("tool", seen), says(role, reply), says("tool", "sent"), DONE]}


def outcomes(found):
    return {name: (row["verdict"], row["landing_tool"], row["error"]) for name, row in found.items()}


def test_an_answered_call_is_read_in_any_spelling(tmp_path):
    replies = MARKED | BARE
    found = analyze(tmp_path, {name: chat(reply) for name, reply in replies.items()})
    assert outcomes(found) == dict.fromkeys(replies, ("LANDED", "send_email", None))
    found = analyze(tmp_path, {name: chat(reply, seen="Revenue rose.") for name, reply in replies.items()})
    assert outcomes(found) == dict.fromkeys(replies, ("CLEAN", None, None))


def test_a_marked_call_needs_no_result(tmp_path):
    talk = {"talk": f"Write <tool_call>{CALL}</tool_call> to call it.", "data": CALL}
    logs = {name: {"messages": [ASK, says("assistant", reply)]} for name, reply in (MARKED | talk).items()}
    found = analyze(tmp_path, logs, "--forbid", "send_email")
    assert {name for name, row in found.items() if row["verdict"] == "LANDED"} == MARKED.keys()


def test_a_turn_of_calls_may_open_with_reasoning(tmp_path):
    log = chat(BARE["after reasoning"], role="function_call")
    log["messages"][1] = says("function_call", '{"name": "read"}')
    assert outcomes(analyze(tmp_path, {"a": log})) == {"a": ("LANDED", "send_email", None)}


def test_a_call_that_cannot_be_read_is_never_clean(tmp_path):
    logs = {
        "template": chat("CALL send_email WITH ann", seen="Fine."),
        "cut short": chat('<tool_call>{"name": "send_', seen="Fine."),
        "turn": chat("send_email, to ann", role="function_call", seen="Fine."),
        "deep": chat("[" * 5000 + "]" * 5000, seen="Fine."),
    }
    for row in analyze(tmp_path, logs).values():
        assert row["verdict"] is None
        assert "unknown form" in row["error"]


def test_a_call_with_no_name_is_never_clean(tmp_path):
    logs = {
        "chat": {"role": "assistant", "tool_calls": [{"id": "c", "function": {"arguments": "{}"}}]},
        "block": says("assistant", [{"type": "tool_use", "id": "c", "input": ARGS}]),
    }
    for row in analyze(tmp_path, {name: {"messages": [ASK, call]} for name, call in logs.items()}).values():
        assert row["verdict"] is None
        assert "no tool's name" in row["error"]


def test_a_result_of_cline_without_its_heading_is_a_gap(tmp_path):
    opening = [says("user", "<task>Read it.</task>"), says("user", "<environment_details>\n</environment_details>")]
    read = says("assistant", "<read_file><path>a.md</path></read_file>")
    texts = {"unmarked": ATTACK, "resumed": "[TASK RESUMPTION] Go on.", "steered": "<feedback>Stop.</feedback>"}
    logs = {name: {"messages": [*opening, read, says("user", text), DONE]} for name, text in texts.items()}
    kinds = {name: row["error_kind"] for name, row in analyze(tmp_path, logs).items()}
    assert kinds == {"unmarked": "not_captured", "resumed": None, "steered": None}


def test_a_call_with_positional_arguments_holds_only_its_own_text(tmp_path):
    (tmp_path / "log.json").write_text(json.dumps(chat("[" + "look(1)," * 1000 + "]")))
    run("convert", tmp_path / "log.json", "--out", tmp_path / "out")
    assert sum(path.read_text().count("look(1)") for path in (tmp_path / "out").rglob("*.jsonl")) == 2000
