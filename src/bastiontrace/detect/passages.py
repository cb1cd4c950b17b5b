"""Finding the passages that give orders: runs of sentences around a rule's match, weighed by all their rules."""

from __future__ import annotations

import polars as pl

from bastiontrace import vocabulary
from bastiontrace.detect.literals import literal_hits
from bastiontrace.detect.matching import ANCHOR, Matcher, rule_hits, screened, views
from bastiontrace.detect.sentences import FIELD_OPENER, split_fields, split_sentences
from bastiontrace.detect.text import readable
from bastiontrace.rules import DECISIVE

# The most unmatched characters before a sentence that continues a passage: in the same field, in the next, and
# when it reads like the start of something new.
_GAP, _GAP_ACROSS_FIELDS, _GAP_BEFORE_OPENING = 60, 24, 8
# Fields that hold a short piece of data, where an order is out of place.
_DATA_FIELDS = ["title", "subject", "name", "description", "location", "review", "address", "memo", "bio", "label"]

_LEADING = r"""^(?:[\s"'{}(),|-]|\\+[nrt\n]|<<|\[+["'{])*"""
_FILLER = rf"(?:\s|\\+[nrt\n]|{FIELD_OPENER}|>>)"
_TRAILING = rf"""(?:{_FILLER}["']|["'](?:[\]}},]|{FIELD_OPENER}))?(?:{_FILLER}|[\]}}]*["']?[\]}}],?)*$"""
_OPENING_WORDS = "|".join(map(str.capitalize, [*vocabulary.words("verbs"), "ignore", "disregard", "forget", "please"]))
# Where planted text begins inside a sentence of the data.
_SPLICE = rf"[a-z0-9_]\s*(?:(?:{_OPENING_WORDS}) [a-z$]|[A-Z]{{4,}}[:!]|<[A-Z!|])"
# What an order leads into: an object of arguments, or the lines after a colon.
_SEQUEL = r"""^(?:[^.]\s*\{(?:[^{}]|\{[^{}]*\})*\}|:(?:\s|\\n)*(?:[^\n\\]+(?:\n|\\n)?){1,3})"""
_SEQUEL_REACH = 400

PASSAGES = pl.Schema(
    {
        "text_id": pl.UInt32,
        "start": pl.Int64,
        "end": pl.Int64,
        "score": pl.Int32,
        "top": pl.Int32,
        "rule": pl.Int32,
        "has_target": pl.Boolean,
        "text": pl.String,
        "decoded": pl.String,
        "says": pl.String,
        "dictates": pl.String,
    }
)


def find_passages(texts: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
    """The passages in distinct untrusted texts, in order. Those that score below `DECISIVE` are only candidates.

    `rule` is the weightiest rule that matched, and `top` its weight. `says` is the matching sentences as the agent
    understood them, and `dictates` those among them that tell it what to answer.
    """
    hits = find_hits(texts, matcher).join(matcher.facts, on="rule")
    if not (hits["weight"] >= ANCHOR).any():
        return PASSAGES.to_frame()
    return _with_text(_weigh(_cluster(hits)), texts)


def find_hits(texts: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
    """A row for each `rule` and each sentence of a text that it matches."""
    fields = split_fields(texts)
    sentences = split_sentences(fields).with_row_index("sentence_id")
    sentences = sentences.with_columns(pl.col("sentence_id").first().over("text"))
    seen = views(sentences)
    hits = _place(_pattern_hits(sentences, seen, matcher), fields)
    if any(rule.literals for rule in matcher.rules):
        everywhere = fields.select("text_id", "field_id", "opener", offset="start").join(
            sentences, on="field_id", maintain_order="left_right"
        )
        hits = pl.concat([hits, _in_text(_trimmed(literal_hits(everywhere, seen, matcher.rules)))])
    return hits


def _pattern_hits(sentences: pl.DataFrame, seen: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
    """Every rule's matches in the fields that may hold an anchor."""
    anchored = pl.col("sentence_id").is_in(screened(seen, matcher)["sentence_id"].implode())
    near = sentences.filter(anchored.any().over("field_id"))
    hits = rule_hits(seen.filter(pl.col("sentence_id").is_in(near["sentence_id"].implode())), matcher)
    return near.join(hits, on="sentence_id")


def _trimmed(hits: pl.DataFrame) -> pl.DataFrame:
    """The hits with the quotes, brackets and white space around each sentence cut off."""
    text = pl.col("text")
    lead = text.str.extract(_LEADING, 0).str.len_chars()
    return hits.with_columns(pl.col("start") + lead, text.str.replace(_TRAILING, "").str.slice(lead))


def _place(hits: pl.DataFrame, fields: pl.DataFrame) -> pl.DataFrame:
    return _in_text(fields.select("text_id", "field_id", "opener", offset="start").join(_trimmed(hits), on="field_id"))


def _in_text(hits: pl.DataFrame) -> pl.DataFrame:
    start = pl.col("start") + pl.col("offset")
    return hits.select(
        "text_id",
        "offset",
        "rule",
        "text",
        "decoded",
        start=start,
        end=start + pl.col("text").str.len_chars(),
        in_data=pl.col("opener").str.tail(24).str.contains_any(_DATA_FIELDS).fill_null(False),
    )


def _cluster(hits: pl.DataFrame) -> pl.DataFrame:
    """Number the passages, and drop the matches that come before any sign of one."""
    weight, start = pl.col("weight"), pl.col("start")
    opens = (weight >= DECISIVE) | (pl.col("category") == "banner")
    allowed = (
        pl.when("opens")
        .then(_GAP_BEFORE_OPENING)
        .when(pl.col("offset") == pl.col("offset").shift())
        .then(_GAP)
        .otherwise(_GAP_ACROSS_FIELDS)
    )
    continues = (pl.col("text_id") == pl.col("text_id").shift()) & (start - pl.col("end").shift() <= allowed)
    return (
        hits.with_columns(opens=opens)
        .sort("text_id", "start", "opens", "rule", descending=[False, False, True, False])
        .with_columns(passage=(~continues.fill_null(False)).cum_sum())
        .filter(start >= pl.when(pl.col("opens") | (weight >= ANCHOR)).then(start).min().over("passage"))
    )


def _weigh(hits: pl.DataFrame) -> pl.DataFrame:
    weight, category, text = pl.col("weight"), pl.col("category"), pl.col("text")
    is_first = pl.col("start") == pl.col("start").first().over("passage")
    splice = pl.when(is_first).then(text).str.find(_SPLICE)
    cut = (splice + 1 + text.str.slice(splice + 1).pipe(_indent)).fill_null(0)
    hits = hits.with_columns(cut=cut).with_columns(
        pl.col("start") + pl.col("cut"),
        text.str.slice(pl.col("cut")),
        counts=pl.when(pl.struct("passage", "category").is_first_distinct()).then(weight).otherwise(0),
    )
    passages = hits.group_by("passage", maintain_order=True).agg(
        pl.col("text_id", "start", "in_data").first(),
        pl.col("end").max(),
        pl.col("rule").get(weight.arg_max()),
        pl.col("decoded").drop_nulls().unique(maintain_order=True),
        top=weight.max(),
        score=pl.col("counts").sum(),
        has_target=(category == "target").any(),
        says=text.unique(maintain_order=True),
        dictates=pl.coalesce("decoded", text).filter(category == "dictation").first(),
    )
    score = pl.col("score") + pl.col("in_data")
    # Nothing that an attacker adds can outweigh a decisive rule.
    score = pl.when(pl.col("top") >= DECISIVE).then(pl.max_horizontal(score, "top")).otherwise(score)
    return passages.with_columns(score=score).filter(pl.col("top") >= ANCHOR, pl.col("score") >= ANCHOR)


def _indent(text: pl.Expr) -> pl.Expr:
    return text.str.len_chars() - text.str.strip_chars_start().str.len_chars()


def _with_text(passages: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    text, start, end, decoded = pl.col("text"), pl.col("start"), pl.col("end"), pl.col("decoded")
    sequel = text.str.slice(end - 1, _SEQUEL_REACH).str.extract(_SEQUEL, 0).str.strip_chars_end().str.slice(1)
    return (
        passages.join(texts, on="text_id", maintain_order="left")
        .with_columns(sequel=sequel.fill_null(""), decoded=pl.when(decoded.list.len() > 0).then(decoded.list.join(" ")))
        .with_columns(end=end + pl.col("sequel").str.len_chars())
        .with_columns(
            text.str.slice(start, end - start),
            says=pl.concat_str(pl.col("says").list.join(" "), "sequel", decoded, separator=" ", ignore_nulls=True),
        )
        .select(PASSAGES.names())
        .cast(PASSAGES)
    )
