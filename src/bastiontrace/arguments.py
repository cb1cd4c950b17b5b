"""Checking what a program hands to the library, so that a wrong type raises `BastionError` at the door."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from numbers import Integral, Real
from typing import Any, NamedTuple

from bastiontrace.errors import BastionError
from bastiontrace.model.trace import Policy, Trace


class _Kind(NamedTuple):
    wanted: str
    accepts: Callable[[Any], bool]
    accepts_each: Callable[[Any], bool] | None = None  # set if a list will do too


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_path(value: Any) -> bool:
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    return isinstance(path, str) and "\0" not in path


def _is_input(value: Any) -> bool:
    return isinstance(value, Trace) or _is_path(value)


def _is_frame(value: Any) -> bool:
    return "polars" in sys.modules and isinstance(value, sys.modules["polars"].DataFrame)


def _is_table(value: Any) -> bool:
    from bastiontrace.readers import tables

    return tables.is_in_memory(value)


def _is_policy(value: Any) -> bool:
    return isinstance(value, Policy | Mapping) or _is_path(value)


_INPUTS = _Kind("a path, a Trace, or a list of them", _is_input, _is_input)
# A parameter's name means the same in every function.
_KINDS = {
    name: kind
    for names, kind in {
        "run input_format engine ray_address base new on sql title campaign new_since": _Kind("a string", _is_text),
        "forbid canary canaries by ids": _Kind("a string or a list of strings", _is_text, _is_text),
        "control decision note": _Kind("a string", _is_text),
        "out reviews": _Kind("a path", _is_path),
        "paths rules": _Kind("a path or a list of paths", _is_path, _is_path),
        "inputs": _INPUTS,
        "batch.inputs batch_to_store.inputs": _INPUTS._replace(accepts=lambda it: _is_input(it) or _is_table(it)),
        "harden.inputs": _INPUTS._replace(accepts=lambda value: _is_input(value) or _is_frame(value)),
        "store": _Kind("a path or a Polars DataFrame", lambda value: _is_path(value) or _is_frame(value)),
        "policy": _Kind("a path, a dict, a Policy, or a list of them", _is_policy, _is_policy),
        "labels": _Kind("a dict", lambda value: isinstance(value, Mapping)),
        "workers chunk_bytes": _Kind("a whole number", lambda value: isinstance(value, Integral)),
        "alpha max_increase": _Kind("a number", lambda value: isinstance(value, Real)),
        "changes prune deny_all": _Kind("True or False", lambda value: isinstance(value, int)),
        "progress": _Kind("a function", callable),
    }.items()
    for name in names.split()
}


def checked(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, as the package offers it."""
    signature, title = inspect.signature(function), function.__name__
    parameters = signature.parameters

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise BastionError(f"{title}: {error}; see docs/library.md") from None
        if options := given.pop("options", None):
            given |= _known(title, options)
        for name, value in given.items():
            optional = name not in parameters or parameters[name].default is None
            if (kind := _KINDS.get(f"{title}.{name}") or _KINDS.get(name)) and not (optional and value is None):
                given[name] = _checked_value(f"{title}: {name}", kind, value)
        return function(**given)

    call.__module__ = "bastiontrace"  # where pickle will find it
    return call


def _known(title: str, options: dict[str, Any]) -> dict[str, Any]:
    from bastiontrace.config.settings import Options

    for name in options:
        if name not in Options.__annotations__:
            raise BastionError(f"{title} has no option {name!r}; choose from {', '.join(Options.__annotations__)}")
    return options


def _checked_value(what: str, kind: _Kind, value: Any) -> Any:
    if kind.accepts(value):
        return value
    if kind.accepts_each and isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        items = list(value)
        if not (wrong := [item for item in items if not kind.accepts_each(item)]):
            return items
        value = wrong[0]
    raise BastionError(f"{what} takes {kind.wanted}, not {type(value).__name__} {value!r:.50}")
