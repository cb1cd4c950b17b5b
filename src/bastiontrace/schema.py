"""The Polars schema of the findings, derived from the classes in `finding`."""

from datetime import datetime
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import polars as pl

from bastiontrace.finding import Finding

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
