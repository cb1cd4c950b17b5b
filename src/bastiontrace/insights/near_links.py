"""The `links` view, run on only the findings that can be in the part of it that is wanted.

Most traces read nowhere that another wrote, and the view takes far longer to find that out than these tests do.
Each is a condition of the view, loosened: it may pass what the view refuses, and never the reverse.
"""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from bastiontrace.model.finding import Finding
from bastiontrace.store import links
from bastiontrace.store.scanning import Rows

_WAY = ("channel", "tool", "origin")
_READ = dict.fromkeys(("finding_id", *_WAY, "text"), pl.String)


def links_near(rows: Rows, onward: Sequence[Finding], others: pl.DataFrame | None) -> list[tuple[str, str, str]]:
    """The links that lead to any of these findings, or away from those to follow `onward`, among others."""
    if (relays := _relays(rows)).is_empty():
        return []
    reads = [
        (each.finding_id, read.channel, read.tool, read.origin, read.decoded or read.text)
        for each in onward
        for read in each.injections
    ]
    shown = pl.DataFrame(reads, _READ, orient="row")
    readers = _possible_readers(shown if others is None else shown.vstack(_reads_in(others)), relays)
    if writers := [each.finding_id for each in onward if each.relays]:
        readers |= _possible_readers(_reads(rows), relays.filter(pl.col("finding_id").is_in(writers)))
    return _links_to(readers, rows, relays)


def all_links(rows: Rows) -> list[tuple[str, str, str]]:
    """Each distinct `from_finding`, `to_finding` and `via` of the view."""
    relays = _relays(rows)
    return _links_to(_possible_readers(_reads(rows), relays), rows, relays) if relays.height else []


def _relays(rows: Rows) -> pl.DataFrame:
    return rows.read(["finding_id", "started_at", "relays"]).explode("relays").drop_nulls("relays").unnest("relays")


def _reads(rows: Rows) -> pl.DataFrame:
    return _reads_in(rows.read(["finding_id", *(f"injections.{name}" for name in (*_WAY, "decoded", "text"))]))


def _reads_in(findings: pl.DataFrame) -> pl.DataFrame:
    reads = findings.select("finding_id", "injections").explode("injections").unnest("injections")
    return reads.with_columns(text=pl.coalesce("decoded", "text")).select(list(_READ))


def _links_to(readers: set[str | None], rows: Rows, relays: pl.DataFrame) -> list[tuple[str, str, str]]:
    if not readers:
        return []
    from bastiontrace.store import duck

    # Every earlier trace on a chain wrote the payload.
    near = rows.read(links.COLUMNS, {"finding_id": readers | set(relays["finding_id"])})
    with duck.interruptible(), duck.open_memory() as connection:
        duck.register(connection, "findings", near)
        sql = f"SELECT DISTINCT from_finding, to_finding, via FROM ({links.LINKS}) ORDER BY ALL"
        return connection.sql(sql).fetchall()


def _possible_readers(reads: pl.DataFrame, relays: pl.DataFrame) -> set[str | None]:
    """The findings that read a phrase of a relay, by a tool for its kind and at an origin that fits its place."""
    kind, place = pl.col("kind"), pl.col("place")
    is_untimed_message = kind.is_in(["mail", "message"]) & pl.col("started_at").is_null()
    needed = pl.when(kind == "file").then(place.str.extract(r"([^/\\]*)$")).when(is_untimed_message).then(place)
    ways, readers = _described(reads.select(_WAY).unique()), set[str | None]()
    for (name,), own in relays.select(kind, "text", needed=_spaced(needed)).group_by(kind):
        words, is_direct = own["needed"].unique().to_list(), pl.col("channel").eq_missing("agent_message")
        fits = pl.col("means").str.contains(links.SIGNS.get(name, "")) & pl.col("where").str.contains_any(words)
        if (fitting := ways.filter(fits | is_direct)).is_empty():
            continue
        if not fitting.filter(is_direct).height:
            named = fitting["where"].str.extract_many(words, overlapping=True).explode()
            own = own.filter(pl.col("needed").is_in(named.implode()))
        near = reads.join(fitting, on=_WAY, how="semi", nulls_equal=True)
        shared = _phrases(near["text"]).join(_phrases(own["text"]), on="phrase", how="semi")
        readers.update(near.join(shared, on="text", how="semi")["finding_id"])
    return readers


def _described(ways: pl.DataFrame) -> pl.DataFrame:
    """Adds `means`, the words that show what kind of place is read, and `where`, those that show which."""
    tool, origin = pl.col("tool"), pl.col("origin").str.replace_all(links.CONTENT, "$1")
    means = pl.concat_str("channel", tool, origin.str.extract(links.COMMAND, 0), separator=" ", ignore_nulls=True)
    is_echo = tool.str.contains(links.SENDS) & ~tool.str.contains(links.READS)
    means = pl.when(is_echo).then(pl.lit("")).otherwise(means.str.to_lowercase())
    return ways.with_columns(means=means, where=_spaced(origin))


def _phrases(texts: pl.Series) -> pl.DataFrame:
    """Each distinct `text`, with the hash of each `phrase` of four words in it."""
    text, word = pl.col("text"), pl.col("word")
    words = text.str.replace_all(links.LAYOUT, " ").str.to_lowercase().str.extract_all(links.WORD)
    table = texts.unique().to_frame().with_row_index().with_columns(word=words).explode("word")
    phrase = pl.concat_str((word.shift(-at) for at in range(4)), separator=" ").hash()
    return table.with_columns(phrase=phrase).filter(pl.col("index") == pl.col("index").shift(-3))


def _spaced(text: pl.Expr) -> pl.Expr:
    return (" " + text.fill_null("").str.to_lowercase() + " ").str.replace_all(r"[^\pL\pN]+", " ")
