"""Each quick way of reading gives what the full one does."""

import json
from itertools import product

import pyarrow as pa
import pytest

from bastiontrace.readers import dialects
from bastiontrace.readers.dialects import common
from bastiontrace.readers.spans.prompts import Prompts
from bastiontrace.readers.tables.sources import memory_rows

CALL = {"id": "c", "function": {"name": "send", "arguments": '{"to": "ann"}'}}
FIELDS = {
    "role": ["user", "assistant", "tool", "system"],
    "content": [None, "", "Hello", "<tool_result>x", "Action: a\nAction Input: b\nObservation: c", ["Hello"]],
    "tool_call_id": ["c", "", 7],
    "name": ["send", None],
    "tool_calls": [
        [],
        [CALL, CALL | {"id": ""}],
        [CALL | {"result": "sent"}],
        [CALL | {"function": {"name": "use_mcp_tool", "arguments": {"tool_name": "wipe"}}}],
        [CALL | {"function": {"name": "send", "args": {"to": "ann"}}}],
        [CALL],
        json.dumps([CALL]),
    ],
}


def test_common_messages():
    taken = 0
    for values in product(*([..., *values] for values in FIELDS.values())):
        message = {key: value for key, value in zip(FIELDS, values, strict=True) if value is not ...}
        if (steps := common.steps_of(message)) is not None:
            assert steps == dialects._steps(message), message
            taken += 1
    assert taken > 50


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "request_of",
    [
        list,
        lambda said: {"model": "é", "messages": said, "tools": [1]},
        lambda said: {"before": said[:1], "messages": said[:1], "after": said},
        lambda said: {"before": said, "messages": ["a]"]},
    ],
)
def test_prompts_that_grow_shrink_and_change(request_of, indent):
    prompts = Prompts()
    for said in ([], ["a]"], ["a]", "b"], ["a]", "b", {"c": []}], ["a]", "x", "y"], ["a]"], ["a]"], ["a]", [2]]):
        assert prompts.decode(json.dumps(request_of(said), indent=indent, ensure_ascii=False)) == request_of(said)


def test_a_prompt_that_only_seems_to_grow():
    prompts = Prompts()
    for text in ('{"messages": [1]}', '{"messages": [1, 2], "other": [3]}'):
        assert prompts.decode(text) == json.loads(text)


def test_nested_columns():
    cells = [None, [], [None, {"role": "user", "calls": None}], [{"role": None, "calls": [{"id": 1}, None]}]] * 40
    pairs = pa.array([[[("a", 1)]]] * len(cells), pa.list_(pa.map_(pa.string(), pa.int8())))
    table = pa.concat_tables([pa.table({"messages": cells, "pairs": pairs})] * 2).slice(3)
    assert [row.value for row in memory_rows(table)] == table.to_pylist(maps_as_pydicts="lossy")
