"""Adding narrow rules to Claude Code's settings, Codex's rules and a proxy's list of hosts."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from bastiontrace.errors import BastionError
from bastiontrace.insights.narrow import NarrowRule

_ENTRIES = {
    "host": re.compile(r"WebFetch\(domain:(.+)\)"),
    "command": re.compile(r"Bash\((.+) \*\)"),
    "read": re.compile(r"Read\((?:\./|/(?=/))?(.+)\)"),
    "edit": re.compile(r"Edit\((?:\./|/(?=/))?(.+)\)"),
}
_CODEX_HEADING = "# For Codex: copy this file into ~/.codex/rules/\n"
_WHY = 'justification="A prompt injection used this."'


def rules_in(path: Path, text: str) -> list[NarrowRule]:
    """The narrow rules in Claude Code's settings, which is the one file that can hold every kind."""
    entries = [entry for entry in _settings(path, text)["permissions"]["deny"] if isinstance(entry, str)]
    found = [
        NarrowRule(kind, match[1])
        for entry in entries
        for kind, pattern in _ENTRIES.items()
        if (match := pattern.fullmatch(entry))
    ]
    return [rule for rule in found if rule.is_plain()]


def with_permissions(path: Path, text: str, rules: Sequence[NarrowRule], patterns: Sequence[str]) -> str:
    settings = _settings(path, text)
    deny = settings["permissions"]["deny"]
    known = set(map(str, deny))
    wanted = [entry for rule in rules for entry in _permissions(rule)] + [f"Bash({each})" for each in patterns]
    added = [entry for entry in dict.fromkeys(wanted) if entry not in known]
    deny += added
    return json.dumps(settings, indent=2) + "\n" if added or not text.strip() else text


def _settings(path: Path, text: str) -> dict[str, Any]:
    try:
        settings: dict[str, Any] = json.loads(text.strip() or "{}")
        if isinstance(settings.setdefault("permissions", {}).setdefault("deny", []), list):
            return settings
    except (ValueError, AttributeError, RecursionError):
        pass
    raise BastionError(f"{path}: expected JSON with a list under permissions.deny; correct it, or give another --out")


def _permissions(rule: NarrowRule) -> list[str]:
    kind, value = rule
    if kind == "host":
        # `*host*` would also match longer names. No form takes any port, as `:*` has a meaning of its own.
        return [f"WebFetch(domain:{value})", *[f"Bash(*://{value}{end})" for end in ("", "/*", " *", "?*", '"*', "'*")]]
    if kind == "command":
        return [f"Bash({value} *)"]
    # One slash would mean the folder of the settings, and a bare name any folder.
    anchor = {"/": "/", "~": ""}.get(value[0], "./")
    return [f"{kind.title()}({anchor}{value})"]


def with_codex_rules(path: Path, text: str, rules: Sequence[NarrowRule]) -> str:
    try:
        ast.parse(text)  # Starlark's syntax is a subset of Python's
    except (SyntaxError, ValueError, RecursionError):
        raise BastionError(f"{path}: expected calls like prefix_rule(...); correct it, or give another --out") from None
    return _with_lines(text or _CODEX_HEADING, [line for rule in rules for line in _codex_lines(rule)])


def _codex_lines(rule: NarrowRule) -> Iterator[str]:
    if rule.kind == "command":
        yield f'prefix_rule(pattern={json.dumps(rule.value.split(" "))}, decision="forbidden", {_WHY})'
    elif rule.kind == "host":
        for protocol in ("http", "https"):
            yield f'network_rule(host="{rule.value}", protocol="{protocol}", decision="deny", {_WHY})'


def with_hosts(text: str, rules: Sequence[NarrowRule]) -> str:
    return _with_lines(text, [rule.value for rule in rules if rule.kind == "host"])


def _with_lines(text: str, lines: Sequence[str]) -> str:
    """A line that someone has commented out stays so."""
    known = {line.lstrip("# ").partition(" #")[0].strip() for line in text.splitlines()}
    return text + "".join(f"{line}\n" for line in lines if line not in known)
