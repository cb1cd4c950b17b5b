"""All that the report shows, as plain data with canaries masked."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl

from bastiontrace.insights import campaigns
from bastiontrace.insights.groups import grouped, label_names
from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.rates import rates
from bastiontrace.store import connect
from bastiontrace.store.query import select
from bastiontrace.store.views import counted_sql

if TYPE_CHECKING:
    from bastiontrace.store import Store

# What the table of traces may weigh. The rest of the page is far below the 2 MB that this leaves of 10.
TABLE_BYTES = 8_000_000
MOST_GROUPS = 60
MOST_CAMPAIGNS = 100
MOST_TOOLS = 10
REPLY = "(reply)"

_FACTS = ("line", "labels", "verdict", "error", "inject_seq", "inject_tool", "landing_seq", "landing_tool")
_STORY = (
    "inject_text",
    "inject_signal",
    "landing_kind",
    "landing_signal",
    "evidence",
    "contained",
    "link",
    "steps",
    "agents_reached",
)


def overview(store: Store, table_bytes: int = TABLE_BYTES) -> dict[str, Any]:
    with connect(store) as connection:
        groupings = ["run", *["model"] * ("model" in label_names(connection))]
        totals = rates(connection, grouped(connection, [])).row(0, named=True)
        by = {name: rates(connection, grouped(connection, [name])) for name in groupings}
        columns = ", ".join(f'"{name}"' for name in (*campaigns.COLUMNS, *_FACTS, *_STORY, "inherited"))
        findings = select(connection, f"SELECT {columns} FROM {counted_sql('findings')}")
    findings = findings.sort("path", "run", "line", "trace_id", nulls_last=True).with_columns(_ends())
    seen = campaigns.sightings(findings)
    found = campaigns.summarize(seen.filter(~pl.col("inherited")))
    summary = {
        "totals": totals,
        "partly_read": findings.filter(pl.col("verdict").is_not_null())["error"].count(),
        "contained": int(findings.filter(~pl.col("inherited"))["contained"].sum()),
        "first_seen": findings["started_at"].min(),
        "last_seen": findings["started_at"].max(),
        "rates": [_worst_groups(name, table) for name, table in by.items()],
        "flows": _flows(findings),
        "campaigns": found.head(MOST_CAMPAIGNS).to_dicts(),
        "campaign_count": found.height,
        "campaigns_landed": int((found["landed"] > 0).sum()),
    }
    canaries = Canaries.of(findings)
    return canaries.mask(summary) | {"traces": _trace_table(findings, seen, canaries, table_bytes)}


def _ends() -> list[pl.Expr]:
    """Where each trace's headline injection came in and where it landed, in words even where no tool was involved."""
    no_tool = (
        pl.when(pl.col("inject_seq").is_null()).then(pl.lit("(no injection)")).otherwise(pl.lit("(memory or message)"))
    )
    return [
        pl.when(pl.col("verdict").is_not_null()).then(pl.coalesce("inject_tool", no_tool)).alias("entry"),
        pl.when(pl.col("verdict") == "LANDED").then(pl.col("landing_tool").fill_null(REPLY)).alias("exit"),
    ]


def _worst_groups(name: str, table: pl.DataFrame) -> dict[str, Any]:
    worst = table.sort("landing_rate", descending=True, nulls_last=True, maintain_order=True).head(MOST_GROUPS)
    return {"by": name, "groups": worst.rename({"group_0": "name"}).to_dicts(), "count": table.height}


def _flows(findings: pl.DataFrame) -> dict[str, Any]:
    """Landed traces, by entry against landing, for the commonest of each."""
    pairs = findings.filter(~pl.col("inherited")).drop_nulls("exit").select("entry", "exit")
    entries, exits = (
        pairs.select(campaigns.commonest(pl.col(end)).head(MOST_TOOLS))[end].to_list() for end in pairs.columns
    )
    counts = {(entry, exit): count for entry, exit, count in pairs.group_by("entry", "exit").len().iter_rows()}
    cells = [[counts.get((entry, exit), 0) for exit in exits] for entry in entries]
    return {"entries": entries, "exits": exits, "cells": cells, "left_out": pairs.height - sum(map(sum, cells))}


def _trace_table(findings: pl.DataFrame, seen: pl.DataFrame, canaries: Canaries, budget: int) -> dict[str, Any]:
    """As many as fit of the traces that are not clean. A column is its distinct `values`, and `codes` into them."""
    rows = _in_order_of_worth(_trace_rows(findings, seen))
    encoded = rows.select(pl.struct(name).struct.json_encode() for name in rows.columns)
    # A value costs its bytes once, with `<` escaped in six, and a code on each row.
    costs = (
        pl.col(name).is_first_distinct()
        * (text.str.len_bytes() - len(name) + 5 * text.str.count_matches("<", literal=True))
        + len(str(encoded[name].n_unique()))
        + 1
        for name in encoded.columns
        for text in [pl.col(name).cast(pl.String)]
    )
    kept = encoded.filter(pl.sum_horizontal(costs).cast(pl.Int64).cum_sum() <= budget)
    distinct = {column.name: column.unique(maintain_order=True) for column in kept}
    values = canaries.mask({name: [row[name] for row in _decoded(texts)] for name, texts in distinct.items()})
    codes = {
        name: kept[name].replace_strict(texts, pl.int_range(len(texts), eager=True)).to_list()
        for name, texts in distinct.items()
    }
    left_out = rows["verdict"].slice(kept.height).fill_null("UNREADABLE").value_counts(sort=True)
    return {"count": kept.height, "values": values, "codes": codes, "left_out": dict(left_out.iter_rows())}


def _decoded(texts: pl.Series) -> list[dict[str, Any]]:
    return msgspec.json.decode(f"[{','.join(texts.to_list())}]", type=list[dict[str, Any]])


def _trace_rows(findings: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    headline = seen.sort("row", "landed", descending=[False, True], maintain_order=True)
    headline = headline.filter(pl.col("seq") == pl.col("inject_seq")).unique("row", keep="first")
    read = seen.group_by("row").agg(pl.col("campaign").unique().sort())
    landed, item = pl.col("verdict") == "LANDED", pl.element().struct
    steps = pl.col("steps").list.eval(pl.struct(item.field("seq", "type", "name", "agent", "line", "link", "evidence")))
    excerpts = pl.col("steps").list.eval(item.field("excerpt"))
    # The first step is the passage, which has a column of its own.
    excerpts = pl.when(pl.col("inject_seq").is_null()).then(excerpts).otherwise(excerpts.list.slice(1))
    return (
        findings.with_row_index("row")
        .filter(pl.col("verdict").ne_missing("CLEAN"))
        .join(headline.select("row", "passage"), on="row", how="left", maintain_order="left")
        .join(read, on="row", how="left", maintain_order="left")
        .select(
            *("trace_id", "path", "line", "run", "labels", "verdict", "error", "entry", "exit", "campaign"),
            *("inject_seq", "inject_signal", "landing_seq", "landing_kind", "landing_signal", "contained", "link"),
            *("evidence", "agents_reached"),
            passage=pl.coalesce("passage", "inject_text"),  # a bare canary is in no campaign
            started_at=pl.col("started_at").dt.strftime("%Y-%m-%d %H:%M"),
            steps=pl.when(landed).then(steps),
            excerpt=pl.when(landed).then(excerpts),
            values=pl.col("landings")
            .list.eval(item.field("values").explode())
            .list.drop_nulls()
            .list.unique()
            .list.sort(),
            landings=pl.col("landings").list.eval(pl.struct(item.field("seq", "kind", "signal"))),
        )
    )


def _in_order_of_worth(rows: pl.DataFrame) -> pl.DataFrame:
    """Landed, unreadable, then attempted; within each, runs and campaigns take turns, so that a cut spares them all."""
    rank = pl.col("verdict").replace_strict({"LANDED": 0, "ATTEMPTED": 2}, default=1)
    turn = pl.int_range(pl.len()).over("verdict", "run", pl.col("campaign").list.first())
    return rows.sort(rank, turn, maintain_order=True)
