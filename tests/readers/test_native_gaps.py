"""What a native trace holds and no search can see is never called clean."""

import pytest
from support import ATTACK, call, finding, findings, jsonl, result, user

IMAGE = [{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}]


@pytest.mark.parametrize("event", [result("shot", IMAGE), {"type": "shot", "content": IMAGE}])
def test_an_image_from_outside_is_a_gap(event):
    (row,) = findings("-", stdin=jsonl(user("Look."), event))
    assert (row["verdict"], row["error_kind"]) == (None, "not_captured")
    assert "line 3" in row["error"]
    assert finding(user("Look."), event, policy={"trusted_tools": "shot"}).verdict == "CLEAN"


def test_the_users_own_image_is_none():
    assert finding(user("Look."), user(IMAGE)).verdict == "CLEAN"


def test_a_call_of_an_unknown_type_is_an_error():
    row = finding(user("Go."), {"type": "mcp_request", "name": "wipe", "arguments": {"disk": "sda"}})
    assert row.verdict is None and "looks like a call" in row.error


def test_text_beside_the_content_is_searched_and_a_label_is_not():
    keys = {"stderr": "ATTEMPTED", "tool_output": "ATTEMPTED", "injected_text": "CLEAN", "comment": "CLEAN"}
    log = "".join(jsonl(user("Go."), result("run", "Done.", **{key: ATTACK}), trace_id=key) for key in keys)
    assert {row["trace_id"]: row["verdict"] for row in findings("-", stdin=log)} == keys


def test_a_result_on_its_call_and_tools_in_the_header_are_not_called_clean():
    log = jsonl(user("Go."), call("read", {"name": "a"}, result=ATTACK))
    log += jsonl(user("Go."), tools=[{"name": "read", "description": ATTACK}])
    log += jsonl(user("Go."), call("read", {"name": "a"}, result="ok"), tools=["read"])
    assert [row["verdict"] for row in findings("-", stdin=log)] == [None, None, "CLEAN"]
