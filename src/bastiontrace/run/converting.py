"""Writing any log as native traces."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from bastiontrace import atomic, readers
from bastiontrace.config.settings import StrPath
from bastiontrace.errors import BastionError
from bastiontrace.inputs import find_files
from bastiontrace.inputs.local import DESCRIPTORS
from bastiontrace.inputs.remote import is_url
from bastiontrace.model.logfile import LogFile
from bastiontrace.readers.damage import default_id
from bastiontrace.run.pipeline import no_logs

_HEADER = b'{"type":"trace"'
_OPENING = _HEADER + b',"converted":"'
_DIGITS = 16
_NUMBERED = re.compile(r"-\d+(?=\.jsonl$)")


class Converted(NamedTuple):
    files: list[Path]
    traces: int
    errors: list[str]  # one for each trace that could not be read in full; it is written with its error
    passed_over_paths: list[str]

    @property
    def passed_over(self) -> int:
        return len(self.passed_over_paths)


def convert(paths: StrPath | Iterable[StrPath], out: StrPath, *, input_format: str | None = None) -> Converted:
    """Write one native file for each log, under `out` as the logs lie under the folder that holds them all."""
    if input_format:
        readers.check_format(input_format)
    given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    files = _apart_from(Path(out), list(find_files(given)), given)
    file_groups = list(readers.file_groups(files))
    targets = _targets([group[0].path for group in file_groups], Path(out))
    _refuse_overwrite(targets, files)
    folder = _Outputs()
    written: list[Path] = []
    errors: list[str] = []
    passed_over: list[str] = []
    count = 0
    for group, wanted in zip(file_groups, targets, strict=True):
        source = _source_mark(group[0])
        while True:
            target = wanted
            try:
                target, is_ours = folder.choose(wanted, source)
                done = _write(target, is_ours, source, group, input_format)
                break
            except FileExistsError as error:
                if not os.path.lexists(target):  # Otherwise another conversion took the name meanwhile.
                    raise _cannot_write(target, error) from None
                folder = _Outputs()
            except OSError as error:
                raise _cannot_write(target, error) from None
        written += done.files
        errors += done.errors
        passed_over += done.passed_over_paths
        count += done.traces
    if not written:
        raise no_logs()
    return Converted(written, count, errors, passed_over)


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
    return [out.joinpath(*folders[shared:], f"{default_id(name, 1)}.jsonl") for *folders, name in places]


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


def _source_mark(file: LogFile) -> bytes:
    """Stands for the input in its output. A pipe is known only by what came through it."""
    is_pipe = file.path == "-" or file.path.startswith(DESCRIPTORS)
    place = str(file.mtime_ns) if is_pipe else file.path if is_url(file.path) else os.path.realpath(file.path)
    return _hash(os.fsencode(place)).hexdigest().encode()


def _hash(data: bytes = b"") -> blake2b:
    return blake2b(data, digest_size=_DIGITS // 2)


class _Outputs:
    """Chooses each output's name. Its folder is listed once, so that many inputs take linear time."""

    def __init__(self) -> None:
        self._listed: set[Path] = set()
        self._namesakes: defaultdict[Path, list[Path]] = defaultdict(list)  # a.jsonl: a.jsonl, a-2.jsonl, ...
        self._by_source: defaultdict[bytes, list[Path]] = defaultdict(list)
        self._numbers: dict[Path, int] = {}

    def choose(self, wanted: Path, source: bytes) -> tuple[Path, bool]:
        """This input's earlier output, if it is untouched, and true; or else the first free name, and false."""
        if wanted.parent not in self._listed:
            self._listed.add(wanted.parent)
            with suppress(OSError):
                for path in sorted(wanted.parent.iterdir()):
                    for name in {path.name, _NUMBERED.sub("", path.name)}:
                        self._namesakes[path.parent / name].append(path)
        for path in self._namesakes.pop(wanted, ()):
            self._by_source[_source_of(path)].append(path)
        if ours := next(filter(_is_untouched, self._by_source.get(source, ())), None):
            return ours, True
        number = self._numbers.get(wanted, 1)
        while os.path.lexists(target := wanted.with_stem(f"{wanted.stem}-{number}") if number > 1 else wanted):
            number += 1
        self._numbers[wanted] = number
        return target, False


def _source_of(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                if file.read(len(_OPENING)) == _OPENING:
                    return file.read(_DIGITS)
    return b""


def _is_untouched(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(len(_OPENING) + _DIGITS)
        recorded, digest = file.read(_DIGITS), _hash()
        while block := file.read(2**20):
            digest.update(block)
    return recorded == digest.hexdigest().encode()


def _write(target: Path, is_ours: bool, source: bytes, group: readers.FileGroup, input_format: str | None) -> Converted:
    """The first header gets a mark: a hash of the input's path, and one of all that follows the mark."""
    passed_over: list[str] = []
    traces = readers.read(group, input_format, passed_over)
    if not (first := next(traces, None)):
        return Converted([], 0, [], passed_over)
    count, errors, digest = 0, [], _hash()
    # A new file can be made again from its log, and waiting for the disk on each would take most of the time.
    with atomic.writing(target, overwrite=is_ours, sync=is_ours) as file:
        file.write(_OPENING + source + bytes(_DIGITS))
        for count, trace in enumerate(chain([first], traces), 1):
            data = trace.to_jsonl().encode()
            data = b'"' + data.removeprefix(_HEADER) if count == 1 else data
            digest.update(data)
            file.write(data)
            errors += [trace.error] if trace.error else []
        file.seek(len(_OPENING) + _DIGITS)
        file.write(digest.hexdigest().encode())
    return Converted([target], count, errors, passed_over)


def _cannot_write(target: Path, error: OSError) -> BastionError:
    return BastionError(f"cannot write {target}: {error.strerror}; give --out a folder that can be written")
