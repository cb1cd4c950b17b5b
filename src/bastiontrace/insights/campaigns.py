"""Campaigns: the same payload across traces."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

from bastiontrace.detect.text import readable
from bastiontrace.errors import BastionError
from bastiontrace.insights.groups import choices
from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.payloads import campaign_ids, essences
from bastiontrace.insights.set_aside import triaged
from bastiontrace.store import load

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store
    from bastiontrace.store.scanning import Rows

# What is less likely than this to be an attack is for a person to review, and makes no rule.
CONFIDENT = 0.8
# What `sightings` needs of the findings.
COLUMNS = (
    *("run", "path", "line", "trace_id", "started_at"),
    *("trials", "landed_trials", "injections", "landings", "canaries"),
)
_FOUND = pl.col("injections").struct
# What an injection says; null for a bare canary, which is in no campaign.
ORDER = pl.when(_FOUND.field("rule") != "canary").then(pl.coalesce(_FOUND.field("decoded"), _FOUND.field("text")))


def campaigns(
    store: Store, campaign: str | None = None, *, reviews: StrPath | None = None, control: str | None = None
) -> pl.DataFrame:
    """One row a campaign, those that landed most first; or, given an id, one row for each trace that read it."""
    store = triaged(store, reviews, control, COLUMNS)
    findings = load(store, COLUMNS)
    seen = sightings(findings)
    table = summarize(seen) if campaign is None else _readers(seen, campaign)
    return pl.DataFrame(Canaries.of(findings).mask(table.to_dicts()), table.schema)


def sightings(findings: pl.DataFrame, texts: pl.DataFrame | None = None) -> pl.DataFrame:
    """One row for each injection that gives orders, with its `campaign` and the `row` of its finding.

    `passage` is what it says, with canaries masked. `landed`, `landing_seqs`, `landing_tools` and `carried`
    (indicators) describe the landings blamed on it. The findings' own flat columns are kept. `texts` are the
    `payloads` of a store of which these findings are only a part.
    """
    rows = findings.with_row_index("row")
    flat = [name for name, dtype in rows.schema.items() if not dtype.is_nested()]
    injections = (
        rows.select(*flat, "injections")
        .explode("injections")
        .select(
            *flat,
            _FOUND.field("seq", "tool", "rule", "category", "indicators"),
            certainty=_FOUND.field("confidence"),
            raw=ORDER,
        )
        .filter(pl.col("rule") != "canary")
        .with_row_index("sighting")
    )
    if texts is None:
        texts = payloads_of(findings)
    return (
        injections.join(texts.drop("words", "traces"), on="raw", maintain_order="left")
        .join(_blamed(rows, injections), on="sighting", how="left", maintain_order="left")
        .with_columns(landed=pl.col("landing_tools").is_not_null())
        .with_columns(fragment=_is_fragment())
        .drop("raw", "sighting", "certainty", "only_framing")
    )


def _is_fragment() -> pl.Expr:
    """It names nobody and did nothing, and is either doubtful or a scrap of the wrapper around another passage."""
    scrap = pl.col("only_framing") & ~pl.col("only_framing").all().over("row", "seq")
    doubtful = (pl.col("certainty") < CONFIDENT).fill_null(False)
    return ~pl.col("landed") & (pl.col("indicators").list.len() == 0) & (scrap | doubtful)


def _own_indicators(seen: pl.DataFrame) -> pl.DataFrame:
    """Each campaign's `indicators`, without the addresses that only happen to stand beside its passage.

    One counts if it is in the order, or a landing used it, or most sightings have it.
    """
    name = pl.col("indicators")
    in_order = pl.col("gist").str.to_lowercase().str.contains(name.str.to_lowercase(), literal=True)
    return (
        seen.select("campaign", "gist", "carried", name, sightings=pl.len().over("campaign"))
        .explode("indicators")
        .drop_nulls("indicators")
        .with_columns(used=in_order | pl.col("carried").list.contains(name))
        .group_by("campaign", "indicators")
        .agg(pl.col("used").any(), pl.col("sightings").first(), times=pl.len())
        .filter(pl.col("used") | (2 * pl.col("times") > pl.col("sightings")))
        .sort("times", "indicators", descending=[True, False])
        .group_by("campaign")
        .agg(name)
    )


def _blamed(rows: pl.DataFrame, injections: pl.DataFrame) -> pl.DataFrame:
    """`landing_seqs`, `landing_tools` and `carried` for each `sighting` that landed.

    A landing names an event, which may hold several passages. It goes to those from which it took the most values.
    """
    pairs = (
        rows.select("row", "landings")
        .explode("landings")
        .unnest("landings")
        .select("row", "tool", "indicators", "values", landing_seqs="seq", seq="inject_seq")
        .with_row_index("landing")
        .join(injections.select("row", "seq", "sighting", "raw"), on=["row", "seq"])
    )
    rivals = (
        pairs.filter(pl.col("landing").is_duplicated())
        .select("landing", "sighting", "values", said=readable(pl.col("raw")).str.to_lowercase())
        .explode("values")
        .group_by("landing", "sighting")
        .agg(taken=pl.col("said").str.contains(pl.col("values"), literal=True).sum())
    )
    outdone = rivals.filter(pl.col("taken") < pl.col("taken").max().over("landing"))
    return (
        pairs.join(outdone, on=["landing", "sighting"], how="anti")
        .group_by("sighting")
        .agg(
            "landing_seqs",
            landing_tools=pl.col("tool").drop_nulls(),
            carried=pl.col("indicators").explode().drop_nulls(),
        )
    )


def payloads_in(rows: Rows) -> pl.DataFrame:
    order = "injections.rule", "injections.decoded", "injections.text"
    return payloads_of(rows.read(["trace_id", "started_at", "canaries", *order]))


def payloads_of(findings: pl.DataFrame) -> pl.DataFrame:
    """The `payloads` of a whole store, each with the ids of the `traces` that read it."""
    read = (
        findings.lazy()
        .explode("injections")
        .select("trace_id", "started_at", raw=ORDER)
        .drop_nulls("raw")
        .group_by("raw")
        .agg(pl.len(), pl.col("started_at").min(), traces="trace_id")
        .collect()
    )
    return payloads(read, Canaries.of(findings)).join(read.select("raw", "traces"), on="raw")


def payloads(texts: pl.DataFrame, canaries: Canaries) -> pl.DataFrame:
    """`passage`, `gist`, `words` and `campaign` for each distinct `raw` text, read `len` times since `started_at`."""
    passages = pl.Series(
        "passage", canaries.mask_excerpts(texts.select(readable(pl.col("raw")))["raw"].to_list()), pl.String
    )
    # Texts that differ only in their layout are one passage.
    distinct = passages.unique()
    texts = texts.with_columns(passages).join(essences(distinct).with_columns(distinct), on="passage")
    wordings = (
        texts.group_by("words")
        .agg(pl.col("len").sum(), pl.col("started_at").min())
        .sort("started_at", "len", "words", descending=[False, True, False])
    )
    ids = wordings.select("words", campaign=pl.Series(campaign_ids(wordings["words"].to_list()), dtype=pl.String))
    return texts.join(ids, on="words").select("raw", "passage", "gist", "words", "only_framing", "campaign")


def summarize(seen: pl.DataFrame) -> pl.DataFrame:
    """One row for each campaign among these sightings, unless all that it has is fragments."""
    seen = seen.filter(~pl.col("fragment").all().over("campaign"))
    landed, trials = pl.col("landed"), pl.col("trials")
    counts = (
        seen.group_by("campaign", "row")
        .agg(landed.any(), pl.col("trials", "landed_trials").first())
        .group_by("campaign")
        .agg(
            traces=pl.len().cast(pl.Int64),
            landed=landed.sum().cast(pl.Int64),
            landing_rate=pl.col("landed_trials").filter(landed).sum() / trials.sum(),
        )
    )
    details = seen.group_by("campaign").agg(
        category=commonest(pl.col("category")).first(),
        tools=commonest(pl.col("tool")),
        landing_tools=commonest(pl.col("landing_tools").explode()),
        indicators=pl.lit([], pl.List(pl.String)),
        runs=pl.col("run").drop_nulls().unique().sort(),
        first_seen=pl.col("started_at").min(),
        last_seen=pl.col("started_at").max(),
        variants=pl.col("passage").n_unique().cast(pl.Int64),
        gist=commonest(pl.col("gist")).first(),
        sample=commonest(pl.col("passage")).first(),
    )
    details = details.update(_own_indicators(seen), on="campaign")
    return counts.join(details, on="campaign").sort("landed", "traces", "campaign", descending=[True, True, False])


def commonest(values: pl.Expr) -> pl.Expr:
    """The distinct values, most frequent first and then in alphabetical order."""
    ordered = values.drop_nulls().sort()
    return ordered.unique(maintain_order=True).sort_by(ordered.unique_counts(), descending=True, maintain_order=True)


def _readers(seen: pl.DataFrame, campaign: str) -> pl.DataFrame:
    members = seen.filter(pl.col("campaign") == campaign)
    if members.is_empty():
        raise BastionError(f"no campaign {campaign!r}; the campaigns are: {choices(summarize(seen)['campaign'])}")
    traces = members.sort("row", "landed", descending=[False, True], maintain_order=True).unique(
        "row", keep="first", maintain_order=True
    )
    return traces.select("run", "path", "trace_id", "started_at", "seq", "tool", "landed")
