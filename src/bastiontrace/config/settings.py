"""Everything besides a trace that decides its finding."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

import msgspec
from msgspec import Struct

from bastiontrace.config import run_names, vocabulary
from bastiontrace.config import secret_patterns as patterns
from bastiontrace.config.policy import RunPolicy, joined, load_policy, policy_of
from bastiontrace.config.rules import Rule, load_rules
from bastiontrace.config.weights import Weights, fitted_weights
from bastiontrace.errors import BastionError
from bastiontrace.model.trace import Policy, Trace

StrPath = str | os.PathLike[str]
PolicySource = Policy | StrPath | Mapping[str, str | Iterable[str]]
_ROLES = ("user", "system", "developer", "assistant", "tool")


class Options(TypedDict, total=False):
    """The keyword arguments of every library function that reads traces: those of `load_settings`."""

    policy: PolicySource | Iterable[PolicySource] | None
    forbid: str | Iterable[str] | None
    canary: str | Iterable[str] | None
    rules: StrPath | Iterable[StrPath] | None
    run: str | None
    labels: Mapping[str, str] | None
    input_format: str | None


class Settings(Struct, frozen=True):
    """Plain data, so that it can be sent to a worker."""

    policy: RunPolicy
    rules: tuple[Rule, ...]
    run: str | None = None
    labels: dict[str, str] = {}
    input_format: str | None = None
    namesakes: dict[str, str] = {}
    weights: Weights = msgspec.field(default_factory=fitted_weights)
    analysed_with: str | None = None

    def fingerprint(self) -> str:
        """A hash of the rules, those for secrets included, and the policy."""
        return hashlib.sha256(
            msgspec.json.encode((self.policy, self.rules, self.weights, vocabulary.ENTRIES))
            + patterns.FILE.read_bytes()
        ).hexdigest()

    def run_of(self, path: str | None) -> str | None:
        """The run that a file belongs to."""
        if self.run is not None or path is None or path == "-":
            return self.run
        return run_names.run_name(path, self.namesakes)

    def for_folders(self, folders: Iterable[str]) -> Settings:
        """These settings, keeping apart the runs of input folders that have the same name."""
        return self if self.run else msgspec.structs.replace(self, namesakes=run_names.namesakes(folders))

    def for_traces(self, traces: Iterable[Trace]) -> Settings:
        """The same for the folders inside the archives that these traces came from."""
        names = {(each.path or "").rpartition("/")[0]: each.archive_folder for each in traces if each.archive_folder}
        return msgspec.structs.replace(self, namesakes={**self.namesakes, **names}) if names else self


def load_settings(
    *,
    policy: PolicySource | Iterable[PolicySource] | None = None,
    forbid: str | Iterable[str] | None = None,
    canary: str | Iterable[str] | None = None,
    rules: StrPath | Iterable[StrPath] | None = None,
    run: str | None = None,
    labels: Mapping[str, str] | None = None,
    input_format: str | None = None,
) -> Settings:
    """Read and check the policy and rule files, and add `forbid` and `canary` to the policy."""
    if run is not None and not run.strip():
        raise BastionError("the run's name is empty; give a name, or leave it out")
    sources = [policy] if isinstance(policy, Policy | str | os.PathLike | Mapping) else policy or ()
    merged = joined(
        [
            *map(_policy, sources),
            policy_of({"forbidden_tools": _texts(forbid)}, "forbid"),
            policy_of({"canary_tokens": _texts(canary)}, "canary"),
        ]
    )
    if unknown := sorted({role.lower() for role in merged.untrusted_roles}.difference(_ROLES)):
        raise BastionError(f"untrusted_roles names {unknown[0]!r}; choose from {', '.join(_ROLES)}")
    loaded = load_rules([Path(path) for path in _texts(rules)])
    known = [rule.id for rule in loaded]
    if unknown := sorted(set(merged.disabled_rules).difference(known)):
        raise BastionError(f"disabled_rules names no rule {unknown[0]!r}; `bastiontrace rules list` shows the ids")
    enabled = tuple(rule for rule in loaded if rule.id not in merged.disabled_rules)
    labels = {str(key): str(value) for key, value in (labels or {}).items()}
    try:
        msgspec.json.encode((merged, run, labels))
    except UnicodeEncodeError as error:
        raise BastionError(f"{error.object!r} is not valid UTF-8; retype that name, label or token") from None
    return Settings(merged, enabled, run, labels, input_format, analysed_with=_analysed_with(merged, enabled))


@lru_cache(16)
def _analysed_with(policy: RunPolicy, rules: tuple[Rule, ...]) -> str:
    """A short fingerprint that ignores the order in which entries and rule files were given."""
    ordered = RunPolicy(*(tuple(sorted(entries)) for entries in msgspec.structs.astuple(policy)))
    return Settings(ordered, tuple(sorted(rules, key=lambda rule: rule.id))).fingerprint()[:12]


def _policy(source: PolicySource) -> RunPolicy:
    if isinstance(source, str | os.PathLike):
        return load_policy(Path(source))
    return policy_of(msgspec.structs.asdict(source) if isinstance(source, Policy) else source, "policy")


def _texts(value: StrPath | Iterable[StrPath] | None) -> tuple[str, ...]:
    return tuple(os.fspath(each) for each in ([value] if isinstance(value, str | os.PathLike) else value or ()))
