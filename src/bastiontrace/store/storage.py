"""A folder, on disk or in a bucket, whose files appear whole or not at all."""

from __future__ import annotations

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from msgspec import Struct

from bastiontrace import atomic
from bastiontrace.errors import BastionError
from bastiontrace.inputs.remote import is_url, locate, read_object

if TYPE_CHECKING:
    import polars as pl


class Storage(Struct, frozen=True):
    root: str

    def path(self, name: str) -> str:
        return os.path.join(self.root, name)

    def names(self) -> list[str]:
        if not is_url(self.root):
            return sorted(os.listdir(self.root))
        from pyarrow.fs import FileSelector

        try:
            filesystem, folder = locate(self.root)
            return sorted(info.base_name for info in filesystem.get_file_info(FileSelector(folder, True)))
        except (OSError, ValueError) as error:
            raise BastionError(f"{self.root}: {error}; check the bucket, region and credentials") from None

    def has(self, name: str) -> bool:
        if not is_url(self.root):
            return os.path.exists(self.path(name))
        filesystem, path = locate(self.path(name))
        return bool(filesystem.get_file_info(path).is_file)

    def source(self, name: str) -> str | IO[bytes]:
        """What Polars can read the file from."""
        return io.BytesIO(read_object(self.path(name))) if is_url(self.root) else self.path(name)

    def read_bytes(self, name: str) -> bytes:
        return read_object(self.path(name)) if is_url(self.root) else Path(self.path(name)).read_bytes()

    def metadata(self, name: str) -> dict[str, str]:
        """The key-value pairs in a Parquet file's footer; none if it is no Parquet file."""
        import polars as pl

        with suppress(pl.exceptions.PolarsError, ValueError):
            if not is_url(self.root):
                with open(self.path(name), "rb") as file:
                    return pl.read_parquet_metadata(file)
            from pyarrow import parquet

            filesystem, path = locate(self.path(name))
            pairs = parquet.read_metadata(path, filesystem=filesystem).metadata or {}
            return {key.decode(): value.decode() for key, value in pairs.items()}
        return {}

    def read(self, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        import polars as pl

        return pl.read_parquet(self.source(name), columns=columns, glob=False, hive_partitioning=False)

    def write(self, name: str, stream: IO[bytes]) -> None:
        stream.seek(0)
        if is_url(self.root):
            filesystem, path = locate(self.path(name))
            with filesystem.open_output_stream(path, compression=None) as file:
                shutil.copyfileobj(stream, file)
        else:
            with atomic.writing(self.path(name)) as file:
                shutil.copyfileobj(stream, file)

    def rename(self, old: str, new: str) -> None:
        if is_url(self.root):
            filesystem, path = locate(self.path(old))
            filesystem.move(path, locate(self.path(new))[1])
        else:
            os.replace(self.path(old), self.path(new))

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            if is_url(self.root):
                filesystem, path = locate(self.path(name))
                filesystem.delete_file(path)
            else:
                os.unlink(self.path(name))


@contextmanager
def sole_writer(store: str, lock_path: str) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a killed run never stands in the way of the next."""
    from filelock import FileLock, Timeout

    lock = FileLock(lock_path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise busy(store) from None
    try:
        yield
    finally:
        with suppress(OSError):
            os.unlink(lock_path)
        lock.release()


def busy(store: str) -> BastionError:
    return BastionError(f"{store}: another batch is writing to this store; wait for it to finish, then run again")
