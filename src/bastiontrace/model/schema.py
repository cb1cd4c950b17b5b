"""Findings as a Polars frame, whose schema is derived from the classes in `finding`."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
import polars as pl

from bastiontrace.model.finding import Finding

_SCALARS: dict[type, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    datetime: pl.Datetime("us"),
}


def columns_of(record: type) -> dict[str, pl.DataType]:
    """The column types of `Finding` or of one of the records nested in it."""
    return {name: _dtype(hint) for name, hint in record.__annotations__.items()}


def _dtype(hint: Any) -> pl.DataType:
    origin, args = get_origin(hint), get_args(hint)
    if origin in (Annotated, Union, UnionType):
        return _dtype(next(arg for arg in args if arg is not NoneType))
    if origin is Literal:
        return pl.String()
    if origin is tuple:
        return pl.List(_dtype(args[0]))
    if origin is dict:
        return pl.Map(_dtype(args[0]), _dtype(args[1]))
    return _SCALARS[hint] if hint in _SCALARS else pl.Struct(columns_of(hint))


FINDINGS = pl.Schema(columns_of(Finding))


def to_frame(findings: Sequence[Finding]) -> pl.DataFrame:
    return _records(findings, FINDINGS)


def _records(records: Sequence[msgspec.Struct], schema: pl.Schema) -> pl.DataFrame:
    if not records:
        return schema.to_frame()
    cells = list(chain.from_iterable(map(msgspec.structs.astuple, records)))
    return pl.DataFrame(
        [_column(cells[at :: len(schema)], dtype).alias(name) for at, (name, dtype) in enumerate(schema.items())]
    )


def _column(values: Sequence[Any], dtype: Any) -> pl.Series:
    """Polars takes nested Python objects ten times more slowly than flat ones, so nesting is done on its side."""
    if isinstance(dtype, pl.Struct):
        return _records(values, pl.Schema(dtype.to_schema())).to_struct()
    if isinstance(dtype, pl.Map):
        texts = pl.Series(list(map(msgspec.json.encode, values)), dtype=pl.Binary).cast(pl.String)
        distinct = texts.unique().sort()
        return distinct.str.json_decode(dtype).gather(distinct.search_sorted(texts))
    if isinstance(dtype, pl.List):
        lengths = pl.Series([None if each is None else len(each) for each in values], dtype=pl.Int64)
        return in_lists(_column(list(chain.from_iterable(filter(None, values))), dtype.inner), lengths)
    return pl.Series(values, dtype=dtype)


def in_lists(items: pl.Series, lengths: pl.Series) -> pl.Series:
    """The items as lists of these lengths. Each row gathers its own by position."""
    ends = lengths.cum_sum()
    places = pl.int_ranges(ends - lengths, ends, eager=True)
    # The expression `gather`, like `list.slice`, would be run once for each row.
    return places.list.eval(pl.element().map_batches(lambda at: items.gather(at), items.dtype, is_elementwise=True))
