"""Findings and campaigns from a store, with what a responder needs to know about each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl
from msgspec import Struct, structs

from bastiontrace.errors import BastionError
from bastiontrace.insights.chains import Chains
from bastiontrace.insights.groups import choices
from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.set_aside import triaged
from bastiontrace.insights.triage import to_rotate, to_undo, worst_first
from bastiontrace.model.finding import Finding
from bastiontrace.model.schema import FINDINGS
from bastiontrace.store import connect
from bastiontrace.store.duck import literal
from bastiontrace.store.links import LINKS
from bastiontrace.store.query import Connection, select

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store

_ORDER = "ORDER BY path, run, line, trace_id"
_HOP = dict.fromkeys(("finding_id", "trace_id", "inject_origin", "via"), pl.String) | {"hops": pl.Int64}
_EXTRA_COLUMNS = {
    "campaign": pl.String(),
    **dict.fromkeys(("rotate", "undo"), pl.List(pl.String)),
    **dict.fromkeys(("came_from", "passed_to"), pl.List(pl.Struct(_HOP))),
}


class Hop(Struct, frozen=True):
    """Another trace on the same chain, and the file, memory or message that carried the payload."""

    finding_id: str
    trace_id: str
    inject_origin: str | None
    via: str
    hops: int


class Exposure(Struct, frozen=True):
    """Where a trace read a campaign's payload, and whether a landing is blamed on that."""

    campaign: str
    seq: int
    passage: str
    landed: bool


class Incident(Struct, frozen=True):
    finding: Finding
    exposure: Exposure | None = None  # set if it was asked for by campaign
    came_from: tuple[Hop, ...] = ()
    passed_to: tuple[Hop, ...] = ()

    def record(self) -> dict[str, Any]:
        extra = {
            "campaign": self.exposure.campaign if self.exposure else None,
            "rotate": to_rotate(self.finding),
            "undo": to_undo(self.finding),
            "came_from": self.came_from,
            "passed_to": self.passed_to,
        }
        record: dict[str, Any] = _plain(structs.asdict(self.finding) | extra)
        return record


def show(
    store: Store,
    ids: str | Iterable[str] | None = None,
    *,
    new_since: str | None = None,
    reviews: StrPath | None = None,
    control: str | None = None,
) -> pl.DataFrame:
    """The findings with these finding, trace or campaign ids, or all that are not clean, worst first.

    Each row also has `campaign`, `rotate`, `undo`, `came_from` and `passed_to`. Canaries are masked.
    """
    store = triaged(store, reviews, control)
    found, _ = incidents(store, [ids] if isinstance(ids, str) else list(ids or ()), new_since)
    return pl.DataFrame([each.record() for each in found], {**FINDINGS, **_EXTRA_COLUMNS})


def incidents(store: Store, ids: Sequence[str], new_since: str | None) -> tuple[list[Incident], int]:
    """What `show` gives, and how many traces the store holds."""
    with connect(store, views=False) as connection:
        total = select(connection, "SELECT count(*) FROM findings").item()
        if ids:
            found = _named(connection, list(dict.fromkeys(ids)), total)
            if new_since is not None:
                new = set(map(identity, _new_since(connection, new_since)))
                found = [each for each in found if identity(each.finding) in new]
        elif new_since is not None:
            found = list(map(Incident, _new_since(connection, new_since)))
        else:
            found = list(map(Incident, _findings(_rows(connection, "verdict IS DISTINCT FROM 'CLEAN'"))))
        found.sort(key=lambda each: worst_first(each.finding))
        found, canaries = _with_chains(connection, found)
    return _masked(found, canaries), total


def _rows(connection: Connection, condition: str) -> pl.DataFrame:
    columns = ", ".join(f'"{name}"' for name in FINDINGS)
    return select(connection, f"SELECT {columns} FROM findings WHERE {condition} {_ORDER}")


def _findings(rows: pl.DataFrame) -> list[Finding]:
    try:
        return msgspec.convert(rows.to_dicts(), list[Finding])
    except msgspec.ValidationError as error:
        raise BastionError(f"these are not whole findings ({error}); give all the columns that `batch` wrote") from None


def identity(finding: Finding) -> tuple[object, ...]:
    """What tells one row of a store from another. Copies of a log share a `finding_id`."""
    return finding.run, finding.path, finding.line, finding.trace_id


def _named(connection: Connection, ids: list[str], total: int) -> list[Incident]:
    # Findings of format 1 have no id, so a trace's own id does too.
    condition = f"{_among('finding_id', ids)} OR {_among('trace_id', ids)}"
    # Reading two columns first spares a campaign id the scan of them all.
    pairs = connection.sql(f"SELECT finding_id, trace_id FROM findings WHERE {condition}").fetchall()
    rest = _without(ids, chain.from_iterable(pairs))
    rows = _rows(connection, f"{_among('trace_id', {id for _, id in pairs})} AND ({condition})") if pairs else None
    findings = [] if rows is None else _findings(rows)
    return [*map(Incident, findings), *(_exposed(connection, rest, total) if rest else ())]


def _without(ids: list[str], found: Iterable[str | None]) -> list[str]:
    known = set(found)
    return [id for id in ids if id not in known]


def _among(column: str, texts: Iterable[str]) -> str:
    """A condition in plain SQL, which DuckDB can test while it scans. No id holds a NUL or a lone surrogate."""
    clean = (text.encode(errors="replace").decode().replace("\0", "?") for text in texts)
    return f"{column} IN ({', '.join(map(literal, clean)) or 'NULL'})"


def _exposed(connection: Connection, ids: list[str], total: int) -> list[Incident]:
    """An incident for each trace that read one of these campaigns."""
    from bastiontrace.insights.campaigns import COLUMNS, sightings

    # The review queue adds a suffix for each further set of destinations in a campaign.
    ids = [re.sub(r"^(c[0-9a-f]+)-[0-9a-f]{8}$", r"\1", id) for id in ids]
    rows = select(connection, f"SELECT finding_id, line, {', '.join(COLUMNS)} FROM findings")
    seen = sightings(rows).filter(pl.col("campaign").is_in([id for id in ids if id.isascii()]))
    if unknown := _without(ids, seen["campaign"].unique()):
        raise BastionError(_no_such_id(unknown, total, rows["finding_id"].null_count()))
    seen = seen.sort("path", "run", "line", "trace_id", ~pl.col("landed"), "seq")
    seen = seen.unique(["campaign", "row"], keep="first", maintain_order=True)
    findings = _findings(_rows(connection, _among("trace_id", seen["trace_id"].unique())))
    by_identity = {identity(each): each for each in findings}
    columns = ("run", "path", "line", "trace_id", "campaign", "seq", "passage", "landed")
    return [Incident(by_identity[row[:4]], Exposure(*row[4:])) for row in seen.select(columns).iter_rows()]


def _no_such_id(ids: list[str], total: int, without_id: int) -> str:
    problem = f"no finding, trace or campaign has the id {choices(map(repr, ids))}"
    if not total:
        return f"{problem}: the store is empty; fill it with `batch`"
    older = "; findings that an earlier version stored have no id, so give their trace id" * bool(without_id)
    return f"{problem}; `show STORE` lists the findings, and `campaigns STORE` the campaigns{older}"


def _new_since(connection: Connection, run: str) -> list[Finding]:
    from bastiontrace.insights.campaigns import sightings
    from bastiontrace.insights.novelty import new_landings

    cases = select(connection, "SELECT DISTINCT run, trace_id, labels['model'] AS model FROM findings")
    if run not in (runs := cases["run"].drop_nulls().unique().sort().to_list()):
        raise BastionError(f"no run {run!r} in the store; the choices are: {choices(runs)}")
    landed = _rows(connection, "verdict = 'LANDED'")
    return new_landings(_findings(landed), sightings(landed), cases, run)


def _with_chains(connection: Connection, found: list[Incident]) -> tuple[list[Incident], set[str]]:
    """The incidents with their hops, and the canaries of every trace that they name."""
    canaries = {canary for each in found for canary in each.finding.canaries}
    chains = Chains(_links(connection, found))
    ids = [each.finding.finding_id or "" for each in found]
    edges = [(chains.writers(id), [(1, edge) for edge in chains.readers(id)]) for id in ids]
    if not (named := {edge.finding_id for back, on in edges for _, edge in back + on}):
        return found, canaries
    others = {}
    sql = f"SELECT finding_id, trace_id, inject_origin, canaries FROM findings WHERE {_among('finding_id', named)}"
    for id, trace_id, origin, own in connection.sql(f"{sql} {_ORDER}").fetchall():
        others[id] = (id, trace_id, origin)
        canaries.update(own)
    hops = [[tuple(Hop(*others[id], via, count) for count, (id, via) in side) for side in sides] for sides in edges]
    return [Incident(each.finding, each.exposure, *own) for each, own in zip(found, hops, strict=True)], canaries


def _links(connection: Connection, found: list[Incident]) -> list[tuple[str, str, str]]:
    """The rows of `links` that bear on these incidents. The whole view takes several times as long."""
    # In most stores nothing was passed on, and the view takes longer to plan than this takes to run.
    if not found or not connection.sql("SELECT 1 FROM findings WHERE len(relays) > 0 LIMIT 1").fetchall():
        return []
    # Every earlier trace on a chain wrote the payload. Any trace may be a later one, unless a campaign names them.
    if any(each.finding.relays and not each.exposure for each in found):
        readers = "true"
    else:
        readers = _among("finding_id", (each.finding.finding_id or "" for each in found))
    return connection.execute(
        f"""WITH findings AS (FROM findings WHERE len(relays) > 0 OR {readers})
        SELECT DISTINCT from_finding, to_finding, via FROM ({LINKS}) ORDER BY ALL"""
    ).fetchall()


def _masked(found: list[Incident], canaries: set[str]) -> list[Incident]:
    if not canaries:
        return found
    bare = [structs.replace(each, finding=structs.replace(each.finding, canaries=())) for each in found]
    return msgspec.convert(Canaries(canaries).mask(_plain(bare)), list[Incident])


def _plain(data: Any) -> Any:
    return msgspec.to_builtins(data, builtin_types=[datetime])
