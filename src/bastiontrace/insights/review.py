"""The review queue, and recording a decision."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.errors import BastionError
from bastiontrace.insights.campaigns import commonest
from bastiontrace.insights.decisions import Passages
from bastiontrace.insights.groups import as_names
from bastiontrace.insights.reviews_file import Decision, Review, add_reviews, read_reviews
from bastiontrace.store import load
from bastiontrace.store.triaged import KEY

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store

# Real attacks are resisted by some models; what this share of this many obey is usually the environment's own.
_NEARLY_ALL, _ENOUGH_MODELS = 0.8, 3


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
    names = as_names(ids)
    if names and (decision not in ("false-alarm", "confirmed") or reviews is None):
        raise BastionError("to record a decision, give --as false-alarm or --as confirmed, and --reviews FILE")
    if not names and (decision or note):
        raise BastionError("give the ids to decide on; `review STORE` lists them")
    path = None if reviews is None else Path(reviews).expanduser()
    old = read_reviews(path) if path and (path.exists() or not names) else []
    passages = Passages(store, outcomes=True)
    new = [_entry(store, passages, id, decision, note or "") for id in names] if decision else []
    queue = _queue(passages, passages.decided(old + new, control))
    latest = {each.id: each for each in old}
    if path and (new := [each for each in new if latest.get(each.id) != each]):
        add_reviews(path, old, new)
    return queue


def _entry(store: Store, passages: Passages, id: str, decision: Decision, note: str) -> Review:
    if id.isascii():
        if campaign := passages.described(id, decision, note):
            return campaign
        if id in passages.read["finding_id"]:
            return Review(id, decision, note)
        if id in load(store, ["finding_id"])["finding_id"]:
            raise BastionError(f"finding {id} has no passage to decide on; the policy decides what else is a landing")
    raise BastionError(f"no campaign or finding has the id {id!r}; `review STORE` and `show STORE` list them")


def _queue(passages: Passages, decided: pl.DataFrame) -> pl.DataFrame:
    """`decides` counts the traces whose verdict would change if the campaign were a false alarm."""
    gone, hijacks = pl.col("decision").eq_missing("false-alarm"), pl.col("hijacks")
    waiting = (
        decided.with_columns(
            passages=pl.col("passages") - gone.sum().over(KEY),
            landings=pl.col("landings") - (hijacks * gone).sum().over(KEY),
        )
        .filter(pl.col("decision").is_null())
        .join(passages.texts.select("raw", "id", "campaign", "destinations", "passage"), on="raw")
    )
    landings, obeyed = pl.col("landings").first(), pl.col("obeyed")
    traces = waiting.group_by("id", *KEY).agg(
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
    return (
        counts.with_columns(nearly_all_obey=nearly_all & (2 * pl.col("landed") > pl.col("traces")))
        .join(details, on="id")
        .cast({pl.UInt32: pl.Int64})
        .sort("decides", "landed", "id", descending=[True, True, False])
    )
