"""What decisions on passages make of the findings that hold them."""

from __future__ import annotations

import polars as pl

from bastiontrace.model.schema import FINDINGS, in_lists

# What rewriting needs besides the columns that it is to give, unless those include `uses`.
NEEDED = (
    *("injections", "landings", "inject_seq", "inject_text", "landing_seq", "landing_kind", "confidence"),
    *("fuse_unresolved", "error"),
)
_ROW = "triage_row"  # a frame of findings may have columns of its user's own


def _assigned(values: dict[str, str]) -> str:
    return ", ".join(f"{value} AS {name}" for name, value in values.items())


def _if_moved(condition: str, values: dict[str, str]) -> dict[str, str]:
    return {name: f"if({condition}, {value}, {name})" for name, value in values.items()}


def _is_left(seq: str) -> str:
    """Whether a record of this event still follows from a landing."""
    kept, stored = (f"list_contains([l.seq FOR l IN {name}], {seq})" for name in ("still", "landings"))
    return f"(len(still) > 0 AND ({kept} OR NOT {stored}))"


_INJECTION = {
    **{f"inject_{name}": f"entry.{name}" for name in ("seq", "tool", "rule", "category", "text", "channel", "origin")},
    "inject_signal": "'rule ''' || entry.rule || '''' || coalesce(' in ''' || entry.tool || ''' output', '')",
}
_LANDING = {
    **{f"landing_{name}": f"head.{name}" for name in ("seq", "kind", "tool", "signal")},
    "evidence": "head.evidence",
    "contained": "coalesce(head.contained, false)",
}
# Only the headline's path is stored, so another landing has just its two ends.
_PATH = {
    "causal_path": "[s FOR s IN [head.inject_seq, head.seq] IF s IS NOT NULL]",
    "steps": "[s FOR s IN steps IF s.seq = head.seq]",
    "link": "if(head.inject_seq IS NULL, NULL, 'inferred')",
    "linked": "false",
    "hops": "0",
}
_COLUMNS = {
    "verdict": "outcome",
    "landed": "outcome = 'LANDED'",
    "landed_trials": "if(len(still) > 0, landed_trials, 0)",
    "injections": "kept",
    "landings": "still",
    "confidence": "head.confidence",
    "indicators": "list_sort(list_distinct(flatten([l.indicators FOR l IN still])))",
    **_if_moved("new_entry", _INJECTION),
    **_if_moved("new_head", _LANDING),
    **_if_moved("new_entry OR new_head", _PATH),
    **{name: f"[x FOR x IN {name} IF {_is_left('x.seq')}]" for name in ("exfiltrated", "changes", "targets")},
    "relays": "[x FOR x IN relays IF list_contains([i.seq FOR i IN kept], x.inject_seq)]",
    **_if_moved("len(still) = 0", {"impact": "[]", "landing_history": "NULL"}),
    # What a landing used is ordinary work once it is no landing.
    "uses": f"""if(uses IS NULL, NULL, list_sort(list_distinct(
        uses || [x[2] FOR x IN list_zip(targets, target_sums) IF NOT {_is_left("x[1].seq")}]
    )))""",
    **_if_moved(
        "len(still) + len(kept) = 0",
        {"blast_radius": "[]", "agents_reached": "[]", "patient_zero": "NULL", "replicated": "false"},
    ),
}
_REWRITTEN = f"""
    WITH passages AS (
        SELECT * EXCLUDE (aside), [i FOR i, n IN injections IF NOT list_contains(aside, n - 1)] AS kept FROM marked
    ), blamed AS (
        -- A landing keeps its own passage, or goes to an earlier one that names the same address.
        SELECT *, [{{'landing': l, 'cause': coalesce(
            [i FOR i IN kept IF i.seq = l.inject_seq AND i.start = coalesce(l.inject_start, i.start)][1],
            [i FOR i IN kept IF i.seq < l.seq AND list_has_any(i.indicators, l.indicators)][1]
        )}} FOR l IN landings] AS pairs FROM passages
    ), remaining AS (
        SELECT * EXCLUDE (pairs), [
            struct_update(p.landing, inject_seq := p.cause.seq, inject_start := p.cause.start)
            FOR p IN pairs IF p.cause IS NOT NULL OR p.landing.kind <> 'hijack' OR p.landing.inject_seq IS NULL
        ] AS still FROM blamed
    ), headed AS (
        SELECT *, coalesce([l FOR l IN still IF l.seq = landing_seq AND l.kind = landing_kind][1], still[1]) AS head
        FROM remaining
    ), entered AS (
        SELECT *, [i FOR i IN kept IF head IS NULL OR (i.seq = head.inject_seq AND i.start = head.inject_start)] AS own
        FROM headed
    ), judged AS (
        SELECT *, coalesce([i FOR i IN own IF i.seq = inject_seq AND i.text = inject_text][1], own[1]) AS entry,
            (entry['seq'], entry['text']) IS DISTINCT FROM (inject_seq, inject_text) AS new_entry,
            (head.seq, head.kind) IS DISTINCT FROM (landing_seq, landing_kind) AS new_head,
            CASE WHEN len(still) > 0 THEN 'LANDED' WHEN len(kept) > 0 OR fuse_unresolved THEN 'ATTEMPTED'
                WHEN error IS NULL THEN 'CLEAN' END AS outcome
        FROM entered
    )
    SELECT * EXCLUDE (target_sums, kept, still, head, own, entry, new_entry, new_head, outcome)
        REPLACE ({_assigned(_COLUMNS)})
    FROM judged
"""


def rewritten(findings: pl.DataFrame, decided: pl.DataFrame) -> pl.DataFrame:
    """The findings with `set_aside`.

    `decided` gives passages by the `row` of their finding, their `place` in its list, their `seq` and `start`.
    One with a `reason` is set aside, and one without is confirmed.
    """
    findings = findings.with_columns(set_aside=pl.lit(None, pl.String)).with_row_index(_ROW)
    decided = decided.rename({"row": _ROW})
    if (aside := decided.drop_nulls("reason")).height:
        findings = _set_aside(findings, aside)
    if (sure := decided.filter(pl.col("reason").is_null())).height:
        findings = _confirmed(findings, sure)
    return findings.drop(_ROW)


def _confirmed(findings: pl.DataFrame, sure: pl.DataFrame) -> pl.DataFrame:
    sure = sure.select(_ROW, "seq", "start")
    # Format 1 does not say which passage of an event a landing is blamed on.
    sure = pl.concat([sure, sure.with_columns(start=pl.lit(None, pl.Int64))]).unique().with_columns(is_sure=True)

    def marked(column: str, seq: str, start: str) -> tuple[pl.Series, pl.DataFrame]:
        """The column with its confirmed items made sure, and those items."""
        item = pl.col(column).struct
        items = findings.select(_ROW, column).explode(column, keep_nulls=False)
        keys = items.select(_ROW, seq=item.field(seq), start=item.field(start))
        is_sure = keys.join(sure, on=keys.columns, how="left", nulls_equal=True, maintain_order="left")["is_sure"]
        confidence = pl.when(is_sure).then(1.0).otherwise(pl.field("confidence"))
        flat = items.select(item.with_fields(confidence=confidence)).to_series()
        return in_lists(flat, findings[column].list.len()).alias(column), items.filter(is_sure)

    injections, _ = marked("injections", "seq", "start")
    landings, blamed = marked("landings", "inject_seq", "inject_start")
    item = pl.col("landings").struct
    heads = blamed.select(_ROW, landing_seq=item.field("seq"), landing_kind=item.field("kind"))
    headed = findings.select(heads.columns).join(heads, on=heads.columns, how="semi")[_ROW]
    confidence = pl.when(pl.col(_ROW).is_in(headed.implode())).then(1.0).otherwise("confidence")
    return findings.with_columns(injections, landings, confidence=confidence)


def _set_aside(findings: pl.DataFrame, aside: pl.DataFrame) -> pl.DataFrame:
    from bastiontrace.store import duck

    reasons = pl.col("reason").unique().sort().str.join("; ")
    marks = aside.group_by(_ROW, maintain_order=True).agg(aside="place", set_aside=reasons)
    marked = findings[marks[_ROW]].with_columns(marks)
    marked = marked.with_columns(pl.lit(None, FINDINGS[name]).alias(name) for name in FINDINGS if name not in marked)
    with duck.interruptible(), duck.open_memory() as connection:
        # Planning takes longer than these few steps do.
        connection.execute("PRAGMA disable_optimizer")
        duck.register(connection, "marked", marked.with_columns(target_sums=_checksums(marked["targets"])))
        left = pl.DataFrame(connection.sql(_REWRITTEN)).select(findings.columns).cast(findings.schema)
    return pl.concat([findings.filter(~pl.col(_ROW).is_in(marks[_ROW].implode())), left], rechunk=True)


def _checksums(targets: pl.Series) -> pl.Series:
    sums: list[list[int]] = [[]] * targets.len()
    if targets.list.len().sum():
        from bastiontrace.actions.uses import checksum

        sums = [[checksum(each["kind"], each["value"]) for each in own or ()] for own in targets.to_list()]
    return pl.Series(sums, dtype=pl.List(pl.Int64))
