"""What differs from one system to another: limits on pipes, and the separator in paths."""

import io
import os
import sys

import pytest
from scale.corpus import script, select

from bastiontrace.inputs import globs
from bastiontrace.model.logfile import LogFile
from bastiontrace.readers import file_groups

NO_WIDER_PIPES = """
import errno, fcntl
from bastiontrace.cli import main
real = fcntl.fcntl
def refusing(file, command, *rest):
    if command == fcntl.F_SETPIPE_SZ:
        print("refused")
        raise PermissionError(errno.EPERM, "Operation not permitted")
    return real(file, command, *rest)
fcntl.fcntl = refusing
main()
"""
SESSION = "0f0e0d0c-0000-4000-8000-000000000000"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sizes pipes")
def test_a_batch_runs_when_pipes_may_not_be_widened(large, large_findings, tmp_path):
    done = script(tmp_path, NO_WIDER_PIPES, "batch", large, "--out", tmp_path / "f.parquet")
    assert (done.returncode, set(done.stdout.split())) == (0, {"refused"}), done.stderr
    assert select(tmp_path / "f.parquet") == large_findings


def test_a_session_is_grouped_under_backslashes(monkeypatch):
    def opener(path):
        return io.BytesIO(b'{"sessionId": "%s", "isSidechain": %s}\n' % (SESSION.encode(), sidechain[path]))

    session, child = rf"C:\logs\{SESSION}.jsonl", rf"C:\logs\{SESSION}\subagents\agent-a1.jsonl"
    sidechain = {session: b"false", child: b"true"}
    files = [LogFile(path, 99, 0, False, opener) for path in (session, child, rf"C:\logs\{SESSION}\tool-results\a.txt")]
    with monkeypatch.context() as patch:
        patch.setattr(os, "sep", "\\")
        groups = [[file.path for file in group] for group in file_groups(files)]
    assert groups == [[session, child]]


def test_globs_match_under_backslashes(monkeypatch):
    pattern, path = r"logs\**\run-*.jsonl", r"logs\a\b\run-1.jsonl"
    with monkeypatch.context() as patch:
        patch.setattr(os, "sep", "\\")
        found = globs.fixed_part(pattern), globs.covers(pattern, path), globs.names(pattern, path)
    assert found == ("logs", True, True)
