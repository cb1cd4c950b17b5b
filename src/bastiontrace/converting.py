"""Writing any log as native traces."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from bastiontrace import atomic, readers
from bastiontrace.errors import BastionError
from bastiontrace.inputs import find_files
from bastiontrace.logfile import LogFile
from bastiontrace.model import Trace
from bastiontrace.pipeline import no_logs
from bastiontrace.readers.damage import default_id
from bastiontrace.settings import StrPath


class Converted(NamedTuple):
    files: list[Path]
    traces: int
    errors: list[str]  # one for each trace that could not be read in full; it is written with its error
    passed_over: int


def convert(paths: StrPath | Iterable[StrPath], out: StrPath, *, input_format: str | None = None) -> Converted:
    """Write one native file for each log, under `out` as the logs lie under the folder that holds them all."""
    if input_format:
        readers.check_format(input_format)
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    files = _apart_from(Path(out), list(find_files(given)), given)
    families = list(readers.families(files))
    targets = _targets([family[0].path for family in families], Path(out))
    _refuse_overwrite(targets, files)
    written: list[Path] = []
    errors: list[str] = []
    count = 0

    def lines(traces: Iterable[Trace]) -> Iterator[bytes]:
        nonlocal count
        for trace in traces:
            count += 1
            errors.extend([trace.error] if trace.error else ())
            yield trace.to_jsonl().encode()

    for family, target in zip(families, targets, strict=True):
        traces = readers.read(family, input_format)
        if opening := next(traces, None):
            _write(target, lines(chain([opening], traces)))
            written.append(target)
    if not written:
        raise no_logs()
    return Converted(written, count, errors, len(families) - len(written))


def _apart_from(out: Path, files: list[LogFile], given: list[str]) -> list[LogFile]:
    """When `out` lies inside an input folder, what it holds is an earlier conversion and no input."""
    real = out.resolve()
    if not any(os.path.isdir(path) and Path(path).resolve() in real.parents for path in given):
        return files
    return [file for file in files if file.named or real not in Path(file.path).resolve().parents]


def _targets(paths: list[str], out: Path) -> list[Path]:
    """Names come from the inputs' paths alone, never from their text."""
    places = [_place(path) for path in paths]
    shared = len(os.path.commonprefix([folders for *folders, _ in places]))  # noqa: RUF071 (lists of names)
    taken: set[str] = set()
    targets = []
    for *folders, name in places:
        stem = default_id(name, 1)
        target, number = out.joinpath(*folders[shared:], f"{stem}.jsonl"), 1
        while str(target).casefold() in taken:
            target = target.with_name(f"{stem}-{(number := number + 1)}.jsonl")
        taken.add(str(target).casefold())
        targets.append(target)
    return targets


def _place(path: str) -> list[str]:
    whole = path.partition("://")[2] or os.path.abspath("stdin" if path == "-" else path)
    return [part for part in re.split(r"[/\\]", whole) if part.strip(".")] or ["trace"]


def _identity(path: StrPath) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _refuse_overwrite(targets: list[Path], files: list[LogFile]) -> None:
    existing = {identity: target for target in targets if (identity := _identity(target))}
    for file in files if existing else ():
        if (identity := _identity(file.path)) in existing:
            raise BastionError(f"{existing[identity]} is an input and would be overwritten; give another --out folder")


def _write(target: Path, lines: Iterable[bytes]) -> None:
    try:
        with atomic.writing(target) as file:
            file.writelines(lines)
    except OSError as error:
        raise BastionError(
            f"cannot write {target}: {error.strerror}; give --out a folder that can be written"
        ) from None
