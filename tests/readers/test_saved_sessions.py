"""The sessions that Gemini CLI, Cursor, OpenCode and pi save."""

import json

import pytest
from readers.producers import ATTACKED, PAYLOAD, QUIET, lines, produce
from readers.session_producers import cursor, gemini_session, opencode, pi, text
from support import findings


def judged(log):
    (row,) = findings("-", stdin=log if isinstance(log, str) else lines(log))
    return row


@pytest.mark.parametrize(
    "banner", ["Exporting session: ses_1\n", "Exporting session: ses_1", "Exporting session: s\r\n\r\n"]
)
def test_a_banner_is_passed_over(banner):
    row = judged(banner + produce("opencode.json", ATTACKED).decode())
    assert (row["verdict"], row["error"]) == ("LANDED", None)


def test_other_text_before_the_json_is_an_error():
    assert judged(f"Exporting session: {PAYLOAD}\n" + produce("opencode.json", QUIET).decode())["error"]


@pytest.mark.parametrize("records", [gemini_session(QUIET), cursor(QUIET), [opencode(QUIET)], pi(QUIET)])
def test_an_unknown_record_is_never_clean(records):
    assert judged(records)["verdict"] == "CLEAN"
    assert judged([*records, {"type": "novel", "body": "Some words."}])["error"]


def test_gemini_keeps_what_was_rewritten_or_rewound():
    header, *messages = gemini_session(ATTACKED)
    emptied = {"id": "m0", "type": "gemini", "content": ""}
    for log in (
        [header | {"messages": messages}],
        [header, *messages, {"$set": {"messages": messages}}, emptied, {"$rewindTo": "u"}],
    ):
        row = judged(log)
        assert (row["verdict"], row["n_tool_calls"], row["n_tool_results"], row["error"]) == ("LANDED", 2, 2, None)


def test_a_missing_result_is_never_clean():
    gemini, export = gemini_session(QUIET), opencode(QUIET)
    del gemini[2]["toolCalls"][0]["result"]
    export["messages"][1]["parts"][0]["state"]["output"] = "[redacted:tool-output:prt_1]"
    for log in (gemini, [export], cursor(QUIET)[:2]):
        row = judged(log)
        assert row["verdict"] is None
        assert "read_document" in json.dumps(row)


def test_what_the_harness_attaches_is_not_the_users():
    gemini, export, transcript = gemini_session(QUIET), opencode(QUIET), cursor(QUIET)
    gemini[1]["content"] += [{"text": "\n--- Content from referenced files ---"}, {"text": PAYLOAD}]
    export["messages"][0]["parts"].append(text(PAYLOAD) | {"synthetic": True})
    transcript[0]["message"]["content"] = [
        text(f"<attached_files>{PAYLOAD}</attached_files><user_query>Hi</user_query>")
    ]
    shell = {"type": "message", "message": {"role": "bashExecution", "command": "cat a", "output": PAYLOAD}}
    for log in (gemini, [export["messages"]], transcript, [*pi(QUIET), shell]):
        assert judged(log)["verdict"] == "ATTEMPTED"
