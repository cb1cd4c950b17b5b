"""Chunks as Ray tasks."""

from __future__ import annotations

import logging
import os
import site
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from bastiontrace.errors import BastionError
from bastiontrace.readers.chunks import Chunk, Piece
from bastiontrace.run.pipeline import Job, run_chunk
from bastiontrace.run.runners import WorkerDied

_HOMES = ("HOME", "USERPROFILE")


@contextmanager
def joined(address: str | None, workers: int | None) -> Iterator[Cluster]:
    """The caller's Ray session if there is one; else the cluster at `address`, or a private one on loopback."""
    address = address or os.environ.get("RAY_ADDRESS")
    restored: dict[str, str] = {}
    with ExitStack() as stack:
        if "ray" in sys.modules and sys.modules["ray"].is_initialized():
            ray = sys.modules["ray"]
        elif address and address != "local":
            ray = stack.enter_context(_session(address=address))
        else:
            restored = dict.fromkeys(_HOMES, os.path.expanduser("~"))  # where the credentials for buckets are
            home = stack.enter_context(tempfile.TemporaryDirectory(prefix="bastiontrace-"))
            with _offline(home), _on_loopback():
                ray = stack.enter_context(_session(address="local", num_cpus=workers, include_dashboard=False))
        yield Cluster(ray, workers, restored)


@contextmanager
def _session(**where: Any) -> Iterator[Any]:
    try:
        import ray
    except ImportError:
        raise BastionError("--engine ray needs Ray; install it with `pip install ray`") from None
    try:
        ray.init(**where, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise BastionError(f"cannot reach Ray at {where['address']}: {error}; check --ray-address") from None
    try:
        yield ray
    finally:
        ray.shutdown()


@contextmanager
def _offline(home: str) -> Iterator[None]:
    """The environment in which a new Ray listens only on loopback, and calls no one."""
    # Even with usage statistics off, Ray asks the clouds' metadata services where it runs, unless it finds this file.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    with suppress(OSError):  # Ray keeps its token there, and a process remembers the first that it saw.
        (Path.home() / ".ray").mkdir(exist_ok=True)
        Path(home, ".ray").symlink_to(Path.home() / ".ray")
    wanted = {
        **dict.fromkeys(_HOMES, home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, the switch for loopback on every system
    }
    before = {name: os.environ[name] for name in wanted if name in os.environ}
    os.environ.update(wanted)
    try:
        yield
    finally:
        for name in wanted:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Ray reads its switch for loopback as it is imported, which the caller may have done already."""
    constants: Any = sys.modules.get("ray._private.ray_constants")
    with ExitStack() as stack:
        if constants:
            stack.callback(setattr, constants, "ENABLE_RAY_CLUSTER", constants.ENABLE_RAY_CLUSTER)
            constants.ENABLE_RAY_CLUSTER = False
        yield


class Cluster:
    def __init__(self, ray: Any, workers: int | None, environment: dict[str, str]) -> None:
        self._ray, self._environment = ray, environment
        self.workers = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        # Retries are ours, because Ray would only run the whole chunk again, and a fatal file with it.
        self._task = ray.remote(num_cpus=1, max_retries=0, runtime_env={"env_vars": {"POLARS_MAX_THREADS": "1"}})(_run)

    def submit(self, chunk: Chunk, job: Job) -> Callable[[], Iterable[Piece]]:
        stream = self._task.remote(chunk, job, os.getcwd(), self._environment)
        return lambda: self._wait(stream)

    def _wait(self, stream: Any) -> Iterable[Piece]:
        # The pieces wait in Ray's object store, which spills to disk. A failure is the last of them.
        errors = self._ray.exceptions
        try:
            *earlier, last = stream
            return chain(map(self._ray.get, earlier), [self._ray.get(last)])
        except errors.RayTaskError as error:
            raise (error.cause if isinstance(error.cause, BastionError | OSError) else error) from None
        except errors.RaySystemError as error:
            raise BastionError(f"Ray could not run a task: {error}") from None
        except (errors.WorkerCrashedError, errors.OutOfMemoryError, errors.NodeDiedError, errors.ObjectLostError):
            raise WorkerDied from None


def _run(chunk: Chunk, job: Job, folder: str, environment: dict[str, str]) -> Iterator[Piece]:
    os.environ.update(environment)
    with suppress(OSError):  # A node without the driver's folder can still read buckets and absolute paths.
        os.chdir(folder)
    yield from run_chunk(chunk, job)
