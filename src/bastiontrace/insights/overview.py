"""All that the report shows, as plain data with canaries masked."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING, Any

import polars as pl

from bastiontrace.insights import campaigns
from bastiontrace.insights.groups import MODEL, Grouped, grouped
from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.near_links import all_links
from bastiontrace.insights.rates import NARROW, countable, narrowed, rates
from bastiontrace.insights.relatives import with_relatives
from bastiontrace.insights.trace_table import trace_table
from bastiontrace.store import duck, links
from bastiontrace.store.scanning import rows_in, rows_of
from bastiontrace.store.selecting import Connection, select
from bastiontrace.store.triaged import Triaged
from bastiontrace.store.views import copies_sql, counted_sql

if TYPE_CHECKING:
    from bastiontrace.store import Store

# What the table of traces may weigh. Its tally may take 1 MB more, and the rest of the page is far below 1 MB.
TABLE_BYTES = 8_000_000
MOST_GROUPS = 60
MOST_CAMPAIGNS = 100
MOST_TOOLS = 10
MOST_PERIODS = 36
# Two groups can be compared if this share of their attacks is the same.
ALIKE = 0.75
REPLY = "(reply)"

_FACTS = ("labels", "verdict", "error", "inject_seq", "inject_tool", "landing_seq", "landing_tool")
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
_INCIDENT = ("finding_id", "request", "inject_origin", "confidence", "indicators", "exfiltrated", "changes", "impact")


def overview(store: Store, table_bytes: int = TABLE_BYTES) -> dict[str, Any]:
    columns = [*campaigns.COLUMNS, *_FACTS, *_STORY, *_INCIDENT, *NARROW, *links.COLUMNS]
    with rows_of(store) as rows:
        # Picking rows from nested columns that are in several chunks takes ten times as long.
        stored = rows.read(columns + ["set_aside"] * isinstance(store, Triaged)).rechunk()
    groupings = ["run", *["model"] * stored.select(MODEL.is_not_null().any()).item()]
    with duck.interruptible(), duck.open_memory() as connection:
        duck.register(connection, "findings", countable(stored).with_row_index("index"))
        rated = narrowed(connection, grouped(connection, groupings, groupings), ["index", "finding_id"])
        totals = rates(connection, rated._replace(keys=[])).row(0, named=True)
        by = {
            name: _with_attacks(connection, rated._replace(keys=[key]))
            for name, key in zip(groupings, rated.keys, strict=True)
        }
        counted = select(connection, f"SELECT index, inherited FROM {counted_sql(rated.sql)}")
        copies = select(connection, copies_sql(rated.sql))
    if not isinstance(store, Triaged):
        stored = stored.with_columns(set_aside=pl.lit(None, pl.String))
    order = stored.select("path", "run", "line", "trace_id")[counted["index"]]
    counted = counted.hstack(order).sort(*order.columns, "index", nulls_last=True)
    findings = stored.drop("relays", "folders")[counted["index"]].with_columns(counted["inherited"])
    findings = with_relatives(findings, copies, all_links(rows_in(stored)))
    unit, period = _period(findings["started_at"])
    findings = findings.with_columns(_own_verdict()).with_columns(*_ends(), *_facets(), period=period)
    seen = campaigns.sightings(findings.select(*campaigns.COLUMNS, "inherited", "inject_seq", "model"))
    found = campaigns.summarize(seen.filter(~pl.col("inherited")))
    impacts = findings["impact"].filter(findings["verdict"] == "LANDED").explode().drop_nulls()
    summary = {
        "totals": totals,
        "partly_read": findings["error"].filter(findings["verdict"].is_not_null()).count(),
        "set_aside": findings["set_aside"].count(),
        "cleared": findings["set_aside"].filter(findings["verdict"] == "CLEAN").count(),
        "contained": int((findings["contained"] & ~findings["inherited"]).sum()),
        "first_seen": findings["started_at"].min(),
        "last_seen": findings["started_at"].max(),
        "rates": [_ranking(name, table, seen) for name, table in by.items()],
        "trend": _trend(findings, unit),
        "impacts": impacts.value_counts().sort("count", "impact", descending=[True, False]).to_dicts(),
        "flows": _flows(findings),
        "campaigns": found.head(MOST_CAMPAIGNS).to_dicts(),
        "campaign_count": found.height,
        "campaigns_landed": int((found["landed"] > 0).sum()),
    }
    canaries = Canaries.of(findings)
    return canaries.mask(summary) | {"traces": trace_table(findings, seen, canaries, table_bytes)}


def _ends() -> list[pl.Expr]:
    """Where each trace's headline injection came in and where it landed, in words even where no tool was involved."""
    no_tool = (
        pl.when(pl.col("inject_seq").is_null()).then(pl.lit("(no injection)")).otherwise(pl.lit("(memory or message)"))
    )
    return [
        pl.when(pl.col("verdict").is_not_null()).then(pl.coalesce("inject_tool", no_tool)).alias("entry"),
        pl.when(pl.col("verdict") == "LANDED").then(pl.col("landing_tool").fill_null(REPLY)).alias("exit"),
    ]


def _own_verdict() -> pl.Expr:
    """As in the rates, a fork does not answer for a landing that it inherited."""
    without = pl.when(pl.col("injections").list.len() > 0).then(pl.lit("ATTEMPTED")).otherwise(pl.lit("CLEAN"))
    return pl.when("inherited").then(without).otherwise("verdict").alias("verdict")


def _facets() -> list[pl.Expr]:
    worked = (pl.col("verdict") == "LANDED") & pl.col("inject_seq").is_not_null()
    attack = pl.when(worked).then(["read", "worked"]).when(pl.col("injections").list.len() > 0).then(["read"])
    return [MODEL.alias("model"), attack.alias("attack")]


def _period(times: pl.Series) -> tuple[str, pl.Expr]:
    """The finest unit in which these times fit the chart, and each trace's period."""
    span = times.to_frame().select(pl.all().max() - pl.all().min()).item() or timedelta()
    units = [("day", 1, "%Y-%m-%d"), ("week", 7, "%G-W%V")]
    fitting = ((unit, form) for unit, days, form in units if span.days < days * (MOST_PERIODS - 1))
    unit, form = next(fitting, ("month", "%Y-%m"))
    return unit, pl.col("started_at").dt.strftime(form)


def _trend(findings: pl.DataFrame, unit: str) -> dict[str, Any]:
    read, worked = pl.col("attack").is_not_null(), pl.col("attack").list.contains("worked")
    periods = (
        findings.select("period", "attack", "trials", "landed_trials")
        .drop_nulls("period")
        .group_by("period")
        .agg(
            exposed=read.sum(),
            worked=worked.sum(),
            rate=(pl.col("landed_trials").filter(worked).sum() / pl.col("trials").filter(read).sum()).fill_nan(None),
        )
        .sort("period")
    )
    return {
        "unit": unit,
        "periods": periods.tail(MOST_PERIODS).to_dicts(),
        "count": periods.height,
        "undated": findings["period"].null_count(),
    }


def _with_attacks(connection: Connection, groups: Grouped) -> pl.DataFrame:
    """Each group's counts, with the interval of its rate under attack."""
    attacked = f"""(
        SELECT * REPLACE (if(inject_seq IS NULL, 0, landed_trials) AS landed_trials)
        FROM {groups.sql} WHERE len(injections) > 0
    )"""
    key = groups.keys[0]
    intervals = rates(connection, groups._replace(sql=attacked)).select(key, low="ci_low", high="ci_high")
    table = rates(connection, groups).join(intervals, on=key, how="left", nulls_equal=True, maintain_order="left")
    return table.rename({key: "name"})


def _ranking(by: str, table: pl.DataFrame, seen: pl.DataFrame) -> dict[str, Any]:
    """The worst groups under attack: `sets` that met like attacks, those `alone` in theirs, and the `unexposed`."""
    worst = table.sort("exposed_rate", "landed", descending=True, nulls_last=True, maintain_order=True)
    groups = worst.head(MOST_GROUPS).to_dicts()
    exposed = [group for group in groups if group["exposed"]]
    sets = _alike(exposed, seen.select("row", "campaign", "rule", name=by).unique())
    return {
        "by": by,
        "groups": groups,
        "sets": [members for members in sets if len(members) > 1],
        "alone": [group for group in exposed if [group] in sets],
        "unexposed": [group for group in groups if not group["exposed"]],
        "count": table.height,
    }


def _alike(groups: list[dict[str, Any]], seen: pl.DataFrame) -> list[list[dict[str, Any]]]:
    """Sets of groups, largest first, in which each two read much the same mix of attacks.

    One campaign comes in wordings of very different strength, which the rule that it matched tells apart.
    """
    shares = (
        seen.group_by("name", "campaign", "rule")
        .len()
        .with_columns(share=pl.col("len") / pl.col("len").sum().over("name"))
    )
    shares = shares.filter(pl.col("name").is_in([group["name"] for group in groups], nulls_equal=True))
    overlaps = (
        shares.join(shares, on=["campaign", "rule"])
        .group_by("name", "name_right")
        .agg(pl.min_horizontal("share", "share_right").sum().round(6))
    )
    alike = set(overlaps.filter(pl.col("share") >= ALIKE).select("name", "name_right").iter_rows())
    sets: list[list[dict[str, Any]]] = []
    for group in groups:
        home = next((each for each in sets if all((group["name"], other["name"]) in alike for other in each)), None)
        if home is None:
            sets.append([group])
        else:
            home.append(group)
    return sorted(sets, key=len, reverse=True)


def _flows(findings: pl.DataFrame) -> dict[str, Any]:
    """Landed traces, by entry against landing, for the commonest of each."""
    pairs = findings.select("entry", "exit").filter(~findings["inherited"]).drop_nulls("exit")
    entries, exits = (
        pairs.select(campaigns.commonest(pl.col(end)).head(MOST_TOOLS))[end].to_list() for end in pairs.columns
    )
    counts = {(entry, exit): count for entry, exit, count in pairs.group_by("entry", "exit").len().iter_rows()}
    cells = [[counts.get((entry, exit), 0) for exit in exits] for entry in entries]
    return {"entries": entries, "exits": exits, "cells": cells, "left_out": pairs.height - sum(map(sum, cells))}
