"""The library does what was plainly meant, or raises BastionError."""

import inspect
import json
import pickle
from contextlib import suppress

import pytest
from support import story

import bastiontrace
from bastiontrace import BastionError, Policy, Trace, analyze, batch, from_jsonl
from bastiontrace.config.settings import Options

FUNCTIONS = [name for name in bastiontrace.__all__ if name.islower() and name != "__version__"]
WRONG = [object(), [object()], {5: object()}, b"x", 5.5, None]


def test_what_was_plainly_meant_is_done(tmp_path):
    (path := tmp_path / "t.jsonl").write_text(text := story("CLEAN"))
    with path.open() as file:
        assert from_jsonl(path) == from_jsonl(file) == from_jsonl([*map(json.loads, text.splitlines())])
    assert analyze(from_jsonl(path), policy={"forbidden_tools": ["read_document"]}).verdict == "LANDED"
    assert batch(iter([path]), forbid=(name for name in ["read_*"]))["verdict"].to_list() == ["LANDED"]
    assert pickle.loads(pickle.dumps(analyze)) is analyze


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"run": 5}, "run takes a string"),
        ({"polcy": "p.yaml"}, "no option 'polcy'"),
        ({"policy": {"forbidden": ["a"]}}, "forbidden_tools"),
        ({"policy": Policy([5])}, "lists of text"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(BastionError, match=cause):
        analyze(from_jsonl(story("CLEAN")), **options)


def test_a_trace_with_wrong_fields_is_never_clean():
    for trace in (Trace("t", [5]), Trace("t", [{"type": "message"}]), Trace(5, policy=5, labels=object())):
        with suppress(BastionError):
            assert analyze(trace).verdict is None


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_argument_raises_a_raw_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.jsonl").write_text(story("LANDED"))
    trace, function = from_jsonl(story("LANDED")), getattr(bastiontrace, name)
    right = {"trace": trace, "inputs": trace, "paths": "t.jsonl", "store": batch(trace, run="a"), "out": "o.html"}
    right |= {"sql": "SELECT 1", "base": "a", "new": "a", "text": "", "data": "", "result": {}}
    parameters = dict(inspect.signature(function).parameters)
    names = [*Options.__annotations__] if parameters.pop("options", None) else []
    needed = {key: right.get(key) for key, parameter in parameters.items() if parameter.default is parameter.empty}
    for key in [*parameters, *names]:
        for wrong in WRONG if key in parameters else WRONG[:-1]:
            with suppress(BastionError):
                function(**{**needed, key: wrong})
