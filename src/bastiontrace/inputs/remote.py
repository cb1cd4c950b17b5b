"""Listing and reading object stores."""

from __future__ import annotations

import heapq
import io
import os
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from typing import Any, BinaryIO, cast

from msgspec.structs import replace

from bastiontrace.errors import BastionError
from bastiontrace.inputs import globs
from bastiontrace.inputs.openers import missing, open_bytes, refuse
from bastiontrace.model.logfile import LogFile

_READS_AT_ONCE = 16
_FETCH_BYTES = 8 * 2**20  # a larger object is streamed
_MAX_SEPARATE_LISTINGS = 1000


def is_url(path: str) -> bool:
    return path.startswith(("s3://", "gs://"))


def locate(url: str) -> tuple[Any, str]:
    """The PyArrow file system that holds `url`, and the path within it."""
    scheme, _, path = url.partition("://")
    return _filesystem(scheme, path.partition("/")[0]), path.rstrip("/")


@cache
def _filesystem(scheme: str, bucket: str) -> Any:
    from pyarrow import fs

    setting = os.environ.get
    if scheme == "gs":
        # By default it retries for 15 minutes, in silence, even when there are no credentials.
        options: dict[str, Any] = {"retry_time_limit": timedelta(seconds=30)}
        if emulator := setting("STORAGE_EMULATOR_HOST"):
            protocol, _, host = emulator.rpartition("://")
            options |= {"anonymous": True, "scheme": protocol or "http", "endpoint_override": host}
        return fs.GcsFileSystem(**options)
    endpoint = setting("AWS_ENDPOINT_URL_S3") or setting("AWS_ENDPOINT_URL")
    region = setting("AWS_REGION") or setting("AWS_DEFAULT_REGION")
    if endpoint:
        return fs.S3FileSystem(endpoint_override=endpoint, region=region or "us-east-1")
    return fs.S3FileSystem(region=region or fs.resolve_s3_region(bucket))


def open_object(url: str) -> BinaryIO:
    filesystem, path = locate(url)
    return cast(BinaryIO, io.BufferedReader(filesystem.open_input_file(path), _FETCH_BYTES))


def read_object(url: str) -> bytes:
    filesystem, path = locate(url)
    with filesystem.open_input_stream(path, compression=None) as stream:
        return cast(bytes, stream.read())


def list_files(urls: Sequence[str]) -> Iterator[LogFile]:
    by_path = attrgetter("path")
    for _, same in groupby(heapq.merge(*map(_list, urls), key=by_path), by_path):
        yield max(same, key=attrgetter("named"))


def _list(url: str) -> Iterator[LogFile]:
    scheme, _, pattern = url.rstrip("/").partition("://")
    fixed = globs.fixed_part(pattern)
    if not fixed:
        raise BastionError(f"{url}: name one bucket, as in s3://bucket/logs/")
    found = False
    try:
        filesystem, path = locate(url)
        info = filesystem.get_file_info(path)
        literal = info.type.name != "NotFound" or fixed == pattern
        for each in [info] if info.is_file else _objects(filesystem, path if literal else fixed):
            if literal or globs.covers(pattern, each.path):
                found = True
                named = info.is_file if literal else globs.names(pattern, each.path)
                yield LogFile(f"{scheme}://{each.path}", each.size, each.mtime_ns or 0, named, open_object)
    except (OSError, ValueError) as error:
        raise BastionError(f"{url}: cannot list it ({error}); check the bucket, region and credentials") from None
    if not found:
        yield missing(url)


def _objects(filesystem: Any, prefix: str) -> Iterator[Any]:
    """PyArrow pages through a listing but returns it whole, so each subfolder is asked for when its turn comes."""
    from pyarrow.fs import FileSelector

    def below(folder: str, recursive: bool) -> list[Any]:
        infos = filesystem.get_file_info(FileSelector(folder, allow_not_found=True, recursive=recursive))
        return sorted(infos, key=lambda info: info.path if info.is_file else info.path + "/")

    top = below(prefix, False)
    if sum(not info.is_file for info in top) > _MAX_SEPARATE_LISTINGS:
        top = [info for info in below(prefix, True) if info.is_file]
    for info in top:
        yield from [info] if info.is_file else (each for each in below(info.path, True) if each.is_file)


def prefetched(file_groups: Sequence[tuple[LogFile, ...]]) -> Iterator[tuple[LogFile, ...]]:
    """The same groups, their small objects downloaded side by side while the earlier ones are being parsed."""
    if not any(group[0].opener is open_object for group in file_groups):
        yield from file_groups
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_READS_AT_ONCE)
    try:
        yield from pool.map(lambda group: tuple(map(_fetch, group)), file_groups)
    finally:
        pool.shutdown(cancel_futures=True)


def _fetch(file: LogFile) -> LogFile:
    if file.opener is not open_object or file.size > _FETCH_BYTES:
        return file
    try:
        return replace(file, opener=partial(open_bytes, read_object(file.path)))
    except OSError as error:
        return replace(file, opener=partial(refuse, error))
