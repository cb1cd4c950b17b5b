"""A well-formed command line is read without Typer's checks, and means what it would with them."""

import functools
import inspect
from importlib import import_module

import pytest
import typer
from support import EXAMPLES, run

from bastiontrace.cli import plain

SHARED = "--policy p.yaml --policy=q --forbid a --forbid --b --canary= --rules r --input-format x --run r --label a=b"


def command_of(line):
    name, *words = line.split()
    return import_module(f"bastiontrace.cli.{name}").command, words


@pytest.mark.parametrize(
    "line",
    [
        f"analyze a=b - {SHARED} --format sarif c --otel o --example exfil --run again",
        f"batch --out=o/ a {SHARED} --local --prune --fail-on landed --workers 3 --engine ray --ray-address x b",
        "batch --out o/ --list-passed-over",
        "convert a b --out o --list-passed-over --input-format chat",
        "show s a --format json b --new-since r --reviews r.yaml --control=c",
        "query --format csv s -",
        "query s --file q.sql",
        "stats s --by a --by b",
        "diff s --on model a --allow-partial b --fail-on new --changes --allow-other-rules",
        "campaigns s id",
        "review s a b --as confirmed --note n",
        "report s --out r.html --title t",
        "harden a b --out o --narrow --forbid x",
    ],
)
def test_it_is_read_as_typer_reads_it(line):
    command, words = command_of(line)
    by_typer = {}
    app = typer.Typer()
    app.command()(functools.wraps(command)(lambda **arguments: by_typer.update(arguments)))
    app(words, standalone_mode=False)
    defaults = {name: each.default for name, each in inspect.signature(command).parameters.items()}
    assert defaults | plain.arguments_of(command, words) == by_typer


@pytest.mark.parametrize(
    "words",
    ["a", "a --out", "a --ou o/", *(f"--out o/ a {end}" for end in ("--workers 0", "--prune=1", "--engine x", "-x"))],
)
def test_a_mistake_gets_the_usage(words, tmp_path):
    done = run("batch", *words.split(), cwd=tmp_path)
    assert done.returncode == 2 and "Error" in done.stderr


@pytest.mark.parametrize("line", ["stats s extra", "diff s a", "diff s a b --alpha x", "review s id --as maybe"])
def test_a_mistake_in_a_question_gets_the_usage(line):
    done = run(*line.split())
    assert done.returncode == 2 and "Usage" in done.stderr


def test_a_small_job_loads_no_pydantic():
    done = run("analyze", EXAMPLES / "exfil.jsonl", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 1 and "polars" in done.stderr and "pydantic_core" not in done.stderr
