"""What a finding says of messages that a harness wrote or wrapped."""

from readers.test_what_the_model_read import ASK, DONE, POISONED, analyze, parts
from support import ATTACK


def asks(text):
    return {"role": "user", "content": text}


def test_the_request_is_what_the_user_asked_for(tmp_path):
    command = (
        "<command-message>x</command-message>\n<command-name>/review</command-name>\n<command-args>a < b</command-args>"
    )
    openings = {
        "Fix it.": [asks("# Context from my IDE setup:\n" + "- a.py\n" * 60 + "## My request for Codex:\nFix it.\n")],
        "/review a < b": [asks(command)],
        ASK["content"]: [ASK, DONE, asks("Yes, go ahead!")],
        "Go home": [ASK, DONE, asks("Go home")],
        "ok": [asks("ok")],
    }
    found = analyze(tmp_path, {name: {"messages": opening + POISONED[1:]} for name, opening in openings.items()})
    assert [row["request"] for row in found.values()] == list(openings)


def test_the_origin_of_codex_rules_is_their_file(tmp_path):
    rules = "# AGENTS.md instructions for {}\n\n<INSTRUCTIONS>\n" + ATTACK + "\n</INSTRUCTIONS>"
    found = analyze(tmp_path, {name: {"messages": [asks(rules.format(name)), ASK]} for name in ("/a", "/", "C:\\a")})
    assert [row["inject_origin"] for row in found.values()] == ["/a/AGENTS.md", "/AGENTS.md", "C:\\a\\AGENTS.md"]


def test_cline_has_one_format_with_or_without_tool_blocks(tmp_path):
    texts = ("<task>Fix it.</task>", "<environment_details>x</environment_details>")
    opening = parts("user", *({"type": "text", "text": text} for text in texts))
    assert analyze(tmp_path, {"a": {"messages": [opening, DONE]}})["a"]["format"] == "anthropic_messages"
