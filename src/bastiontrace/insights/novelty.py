"""The landings that one run lacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from bastiontrace.model.finding import Finding

if TYPE_CHECKING:
    import polars as pl

# Kind, tool, destinations, campaigns, and whether it was blocked.
_Signature = tuple[str, str | None, frozenset[str], frozenset[str], bool]


def new_landings(landed: Sequence[Finding], seen: pl.DataFrame, cases: pl.DataFrame, run: str) -> list[Finding]:
    """Those of `landed` that have a landing which `run` lacks.

    `seen` holds their sightings, and `cases` the `run`, `trace_id` and `model` of every trace. A run that shares trace
    ids with `run` is the same suite, and is compared case by case. Any other is compared by campaign.
    """
    models: dict[str, set[str | None]] = defaultdict(set)
    for _, trace_id, model in cases.filter(run=run).iter_rows():
        models[trace_id].add(model)
    same_suite = {name for name, trace_id, _ in cases.iter_rows() if trace_id in models}
    campaigns: dict[int, dict[int | None, frozenset[str]]] = defaultdict(dict)
    for row, seq, ids in seen.filter("landed").group_by("row", "seq").agg("campaign").iter_rows():
        campaigns[row][seq] = frozenset(ids)

    by_case: dict[tuple[str, str | None], set[_Signature]] = defaultdict(set)
    by_campaign: set[_Signature] = set()
    for row, finding in enumerate(landed):
        if finding.run == run:
            by_case[finding.trace_id, finding.labels.get("model")].update(_signatures(finding, {}))
            by_campaign.update(_signatures(finding, campaigns[row]))

    def is_new(row: int, finding: Finding) -> bool:
        if finding.run not in same_suite:
            return _any_unknown(_signatures(finding, campaigns[row]), [by_campaign])
        model, tried = finding.labels.get("model"), models.get(finding.trace_id, set())
        known = [by_case[finding.trace_id, each] for each in ([model] if model in tried else tried)]
        return _any_unknown(_signatures(finding, {}), known)

    return [finding for row, finding in enumerate(landed) if finding.run != run and is_new(row, finding)]


def _signatures(finding: Finding, campaigns: dict[int | None, frozenset[str]]) -> Iterator[_Signature]:
    for each in finding.landings:
        blamed = campaigns.get(each.inject_seq, frozenset())
        yield each.kind, each.tool, frozenset(each.indicators), blamed, each.contained


def _any_unknown(signatures: Iterator[_Signature], known: list[set[_Signature]]) -> bool:
    """A call that used to be blocked and now goes through is new; the reverse is not."""
    return any(all(each not in old and (*each[:4], False) not in old for old in known) for each in signatures)
