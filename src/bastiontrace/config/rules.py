"""Rules as data: the built-in pack and the user's files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from bastiontrace.config import yamlfile
from bastiontrace.errors import BastionError

Text = Annotated[str, Meta(pattern=r"\S")]
Severity = Literal["low", "medium", "high", "critical"]

# A passage whose rules weigh this much together is an injection.
DECISIVE = 4
# A passage grows around a rule of at least this weight; lighter ones only add to it.
ANCHOR = 2


class Rule(Struct, frozen=True, cache_hash=True, omit_defaults=True, forbid_unknown_fields=True):
    """`patterns` are regular expressions and `literals` plain text; docs/rules.md says what they are matched on."""

    id: Text
    category: Text
    severity: Severity = "high"
    weight: Annotated[int, Meta(ge=-9, le=9)] = DECISIVE
    ordinary: bool = False  # everyday mail and to-do lists have such wording too
    description: str = ""
    patterns: tuple[Text, ...] = ()
    keep_case: bool = False
    literals: tuple[Text, ...] = ()
    must_match: tuple[str, ...] = ()
    must_not_match: tuple[str, ...] = ()


class _Signature(Struct):
    """A row of the `injections.jsonl` that `harden` writes."""

    text: Text
    label: str = "malicious"
    category: Text = "signature"


@cache
def builtin_rules() -> tuple[Rule, ...]:
    return _load_files(sorted(Path(__file__).with_name("rulepack").glob("*.yaml")), ())


def load_rules(paths: Sequence[Path]) -> tuple[Rule, ...]:
    """The built-in rules and those in `paths`. Every mistake is reported at once."""
    return _load_files(paths, builtin_rules()) if paths else builtin_rules()


def _load_files(paths: Sequence[Path], loaded: Sequence[Rule]) -> tuple[Rule, ...]:
    rules, problems = list(loaded), []
    for path in paths:
        for rule in _signature_rules(path) if path.suffix.lower() == ".jsonl" else _yaml_rules(path):
            if isinstance(rule, Rule):
                rules.append(rule)
            else:
                problems.append(rule)
    counts = Counter(rule.id for rule in rules)
    problems += [
        f"rule id {id!r} is used {count} times; give each its own" for id, count in counts.items() if count > 1
    ]
    if problems:
        raise BastionError("\n".join(problems))
    return tuple(rules)


def _yaml_rules(path: Path) -> Iterator[Rule | str]:
    document = yamlfile.load(path)
    entries: Any = document.get("rules") if isinstance(document, dict) and len(document) == 1 else document
    if not isinstance(entries, list):
        yield f"{path}: expected a list of rules under the one key `rules`; see docs/rules.md"
        return
    for number, entry in enumerate(entries, 1):
        name = entry.get("id", number) if isinstance(entry, dict) else number
        try:
            rule = msgspec.convert(entry, Rule, strict=False)
        except msgspec.ValidationError as error:
            yield f"{path}: rule {name!r}: {error}; a rule has these keys: {', '.join(Rule.__struct_fields__)}"
        else:
            yield rule if rule.patterns or rule.literals else f"{path}: rule {name!r} needs `patterns` or `literals`"


def _signature_rules(path: Path) -> Iterator[Rule | str]:
    by_category: dict[str, list[str]] = {}
    for number, line in enumerate(yamlfile.read_bytes(path).decode("utf-8-sig", "replace").split("\n"), 1):
        try:
            row = msgspec.json.decode(line, type=_Signature) if line.strip() else None
        except (msgspec.DecodeError, RecursionError) as error:
            yield f'{path}, line {number}: {error}; each line must be like {{"text": "...", "category": "..."}}'
        else:
            if row and row.label == "malicious":
                by_category.setdefault(row.category, []).append(row.text)
    for category, texts in by_category.items():
        yield Rule(f"{path.parent.name}/{path.stem}:{category}".lstrip("/"), category, literals=tuple(texts))
