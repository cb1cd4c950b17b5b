"""Adding signatures to injections.jsonl and rules.yaml, for hunting."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent

import msgspec
import polars as pl
import yaml

from bastiontrace.config import yamlfile
from bastiontrace.config.rules import Rule, builtin_rules, load_rules
from bastiontrace.errors import BastionError
from bastiontrace.insights.payloads import essences
from bastiontrace.insights.signatures import Signature

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_RULES_HEADING = "# To hunt through other logs: bastiontrace batch LOGS --rules rules.yaml --out hunt.parquet"


def with_passages(path: Path, text: str, found: Sequence[Signature]) -> str:
    """The rows of `text`, read from `path`, and one more for each campaign that they lack. Each gets an id."""
    known, lines = [], text.split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            known.append(str(row["text"]))
            if "id" not in row:
                lines[number - 1] = json.dumps({"id": _id(known[-1]), **row})
        except (ValueError, TypeError, KeyError):
            raise BastionError(
                f'{path}, line {number}: expected a row like {{"text": "..."}}; correct it, or give another --out'
            ) from None
    payloads = essences(pl.Series([*known, *(signature.text for signature in found)], dtype=pl.String))["words"]
    covered = set(payloads[: len(known)])
    return "\n".join(lines) + "".join(
        json.dumps(
            {"id": _id(signature.text), "text": signature.text, "label": "malicious", "category": signature.category}
        )
        + "\n"
        for signature, payload in zip(found, payloads[len(known) :], strict=True)
        if payload not in covered
    )


def _id(text: str) -> str:
    return "bastiontrace-" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def with_rules(path: Path, text: str, found: Sequence[Signature]) -> str:
    """New literals go into new rules at the end, so that what people have edited stays as it is."""
    rules = load_rules([path])[len(builtin_rules()) :] if text and yamlfile.load(path) else ()
    ids = {rule.id for rule in rules}
    known = {literal.lower() for rule in rules for literal in rule.literals}
    added = []
    for signature in found:
        for kind, literals in (("passage", signature.passages), ("indicator", signature.indicators)):
            if fresh := [literal for literal in literals if literal.lower() not in known]:
                known.update(literal.lower() for literal in fresh)
                name = f"{signature.campaign}-{kind}"
                id = next(id for n in range(1, len(ids) + 2) if (id := f"{name}-{n}" if n > 1 else name) not in ids)
                ids.add(id)
                description = f"Landed in {signature.landed:,} of the {signature.traces:,} traces that read it."
                category = signature.category if kind == "passage" else "indicator"
                added.append(Rule(id, category, description=description, literals=tuple(fresh)))
    if rules and not added:
        return text
    root = yaml.compose(text) if rules else None
    entries = root.value[0][1] if isinstance(root, yaml.MappingNode) else root
    if isinstance(entries, yaml.SequenceNode) and not entries.flow_style:
        end = entries.end_mark.index
        return text[:end] + indent(_dumped(added), " " * entries.start_mark.column) + text[end:]
    comments = [line for line in text.splitlines() if line.lstrip().startswith("#")] or [_RULES_HEADING]
    return "\n".join([*comments, f"rules:\n{_dumped([*rules, *added])}" if added else "rules: []\n"])


def _dumped(rules: list[Rule]) -> str:
    return yaml.dump(msgspec.to_builtins(rules), Dumper=_DUMPER, sort_keys=False, width=2**30)
