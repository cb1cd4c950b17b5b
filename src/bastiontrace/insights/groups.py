"""What findings can be grouped by: columns, labels and a few shorthands."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.model.schema import FINDINGS
from bastiontrace.store.selecting import Connection, select

LABEL_PREFIX = "labels."
PERIODS = {
    "day": "strftime(started_at, '%Y-%m-%d')",
    "week": "strftime(started_at, '%G-W%V')",
    "month": "strftime(started_at, '%Y-%m')",
}
_SHORTHANDS = {"tool": "inject_tool", "category": "inject_category", "rule": "inject_rule", **PERIODS}
_COLUMNS = {name: f'"{name}"' for name, dtype in FINDINGS.items() if not dtype.is_nested()} | {
    # A trace counts once under each of its values, and under null if it has none.
    name: f"unnest(CASE WHEN len({name}) > 0 THEN list_distinct({name}) ELSE [NULL] END)"
    for name in ("tools_called", "indicators", "agents_reached", "impact")
}
_MOST_CHOICES = 80
MODEL = pl.col("labels").map.get("model")


class Grouped(NamedTuple):
    """A relation of the findings with one more column for each group, and the values that its SQL needs bound."""

    sql: str
    keys: list[str]
    parameters: dict[str, str]


def grouped(connection: Connection, names: Sequence[str], labels: Sequence[str] | None = None) -> Grouped:
    """A name is a column if there is one, else a label, else a shorthand; `labels.NAME` is always a label.

    `labels` are the store's label names, if they are known already.
    """
    if labels is None:
        labels = label_names(connection) if any(name not in _COLUMNS for name in names) else []
    sql, keys, parameters = "findings", [f"group_{number}" for number in range(len(names))], {}
    for key, name in zip(keys, names, strict=True):
        label = name if name in labels else name.removeprefix(LABEL_PREFIX)
        if name in _COLUMNS:
            value = _COLUMNS[name]
        elif label in labels:
            value, parameters[key] = f"labels[${key}]", label
        elif name in _SHORTHANDS:
            value = _SHORTHANDS[name]
        else:
            raise BastionError(
                f"no column or label {name!r}; labels: {choices(labels)}; "
                f"shorthands: {choices(_SHORTHANDS)}; columns: {choices(_COLUMNS)}"
            )
        sql = f"(SELECT *, {value} AS {key} FROM {sql})"
    return Grouped(sql, keys, parameters)


def columns_for(names: Iterable[str]) -> list[str]:
    """The columns that grouping by these names may read."""
    plain = [_SHORTHANDS.get(name, name) for name in names]
    return ["labels", "started_at", *(name for name in plain if name in _COLUMNS)]


def label_names(connection: Connection) -> list[str]:
    names = select(connection, "SELECT DISTINCT unnest(map_keys(labels)) AS name FROM findings ORDER BY name")
    return names["name"].to_list()


def named(frame: pl.DataFrame, keys: Sequence[str], names: Sequence[str]) -> pl.DataFrame:
    """The frame with its group columns called as the user called them, or `by_NAME` where that is taken."""
    for key, name in zip(keys, names, strict=True):
        while name in frame.columns and name != key:
            name = f"by_{name}"
        frame = frame.rename({key: name})
    return frame


def as_names(by: str | Iterable[str] | None) -> list[str]:
    return [by] if isinstance(by, str) else list(dict.fromkeys(by or ()))


def choices(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_CHOICES:,} more" if len(names) > _MOST_CHOICES else ""
    return ", ".join(names[:_MOST_CHOICES]) + more or "none"
