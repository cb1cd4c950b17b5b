"""S3 against moto, and Google Cloud Storage against a stand-in for its JSON API, both on loopback."""

import json
import logging
import threading
import uuid
from contextlib import contextmanager

import pytest
from scale.corpus import clean_trace, select
from support import run, story

from bastiontrace import batch, batch_to_store
from bastiontrace import store as stores
from bastiontrace.errors import BastionError

moto = pytest.importorskip("moto.server")
boto3 = pytest.importorskip("boto3")
werkzeug = pytest.importorskip("werkzeug")

BUT_PATH = "SELECT * EXCLUDE (path) FROM findings"
DENIED = set()


@contextmanager
def serving(app):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = werkzeug.serving.make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()


@pytest.fixture(scope="module")
def s3():
    backend = moto.DomainDispatcherApplication(moto.create_backend_app)

    def app(environ, respond):
        return (werkzeug.Response(status=403) if environ["PATH_INFO"] in DENIED else backend)(environ, respond)

    with serving(app) as endpoint, pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            patch.delenv(name, raising=False)
        for name, value in {
            "AWS_ENDPOINT_URL_S3": endpoint,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
        }.items():
            patch.setenv(name, value)
        yield boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1")


@pytest.fixture
def bucket(s3):
    name = uuid.uuid4().hex
    s3.create_bucket(Bucket=name)
    return name


def upload(s3, bucket, folder):
    for file in folder.iterdir():
        s3.put_object(Bucket=bucket, Key=f"logs/{file.name}", Body=file.read_bytes())
    return f"s3://{bucket}/logs/"


def test_a_bucket_gives_the_same_findings_as_a_disk(s3, bucket, large, large_findings, tmp_path):
    logs, out = upload(s3, bucket, large), f"s3://{bucket}/findings/"
    assert run("batch", logs, "--out", out).returncode == 0
    assert batch_to_store(logs, out).unchanged == 120
    assert stores.is_store(out) and not stores.is_store(logs)
    stores.load(out).write_parquet(tmp_path / "copy.parquet")
    assert select(tmp_path / "copy.parquet", BUT_PATH) == select(large.parent / "expected.parquet", BUT_PATH)
    keys = [each["Key"] for each in s3.list_objects_v2(Bucket=bucket, Prefix="findings/")["Contents"]]
    assert all(key.endswith((".parquet", "/")) for key in keys)


def test_a_failed_read_is_an_error_row_and_is_tried_again(s3, bucket, logs):
    url, out = upload(s3, bucket, logs), f"s3://{bucket}/findings/"
    DENIED.add(f"/{bucket}/logs/0002.jsonl")
    assert batch(url, out=out)["error"].is_not_null().arg_true().to_list() == [2]
    DENIED.clear()
    s3.put_object(Bucket=bucket, Key="logs/0000.jsonl", Body=clean_trace("new"))
    assert batch_to_store(url, out).unchanged == 4
    assert stores.load(out)["trace_id"].to_list() == ["t0", "new", "t1", "t2", "t3", "t4", "t5"]


def test_globs_large_objects_and_a_single_parquet_object(s3, bucket, logs):
    url, out = upload(s3, bucket, logs), f"s3://{bucket}/f.parquet"
    s3.put_object(Bucket=bucket, Key="logs/a b/é.jsonl", Body=story("CLEAN", trace_id="big", padding=" " * 9_000_000))
    frame = batch([f"{url}000[12].jsonl", f"{url}0001.jsonl", f"{url}**/é.jsonl"], out=out)
    assert frame.select("run", "trace_id", "error").rows() == [
        ("logs", "t1", None),
        ("logs", "t2", None),
        ("a b", "big", None),
    ]
    assert stores.load(out).equals(frame)
    s3.put_object(Bucket=bucket, Key="mine.parquet", Body=b"mine")
    with pytest.raises(BastionError, match="left alone"):
        batch(url, out=f"s3://{bucket}/mine.parquet")
    for nowhere in (f"{url}typo/", "s3://no-such-bucket/logs"):
        with pytest.raises(BastionError, match=r"found no files|cannot list"):
            batch(nowhere)


def test_a_listing_goes_past_its_first_page(s3, bucket):
    from moto.s3.models import s3_backends

    from bastiontrace.inputs import find_files

    for number in range(1100):
        s3_backends["123456789012"]["aws"].put_object(bucket, f"logs/{number}.jsonl", b"")
    assert len(list(find_files([f"s3://{bucket}"]))) == 1100


def test_a_second_writer_takes_over_and_the_first_says_so(s3, bucket, logs):
    url, out = upload(s3, bucket, logs), f"s3://{bucket}/findings/"
    with pytest.raises(BastionError, match="another batch took over"):
        batch_to_store(url, out, chunk_bytes=2000, progress=lambda done, _: done and batch_to_store(url, out))
    assert stores.load(out).equals(batch(url))


def test_google_cloud_storage_inputs(logs, tmp_path):
    objects = {f"logs/{file.name}": file.read_bytes() for file in logs.iterdir()}

    def describe(name):
        return {"name": name, "bucket": "b", "size": str(len(objects[name])), "updated": "2026-01-01T00:00:00Z"}

    @werkzeug.Request.application
    def app(request):
        name = request.path.partition("/b/b/o")[2].lstrip("/")
        if not name:
            found = [describe(each) for each in sorted(objects) if each.startswith(request.args.get("prefix", ""))]
            return werkzeug.Response(json.dumps({"items": found}))
        if name not in objects:
            return werkzeug.Response("{}", 404)
        return werkzeug.Response(objects[name] if request.args.get("alt") == "media" else json.dumps(describe(name)))

    with serving(app) as endpoint:
        run("batch", "gs://b/logs", "--out", tmp_path / "f.parquet", env={"STORAGE_EMULATOR_HOST": endpoint})
    assert stores.load(tmp_path / "f.parquet").drop("path").equals(batch(logs).drop("path"))
