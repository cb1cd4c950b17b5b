"""A store as it reads once some passages are set aside and others confirmed. No stored row changes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyConnection

    from bastiontrace.store import Store

KEY = ("run", "path", "line", "trace_id", "finding_id")


@dataclass(frozen=True)
class Triaged:
    """`marks` has a row for each finding that a decision touches.

    Its columns are `KEY`; `aside` and `sure`, which list passages as "seq:start"; and `set_aside`, the reasons.
    """

    source: Store
    marks: pl.DataFrame
    control: str | None


def _assigned(values: dict[str, str]) -> str:
    return ", ".join(f"{value} AS {name}" for name, value in values.items())


def _if_moved(condition: str, values: dict[str, str]) -> dict[str, str]:
    return {name: f"if({condition}, {value}, {name})" for name, value in values.items()}


def _still_caused(name: str) -> str:
    kept = "list_contains([l.seq FOR l IN still], x.seq)"
    dropped = "list_contains([l.seq FOR l IN landings], x.seq)"
    return f"[x FOR x IN {name} IF len(still) > 0 AND ({kept} OR NOT {dropped})]"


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
    **{name: _still_caused(name) for name in ("exfiltrated", "changes", "targets")},
    "relays": "[x FOR x IN relays IF list_contains([i.seq FOR i IN kept], x.inject_seq)]",
    **_if_moved("len(still) = 0", {"impact": "[]", "landing_history": "NULL"}),
    # What a landed trace's other calls used was never recorded.
    **_if_moved("len(still) = 0 AND len(landings) > 0", {"uses": "NULL"}),
    **_if_moved(
        "len(still) + len(kept) = 0",
        {"blast_radius": "[]", "agents_reached": "[]", "patient_zero": "NULL", "replicated": "false"},
    ),
}
_MATCH = " AND ".join(f"f.{name} IS NOT DISTINCT FROM m.{name}" for name in KEY)
_REWRITTEN = f"""
    WITH passages AS (
        SELECT f.*, m.set_aside, m.sure, [
            if(list_contains(m.sure, i.seq || ':' || i.start), struct_update(i, confidence := 1::DOUBLE), i)
            FOR i IN f.injections IF NOT list_contains(m.aside, i.seq || ':' || i.start)
        ] AS kept
        FROM stored_findings AS f JOIN triage_marks AS m ON {_MATCH}
    ), blamed AS (
        -- A landing keeps its own passage, or goes to an earlier one that names the same address.
        SELECT *, [{{'landing': l, 'cause': coalesce(
            [i FOR i IN kept IF i.seq = l.inject_seq AND i.start = coalesce(l.inject_start, i.start)][1],
            [i FOR i IN kept IF i.seq < l.seq AND list_has_any(i.indicators, l.indicators)][1]
        )}} FOR l IN landings] AS pairs FROM passages
    ), remaining AS (
        SELECT * EXCLUDE (pairs), [
            struct_update(
                p.landing, inject_seq := p.cause.seq, inject_start := p.cause.start,
                confidence := if(list_contains(sure, p.cause.seq || ':' || p.cause.start), 1, p.landing.confidence)
            ) FOR p IN pairs IF p.cause IS NOT NULL OR p.landing.kind <> 'hijack' OR p.landing.inject_seq IS NULL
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
    SELECT * EXCLUDE (sure, kept, still, head, own, entry, new_entry, new_head, outcome)
        REPLACE ({_assigned(_COLUMNS)})
    FROM judged
"""


def apply_marks(connection: DuckDBPyConnection, marks: pl.DataFrame) -> None:
    """Make `findings` what is left, for this connection alone."""
    if connection.sql("FROM duckdb_databases() WHERE database_name = 'store'").fetchall():
        connection.execute("CREATE TEMP VIEW stored_findings AS FROM store.main.findings")
    else:
        connection.execute("ALTER VIEW findings RENAME TO stored_findings")
    connection.register("triage_marks", marks)
    connection.execute("CREATE TEMP TABLE triaged_findings AS SELECT *, '' AS set_aside FROM stored_findings LIMIT 0")
    if marks.height:
        connection.execute(f"INSERT INTO triaged_findings BY NAME {_REWRITTEN}")
    connection.execute(f"""
        CREATE TEMP VIEW findings AS
        SELECT f.*, NULL::VARCHAR AS set_aside FROM stored_findings AS f ANTI JOIN triaged_findings AS m ON {_MATCH}
        UNION ALL FROM triaged_findings
    """)
