"""Reading a well-formed command line by the command's own declarations.

Typer loads Pydantic to check values, which is a fifth of a small job's time. So it is kept for help and for mistakes.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from typer.models import ArgumentInfo


def arguments_of(command: Callable[..., None], words: Sequence[str]) -> dict[str, Any] | None:
    """The keyword arguments that Typer would give the command, or None if it is for Typer to say."""
    parameters = inspect.signature(command, eval_str=True).parameters
    declared: dict[str, tuple[str, Any]] = {}  # each parameter's name and type by its flag
    positional: list[tuple[str, Any]] = []
    for name, parameter in parameters.items():
        kind, info = get_args(parameter.annotation)
        if get_origin(kind) in (Union, UnionType):
            kind = next(each for each in get_args(kind) if each is not NoneType)
        # Within `Annotated`, an option's first flag stands where its default would.
        flag = info.default if isinstance(info.default, str) else "--" + name.replace("_", "-")
        if isinstance(info, ArgumentInfo):
            positional.append((name, kind))
        else:
            declared[flag] = name, kind
    given: dict[str, Any] = {}
    remaining = iter(words)
    try:
        for word in remaining:
            flag, equals, text = word.partition("=") if word.startswith("-") and word != "-" else ("", "=", word)
            name, kind = declared[flag] if flag else positional[0]
            if not flag and get_origin(kind) is not list:
                del positional[0]
            if kind is bool and not equals:
                given[name] = True
            elif get_origin(kind) is list:
                given.setdefault(name, []).append(_value(get_args(kind)[0], text if equals else next(remaining)))
            else:
                given[name] = _value(kind, text if equals else next(remaining))
    except (LookupError, StopIteration, ValueError):
        return None
    return given if all(name in given or each.default is not each.empty for name, each in parameters.items()) else None


def _value(kind: Any, text: str) -> Any:
    if kind is str or (get_origin(kind) is Literal and text in get_args(kind)):
        return text
    if kind is Path or (isinstance(kind, type) and issubclass(kind, Enum)):
        return kind(text)
    if kind is int and text.isascii() and text.isdigit() and int(text) > 0:
        return int(text)
    raise ValueError
