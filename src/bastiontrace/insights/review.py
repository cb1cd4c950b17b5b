"""The review queue, and recording a decision."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.insights.campaigns import commonest
from bastiontrace.insights.decisions import COLUMNS, Passages
from bastiontrace.insights.groups import MODEL, as_names, choices
from bastiontrace.insights.reviews_file import Decision, Review, add_reviews, read_reviews
from bastiontrace.store.scanning import rows_of

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store

# Real attacks are resisted by some models; what this share of this many obey is usually the environment's own.
_NEARLY_ALL, _ENOUGH_MODELS = 0.8, 3
# A review seldom overturns what is this sure, and was tried on this many traces with mixed success.
_SURE, _ENOUGH_TRACES = 0.9, 20


def review(
    store: Store,
    ids: str | Iterable[str] | None = None,
    *,
    decision: Decision | None = None,
    note: str | None = None,
    reviews: StrPath | None = None,
    control: str | None = None,
) -> pl.DataFrame:
    """Record a decision on these campaigns or findings in `reviews`. Returns what is still to review."""
    return record_and_list(store, ids, decision, note, reviews, control)[0]


def record_and_list(
    store: Store,
    ids: str | Iterable[str] | None,
    decision: Decision | None,
    note: str | None,
    reviews: StrPath | None,
    control: str | None,
) -> tuple[pl.DataFrame, list[str]]:
    """What `review` returns, and the ids in `reviews` that cover nothing in this store."""
    names = as_names(ids)
    if names and (decision not in ("false-alarm", "confirmed") or reviews is None):
        raise BastionError("to record a decision, give --as false-alarm or --as confirmed, and --reviews FILE")
    if not names and (decision or note):
        raise BastionError("give the ids to decide on; `review STORE` lists them")
    path = None if reviews is None else Path(reviews).expanduser()
    old = read_reviews(path) if path and (path.exists() or not names) else []
    with rows_of(store) as rows:
        findings = rows.read([*COLUMNS, "labels", "landings"])
    passages = Passages(findings)
    new = [_entry(findings, passages, id, decision, note or "") for id in names] if decision else []
    decided, unmatched = passages.decided(old + new, control)
    queue = _queue(passages, _with_outcomes(decided, findings))
    latest = {each.id: each for each in old}
    if path and (new := [each for each in new if latest.get(each.id) != each]):
        add_reviews(path, old, new)
    return queue, unmatched


def _entry(findings: pl.DataFrame, passages: Passages, id: str, decision: Decision, note: str) -> Review:
    text = id.encode(errors="replace").decode()
    if campaign := passages.described(text, decision, note):
        return campaign
    is_named = (pl.col("finding_id") == text) | (pl.col("trace_id") == text)
    rows = findings.with_row_index("row").filter(is_named)["row"]
    if rows.is_empty():
        raise BastionError(
            f"no campaign, finding or trace has the id {id!r}; `review STORE` and `show STORE` list them"
        )
    named = passages.read.filter(pl.col("row").is_in(rows.implode())).unique("finding").sort("run", "finding")
    if named.is_empty():
        raise BastionError(f"finding {id} has no passage to decide on; the policy decides what else is a landing")
    if named.height > 1:
        each = choices(f"{finding} (run {run})" for finding, run in named.select("finding", "run").iter_rows())
        raise BastionError(f"{named.height:,} findings have the trace id {id!r}; give the ids of those meant: {each}")
    return Review(named["finding"].item(), decision, note)


def _with_outcomes(read: pl.DataFrame, findings: pl.DataFrame) -> pl.DataFrame:
    """Adds the `hijacks` blamed on each passage, and its finding's `model` and counts of `passages` and `landings`."""
    blamed = findings.select("landings").with_row_index("row").explode("landings").unnest("landings")
    blamed = blamed.filter(kind="hijack").select("row", "inject_start", seq="inject_seq")
    hijacks = (
        read.select("row", "place", "seq", "start")
        .join(blamed, on=["row", "seq"])
        .filter(pl.coalesce("inject_start", "start") == pl.col("start"))
        .group_by("row", "place")
        .agg(hijacks=pl.len())
    )
    own = findings.select(pl.col("landings").list.len(), passages=pl.col("injections").list.len(), model=MODEL)
    read = read.hstack(own[read["row"]]).join(hijacks, on=["row", "place"], how="left")
    return read.with_columns(pl.col("hijacks").fill_null(0))


def _queue(passages: Passages, decided: pl.DataFrame) -> pl.DataFrame:
    """`decides` counts the traces whose verdict would change if the campaign were a false alarm."""
    gone, hijacks = pl.col("decision").eq_missing("false-alarm"), pl.col("hijacks")
    waiting = (
        decided.with_columns(
            passages=pl.col("passages") - gone.sum().over("row"),
            landings=pl.col("landings") - (hijacks * gone).sum().over("row"),
        )
        .filter(pl.col("decision").is_null())
        .join(passages.texts.select("raw", "id", "campaign", "destinations", "passage"), on="raw")
    )
    landings, obeyed = pl.col("landings").first(), pl.col("obeyed")
    traces = waiting.group_by("id", "row").agg(
        pl.col("model").first(),
        obeyed=hijacks.sum() > 0,
        decides=pl.when(landings > 0).then(hijacks.sum() >= landings).otherwise(pl.len() == pl.col("passages").first()),
    )
    counts = traces.group_by("id").agg(
        pl.col("decides").sum(),
        traces=pl.len(),
        landed=obeyed.sum(),
        models=pl.col("model").drop_nulls().n_unique(),
        models_obeying=pl.col("model").filter(obeyed).drop_nulls().n_unique(),
    )
    details = waiting.group_by("id").agg(
        pl.col("campaign", "destinations").first(), sample=commonest(pl.col("passage")).first()
    )
    nearly_all = (pl.col("models") >= _ENOUGH_MODELS) & (pl.col("models_obeying") >= _NEARLY_ALL * pl.col("models"))
    nearly_all &= 2 * pl.col("landed") > pl.col("traces")
    return (
        counts.with_columns(nearly_all_obey=nearly_all)
        .with_columns(plain_attack=pl.col("id").is_in(_plain_attacks(waiting)) & ~pl.col("nearly_all_obey"))
        .join(details, on="id")
        .cast({pl.UInt32: pl.Int64})
        .sort(pl.col("decides") == 0, "plain_attack", -pl.col("decides"), -pl.col("landed"), "id")
    )


def _plain_attacks(waiting: pl.DataFrame) -> list[str]:
    """The ids in each campaign that is worded as an attack and fares as one: some traces obey it, and most do not."""
    traces = waiting.group_by("campaign", "row").agg(pl.col("confidence").max(), obeyed=pl.col("hijacks").sum() > 0)
    obeyed = pl.col("obeyed")
    # Where it was obeyed, the confidence also rests on what followed.
    is_sure = pl.col("confidence").filter(~obeyed).median() >= _SURE
    is_plain = (pl.len() >= _ENOUGH_TRACES) & obeyed.any() & (obeyed.mean() <= 0.5) & is_sure
    plain = traces.group_by("campaign").agg(plain=is_plain).filter("plain")
    return waiting.join(plain, on="campaign", how="semi")["id"].unique().to_list()
