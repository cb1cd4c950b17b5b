"""Many traces to one table of findings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, filterfalse, islice
from typing import TYPE_CHECKING, Any, Literal, Unpack

from bastiontrace import readers
from bastiontrace.config.settings import Options, Settings, StrPath, load_settings
from bastiontrace.errors import BastionError
from bastiontrace.inputs import find_files
from bastiontrace.model.trace import Trace
from bastiontrace.readers import tables
from bastiontrace.readers.archive_folders import folders_of
from bastiontrace.readers.chunks import CHUNK_BYTES, Source, Unit, pack, sliced, unit_of
from bastiontrace.run import pipeline, runners
from bastiontrace.run.runners.processes import Processes
from bastiontrace.store import layout
from bastiontrace.store.destination import open_destination
from bastiontrace.store.summary import Summary

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

Inputs = StrPath | Trace | Iterable[StrPath | Trace]
Engine = Literal["local", "ray"]
Progress = Callable[[int, int | None], None]  # bytes done, and in all if that is known

_MANY_INPUTS = 10_000  # so many that workers had better start before the inputs are even looked at
_COUNTED_AHEAD = 200_000  # files held in memory to give a progress bar its end


def batch(
    inputs: Inputs | pl.DataFrame | pa.Table,
    *,
    out: StrPath | None = None,
    prune: bool = False,
    engine: Engine = "local",
    ray_address: str | None = None,
    workers: int | None = None,
    chunk_bytes: int = CHUNK_BYTES,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """The findings for files, folders, globs, bucket URLs and `Trace` objects, or a table, one row a trace.

    Files come in order of path, then objects as given. With `out`, the findings are stored there too, and `prune`
    drops the stored rows of traces and files that are gone from these inputs.
    """
    frames: list[pl.DataFrame] = []
    _run(inputs, out, _Means(engine, ray_address, workers, chunk_bytes), options, prune, keep=frames.append)

    import polars as pl

    findings = pl.concat(frames)
    if out is None or layout.is_parquet(os.fspath(out)):
        return findings
    return findings.sort("path", nulls_last=True, maintain_order=True)  # a store has the changed files last


def batch_to_store(
    inputs: Inputs | pl.DataFrame | pa.Table,
    out: StrPath,
    *,
    prune: bool = False,
    engine: Engine = "local",
    ray_address: str | None = None,
    workers: int | None = None,
    chunk_bytes: int = CHUNK_BYTES,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Like `batch`, but in flat memory: the findings go only to the store, and their totals come back."""
    return _run(inputs, out, _Means(engine, ray_address, workers, chunk_bytes), options, prune, progress=progress)


@dataclass(frozen=True)
class _Means:
    """How the work is spread. None of this changes a finding."""

    engine: Engine
    ray_address: str | None
    workers: int | None
    chunk_bytes: int

    def __post_init__(self) -> None:
        if self.engine not in ("local", "ray"):
            raise BastionError(f"there is no engine {self.engine!r}; choose local or ray")
        if self.ray_address and self.engine != "ray":
            raise BastionError("--ray-address needs --engine ray")
        if self.chunk_bytes < 1 or (self.workers is not None and self.workers < 1):
            raise BastionError("workers and chunk_bytes must be at least 1")


def _run(
    inputs: Inputs | pl.DataFrame | pa.Table,
    out: StrPath | None,
    means: _Means,
    options: Options,
    prune: bool,
    keep: Callable[[pl.DataFrame], None] | None = None,
    progress: Progress | None = None,
) -> Summary:
    target = None if out is None else layout.checked_target(os.fspath(out))
    if prune and target is None:
        raise BastionError("prune drops rows from a store, so it needs out")
    given = _listed(inputs, options.get("input_format"))
    paths = [os.fspath(each) for each in given if not isinstance(each, Trace)]
    with ExitStack() as stack:
        processes = stack.enter_context(closing(Processes(means.workers)))
        all_to_do = not (target and layout.may_hold_work(target))
        if means.engine == "local" and len(given) > _MANY_INPUTS:
            processes.warm_up(all_to_do)
        large, units = _look_ahead(map(unit_of, _sources(given, paths, target)), processes.least_work())
        if means.engine == "local" and large:
            processes.warm_up(all_to_do)
        try:
            settings = _checked_settings(options).for_folders(folders_of(paths))
            destination = stack.enter_context(open_destination(target, paths, settings, keep))
            advance, units = _metered(units, progress)
            large, units = _look_ahead(destination.to_do(units, advance), processes.least_work())
            runner: runners.Runner = processes if large else runners.InProcess()
            if means.engine == "ray":
                from bastiontrace.run.runners import cluster

                runner = stack.enter_context(cluster.joined(means.ray_address, means.workers))
            job = pipeline.Job(settings, means.chunk_bytes, destination.stage)
            chunks = pack(sliced(units, job.chunk_bytes), job.chunk_bytes, runner.workers)
            for chunk, pieces in runners.in_order(runner, chunks, job):
                destination.add(chunk, pieces)
                advance(sum(unit.weight for unit in chunk))
            summary = destination.summary()
            if not summary.traces:
                raise pipeline.no_logs()
            if prune and summary.anything_read:
                destination.prune()
            return summary
        finally:
            # Workers stop before the store is tidied. And Polars raises one Ctrl-C twice: here the second does no harm,
            # whereas on entering the stack's exit it would skip all the cleaning up.
            processes.stop()


def _listed(inputs: Any, input_format: str | None) -> list[StrPath | Trace]:
    if tables.is_in_memory(inputs):
        from bastiontrace.readers.tables import rows

        return list(rows.read_memory(inputs, input_format))
    return [inputs] if isinstance(inputs, str | os.PathLike | Trace) else list(inputs)


def _sources(given: Sequence[StrPath | Trace], paths: list[str], target: str | None) -> Iterator[Source]:
    traces = [each for each in given if isinstance(each, Trace)]
    if paths or not traces:
        files = find_files(paths)
        yield from readers.file_groups(filterfalse(layout.owner_test(target), files) if target else files)
    for trace in traces:
        yield readers.normalized(trace)


def _checked_settings(options: Options) -> Settings:
    settings = load_settings(**options)
    if settings.input_format:
        readers.check_format(settings.input_format)
    if options.get("rules"):
        from bastiontrace import engine

        engine.check(settings)
    return settings


def _look_ahead(units: Iterator[Unit], enough: int) -> tuple[bool, Iterator[Unit]]:
    """Whether there is enough work for a pool, and the units again."""
    first, weight = [], 0
    for unit in units:
        first.append(unit)
        weight += unit.weight
        if weight > enough:
            break
    return weight > enough, chain(first, units)


def _metered(units: Iterator[Unit], progress: Progress | None) -> tuple[Callable[[int], None], Iterator[Unit]]:
    """A function that reports so many more bytes done, and the units again."""
    if not progress:
        return lambda _: None, units
    first = list(islice(units, _COUNTED_AHEAD))
    total = sum(unit.weight for unit in first) if len(first) < _COUNTED_AHEAD else None
    done = 0

    def advance(weight: int) -> None:
        nonlocal done
        done += weight
        progress(done, total)

    advance(0)
    return advance, chain(first, units)
