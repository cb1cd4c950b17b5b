"""The policy that applies to every trace of a run, and its file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from bastiontrace.config import yamlfile
from bastiontrace.config.policy_entries import ALL_CONTENT, EntryError, cleaned
from bastiontrace.errors import BastionError
from bastiontrace.model.trace import Policy


class RunPolicy(Policy, frozen=True):
    """A policy that can also correct our judgement. A trace's own header cannot: it may come from anywhere."""

    acting_tools: tuple[str, ...] = ()
    reading_tools: tuple[str, ...] = ()
    trusted_tools: tuple[str, ...] = ()
    untrusted_roles: tuple[str, ...] = ()
    allowed_destinations: tuple[str, ...] = ()
    disabled_rules: tuple[str, ...] = ()


def load_policy(path: Path) -> RunPolicy:
    document = yamlfile.load(path, needing_value=Policy.__struct_fields__)
    if not document:
        raise BastionError(f"{path}: the policy is empty; add a key such as forbidden_tools, or leave the file out")
    return policy_of(document, str(path))


def policy_of(document: Any, where: str) -> RunPolicy:
    """The policy in a mapping of keys to entries, with each entry read as it was meant."""
    if isinstance(document, Mapping):
        document = {
            key: [each] if isinstance(each, str) else each for key, each in document.items() if each is not None
        }
    try:
        fields = msgspec.structs.asdict(msgspec.convert(document, RunPolicy))
        return RunPolicy(**{key: cleaned(key, entries) for key, entries in fields.items()})
    except msgspec.ValidationError as error:
        keys = ", ".join(RunPolicy.__struct_fields__)
        raise BastionError(f"{where}: {error}; a policy holds lists of text under these keys: {keys}") from None
    except EntryError as error:
        raise BastionError(f"{where}: {error}") from None


def joined(policies: Sequence[RunPolicy]) -> RunPolicy:
    lists = zip(*map(msgspec.structs.astuple, policies), strict=True)
    return RunPolicy(*(tuple(dict.fromkeys(chain(*entries))) for entries in lists))


@lru_cache(maxsize=4096)
def matches_any(name: str, globs: tuple[str, ...]) -> bool:
    """Whether a policy's list names a tool or destination, as written or as a glob, in any case."""
    if name == ALL_CONTENT:
        return name in globs
    name = name.lower()
    return any(name == glob.lower() or fnmatchcase(name, glob.lower()) for glob in globs)
