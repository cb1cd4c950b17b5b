"""The rules in secret_patterns.yaml, and the regular expressions that they make."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from bastiontrace.config import yamlfile

FILE = Path(__file__).with_name("secret_patterns.yaml")
# What stands in a secret's place: its name or kind, and its fingerprint.
MARK = r"\[secret [A-Za-z0-9_.-]+ #[0-9a-f]{2,4}\]"


class SecretRule(Struct, frozen=True, forbid_unknown_fields=True):
    """Each pattern has a group `value`, and may have a group `name`. `unless` is matched on the whole value."""

    id: str
    patterns: tuple[str, ...]
    must_match: tuple[str, ...]
    must_not_match: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    sign: str = ""  # occurs in every match, and is quicker to seek


class _File(Struct, frozen=True, forbid_unknown_fields=True):
    parts: dict[str, str]
    other_names: tuple[str, ...]
    placeholders: tuple[str, ...]
    headings: str
    columns: str
    translations: dict[str, str]
    rules: tuple[SecretRule, ...]


class Patterns(Struct, frozen=True):
    rules: tuple[SecretRule, ...]
    each: list[tuple[str, str]]  # every pattern, after its rule's id
    sign: str  # occurs in every text that any of them matches
    other_names: str
    harmless: str  # matched on a rule's id, a space and the value
    headings: str
    columns: str
    translations: dict[str, str]
    prose: str  # a word that sentences and code have, and passwords seldom


@cache
def secret_patterns() -> Patterns:
    file = msgspec.convert(yamlfile.load(FILE), _File)

    def expanded(pattern: str) -> str:
        return re.sub(r"\{\{(\w+)\}\}", lambda part: expanded(file.parts[part[1]]), pattern)

    harmless = [("[a-z-]+", file.placeholders), *((rule.id, rule.unless) for rule in file.rules if rule.unless)]
    signs = (sign for rule in file.rules for sign in ([rule.sign] if rule.sign else rule.patterns))
    return Patterns(
        file.rules,
        [(rule.id, expanded(pattern)) for rule in file.rules for pattern in rule.patterns],
        expanded("|".join(dict.fromkeys(signs))),
        expanded("|".join(file.other_names)),
        "^(?:" + "|".join(f"{kind} (?:{expanded('|'.join(values))})" for kind, values in harmless) + ")$",
        expanded(file.headings),
        file.columns,
        file.translations,
        file.parts["prose"],
    )
