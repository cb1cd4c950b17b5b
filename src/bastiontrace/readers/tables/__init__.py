"""Tables with a trace in each row. This module only recognises them, so that it is cheap to import."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import Any, BinaryIO, NamedTuple

from bastiontrace.readers.log import CSV_NAME, Log

FORMAT = "table"
USUAL_COLUMNS = ("messages", "conversations", "conversation", "trajectory")
_CSV_HEADER = re.compile(rf'(\ufeff)?([\w ."-]*[,;\t|])*"?({"|".join(USUAL_COLUMNS)})"?([,;\t|][\w ."-]*)*\s*')


class Slice(NamedTuple):
    """Stands in for a large table's opener: some of its rows, and the column that the first rows showed."""

    opener: Callable[[str], BinaryIO]
    column: str
    start: int  # a row's index in Parquet, and an offset in CSV
    stop: int | None
    header: bytes | None = None  # in CSV, what comes before the first row

    def __call__(self, path: str) -> BinaryIO:
        return self.opener(path)


def may_be_cut(path: str) -> bool:
    return path.lower().endswith((".parquet", ".csv", ".tsv"))


def is_asked_for(input_format: str | None) -> bool:
    return input_format is not None and input_format.partition(":")[0] == FORMAT


def named_column(input_format: str | None) -> str:
    """The COLUMN of `table:COLUMN`, or nothing."""
    return input_format.partition(":")[2] if input_format and is_asked_for(input_format) else ""


def is_csv(log: Log, asked_for: bool) -> bool:
    header = log.head[0][:4096].decode(errors="replace") if log.head else ""
    if not header.strip() or header.lstrip("\ufeff \t").startswith(("{", "[")):
        return False
    return asked_for or bool(CSV_NAME.search(log.path) or _CSV_HEADER.fullmatch(header))


def is_in_memory(value: Any) -> bool:
    """Whether the value is a Polars or pandas frame, or an Arrow table."""
    kinds = (("polars", "DataFrame"), ("pandas", "DataFrame"), ("pyarrow", "Table"), ("pyarrow", "RecordBatch"))
    return any(isinstance(value, getattr(sys.modules.get(module), name, ())) for module, name in kinds)
