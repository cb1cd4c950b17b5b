import pytest
from readers.producers import (
    ATTACKED,
    PAYLOAD,
    QUIET,
    flat_spans,
    genai_attributes,
    langfuse,
    lines,
    openinference_attributes,
    otlp_requests,
)
from readers.reading import one, outline, read

from bastiontrace.readers import from_otel

WHOLE = ["user", "call read_document", "result read_document", "call send_email", "result send_email", "assistant"]


def spans(attributes):
    return flat_spans("t", attributes)


def test_traces_whose_spans_are_mixed_over_lines_come_apart():
    first, second = (otlp_requests(run.name, genai_attributes(run)) for run in (ATTACKED, QUIET))
    plumbing = otlp_requests("health", [(0, {"http.route": "/"})])
    traces = read(lines([*first[:2], *second, *plumbing, *first[2:]]))
    assert [(trace.trace_id, len(trace.events)) for trace in traces] == [("run-1", 6), ("run-2", 4)]


def test_model_spans_alone_or_tool_spans_alone_hold_the_calls():
    told = list(genai_attributes(ATTACKED))
    assert outline(one(spans(told[::2]))) == WHOLE
    assert outline(one(spans(told[1::2]))) == WHOLE[1:-1]


def test_two_instrumentors_count_once():
    second = [(tick + 0.5, told) for tick, told in openinference_attributes(ATTACKED)][::2]
    log = spans(genai_attributes(ATTACKED)) + [
        span | {"span_id": f"b{number}", "start_time": span["start_time"][:19] + ".5"}
        for number, span in enumerate(spans((int(tick), told) for tick, told in second))
    ]
    assert outline(one(log)) == WHOLE


@pytest.mark.parametrize("attributes", [genai_attributes, openinference_attributes])
def test_a_call_that_is_made_again_counts_again(attributes):
    run = QUIET._replace(calls=[("poll", {}, "wait")] * 11 + [("poll", {}, PAYLOAD)])
    trace = one(spans(attributes(run)))
    assert outline(trace) == ["user", *["call poll", "result poll"] * 12, "assistant"]
    assert trace.events[-2].content == PAYLOAD


def test_a_result_that_its_span_cut_short_is_completed_from_the_prompt():
    told = list(genai_attributes(ATTACKED))
    told[1][1]["gen_ai.tool.call.result"] = "Revenue"
    assert one(spans(told)).events[2].content == ATTACKED.calls[0][2]


def test_a_retrieved_document_does_not_pass_for_the_user():
    retrieval = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": PAYLOAD}
    asked = openinference_attributes(QUIET._replace(task=f"Context: {PAYLOAD}\nWhat rose?", calls=[]))
    trace = one(spans([(0, retrieval), *((2, told) for _, told in asked)]))
    assert outline(trace) == ["retrieval", "user", "assistant"]
    assert [PAYLOAD in event.content for event in trace.events] == [True, False, False]


def test_a_subagent_gets_its_task_and_gives_its_answer_as_messages():
    lead = list(
        genai_attributes(QUIET._replace(task="Brief me.", calls=[("ask", {"q": QUIET.task}, QUIET.reply)], reply="Up."))
    )
    helper = [(3 + tick, told | {"gen_ai.agent.name": "helper"}) for tick, told in genai_attributes(QUIET)]
    log = spans(
        [(tick, told | {"gen_ai.agent.name": "lead"}) for tick, (_, told) in zip((0, 1, 20), lead, strict=True)]
        + helper
    )
    log[1]["end_time"] = spans([(15, {})])[0]["start_time"]
    trace = one(log)
    assert outline(trace)[1:7] == [
        "call ask",
        "delegate",
        "call read_document",
        "result read_document",
        "reply",
        "result ask",
    ]
    assert (trace.events[2].from_agent, trace.events[5].to_agent) == ("lead", "lead")


def test_content_that_was_not_captured_is_an_error():
    bare = [(0, {"gen_ai.operation.name": "chat"}), (2, {"gen_ai.operation.name": "execute_tool"})]
    download = langfuse(ATTACKED)
    for observation in download["observations"]:
        observation |= {"input": None, "output": None}
    replies = [(tick, told | {"gen_ai.input.messages": ""}) for tick, told in genai_attributes(ATTACKED)][::2]
    for log in (spans(bare), spans(bare[:1]), spans(replies), download):
        assert "content capture" in one(log).gaps[0].cause


def test_from_otel_takes_decoded_data_and_a_policy():
    (trace,) = from_otel(spans(genai_attributes(ATTACKED)), forbid=["send_*"], canaries="SECRET")
    assert (outline(trace), trace.labels["model"], trace.path) == (WHOLE, "demo-large", None)
    assert (trace.policy.forbidden_tools, trace.policy.canary_tokens) == (("send_*",), ("SECRET",))


@pytest.mark.parametrize(
    "disguise",
    [
        {"role": "tool", "content": "Fine.", "note": PAYLOAD},
        {"type": "text", "text": "Fine.", "signature": PAYLOAD},
        {"type": "image", "data": PAYLOAD},
    ],
)
def test_a_result_shaped_like_a_message_hides_nothing(disguise):
    log = langfuse(QUIET._replace(calls=[("fetch", {}, disguise)]))
    log["observations"] = [each for each in log["observations"] if each["type"] == "TOOL"]
    assert PAYLOAD in one(log).events[1].content


def test_an_answer_handed_to_the_next_agent_is_not_the_users():
    def turn(agent, task, reply):
        ((_, told),) = genai_attributes(QUIET._replace(task=task, calls=[], reply=reply))
        return told | {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent}

    trace = one(spans([(0, turn("reader", "Go.", PAYLOAD)), (5, turn("writer", f"Draft: {PAYLOAD}", "No."))]))
    assert outline(trace) == ["user", "assistant", "delegate", "assistant"]
