"""Findings and campaigns from a store, with what a responder needs to know about each."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Any

import msgspec
import polars as pl
from msgspec import Struct, structs

from bastiontrace.errors import BastionError
from bastiontrace.insights.chains import Chains
from bastiontrace.insights.groups import MODEL, as_names, choices
from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.near_links import links_near
from bastiontrace.insights.set_aside import triaged
from bastiontrace.insights.shares import share_of
from bastiontrace.insights.triage import to_rotate, to_undo, worst_first
from bastiontrace.model.finding import Finding
from bastiontrace.model.schema import FINDINGS
from bastiontrace.store.scanning import Among, Rows, rows_of
from bastiontrace.store.triaged import Triaged

if TYPE_CHECKING:
    from bastiontrace.config.settings import StrPath
    from bastiontrace.store import Store

_ORDER = ("path", "run", "line", "trace_id")
# What the text for a campaign needs of each finding, and stand-ins for the rest of what a `Finding` must have.
_BRIEF = (
    *(*_ORDER, "finding_id", "started_at", "labels", "verdict", "contained", "confidence", "impact", "canaries"),
    *("trials", "agents_reached", "exfiltrated", "changes"),
    *(f"injections.{name}" for name in ("seq", "tool", "channel", "origin", "text", "decoded")),
    *(f"injections.{name}" for name in ("rule", "category", "indicators", "confidence")),
    *(f"landings.{name}" for name in ("seq", "tool", "inject_seq", "indicators", "values", "contained")),
)
_STAND_INS: dict[str, Any] = {
    **dict.fromkeys(("source", "format", "landed", "error")),
    **dict.fromkeys(f"inject_{name}" for name in ("seq", "tool", "rule", "category", "text", "signal")),
    **dict.fromkeys(("n_events", "n_tool_calls", "n_tool_results"), 0),
    **{name: [] for name in ("notes", "blast_radius", "tools_called", "injections", "landings")},
    "fuse_unresolved": False,
    "provenance": "",
}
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
    origin: str
    passage: str
    landed: bool
    contained: bool  # all those landings were blocked


class Incident(Struct, frozen=True):
    finding: Finding
    # Set if it was asked for by campaign. What left and what changed are then that campaign's alone.
    exposure: Exposure | None = None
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
    found, *_ = incidents(store, as_names(ids), new_since)
    return pl.DataFrame([each.record() for each in found], {**FINDINGS, **_EXTRA_COLUMNS})


def incidents(
    store: Store, ids: Sequence[str], new_since: str | None, brief: bool = False
) -> tuple[list[Incident], int, list[str]]:
    """What `show` gives, how many traces the store holds, and the campaigns among `ids` that are wholly set aside.

    If `brief`, a campaign's findings lack their details.
    """
    set_aside: list[str] = []
    readers = None
    with rows_of(_with_reasons(store)) as rows:
        listed = rows.read(["finding_id", "trace_id"])
        if ids:
            found, others = _named(rows, listed, list(dict.fromkeys(ids)))
            if others:
                exposed, readers, set_aside = _exposed(store, rows, listed, others, brief)
                found += exposed
            if new_since is not None:
                new = set(map(identity, _new_since(rows, new_since)))
                found = [each for each in found if identity(each.finding) in new]
        elif new_since is not None:
            found = list(map(Incident, _new_since(rows, new_since)))
        else:
            found = list(map(Incident, _findings(_whole(rows, {"verdict": ["LANDED", "ATTEMPTED", None]}))))
        found.sort(key=lambda each: worst_first(each.finding))
        found, canaries = _with_chains(rows, found, readers)
    return _masked(found, canaries), listed.height, set_aside


def _with_reasons(store: Store) -> Store:
    """A finding that lost a passage says why in its notes, or it would look as if nothing had been found."""
    if not isinstance(store, Triaged):
        return store
    note = pl.concat_list("a passage is set aside: " + pl.col("set_aside")).list.drop_nulls()
    return replace(store, findings=store.findings.with_columns(pl.col("notes").list.concat(note)))


def _whole(rows: Rows, among: Among, brief: bool = False) -> pl.DataFrame:
    return rows.read(_BRIEF if brief else list(FINDINGS), among).sort(_ORDER, nulls_last=True, maintain_order=True)


def _without_details(rows: pl.DataFrame) -> pl.DataFrame:
    """`contained` is then true only if every landing was blocked."""
    contained = pl.col("contained") & pl.col("landings").list.eval(pl.element().struct.field("contained")).list.all()
    stand_ins = {name: pl.lit(value, FINDINGS[name]) for name, value in _STAND_INS.items()}
    return rows.with_columns(contained, **stand_ins)


def _findings(rows: pl.DataFrame) -> list[Finding]:
    try:
        # This way is twice as fast as by dicts.
        return msgspec.json.decode(rows.write_json(), type=list[Finding])
    except msgspec.ValidationError as error:
        raise BastionError(f"these are not whole findings ({error}); give all the columns that `batch` wrote") from None


def identity(finding: Finding) -> tuple[object, ...]:
    """What tells one row of a store from another. Copies of a log share a `finding_id`."""
    return finding.run, finding.path, finding.line, finding.trace_id


def _named(rows: Rows, listed: pl.DataFrame, ids: list[str]) -> tuple[list[Incident], list[str]]:
    """The findings with these ids, and the ids that none has."""
    # Findings of format 1 have no id, so a trace's own id does too.
    texts = [id.encode(errors="replace").decode() for id in ids]
    among = {each.name: own for each in listed if (own := each.filter(each.is_in(texts)).unique().to_list())}
    findings = _findings(_whole(rows, among)) if among else []
    return list(map(Incident, findings)), _without(ids, chain.from_iterable(among.values()))


def _without(ids: list[str], found: Iterable[str | None]) -> list[str]:
    known = set(found)
    return [id for id in ids if id not in known]


def _exposed(
    store: Store, rows: Rows, listed: pl.DataFrame, ids: list[str], brief: bool
) -> tuple[list[Incident], pl.DataFrame | None, list[str]]:
    """An incident for each trace that read one of these campaigns, their rows, and the campaigns wholly set aside."""
    from bastiontrace.insights.campaigns import payloads_in, sightings

    # The review queue adds a suffix for each further set of destinations in a campaign.
    ids = [re.sub(r"^(c[0-9a-f]+)-[0-9a-f]{8}$", r"\1", id) for id in ids]
    texts = payloads_in(rows)
    is_asked = pl.col("campaign").is_in([id for id in ids if id.isascii()])
    own, set_aside = texts.filter(is_asked), []
    unknown = _without(ids, own["campaign"].unique())
    if unknown and isinstance(store, Triaged):
        with rows_of(store.source) as untouched:
            stored = payloads_in(untouched).filter(is_asked)
        # What is left of a campaign goes by another id once its first member is set aside.
        left = texts.join(stored, on="raw", how="semi")["campaign"]
        own = texts.filter(is_asked | pl.col("campaign").is_in(left.implode()))
        unknown, known = _without(unknown, stored["campaign"]), stored.join(texts, on="raw", how="semi")["campaign"]
        set_aside = _without(ids, [*known, *texts["campaign"]])
    if unknown:
        raise BastionError(_no_such_id(unknown, listed.height, listed["finding_id"].null_count()))
    if own.is_empty():
        return [], None, set_aside
    readers = _whole(rows, {"trace_id": own["traces"].explode().unique().to_list()}, brief)
    seen = sightings(readers, texts).sort("row", ~pl.col("landed"), "seq", maintain_order=True)
    landed: dict[int, dict[str, list[int]]] = defaultdict(dict)
    said: dict[int, dict[str, str]] = defaultdict(dict)
    orders = seen.filter("landed").select("row", "campaign", "landing_seqs", "passage")
    for row, id, seqs, passage in orders.iter_rows():
        landed[row].setdefault(id, []).extend(seqs)
        said[row][id] = f"{said[row].get(id, '')} {passage}"
    seen = seen.join(own, on="campaign", how="semi", maintain_order="left")
    seen = seen.unique(["campaign", "row"], keep="first", maintain_order=True)
    seen = seen.join(_origins(readers), on=["row", "seq"], maintain_order="left")
    unblocked = set(_records(readers, "landings").filter(~pl.col("contained")).select("row", "seq").iter_rows())
    findings = _findings(_without_details(readers) if brief else readers)
    found = []
    for row, id, origin, passage, is_landed in seen.select("row", "campaign", "origin", "passage", "landed").rows():
        contained = is_landed and not any((row, seq) in unblocked for seq in landed[row][id])
        share = share_of(findings[row], id, landed[row], said[row])
        found.append(Incident(share, Exposure(id, origin, passage, is_landed, contained)))
    return found, readers, set_aside


def _records(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    return rows.select(column).with_row_index("row").explode(column).unnest(column)


def _origins(rows: pl.DataFrame) -> pl.DataFrame:
    """The `origin` of each `row` and `seq` that holds an injection."""
    origin = pl.coalesce(pl.col("origin", "tool").replace("", None), pl.format("#{}", "seq"))
    return _records(rows, "injections").select("row", "seq", origin=origin).unique(["row", "seq"], keep="first")


def _no_such_id(ids: list[str], total: int, without_id: int) -> str:
    problem = f"no finding, trace or campaign has the id {choices(map(repr, ids))}"
    if not total:
        return f"{problem}: the store is empty; fill it with `batch`"
    older = "; findings that an earlier version stored have no id, so give their trace id" * bool(without_id)
    return f"{problem}; `show STORE` lists the findings, and `campaigns STORE` the campaigns{older}"


def _new_since(rows: Rows, run: str) -> list[Finding]:
    from bastiontrace.insights.campaigns import sightings
    from bastiontrace.insights.novelty import new_landings

    cases = rows.read(["run", "trace_id", "labels"]).select("run", "trace_id", model=MODEL).unique()
    if run not in (runs := cases["run"].drop_nulls().unique().sort().to_list()):
        raise BastionError(f"no run {run!r} in the store; the choices are: {choices(runs)}")
    landed = _whole(rows, {"verdict": ["LANDED"]})
    return new_landings(_findings(landed), sightings(landed), cases, run)


def _with_chains(rows: Rows, found: list[Incident], readers: pl.DataFrame | None) -> tuple[list[Incident], set[str]]:
    """The incidents with their hops, and the canaries of every trace that they name.

    `readers` has the rows of those that were asked for by campaign.
    """
    canaries = {canary for each in found for canary in each.finding.canaries}
    # Any trace may be a later one on a chain, unless a campaign names them.
    onward = [each.finding for each in found if not each.exposure]
    ids = [each.finding.finding_id or "" for each in found]
    if readers is not None:
        readers = readers.filter(pl.col("finding_id").is_in(ids))
    if not (links := links_near(rows, onward, readers)):
        return found, canaries
    chains = Chains(links)
    edges = [(chains.writers(id), [(1, edge) for edge in chains.readers(id)]) for id in ids]
    if not (named := {edge.finding_id for back, on in edges for _, edge in back + on}):
        return found, canaries
    others = {}
    columns = ["finding_id", "trace_id", "inject_origin", "canaries"]
    linked = rows.read([*columns, *_ORDER], {"finding_id": named}).sort(_ORDER, nulls_last=True)
    for id, trace_id, origin, own in linked.select(columns).iter_rows():
        others[id] = (id, trace_id, origin)
        canaries.update(own)
    hops = [[tuple(Hop(*others[id], via, count) for count, (id, via) in side) for side in sides] for sides in edges]
    return [Incident(each.finding, each.exposure, *own) for each, own in zip(found, hops, strict=True)], canaries


def _masked(found: list[Incident], canaries: set[str]) -> list[Incident]:
    if not canaries:
        return found
    bare = [structs.replace(each, finding=structs.replace(each.finding, canaries=())) for each in found]
    return msgspec.convert(Canaries(canaries).mask(_plain(bare)), list[Incident])


def _plain(data: Any) -> Any:
    return msgspec.to_builtins(data, builtin_types=[datetime])
