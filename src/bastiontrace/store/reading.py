"""Opening a store of any kind for questions."""

from __future__ import annotations

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import duckdb

from bastiontrace.errors import BastionError
from bastiontrace.inputs import remote
from bastiontrace.inputs.openers import MISSING
from bastiontrace.store import duck, layout
from bastiontrace.store.views import create_views

if TYPE_CHECKING:
    import polars as pl

    from bastiontrace.store import Store

_ESSENTIAL = {"run", "path", "line", "trace_id", "verdict", "injections", "landings"}


@contextmanager
def connect(store: Store) -> Iterator[duckdb.DuckDBPyConnection]:
    with duck.interruptible(), ExitStack() as stack:
        yield _open(store, stack, views=True)


def load(store: Store, columns: Sequence[str] | None) -> pl.DataFrame:
    import polars as pl

    order = ["path", "run", "line"]
    if isinstance(store, pl.DataFrame):
        _check_columns("the frame", store.columns)
        frame = store
    else:
        names = ", ".join(f'"{name}"' for name in dict.fromkeys([*columns, *order])) if columns else "*"
        with duck.interruptible(), ExitStack() as stack:
            frame = pl.DataFrame(_open(store, stack, views=False).sql(f"SELECT {names} FROM findings"))
    return frame.sort(order, nulls_last=True, maintain_order=True).select(columns or pl.all())


def _open(store: Store, stack: ExitStack, views: bool) -> duckdb.DuckDBPyConnection:
    spill = stack.enter_context(tempfile.TemporaryDirectory(prefix="bastiontrace-"))
    connection = stack.enter_context(duck.open_memory(temp_directory=os.path.join(spill, "duck")))
    name = os.path.expanduser(store) if isinstance(store, str | os.PathLike) else "the frame"
    try:
        if layout.is_database(name) and not remote.is_url(name):
            os.stat(name)
            duck.attach(connection, name, "READ_ONLY")
            _lock_down(connection, [])
            if not duck.checked_record(connection, name):
                raise _no_store(name, "this database holds no findings")
            return connection
        if isinstance(store, str | os.PathLike):
            _read_parts(connection, name, _download(name, spill) if remote.is_url(name) else _parts(name))
        else:
            connection.register("findings", store)
            _lock_down(connection, [])
        _check_columns(name, connection.sql("FROM findings").columns)
        if views:
            create_views(connection)
    except FileNotFoundError:
        raise _no_store(name, "no such store") from None
    except OSError as error:
        raise BastionError(f"{name}: {error.strerror or error}; check the path") from None
    except duckdb.Error as error:
        raise _no_store(name, str(error).splitlines()[0]) from None
    return connection


def _lock_down(connection: duckdb.DuckDBPyConnection, allowed: list[str]) -> None:
    connection.execute(f"SET allowed_paths = {_literal(allowed)}")
    connection.execute("SET enable_external_access = false")
    connection.execute("SET lock_configuration = true")


def _parts(path: str) -> list[str]:
    if os.path.isdir(path):
        found = [os.path.join(path, name) for name in os.listdir(path) if layout.is_parquet(name) and name[0] != "."]
    elif os.path.exists(path):
        found = [path]
    else:
        matches = glob.glob(path, recursive=True)
        found = [part for match in matches for part in _parts(match) if layout.is_parquet(part)]
    return sorted(set(map(os.path.realpath, found)))


def _download(url: str, folder: str) -> list[str]:
    copies = []
    for number, file in enumerate(remote.list_files([url])):
        if layout.is_parquet(file.path) and file.size != MISSING:
            copies.append(os.path.join(folder, f"{number:09}.parquet"))
            with file.opener(file.path) as source, open(copies[-1], "wb") as copy:
                shutil.copyfileobj(source, copy)
    return copies


def _read_parts(connection: duckdb.DuckDBPyConnection, name: str, parts: list[str]) -> None:
    if not parts:
        raise _no_store(name, "it holds no Parquet file" if os.path.isdir(name) else "no such store")
    patterns = list(map(glob.escape, parts))
    footers = f"parquet_kv_metadata({_literal(patterns)})"
    versions = f"SELECT DISTINCT decode(value) FROM {footers} WHERE key = '{layout.FORMAT_KEY}'"
    for (version,) in connection.sql(versions).fetchall():
        layout.check_format(name, {layout.FORMAT_KEY: version})
    connection.execute(f"CREATE VIEW findings AS FROM read_parquet({_literal(patterns)}, hive_partitioning = false)")
    _lock_down(connection, sorted({*parts, *patterns}))


def _literal(texts: list[str]) -> str:
    return f"[{', '.join(map(duck.literal, texts))}]"


def _check_columns(name: str, columns: Sequence[str]) -> None:
    if absent := _ESSENTIAL.difference(columns):
        raise _no_store(name, f"these are no findings, having no column {min(absent)}")


def _no_store(name: str, cause: str) -> BastionError:
    return BastionError(f"{name}: {cause}; give a .duckdb file, or a Parquet file, folder or glob, that `batch` wrote")
