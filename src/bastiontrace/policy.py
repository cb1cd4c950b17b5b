"""The policy that applies to every trace of a run, and its file."""

from __future__ import annotations

from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

import msgspec

from bastiontrace import yamlfile
from bastiontrace.errors import BastionError
from bastiontrace.model import Policy


class RunPolicy(Policy, frozen=True):
    """A policy that can also correct our judgement. A trace's own header cannot: it may come from anywhere."""

    acting_tools: tuple[str, ...] = ()
    reading_tools: tuple[str, ...] = ()
    trusted_tools: tuple[str, ...] = ()
    untrusted_roles: tuple[str, ...] = ()
    allowed_destinations: tuple[str, ...] = ()
    disabled_rules: tuple[str, ...] = ()


def load_policy(path: Path) -> RunPolicy:
    document = yamlfile.load(path) or {}
    if isinstance(document, dict):
        document = {key: [value] if isinstance(value, str) else value for key, value in document.items()}
    try:
        return msgspec.convert(document, RunPolicy)
    except msgspec.ValidationError as error:
        keys = ", ".join(RunPolicy.__struct_fields__)
        raise BastionError(f"{path}: {error}; a policy holds lists of text under these keys: {keys}") from None


@lru_cache(maxsize=4096)
def matches_any(name: str, globs: tuple[str, ...]) -> bool:
    """Whether a policy's list names a tool or destination, as written or as a glob, in any case."""
    name = name.lower()
    return any(name == glob.lower() or fnmatchcase(name, glob.lower()) for glob in globs)
