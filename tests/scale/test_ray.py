import importlib.util
import secrets

import pytest
from scale.corpus import on_open, script, select
from support import run

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs Ray")

# The second batch joins the cluster by address, as `--ray-address` does.
JOINING = """
import subprocess, sys
import ray
from bastiontrace import batch
from bastiontrace.run.runners import cluster
with cluster.joined(None, 2):
    print(len(batch(sys.argv[1], engine="ray")), ray.is_initialized(), ray.nodes()[0]["NodeManagerAddress"])
    address = ray.get_runtime_context().gcs_address
    command = ["batch", sys.argv[1], "--out", sys.argv[2], "--engine", "ray", "--ray-address", address]
    subprocess.run([sys.executable, "-m", "bastiontrace", *command], check=True)
"""
LOOPBACK = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ADDRESS": "",
}


def test_ray_gives_the_same_findings_though_a_worker_is_killed(large, large_findings, tmp_path):
    killed = tmp_path / "killed"
    once = f"os.path.exists({str(killed)!r}) or (os.mkdir({str(killed)!r}), os.kill(os.getpid(), 9))"
    env = {**on_open(tmp_path, "0057.jsonl", once), **LOOPBACK}
    done = run("batch", large, "--out", "findings/", "--engine", "ray", env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert killed.exists()
    assert select(tmp_path / "findings") == large_findings
    assert all(path.suffix == ".parquet" for path in (tmp_path / "findings").iterdir())


def test_a_running_cluster_is_used_and_left_running(large, large_findings, tmp_path):
    done = script(tmp_path, JOINING, large, tmp_path / "f.duckdb", env=LOOPBACK)
    assert (done.returncode, done.stdout) == (0, "120 True 127.0.0.1\n"), done.stderr
    assert select(tmp_path / "f.duckdb") == large_findings


IMPORTED_FIRST = """
import ray
from bastiontrace.run.runners import cluster
with cluster.joined(None, 1):
    print(ray.nodes()[0]["NodeManagerAddress"], ray.get_runtime_context().gcs_address.rpartition(":")[0])
"""


def test_a_private_cluster_is_on_loopback_though_the_caller_imported_ray(tmp_path):
    done = script(tmp_path, IMPORTED_FIRST, env={**LOOPBACK, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"})
    assert (done.returncode, done.stdout) == (0, "127.0.0.1 127.0.0.1\n"), done.stderr
