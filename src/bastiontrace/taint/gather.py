"""Running detection and provenance over a chunk, and sorting what they find by trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

import polars as pl

from bastiontrace.detect.canaries import find_canaries
from bastiontrace.detect.matching import compile_rules
from bastiontrace.detect.passages import find_passages
from bastiontrace.detect.terms import is_identifier, terms_of
from bastiontrace.detect.text import readable
from bastiontrace.model import Trace
from bastiontrace.rules import DECISIVE, Rule
from bastiontrace.settings import Settings
from bastiontrace.tables import UNTRUSTED, Voice, distinct_texts, events_table
from bastiontrace.taint.blame import LONGEST_PASSAGE
from bastiontrace.taint.clues import CanaryHit, Clues, Lookup, Order, Passage, Tie
from bastiontrace.taint.orders import place_passages
from bastiontrace.taint.ties import Traced, trace_calls

_LONGEST_VALUE = 80
_MOST_VALUES = 20


def gather_clues(traces: Sequence[Trace], settings: Settings) -> Mapping[int, Clues]:
    """The clues for each trace that has any, by its position."""
    events = events_table(traces, settings.policy)
    seqs = [event.seq for trace in traces for event in trace.events]
    clues: defaultdict[int, Clues] = defaultdict(Clues)
    _add_canaries(clues, find_canaries(events, traces, settings.policy.canary_tokens), events, seqs)
    passages = find_passages(distinct_texts(events.filter(UNTRUSTED)), compile_rules(settings.rules))
    if passages.is_empty():
        return clues
    passages = passages.with_row_index("found").with_columns(wording=pl.col("found").first().over("says"))
    wordings = passages.filter(pl.col("wording") == pl.col("found"))
    terms = terms_of(wordings.select("wording", text=readable(pl.col("says"))))
    placed = place_passages(events, passages)
    orders = _add_orders(clues, placed, _records(passages, terms, settings.rules), seqs)
    if traced := trace_calls(events, placed, terms, settings.policy):
        _add_ties(clues, traced, orders, seqs)
    return clues


def _add_canaries(clues: Mapping[int, Clues], hits: pl.DataFrame, events: pl.DataFrame, seqs: Sequence[int]) -> None:
    if hits.is_empty():
        return
    outgoing = pl.col("voice").is_in([Voice.REPLY.value, Voice.CALL.value])
    places = events.select("trace", UNTRUSTED, outgoing=outgoing)[hits["row"]]
    for (row, *hit), (trace, *sides) in zip(hits.iter_rows(), places.iter_rows(), strict=True):
        clues[trace].canaries.append(CanaryHit(seqs[row], *hit, *sides))


def _records(passages: pl.DataFrame, terms: pl.DataFrame, rules: Sequence[Rule]) -> list[Passage]:
    indicators: defaultdict[int, dict[str, None]] = defaultdict(dict)
    for wording, written in terms.filter(is_identifier(pl.col("written"))).select("wording", "written").iter_rows():
        indicators[wording][written] = None
    shortened = pl.col("text", "decoded").str.head(LONGEST_PASSAGE)
    return [
        Passage(start, end, text, decoded, rules[rule], tuple(indicators[wording])[:_MOST_VALUES], wording)
        for start, end, text, decoded, rule, wording in passages.select(
            "start", "end", shortened, "rule", "wording"
        ).iter_rows()
    ]


def _add_orders(
    clues: Mapping[int, Clues], placed: pl.DataFrame, passages: Sequence[Passage], seqs: Sequence[int]
) -> list[Order]:
    orders = []
    for trace, row, found, certain in placed.select("trace", "row", "found", pl.col("score") >= DECISIVE).iter_rows():
        orders.append(Order(seqs[row], passages[found], certain))
        clues[trace].orders.append(orders[-1])
    return orders


def _add_ties(clues: Mapping[int, Clues], traced: Traced, orders: Sequence[Order], seqs: Sequence[int]) -> None:
    short = pl.col("text").str.head(_LONGEST_VALUE + 1)
    lists = pl.col("terms", "identifiers").list.head(_MOST_VALUES)
    columns = ("trace", "row", "passage", "margin", "carries", "worth", "key", short, "elsewhere", lists)
    for trace, row, passage, margin, carries, worth, key, text, elsewhere, terms, identifiers in traced.ties.select(
        columns
    ).iter_rows():
        order = orders[passage]
        if not worth and not carries:
            evidence = f"#{order.seq} orders this action, and the user did not ask for it"
        elif len(text) > _LONGEST_VALUE or not key:
            evidence = f"{key or 'it'} holds {' '.join(identifiers or terms)[:_LONGEST_VALUE]!r}, from the injected passage of #{order.seq}"
        else:
            evidence = f"{key} = {text!r} {'comes from' if elsewhere else 'appears only in'} the injected passage of #{order.seq}"
        clues[trace].ties.append(
            Tie(seqs[row], order, margin, carries, evidence, tuple(terms or ()), tuple(identifiers or ()))
        )
    for trace, row, holder, key, text in traced.lookups.select("trace", "row", "holder", "key", "text").iter_rows():
        clues[trace].lookups.append(
            Lookup(seqs[row], seqs[holder], f"{key or 'text'} = {text!r} first appears in #{seqs[holder]}")
        )
