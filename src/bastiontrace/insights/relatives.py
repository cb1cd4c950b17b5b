"""For the report: each trace's copies, and the traces before and after it on a chain."""

from __future__ import annotations

from typing import Any

import polars as pl

from bastiontrace.insights.chains import Chains, Edge

# The page links each trace to the next, so a few are enough.
_NEAREST, _MOST_READERS = 5, 10
_HOP = pl.Struct({**dict.fromkeys(("finding_id", "trace_id", "origin", "via"), pl.String), "hops": pl.Int64})
_CHAINS: dict[str, Any] = {
    "finding_id": pl.String,
    "came_from": pl.List(_HOP),
    "passed_to": pl.List(_HOP),
    "readers": pl.Int64,
}


def with_relatives(counted: pl.DataFrame, copies: pl.DataFrame, links: list[tuple[str, str, str]]) -> pl.DataFrame:
    """Adds `copies`, `came_from`, `passed_to` and the count of `readers` to the findings that are counted."""
    kept = dict(copies.iter_rows())
    chains = Chains(
        sorted({(kept.get(writer, writer), kept.get(reader, reader), via) for writer, reader, via in links})
    )
    linked = counted.filter(pl.col("finding_id").is_in(list({kept.get(id, id) for link in links for id in link[:2]})))
    about = {id: rest for id, *rest in linked.select("finding_id", "trace_id", "inject_origin").iter_rows()}

    def hop(count: int, edge: Edge) -> dict[str, Any]:
        trace_id, origin = about.get(edge.finding_id, (None, None))
        return {"finding_id": edge.finding_id, "trace_id": trace_id, "origin": origin, "via": edge.via, "hops": count}

    rows = [
        (
            id,
            [hop(*each) for each in chains.writers(id, _NEAREST)],
            [hop(1, each) for each in on[:_MOST_READERS]],
            len(on),
        )
        for id in about
        for on in [chains.readers(id)]
    ]
    dropped = copies.group_by(finding_id="kept").agg(copies=pl.col("finding_id").sort())
    for table in (dropped, pl.DataFrame(rows, _CHAINS, orient="row")):
        counted = counted.join(table, on="finding_id", how="left", maintain_order="left")
    return counted
