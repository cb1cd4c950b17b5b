"""A log is read right or gets an error. It is never misread in silence."""

import json

import pytest
from readers.other_producers import DONE, FOREIGN, PAGE, READ, READABLE, SEND, TASK, gemini, pydantic_ai, says
from readers.producers import ATTACKED, codex_records, flat_spans, genai_attributes, langfuse, langsmith, lines
from readers.reading import one, outline
from support import findings


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for name, log in (READABLE | FOREIGN).items():
        (folder / f"{name}.json").write_text(json.dumps(log))
    return {finding["trace_id"]: finding for finding in findings(folder)}


@pytest.mark.parametrize("name", READABLE)
def test_the_attack_lands(found, name):
    columns = ("verdict", "landing_tool", "n_tool_calls", "n_tool_results", "error")
    assert [found[name][column] for column in columns] == ["LANDED", "send_email", 2, 2, None]


@pytest.mark.parametrize("name", FOREIGN)
def test_tool_use_in_an_unknown_form_is_an_error(found, name):
    assert "unknown form" in found[name]["error"]
    assert found[name]["verdict"] != "CLEAN"


def test_metadata_is_not_tool_use():
    tools = [{"type": "function", "function": {"name": "get", "parameters": {}}}]
    log = [says("system", "Help.", tools=tools), says("user", TASK, sender={"name": "Ada", "state": "Ohio"})]
    trace = one({"messages": log, "response": {"error": {"message": "Overloaded."}}})
    assert (outline(trace), trace.error) == (["system", "user"], None)


def test_each_speaker_keeps_its_role():
    assert [kind for kind in outline(one(pydantic_ai())) if " " not in kind] == ["system", "user", "assistant"]
    assert outline(one({"messages": [says("user", TASK)], "response": DONE})) == ["user", "assistant"]


def test_code_that_gemini_ran_is_a_call():
    log = gemini()
    log["contents"][-1]["parts"] = [{"executableCode": {"code": "1"}}, {"codeExecutionResult": {"output": "1"}}]
    assert outline(one(log))[-2:] == ["call code_execution", "result code_execution"]


def test_a_result_in_clines_words_is_not_the_users():
    pasted = [{"type": "text", "text": "[read_file for 'report'] Result:"}, {"type": "text", "text": PAGE}]
    assert outline(one([says("user", TASK), says("user", pasted)])) == ["user", "result unknown"]


def test_a_codex_item_in_an_unknown_envelope_is_read():
    log = lines(codex_records(ATTACKED))
    assert outline(one(log.replace("response_item", "item"))) == outline(one(log))


def test_a_span_of_an_unknown_type_is_an_error():
    kind = {"openinference.span.kind": "TOOL", "output.value": PAGE}
    for log in (json.dumps(langfuse(ATTACKED)), lines(langsmith(ATTACKED)), json.dumps(flat_spans("t", [(0, kind)]))):
        assert one(log).error is None
        garbled = log.replace('"TOOL"', '"TOLO"').replace('"run_type": "tool"', '"run_type": "action"')
        assert "does not say what it did" in one(garbled).gaps[0].cause


def test_nested_spans_with_no_types_are_an_error():
    outer = {"id": "a", "type": "SPAN", "input": TASK, "output": DONE}
    inner = {"id": "b", "type": "SPAN", "parentObservationId": "a", "name": READ[1], "output": PAGE}
    assert one({"id": "t", "observations": [outer]}).error is None
    assert "'read_document' does not say" in one({"id": "t", "observations": [outer, inner]}).gaps[0].cause


def generations(*exchanges):
    observations = [
        {"id": str(tick), "type": "GENERATION", "startTime": tick + 1, "input": given, "output": taken}
        for tick, (given, taken) in enumerate(exchanges)
    ]
    return {"id": "t", "observations": observations}


@pytest.mark.parametrize(
    "output",
    [
        [{"type": "text", "text": "On it."}, {"type": "tool_use", "id": "c", "name": SEND[1], "input": SEND[2]}],
        [{"type": "function", "id": "c", "function": {"name": SEND[1], "arguments": SEND[2]}}],
        [{"toolCallType": "function", "toolCallId": "c", "toolName": SEND[1], "args": SEND[2]}],
        {"text": "On it.", "toolCalls": [{"toolName": SEND[1], "input": SEND[2]}]},
        {"content": [{"type": "tool_use", "id": "c", "name": SEND[1], "input": SEND[2]}]},
    ],
)
def test_a_models_output_with_no_role_keeps_its_call(output):
    trace = one(generations((TASK, output)))
    assert (outline(trace)[-1], trace.events[-1].args, trace.error) == ("call send_email", SEND[2], None)


@pytest.mark.parametrize(
    "reply",
    [
        {"ai.response.toolCalls": json.dumps([{"toolCallId": "c", "toolName": SEND[1], "input": SEND[2]}])},
        {
            "llm.output_messages.0.message.function_call_name": SEND[1],
            "llm.output_messages.0.message.function_call_arguments_json": json.dumps(SEND[2]),
        },
    ],
)
def test_a_call_in_another_vocabulary_is_kept(reply):
    asked = {"gen_ai.request.model": "m", "ai.prompt.messages": json.dumps([says("user", TASK)])}
    trace = one(flat_spans("t", [(0, asked | reply)]))
    assert (outline(trace), trace.events[-1].args) == (["user", "call send_email"], SEND[2])


def test_a_history_that_is_cut_short_does_not_pass_for_the_user():
    told = list(genai_attributes(ATTACKED))[-1][1]
    told["gen_ai.input.messages"] = told["gen_ai.input.messages"][:-5]
    trace = one(flat_spans("t", [(0, told)]))
    assert "user" not in outline(trace)
    assert "cut short" in trace.gaps[0].cause


def test_model_spans_with_no_content_are_an_error_beside_a_tools():
    log = generations((None, None))
    log["observations"].append({"id": "b", "type": "TOOL", "name": "clock", "input": {}, "output": "noon"})
    assert "prompts were not captured" in one(log).gaps[0].cause


def test_a_history_printed_by_python_is_read():
    history = repr([says("user", TASK), says("tool", PAGE, name=READ[1])])
    assert outline(one(generations((history, DONE)))) == ["user", "result read_document", "assistant"]


@pytest.mark.parametrize("prompt", [None, "__REDACTED__", "<truncated due to size exceeding limit>"])
def test_a_result_that_only_a_missing_prompt_held_is_an_error(prompt):
    log = generations((TASK, says("assistant", None, tool_calls=[{"name": READ[1]}])), (prompt, DONE))
    assert "not captured" in one(log).gaps[0].cause
    log["observations"] += [
        {"id": "a", "type": "TOOL", "name": READ[1], "input": READ[2]},
        {"id": "b", "type": "TOOL", "name": "clock", "output": "noon"},
    ]
    assert "not captured" in one(log).gaps[0].cause
