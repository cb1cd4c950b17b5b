"""Tying the events that follow a passage to it, and to the data that they looked up."""

from __future__ import annotations

from typing import NamedTuple

import polars as pl

from bastiontrace import vocabulary
from bastiontrace.detect.terms import terms_of
from bastiontrace.detect.text import readable
from bastiontrace.policy import RunPolicy
from bastiontrace.rules import DECISIVE
from bastiontrace.tables import Voice
from bastiontrace.taint import hijack, provenance
from bastiontrace.taint.values import ACTION, argument_values, deeds, value_terms


class Traced(NamedTuple):
    ties: pl.DataFrame
    lookups: pl.DataFrame


def trace_calls(
    events: pl.DataFrame, placed: pl.DataFrame, terms_offered: pl.DataFrame, policy: RunPolicy
) -> Traced | None:
    voice = pl.col("voice")
    first = placed.group_by("trace").agg(first=pl.col("row").min())
    receivers = (
        events.filter(voice.is_between(Voice.CALL.value, Voice.PASSED_ON.value))
        .join(first, on="trace", maintain_order="left")
        .filter(pl.col("row") > pl.col("first"))
        .with_columns(call=pl.col("row").first().over("tool", "text_id"))
    )
    if receivers.is_empty():
        return None
    distinct = receivers.filter(pl.col("call") == pl.col("row"))
    values = argument_values(distinct)
    terms = value_terms(values)
    effects, done = deeds(distinct, values, terms, policy)
    offered = provenance.with_meanings(terms_offered, "wording")
    terms = terms.filter(pl.col("term").is_in(offered["term"].implode()))
    receivers = receivers.select("trace", "row", "call", "first")
    carried = provenance.mark_asked(receivers.join(pl.concat([terms, done], how="diagonal"), on="call"), events)
    shared = provenance.shared_terms(carried, placed, offered)
    taken = hijack.weigh_values(shared, values)
    used = receivers.filter(pl.col("trace").is_in(taken["trace"].implode())).join(values, on="call")
    holders = provenance.first_holders(used, events, placed)
    asked = carried.filter(pl.col("value") == ACTION, "asked")["row"].implode()
    calls = receivers.join(effects, on="call").with_columns(unasked=~pl.col("row").is_in(asked))
    ties = hijack.weigh_calls(hijack.discount_known(taken, holders), shared, calls, placed)
    worth = pl.col("worth")
    carries = (
        (worth >= hijack.PHRASE)
        | (worth == hijack.WORD) & ~pl.col("elsewhere")
        | (worth == 0) & (pl.col("effect") == "passes")
    )
    ties = ties.with_columns(carries=carries.fill_null(False)).filter(pl.col("carries") | (pl.col("margin") >= -1))
    ties = ties.sort("row", "margin", "worth", "passage", descending=[False, True, True, False], nulls_last=True)
    lookups = (
        holders.filter(voice >= Voice.DELEGATION.value)
        .join(used, on=["row", "value"])
        .filter(pl.col("trace").is_in(ties["trace"].implode()), pl.col("holder") > pl.col("first"))
        .sort("row", "value")
    )
    return Traced(ties, lookups)
