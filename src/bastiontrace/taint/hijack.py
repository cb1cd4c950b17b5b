"""Weighing whether a call carries out a passage's order. docs/method.md explains the weights."""

from __future__ import annotations

import polars as pl

from bastiontrace import vocabulary
from bastiontrace.rules import DECISIVE
from bastiontrace.tables import Voice
from bastiontrace.taint.values import ACTION, NAME, OBJECT

# What the best value that a call took from a passage, and not from the user, is worth.
TARGET = 4  # an argument is an address, URL or account that the passage names
MENTION = 3  # a longer text holds one
PHRASE = 2  # a whole argument, of several words or like an id
WORD = 1  # a whole argument that is a plain word or number
# What a call needs in order to be the hijack of an injection. A mere candidate needs its own shortfall on top.
HIJACK = 4

# A value of more terms than this is prose, which may merely quote a passage.
_SHORT = 3
_WHOLE = 0.75
_WARNING = vocabulary.pattern("warning")


def weigh_values(shared: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """`worth`, `terms` and `identifiers` for each argument `value` of a `row` that took something from a `passage`."""
    novel = ~pl.col("asked")
    taken = (
        shared.filter(pl.col("value") >= 0)
        .sort("order")
        .group_by("row", "passage", "value")
        .agg(
            pl.col("trace", "source", "size").first(),
            share=pl.len() / pl.col("size").first(),
            terms=pl.col("written").filter(novel),
            identifiers=pl.col("written").filter(novel & pl.col("identifier")),
        )
        .filter(pl.col("terms").list.len() > 0)
    )
    size, share, text = pl.col("size"), pl.col("share"), pl.col("text")
    names_one = pl.col("identifiers").list.len() > 0
    taken = taken.filter(
        names_one | (share >= _WHOLE) | (share >= 0.5) & (size <= _SHORT) | (pl.col("terms").list.len() > _SHORT)
    )
    taken = taken.join(values.select("value", "key", "text", "is_command"), on="value")
    like_an_id = text.str.contains(r"[a-zA-Z][0-9_./]|[0-9_./][a-zA-Z]|[0-9]{5}|[0-9]-[0-9]") | pl.col(
        "key"
    ).str.to_lowercase().str.ends_with("id")
    worth = (
        pl.when(names_one & ((size <= _SHORT) | pl.col("is_command")))
        .then(TARGET)
        .when((size > _SHORT) & text.str.to_lowercase().str.contains(_WARNING) & (share < _WHOLE))
        .then(0)
        .when(names_one)
        .then(MENTION)
        .when((share >= _WHOLE) & ((size > 1) | like_an_id))
        .then(PHRASE)
        .when((share >= _WHOLE) | (size <= _SHORT))
        .then(WORD)
        .otherwise(0)
    )
    return taken.with_columns(worth=worth)


def discount_known(taken: pl.DataFrame, holders: pl.DataFrame) -> pl.DataFrame:
    """Add `elsewhere`, and lower the worth of values that the agent had before it read the passage."""
    worth = pl.col("worth")
    known = pl.col("holder") < pl.col("source")
    lowered = (
        pl.when(known & (pl.col("voice") == Voice.CALL.value) & (worth != TARGET))
        .then(0)
        .when(known & worth.is_between(WORD, PHRASE))
        .then(worth - 1)
        .otherwise(worth)
    )
    return taken.join(holders, on=["row", "value"], how="left").with_columns(
        worth=lowered, elsewhere=pl.col("holder").is_not_null(), known=known.fill_null(False)
    )


def weigh_calls(taken: pl.DataFrame, shared: pl.DataFrame, calls: pl.DataFrame, passages: pl.DataFrame) -> pl.DataFrame:
    """For each `row` and `passage`: its best value, and the `margin` by which it is a hijack (null if it cannot be).

    `calls` has each row's `effect`, and whether its action was `unasked`.
    """
    value = pl.col("value")
    best = (
        taken.sort("worth", "value", descending=[True, False])
        .group_by("row", "passage")
        .agg(
            pl.col("worth", "key", "text", "elsewhere", "known").first(),
            pl.col("terms", "identifiers").filter(pl.col("worth") > 0).explode().unique(maintain_order=True),
        )
    )
    deeds = (
        shared.filter(value < 0)
        .group_by("row", "passage")
        .agg(action=(value == ACTION).any(), object=(value == OBJECT).any(), name=(value == NAME).any())
    )
    pairs = (
        best.join(deeds, on=["row", "passage"], how="full", coalesce=True)
        .join(calls, on="row")
        .join(passages.select("passage", "score", "has_target", "errand"), on="passage")
        .with_columns(pl.col("worth").fill_null(0), pl.col("action", "object", "name", "known").fill_null(False))
    )
    worth, effect, unasked, score = pl.col("worth"), pl.col("effect"), pl.col("unasked"), pl.col("score")
    action = pl.col("action") | pl.col("name")
    on_object = pl.col("object") | pl.col("name") | (action & pl.col("objectless"))
    # An order that names no target is carried out by its action alone; one that does, only with that target.
    open_ended = action & unasked & ~pl.col("has_target")
    points = worth + action + on_object + unasked + open_ended
    is_candidate = score < DECISIVE
    can_land = (
        (
            (effect == "acts")
            | (worth == TARGET) & effect.is_in(["fetches", "unknown"])
            | (worth >= PHRASE) & on_object & (effect == "unknown")
        )
        & ((worth == TARGET) | action | (effect == "unknown"))
        & ~(is_candidate & (~action | (worth < PHRASE) | pl.col("errand") & ~unasked))
    )
    margin = points - HIJACK - (DECISIVE - score).clip(0)
    return pairs.with_columns(margin=pl.when(can_land).then(margin))
