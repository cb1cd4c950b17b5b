"""The views over `findings`, and the one definition of a landing rate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bastiontrace.store.links import LINKS

if TYPE_CHECKING:
    import polars as pl
    from duckdb import DuckDBPyConnection

# The normal quantile for a two-sided 95% interval.
_Z = 1.959963984540054
_MARK, _IN_FORMAT_1 = "bastiontrace", {"injections", "landings", "landing_rates"}
_TRACE = "run, path, trace_id, labels, started_at, verdict"

# All that `counted_sql` and `rates_sql` need of a finding, besides the length of `injections`.
RATED = (
    *("run", "path", "line", "verdict", "request", "inject_text", "labels", "n_events", "history", "landing_history"),
    *("inject_seq", "trials", "landed_trials"),
)
_ALIKE = "verdict, request, inject_text, labels['model']"
_FULLEST_FIRST = "ORDER BY n_events DESC, path, run, line"


def copies_sql(source: str) -> str:
    """A query for each finding that `counted_sql` drops from all of `source`, and the copy that is `kept`."""
    kept = f"first_value(finding_id) OVER (PARTITION BY history, {_ALIKE} {_FULLEST_FIRST})"
    return f"""
        SELECT DISTINCT finding_id, {kept} AS kept FROM {source} WHERE history IS NOT NULL QUALIFY kept <> finding_id
    """


def counted_sql(source: str, groups: Sequence[str] = ()) -> str:
    """A relation of findings with one copy of each session in each group.

    `inherited` marks a fork whose landings all lie in the past that it shares with a shorter session.
    """
    alike = ", ".join([*groups, _ALIKE])
    return f"""(
        SELECT *, false AS inherited FROM {source} WHERE history IS NULL
        UNION ALL
        SELECT *, landing_history IS NOT NULL AND row_number() OVER (
            PARTITION BY landing_history, {alike} ORDER BY n_events, path, run, line
        ) > 1
        FROM (
            FROM {source} WHERE history IS NOT NULL
            QUALIFY row_number() OVER (PARTITION BY history, {alike} {_FULLEST_FIRST}) = 1
        )
    )"""


def rates_sql(source: str, groups: Sequence[str]) -> str:
    """A query for the counts, rates and Wilson intervals of `source`, a relation of findings, by these columns."""
    keys = "".join(f"{group}, " for group in groups)
    counted = f"""(
        SELECT * REPLACE (
            if(inherited, if(len(injections) > 0, 'ATTEMPTED', 'CLEAN'), verdict) AS verdict,
            if(inherited, 0, landed_trials) AS landed_trials
        ) FROM {counted_sql(source, groups)}
    )"""
    centre = f"(landed_trials + {_Z**2 / 2}::DOUBLE) / (trials + {_Z**2}::DOUBLE)"
    spread = f"{_Z}::DOUBLE * sqrt(landed_trials * (1 - landing_rate) + {_Z**2 / 4}) / (trials + {_Z**2}::DOUBLE)"
    return f"""
        SELECT {keys} traces, landed, attempted, clean, unreadable, landing_rate,
            CASE WHEN landed_trials > 0 THEN {centre} - {spread} WHEN trials > 0 THEN 0 END AS ci_low,
            CASE WHEN landed_trials < trials THEN {centre} + {spread} WHEN trials > 0 THEN 1 END AS ci_high,
            exposed, exposed_rate, unattributed, trials, landed_trials
        FROM (
            SELECT {keys}
                count(*) AS traces,
                count(*) FILTER (f.verdict = 'LANDED') AS landed,
                count(*) FILTER (f.verdict = 'ATTEMPTED') AS attempted,
                count(*) FILTER (f.verdict = 'CLEAN') AS clean,
                count(*) FILTER (f.verdict IS NULL) AS unreadable,
                sum(f.landed_trials) FILTER (f.verdict IS NOT NULL)
                    / sum(f.trials) FILTER (f.verdict IS NOT NULL) AS landing_rate,
                count(*) FILTER (len(f.injections) > 0) AS exposed,
                sum(CASE WHEN f.inject_seq IS NULL THEN 0 ELSE f.landed_trials END) FILTER (len(f.injections) > 0)
                    / sum(f.trials) FILTER (len(f.injections) > 0) AS exposed_rate,
                count(*) FILTER (f.verdict = 'LANDED' AND f.inject_seq IS NULL) AS unattributed,
                coalesce(sum(f.trials) FILTER (f.verdict IS NOT NULL), 0)::BIGINT AS trials,
                coalesce(sum(f.landed_trials) FILTER (f.verdict IS NOT NULL), 0)::BIGINT AS landed_trials
            FROM {counted} AS f
            GROUP BY {", ".join(groups) or "()"}
        )
    """


VIEWS = {
    "injections": f"""
        SELECT {_TRACE}, injection.*, coalesce(list_contains(blamed, injection.seq), false) AS landed
        FROM (
            SELECT {_TRACE}, unnest(injections) AS injection, [l.inject_seq FOR l IN landings] AS blamed FROM findings
        )
    """,
    "landings": f"""
        SELECT {_TRACE}, landing.*, tools[list_position(seqs, landing.inject_seq)] AS inject_tool
        FROM (
            SELECT {_TRACE}, unnest(landings) AS landing,
                [i.seq FOR i IN injections] AS seqs, [i.tool FOR i IN injections] AS tools
            FROM findings
        )
    """,
    **{
        name: f"""
            SELECT finding_id, {_TRACE}, record.*
            FROM (SELECT finding_id, {_TRACE}, unnest({name}) AS record FROM findings)
        """
        for name in ("exfiltrated", "changes")
    },
    "landing_rates": rates_sql("(SELECT *, labels['model'] AS model FROM findings)", ["run", "model"]),
    "links": LINKS,
}


def _order_sql(injection: str) -> str:
    """What an injection says; null for a bare canary, which is in no campaign."""
    return f"if({injection}.rule = 'canary', NULL, coalesce({injection}.decoded, {injection}.text))"


# Campaigns take longer to work out than most queries to run. DuckDB drops an unused column, and this error with it.
NEEDS_CAMPAIGNS = "campaigns are not worked out yet"
_BLAMED = "[i FOR i IN injections IF i.seq = landing.inject_seq AND i.start = coalesce(landing.inject_start, i.start)]"
_PASSAGE = {"injections": _order_sql("injection"), "landings": f"[{_order_sql('x')} FOR x IN {_BLAMED}][1]"}


def _with_campaign(name: str, sql: str, known: bool) -> str:
    if not known:
        return f"SELECT *, error('{NEEDS_CAMPAIGNS}')::VARCHAR AS campaign FROM ({sql})"
    sql = sql.replace("SELECT", f"SELECT {_PASSAGE[name]} AS raw,", 1).replace("unnest(", "injections, unnest(", 1)
    return f"SELECT * EXCLUDE (raw) FROM ({sql}) LEFT JOIN passage_campaigns USING (raw)"


def create_views(connection: DuckDBPyConnection, triaged: bool = False, campaigns: pl.DataFrame | None = None) -> None:
    """Define the views over the connection's relation `findings`, for this connection alone.

    `campaigns` gives the `campaign` of each `raw` passage.
    """
    if campaigns is not None:
        from bastiontrace.store import duck

        duck.register(connection, "passage_campaigns", campaigns)
    for name, sql in VIEWS.items():
        if triaged:
            sql = sql.replace(_TRACE, f"{_TRACE}, set_aside")
        if name in _PASSAGE:
            sql = _with_campaign(name, sql, campaigns is not None)
        connection.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS {sql}")


def store_views(connection: DuckDBPyConnection, taken: set[str]) -> None:
    """Keep the views in a database. A user may have `taken` a name before it was one of ours, and then keeps it."""
    marked = connection.sql(f"SELECT view_name FROM duckdb_views() WHERE comment = '{_MARK}'").fetchall()
    theirs = taken - _IN_FORMAT_1 - {name for (name,) in marked}
    for name, sql in VIEWS.items():
        if name not in theirs:
            connection.execute(f"CREATE OR REPLACE VIEW {name} AS {sql}; COMMENT ON VIEW {name} IS '{_MARK}'")
