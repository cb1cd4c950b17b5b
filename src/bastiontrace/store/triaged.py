"""A store as it reads once some passages are set aside and others confirmed. No stored row changes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bastiontrace.store import duck

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyConnection

    from bastiontrace.store import Store

KEY = ("run", "path", "line", "trace_id", "finding_id")


@dataclass(frozen=True)
class Triaged:
    """`marks` has a row for each finding that a decision touches.

    Its columns are `KEY`; `aside` and `sure`, which list passages as "seq:start"; `set_aside`, the reasons; and
    `target_sums`, the checksum of each of the finding's `targets`.
    """

    source: Store
    marks: pl.DataFrame
    control: str | None
    harmless: list[str]  # the passages that are set aside wherever they occur
    unmatched: list[str]  # the ids of the reviews that cover nothing here
    columns: Sequence[str] | None = None  # all that a question needs, if that is known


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
# Format 1 does not say which passage of an event a landing is blamed on.
_IS_SURE = "len([s FOR s IN sure IF starts_with(s || ':', l.inject_seq || ':' || concat(l.inject_start || ':'))]) > 0"
_CONFIRMED = {
    "injections": """[
        struct_update(i, confidence := if(list_contains(sure, i.seq || ':' || i.start), 1, i.confidence))
        FOR i IN injections
    ]""",
    "landings": f"[struct_update(l, confidence := if({_IS_SURE}, 1, l.confidence)) FOR l IN landings]",
    "confidence": f"""if(
        [{_IS_SURE} FOR l IN landings IF l.seq = landing_seq AND l.kind = landing_kind][1], 1, confidence
    )""",
}
_MATCH = " AND ".join(f"f.{name} IS NOT DISTINCT FROM m.{name}" for name in KEY)
_REWRITTEN = f"""
    WITH passages AS (
        SELECT f.*, m.set_aside, m.sure, m.target_sums,
            [i FOR i IN f.injections IF NOT list_contains(m.aside, i.seq || ':' || i.start)] AS kept
        FROM stored_findings AS f JOIN triage_marks AS m ON {_MATCH} WHERE m.set_aside IS NOT NULL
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


def apply_marks(connection: DuckDBPyConnection, store: Triaged) -> None:
    """Make `findings` what is left, for this connection alone."""
    if connection.sql("FROM duckdb_databases() WHERE database_name = 'store'").fetchall():
        connection.execute("CREATE TEMP VIEW stored_findings AS FROM store.main.findings")
    else:
        connection.execute("ALTER VIEW findings RENAME TO stored_findings")
    marks = store.marks
    duck.register(connection, "triage_marks", marks)
    needed = [*store.columns, *_CONFIRMED, "landing_seq", "landing_kind", "set_aside", "sure"] if store.columns else []
    columns = ", ".join(f'"{name}"' for name in dict.fromkeys(needed)) or "*"
    rows = f"""SELECT {columns} FROM (
        SELECT f.*, m.set_aside, m.sure
        FROM stored_findings AS f LEFT JOIN triage_marks AS m ON {_MATCH} WHERE m.set_aside IS NULL
    )"""
    # Setting aside is too slow to repeat for each query. Confirming is not, and most queries need none of its columns.
    if marks["set_aside"].count():
        connection.execute(f"CREATE TEMP TABLE triaged_findings AS {rows} LIMIT 0")
        connection.execute(f"INSERT INTO triaged_findings BY NAME SELECT {columns} FROM ({_REWRITTEN})")
        rows += " UNION ALL FROM triaged_findings"
    confirmed = f"REPLACE ({_assigned(_CONFIRMED)})" if marks["sure"].list.len().sum() else ""
    connection.execute(f"CREATE TEMP VIEW findings AS SELECT * EXCLUDE (sure) {confirmed} FROM ({rows})")
