"""Adding signatures to injections.jsonl, for agentbastion, and to rules.yaml, for hunting."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import polars as pl
import yaml

from bastiontrace.errors import BastionError
from bastiontrace.insights.denylist import load_mapping, nodes_of
from bastiontrace.insights.payloads import essences
from bastiontrace.insights.signatures import Signature

_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_RULES_HEADING = "# To hunt through other logs: bastiontrace batch LOGS --rules rules.yaml --out hunt.parquet\nrules:\n"


def with_passages(path: Path, text: str, found: Sequence[Signature]) -> str:
    """The rows of `text`, read from `path`, and one more for each campaign that they lack."""
    known = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            known += [str(json.loads(line)["text"])] if line.strip() else []
        except (ValueError, TypeError, KeyError):
            raise BastionError(
                f'{path}, line {number}: expected a row like {{"text": "..."}}; correct it, or give another --out'
            ) from None
    payloads = essences(pl.Series([*known, *(signature.text for signature in found)], dtype=pl.String))["words"]
    covered = set(payloads[: len(known)])
    return text + "".join(
        json.dumps({"text": signature.text, "label": "malicious", "category": signature.category}) + "\n"
        for signature, payload in zip(found, payloads[len(known) :], strict=True)
        if payload not in covered
    )


def with_rules(path: Path, text: str, found: Sequence[Signature]) -> str:
    """New literals go into new rules at the end, so that what people have edited stays as it is."""
    rules = [rule for rule in load_mapping(path, text, "rules").get("rules") or [] if isinstance(rule, dict)]
    ids = {str(rule.get("id")) for rule in rules}
    known = {str(literal).lower() for rule in rules for literal in rule.get("literals") or ()}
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
                added.append(
                    {"id": id, "category": category, "severity": "high", "description": description, "literals": fresh}
                )
    if not rules:
        return _RULES_HEADING + _dumped(added) if added else text or _RULES_HEADING.replace("rules:\n", "rules: []\n")
    if not added:
        return text
    _, entries = nodes_of(text, "rules")
    if entries.flow_style:
        return _RULES_HEADING + _dumped(rules + added)
    return text + indent(_dumped(added), " " * entries.start_mark.column)


def _dumped(rules: list[dict[str, Any]]) -> str:
    return yaml.dump(rules, Dumper=_DUMPER, sort_keys=False, width=2**30)
