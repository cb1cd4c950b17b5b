"""A frame as a terminal table, CSV or JSON. In each, trace text stays text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from bastiontrace.errors import BastionError
from bastiontrace.render.terminal import printable

if TYPE_CHECKING:
    import polars as pl

_BAR_WIDTH = 20
_EIGHTHS = " ▏▎▍▌▋▊▉"
# A spreadsheet runs a cell that starts like this. A signed number is no formula.
_FORMULA = re.compile(r"(?![+-]\d+(?:\.\d+)?\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r])")
# What a terminal would obey, if the output reached one.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# Some readers of lines also split at these two.
_CONTROL_OR_BREAK = re.compile(_CONTROL.pattern[:-1] + r"\u2028\u2029]")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    JSONL = "jsonl"


def to_data(frame: pl.DataFrame, format: Format) -> str:
    """The whole frame, in the format asked for."""
    for column in frame:
        if not _fits_calendar(column):
            raise BastionError(f"{column.name!r} holds a date outside the years 1 to 9999; cast it to VARCHAR")
    if format is Format.JSON:
        return to_json(frame.to_dicts())
    if format is Format.JSONL:
        return "".join(json_lines(frame.iter_rows(named=True)))
    return to_csv(frame) if format is Format.CSV else to_table(frame)


def _fits_calendar(column: pl.Series) -> bool:
    """SQL has dates, such as infinity, that make Polars panic when it hands them to Python."""
    import polars as pl

    if column.dtype == pl.Struct:
        return all(map(_fits_calendar, column.struct.unnest()))
    if column.dtype == pl.Map:
        return _fits_calendar(column.map.entries())
    if column.dtype in (pl.List, pl.Array):
        return _fits_calendar(column.explode())
    return column.dtype not in (pl.Date, pl.Datetime) or column.cast(pl.Date).is_between(date.min, date.max).all()


def to_json(data: Any) -> str:
    """Plain data as JSON, with null for numbers that JSON lacks."""
    return _CONTROL.sub(_json_escape, _json(data, indent=2)) + "\n"


def json_lines(items: Iterable[Any]) -> Iterator[str]:
    """A line of JSON for each item."""
    return (_CONTROL_OR_BREAK.sub(_json_escape, _json(item, indent=-1)) + "\n" for item in items)


def _json_escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def json_array(items: Iterable[Any]) -> Iterator[str]:
    """What `to_json` makes of a list, an item at a time."""
    opening = "["
    for item in items:
        yield opening + to_json([item]).removeprefix("[").removesuffix("\n]\n")
        opening = ","
    yield "[]\n" if opening == "[" else "\n]\n"


def to_csv(frame: pl.DataFrame) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_csv_cell, frame.columns))
    writer.writerows(map(_csv_cell, row) for row in frame.iter_rows())
    return out.getvalue()


def _csv_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else _CONTROL.sub(lambda match: printable(match[0]), _text(value))
    return "'" * bool(_FORMULA.match(value)) + _CONTROL.sub(lambda match: printable(match[0]), value)


def to_table(frame: pl.DataFrame, *, percent: Collection[str] = (), bar: str | None = None) -> str:
    """Aligned columns. Those in `percent` hold fractions, and the fractions in `bar` are also drawn, last."""
    columns = [
        _aligned([printable(column.name), *(_cell(value, column.name in percent) for value in column.to_list())], right)
        for column in frame
        for right in [column.dtype.is_numeric()]
    ]
    for column in columns:
        column.insert(1, "-" * _width(column[0]))
    if bar:
        columns.append(["", "", *map(_bar, frame[bar])])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def percentage(fraction: float | None) -> str:
    """One decimal place, but never 0% for something that happened nor 100% for something that sometimes did not."""
    if fraction is None:
        return "-"
    return "<0.1%" if 0 < fraction < 0.0005 else ">99.9%" if 0.9995 <= fraction < 1 else f"{fraction:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def listed(names: Sequence[str], most: int) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + (f" (+{len(names) - most:,} more)" if len(names) > most else "")


def _cell(value: Any, is_fraction: bool) -> str:
    if is_fraction or value is None:
        return percentage(value)
    return f"{value:.4g}" if isinstance(value, float) and abs(value) < 1000 else printable(_text(value))


def _text(value: Any) -> str:
    return _json(value, indent=0) if isinstance(value, list | dict | bool) else str(value)


def _json(data: Any, indent: int) -> str:
    import msgspec

    return msgspec.json.format(
        msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode(data), indent=indent
    ).decode()


def _aligned(cells: Iterable[str], right: bool) -> list[str]:
    measured = [(cell, _width(cell)) for cell in cells]
    widest = max(width for _, width in measured)
    return [" " * (widest - width) + cell if right else cell + " " * (widest - width) for cell, width in measured]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _bar(fraction: float | None) -> str:
    full, rest = divmod(max(round(fraction * _BAR_WIDTH * 8), 1), 8) if fraction else (0, 0)
    return "█" * full + _EIGHTHS[rest]
