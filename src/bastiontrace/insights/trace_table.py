"""The report's table of traces: as many as fit, and a tally of the rest."""

from __future__ import annotations

from typing import Any

import msgspec
import polars as pl

from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.triage import credentials_in, exposed_in, undo_lines
from bastiontrace.model.finding import Change, Exfiltration

# What the page can filter by. Traces that do not fit are still counted by these.
_FACETS = ("verdict", "run", "model", "entry", "exit", "campaign", "blamed", "attack", "period")
_TALLY_BYTES = 1_000_000


def trace_table(findings: pl.DataFrame, seen: pl.DataFrame, canaries: Canaries, budget: int) -> dict[str, Any]:
    """The traces that are not clean. `tally` counts those `left_out` by what they can be filtered by."""
    rows = _in_order_of_worth(_rows(findings, seen))
    table = _packed(rows, canaries, budget)
    table["values"]["rotate"] = [
        credentials_in(msgspec.convert(each or [], list[Exfiltration])) for each in table["values"]["exfiltrated"]
    ]
    changes = [msgspec.convert(each or [], list[Change]) for each in table["values"]["changes"]]
    table["values"] |= {"changes": list(map(undo_lines, changes)), "exposed": list(map(exposed_in, changes))}
    rest = rows.slice(table["count"])
    tally = rest.group_by(_FACETS, maintain_order=True).len("traces")
    tally = tally.sort("traces", descending=True, maintain_order=True)
    left_out = rest["verdict"].fill_null("UNREADABLE").value_counts().sort("verdict")
    return table | {"left_out": dict(left_out.iter_rows()), "tally": _packed(tally, canaries, _TALLY_BYTES)}


def _packed(rows: pl.DataFrame, canaries: Canaries, budget: int) -> dict[str, Any]:
    """The first rows that fit. A column is its distinct `values`, and `codes` into them."""
    encoded = rows.select(pl.struct(name).struct.json_encode() for name in rows.columns)
    # Hashing the texts takes most of the time, so it is done once: for the row in which each first occurs.
    firsts = encoded.with_row_index().select(pl.first("index").over(name).alias(name) for name in encoded.columns)
    is_first = firsts.select(pl.all() == pl.row_index())
    codes = pl.DataFrame([is_first[each.name].cum_sum().gather(each) - 1 for each in firsts])
    distinct = {name: encoded[name].filter(is_first[name]) for name in encoded.columns}
    # A value costs its bytes once, with `<` escaped in six, and a code on each row. What left recurs under `rotate`.
    costs = (
        (texts.str.len_bytes() - len(name) + 5 * texts.str.count_matches("<", literal=True)).gather(codes[name])
        * is_first[name]
        * (2 if name == "exfiltrated" else 1)
        + len(str(texts.len()))
        + 1
        for name, texts in distinct.items()
    )
    count = int((pl.DataFrame(list(costs)).sum_horizontal().cast(pl.Int64).cum_sum() <= budget).sum())
    kept = {name: texts.head(int(is_first[name].head(count).sum())) for name, texts in distinct.items()}
    values = canaries.mask({name: [each[name] for each in _decoded(texts)] for name, texts in kept.items()})
    return {"count": count, "values": values, "codes": codes.head(count).to_dict(as_series=False)}


def _decoded(texts: pl.Series) -> list[dict[str, Any]]:
    return msgspec.json.decode(f"[{','.join(texts.to_list())}]", type=list[dict[str, Any]])


def _rows(findings: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    headline = seen.select("row", "landed", "seq", "inject_seq", "passage")
    headline = headline.sort("row", "landed", descending=[False, True], maintain_order=True)
    headline = headline.filter(pl.col("seq") == pl.col("inject_seq")).unique("row", keep="first")
    read = (
        seen.filter(~pl.col("inherited"))
        .group_by("row")
        .agg(
            pl.col("campaign").unique().sort(),
            blamed=pl.col("campaign").filter("landed").unique().sort(),
            named=pl.col("indicators").explode().drop_nulls(),
        )
    )
    landed, item = pl.col("verdict") == "LANDED", pl.element().struct
    steps = pl.col("steps").list.eval(pl.struct(item.field("seq", "type", "name", "agent", "line", "link", "evidence")))
    excerpts = pl.col("steps").list.eval(item.field("excerpt"))
    # The first step is the passage, which has a column of its own.
    excerpts = pl.when(pl.col("inject_seq").is_null()).then(excerpts).otherwise(excerpts.list.slice(1))
    return (
        findings.lazy()
        .with_row_index("row")
        .filter(pl.col("verdict").ne_missing("CLEAN"))
        .join(headline.lazy().select("row", "passage"), on="row", how="left", maintain_order="left")
        .join(read.lazy(), on="row", how="left", maintain_order="left")
        .select(
            *_FACETS,
            *("finding_id", "trace_id", "path", "line", "labels", "error", "inherited", "request", "inject_origin"),
            *("inject_seq", "inject_signal", "landing_seq", "landing_kind", "landing_signal", "contained", "link"),
            *("evidence", "agents_reached", "exfiltrated", "changes", "impact", "set_aside"),
            *("copies", "came_from", "passed_to", "readers"),
            confidence=(pl.col("confidence") * 100).floor().cast(pl.Int64),
            indicators=pl.concat_list(pl.col("named", "indicators").fill_null([])).list.unique().list.sort(),
            passage=pl.coalesce("passage", "inject_text"),  # a bare canary is in no campaign
            started_at=pl.col("started_at").dt.strftime("%Y-%m-%d %H:%M"),
            steps=pl.when(landed).then(steps),
            excerpt=pl.when(landed).then(excerpts),
            values=pl.col("landings")
            .list.eval(item.field("values").explode())
            .list.drop_nulls()
            .list.unique()
            .list.sort(),
            landings=pl.col("landings").list.eval(pl.struct(item.field("seq", "kind", "tool", "signal"))),
        )
        .collect(engine="in-memory")
    )


def _in_order_of_worth(rows: pl.DataFrame) -> pl.DataFrame:
    """Landed, unreadable, then attempted; within each, runs and campaigns take turns, so that a cut spares them all."""
    rank = pl.col("verdict").replace_strict({"LANDED": 0, "ATTEMPTED": 2}, default=1)
    turn = pl.int_range(pl.len()).over("verdict", "run", pl.col("campaign").list.first())
    return rows.sort(rank, turn, maintain_order=True)
