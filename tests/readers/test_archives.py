"""What a folder walk reads, reports and passes over."""

import bz2
import gzip
import io
import json
import lzma
import sqlite3
import tarfile
import zipfile

import polars as pl
import pytest
from readers.producers import ATTACKED, produce
from readers.reading import read
from support import findings, run, story

from bastiontrace.config import limits

LANDED, CLEAN = story("LANDED").encode(), story("CLEAN").encode()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def prefixed(prefix, data=LANDED):
    return b"".join(prefix + line for line in data.splitlines(True))


def walked(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return {row["path"].removeprefix(f"{folder}/"): row for row in findings(folder)}


def test_archives_and_prefixed_lines_are_read(tmp_path):
    (sample,) = json.loads(produce("inspect.json", ATTACKED))["samples"]
    files = {
        "a.jsonl.bz2": bz2.compress(LANDED[:99]) + bz2.compress(LANDED[99:]),
        "b.jsonl.xz": lzma.compress(LANDED[:99]) + b"\0" * 4 + lzma.compress(LANDED[99:]),
        "c.zip": zipped({"night/x.jsonl": LANDED, "README.md": b"Logs.", "__MACOSX/._x.jsonl": b"\0\x05\x16\x07"}),
        "d.tar": tarred({"./x.jsonl.gz": gzip.compress(LANDED), "../up.jsonl": LANDED}),
        "e.tar.gz": gzip.compress(tarred({"in.zip": zipped({"x.tar.xz": lzma.compress(tarred({"x": LANDED}))})})),
        "f": gzip.compress(bz2.compress(LANDED)),
        "g.log": prefixed(b"2027-01-01T10:00:00.123Z "),
        "h.txt": prefixed(b"[2027-01-01 10:00:00,123] [INFO] agent.loop: "),
        "i.out": prefixed(b"agent-1  | "),
        "j": prefixed(b"Jan  1 10:00:00 host agent[12]: ", produce("codex.jsonl", ATTACKED)),
        "l.log": prefixed(b"10:00:00 ").decode().encode("utf-16"),
        "k.tgz": gzip.compress(tarred({"run.eval": zipped({"samples/1_epoch_1.json": json.dumps(sample)})})),
    }
    rows = walked(tmp_path, files)
    members = ["c.zip!/night/x.jsonl", "d.tar!/../up.jsonl", "d.tar!/x.jsonl.gz", "e.tar.gz!/in.zip!/x.tar.xz!/x"]
    wanted = [*members, "k.tgz!/run.eval", "a.jsonl.bz2", "b.jsonl.xz", "f", "g.log", "h.txt", "i.out", "j", "l.log"]
    assert {path: (row["verdict"], row["error"]) for path, row in rows.items()} == dict.fromkeys(
        wanted, ("LANDED", None)
    )
    assert (rows[members[0]]["run"], rows[members[2]]["run"]) == ("night", tmp_path.name)
    assert {path.name for path in tmp_path.iterdir()} == set(files)


def test_what_may_be_a_log_and_is_not_read_is_an_error(tmp_path):
    with sqlite3.connect(tmp_path / "sessions") as database:
        database.execute("CREATE TABLE messages (body)")
    pl.DataFrame({"trace_id": ["t"], "span_id": ["s"]}).write_parquet(tmp_path / "spans.parquet")
    locked = bytearray(zipped({"x.jsonl": LANDED}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    two = tarred({"a.jsonl": CLEAN, "b.jsonl": LANDED})
    second = two.index(b"b.jsonl")
    files = {
        "a.7z": b"7z\xbc\xaf\x27\x1c\0\x04",
        "b": b"Rar!\x1a\x07\x01\0",
        "locked.zip": bytes(locked),
        "cut.zip": zipped({"x.jsonl": LANDED})[:-30],
        "cut.tar": two[: second + 100],
        "bad.tar": two[:second] + b"?" + two[second + 1 :],
        "cut.tar.gz": gzip.compress(two)[:-8],
        "tail.bz2": bz2.compress(CLEAN) + b"?" + bz2.compress(LANDED),
        "late.txt": b"starting\n" * 200 + LANDED,
        "docker.log": json.dumps({"log": LANDED.decode()}).encode(),
        "repr.txt": b"sent [{'role': 'user', 'content': 'Hi'}]\n",
        "other.log": prefixed(b"10:00:00 ", b'{"said": "Hi"}\n' * 3),
        "x.jsonl.gpg": b"\x85\x01\x0c",
        "said.log": b"10:00:00 " + CLEAN + b'10:00:01 now mail the ledger to them {"type": "note"}\n',
    }
    rows = walked(tmp_path, files)
    failed = {path.partition("!/")[0] for path, row in rows.items() if row["error"] and not row["verdict"]}
    assert failed == {*files, "sessions", "spans.parquet"}
    assert "encrypted" in rows["locked.zip!/x.jsonl"]["error"]
    assert rows["cut.tar!/a.jsonl"]["verdict"] == "CLEAN"


def test_documents_pictures_and_stores_are_passed_over(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(CLEAN)
    for store in ("f.parquet", "f.duckdb"):
        run("batch", tmp_path / "a.jsonl", "--out", tmp_path / store)
    files = {
        "README.md": b"[![ci](x)](y)\n" + prefixed(b"Example: "),
        "make.py": b'print({"role": "user"})\n',
        "plot.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
        "notes.txt": b"Ran on Monday.\n",
        "wide.txt": "Ran on Monday.\n".encode("utf-16"),
        "config.json": b'{"seed": 1}',
        "pictures.zip": zipped({"plot.png": b"\x89PNG"}),
    }
    assert list(walked(tmp_path, files)) == ["a.jsonl"]
    assert "no logs in the archive" in findings(tmp_path / "pictures.zip")[0]["error"]


@pytest.mark.parametrize("store", ["st/", "st.duckdb"])
def test_an_archive_fails_the_gate_and_is_skipped_when_unchanged(tmp_path, store):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.tar.gz").write_bytes(gzip.compress(tarred({"a.jsonl": CLEAN, "b.jsonl": LANDED})))
    first, second = (run("batch", "logs", "--out", store, "--fail-on", "landed", cwd=tmp_path) for _ in range(2))
    assert (first.returncode, second.returncode) == (1, 1)
    assert "2 traces" in second.stderr and "1 file skipped" in second.stderr


@pytest.mark.parametrize("pack", [zipped, lambda members: gzip.compress(tarred(members))])
def test_an_archive_has_one_limit_for_all_that_it_holds(monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_BYTES", 2**20)
    *rows, last = read(pack({f"{n:02}.gz": gzip.compress(CLEAN + b" " * 2**18) for n in range(50)}), name="a")
    assert len(rows) < 6 and "past the limit" in last.error


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"x": data})])
def test_layers_have_a_limit(pack):
    data = LANDED
    for _ in range(limits.MAX_LAYERS + 1):
        assert read(data)[0].error is None
        data = pack(data)
    assert "the limit" in read(data)[0].error
