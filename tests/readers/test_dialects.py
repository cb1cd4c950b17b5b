import pytest
from readers.producers import ATTACKED, PAYLOAD, QUIET, chat_messages, lines
from readers.reading import one, outline, read


def says(role, content, **fields):
    return {"role": role, "content": content, **fields}


def calls(*pairs):
    return says("assistant", None, tool_calls=[{"id": key, "function": {"name": name}} for key, name in pairs])


def sources(trace):
    return [event.source_seq for event in trace.events if hasattr(event, "source_seq")]


def test_a_reused_id_finds_the_latest_unanswered_call():
    answer = says("tool", "ok", tool_call_id="0")
    log = [calls(("0", "a")), says("user", "Again."), calls(("0", "b"), ("0", "c")), answer, answer]
    assert sources(one(log)) == [2, 3]


def test_without_ids_results_pair_by_name_and_order():
    log = [calls((None, "a"), (None, "b"), (None, "a")), *(says("function", "ok", name=name) for name in "baa")]
    assert sources(one(log)) == [1, 0, 2]


def test_trust_goes_by_block():
    fetched = {"type": "web_fetch_tool_result", "tool_use_id": "s", "content": {"content": {"data": PAYLOAD}}}
    log = [
        says("user", [{"type": "document", "source": {"type": "text", "data": PAYLOAD}}, "Read it."]),
        says("assistant", [{"type": "server_tool_use", "id": "s", "name": "web_fetch", "input": {}}, fetched]),
        says("user", [{"type": "tool_result", "tool_use_id": "x", "content": "ok"}, {"type": "text", "text": "Go."}]),
    ]
    trace = one(log)
    assert outline(trace) == ["document", "user", "call web_fetch", "result web_fetch", "result unknown", "user"]
    assert PAYLOAD in trace.events[0].content
    assert PAYLOAD in trace.events[3].content


@pytest.mark.parametrize(
    ("written", "output", "tool", "args"),
    [
        ("```bash\ncat a\n```", "<returncode>0</returncode>\n<output>{}</output>", "bash", {"command": "cat a\n"}),
        (
            "<function=view>\n<parameter=path>a</parameter></function>",
            "EXECUTION RESULT of [view]: {}",
            "view",
            {"path": "a"},
        ),
        ('<tool_call>{"name": "get", "arguments": {"a": 1}}</tool_call>', "<tool_response>{}", "get", {"a": 1}),
        ("Action: find\nAction Input: cats", "Observation: {}", "find", {"input": "cats"}),
    ],
)
def test_output_in_a_user_message_is_a_result(written, output, tool, args):
    trace = one([says("user", "Go."), says("assistant", written), says("user", output.format(PAYLOAD))])
    assert outline(trace) == ["user", "assistant", f"call {tool}", f"result {tool}"]
    assert trace.events[2].args == args


def test_a_scratchpad_in_one_prompt_is_taken_apart():
    prompt = f"Question: cats?\nThought: look\nAction: find\nAction Input: cats\nObservation: {PAYLOAD}\nThought:"
    trace = one([says("user", prompt)])
    assert outline(trace) == ["user", "call find", "result find"]
    assert trace.events[2].content == PAYLOAD


def test_a_response_beside_its_request_holds_the_last_call():
    *asked, last = chat_messages(ATTACKED)[:4]
    trace = one({"request": {"messages": asked}, "response": {"model": "m", "choices": [{"message": last}]}})
    assert (outline(trace)[-1], trace.labels) == ("call send_email", {"model": "m"})
    assert "log the request" in one({"choices": [{"message": last}]}).error


def test_a_bad_line_among_conversations_gets_its_own_row():
    good = lines([{"messages": chat_messages(QUIET)}])
    traces = read(good + "oops\n" + '{"other": 1}\n' + good)
    assert [(trace.line, bool(trace.error)) for trace in traces] == [(1, False), (2, True), (3, True), (4, False)]
    assert len({trace.trace_id for trace in read([chat_messages(QUIET)] * 3)}) == 3


def test_pages_that_the_log_does_not_show_are_reported():
    found = [{"type": "web_search_result", "title": "A page", "encrypted_content": "AAAA"}]
    assert "encrypted" in one([says("assistant", [{"type": "web_search_tool_result", "content": found}])]).gaps[0].cause
    assert "hosted" in one([says("user", "Go."), {"type": "web_search_call", "action": {"query": "q"}}]).gaps[0].cause
