import os
import random

import pytest

from bastiontrace.errors import BastionError
from bastiontrace.inputs import find_files


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (
        "a/s.jsonl",
        "a/s/sub/agent.jsonl",
        "a/s-2.jsonl",
        "a/.hidden/x.jsonl",
        "a/.git/HEAD",
        "b [1]/é.jsonl",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("{}")
    return tmp_path


A = ["a/.hidden/x.jsonl", "a/s-2.jsonl", "a/s.jsonl", "a/s/sub/agent.jsonl"]


def listed(*paths):
    return [file.path for file in find_files(paths)]


def test_each_file_comes_once_and_in_order_whatever_the_arguments(tree):
    paths = ["a", "a/", "a/s", "a/s.jsonl", "a/*.jsonl", "a/**/*.jsonl", "b [1]", "b [1]/é.jsonl"]
    for seed in range(10):
        random.Random(seed).shuffle(paths)
        assert listed(*paths) == [*A, "b [1]/é.jsonl"]


def test_two_spellings_are_one_file(tree):
    assert len(listed("a", str(tree / "a"), "./a/s.jsonl", "a/s/../s.jsonl")) == len(A)


def test_only_what_the_user_pointed_at_counts_as_named(tree):
    assert [file.path for file in find_files(["a", "a/s-*.jsonl", "b*/*"]) if file.named] == ["a/s-2.jsonl"]


def test_links_neither_loop_nor_repeat(tree):
    for link, target in {"up": "..", "here": ".", "latest": "s", "0.jsonl": "s.jsonl", "x": "../b [1]"}.items():
        os.symlink(target, tree / "a" / link)
    os.symlink("../b [1]", tree / "a/y")
    assert listed("a") == listed("a/**/*.jsonl") == [*A, "a/x/é.jsonl"]


def test_what_cannot_be_opened_is_listed_and_a_pipe_in_a_folder_is_not(tree):
    os.symlink("nowhere", tree / "a/s/broken.jsonl")
    os.mkfifo(tree / "a/s/pipe")
    broken, _, typo = files = list(find_files(["a/s", "typo.jsonl"]))
    assert [file.path for file in files] == ["a/s/broken.jsonl", "a/s/sub/agent.jsonl", "typo.jsonl"]
    for file in (broken, typo):
        with pytest.raises(FileNotFoundError):
            file.opener(file.path)


def test_a_name_that_is_not_utf8_is_spelt_out_and_opens(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.jsonl")).write_text("text")
    [file] = find_files([str(tmp_path)])
    assert file.path.endswith("caf\\xe9.jsonl")
    with file.opener(file.path) as stream:
        assert stream.read() == b"text"


@pytest.mark.parametrize("paths", [[], ["typo"], ["*.json"], ["empty"], ["empty/**/*"]])
def test_finding_nothing_is_an_error(tree, paths):
    (tree / "empty").mkdir()
    with pytest.raises(BastionError, match="found no files"):
        find_files(paths)
