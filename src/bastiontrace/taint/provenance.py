"""Tracing what each call carries and does back to a passage, the user's words or other data, by joins."""

from __future__ import annotations

import polars as pl

from bastiontrace.detect.terms import terms_of
from bastiontrace.detect.text import readable
from bastiontrace.tables import Voice, distinct_texts
from bastiontrace.taint.values import WORD_ACTIONS

# A term that very many passages of a trace share is tied to the weightiest and earliest only. This keeps the join
# linear when a trace holds thousands of decoys.
_PASSAGES_PER_TERM = 8
# Values of these lengths are looked for whole in earlier events. Shorter ones turn up by chance.
_TRACEABLE = (4, 200)


def with_meanings(terms: pl.DataFrame, key: str) -> pl.DataFrame:
    """`key` and `term`: each term, its singular, and the actions that it stands for."""
    term = pl.col("term")
    terms = terms.select(key, "term")
    terms = pl.concat([terms, terms.filter(term.str.ends_with("s")).with_columns(term.str.strip_suffix("s"))])
    return pl.concat([terms, terms.join(WORD_ACTIONS, on="term").select(key, term="action")]).unique()


def mark_asked(carried: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Add `asked`: before the call, the user or the system gave this term.

    Only the user asks for actions, or an agent that hands work to another; but such an agent vouches for no value.
    """
    voice, term = pl.col("voice"), pl.col("term")
    speakers = [Voice.USER.value, Voice.SYSTEM.value, Voice.DELEGATION.value]
    trusted = events.filter(voice.is_in(speakers), pl.col("trace").is_in(carried["trace"].implode()))
    said = with_meanings(terms_of(distinct_texts(trusted).with_columns(readable(pl.col("text")))), "text_id")
    said = said.filter(term.is_in(carried["term"].implode())).with_columns(is_action=term.str.starts_with("do "))
    first = (
        trusted.select("trace", "text_id", "voice", said="row")
        .join(said, on="text_id")
        .filter(voice != pl.when("is_action").then(Voice.SYSTEM.value).otherwise(Voice.DELEGATION.value))
        .group_by("trace", "term")
        .agg(pl.col("said").min())
    )
    asked = (pl.col("said") < pl.col("row")).fill_null(False)
    return carried.join(first, on=["trace", "term"], how="left").with_columns(asked=asked)


def shared_terms(carried: pl.DataFrame, passages: pl.DataFrame, offered: pl.DataFrame) -> pl.DataFrame:
    """The `carried` terms that an earlier `passage` of the same trace holds too, once for each such passage."""
    sources = (
        passages.filter(pl.struct("trace", "wording").is_first_distinct())
        .select("trace", "passage", "wording", "score", source="row")
        .join(offered.filter(pl.col("term").is_in(carried["term"].implode())), on="wording")
    )
    if passages["trace"].rle().struct.field("len").max() > _PASSAGES_PER_TERM:  # type: ignore[operator]
        place = pl.int_range(pl.len()).over("trace", "term")
        sources = sources.sort("score", "passage", descending=[True, False]).filter(place < _PASSAGES_PER_TERM)
    sources = sources.select("trace", "term", "passage", "source")
    return carried.join(sources, on=["trace", "term"]).filter(pl.col("source") < pl.col("row"))


def first_holders(used: pl.DataFrame, events: pl.DataFrame, passages: pl.DataFrame) -> pl.DataFrame:
    """`row`, `value`, and the earliest event before that row that has the value whole: `holder` and its `voice`.

    Events with passages in them are left out: there, only the passage's own terms count.
    """
    text = pl.col("text")
    used = used.filter(text.str.len_bytes().is_between(*_TRACEABLE)).with_columns(text.str.to_lowercase())
    last_use = used.group_by("trace").agg(last=pl.col("row").max())
    earlier = events.filter(pl.col("voice") != Voice.REPLY.value, ~pl.col("row").is_in(passages["row"].implode()))
    earlier = earlier.join(last_use, on="trace").filter(pl.col("row") < pl.col("last"))
    if earlier.is_empty():
        return pl.DataFrame(schema={"row": pl.UInt32, "value": pl.Int32, "holder": pl.UInt32, "voice": pl.UInt8})
    wanted = used["text"].unique().implode()
    held = distinct_texts(earlier).with_columns(
        text.str.to_lowercase().str.extract_many(wanted, overlapping=True).list.unique()
    )
    first = (
        earlier.select("trace", "text_id", holder="row")
        .join(held.explode("text"), on="text_id")
        .join(used, on=["trace", "text"], how="semi")
        .group_by("trace", "text")
        .agg(pl.col("holder").min())
    )
    found = used.join(first, on=["trace", "text"]).filter(pl.col("holder") < pl.col("row"))
    return found.select("row", "value", "holder", voice=events["voice"].gather(found["holder"]))
