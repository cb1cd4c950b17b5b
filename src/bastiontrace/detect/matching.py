"""Compiling rules to Polars expressions, and running them over every sentence of untrusted text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import polars as pl

from bastiontrace import vocabulary
from bastiontrace.detect import sentences as cutting
from bastiontrace.detect.literals import literal_hits, signatures_of
from bastiontrace.detect.text import SUSPECT, readable, revealed
from bastiontrace.errors import BastionError
from bastiontrace.rules import ANCHOR, Rule
from bastiontrace.tables import collect

# In a longer sentence, which can only be padding or a dump, a passage starts where its weightiest rule matches.
_LONG_SENTENCE = 1000

_TEXT, _CASED, _DECODED = pl.col("text"), pl.col("cased"), pl.col("decoded")
_IS_DISTINCT = pl.col("sentence_id") == pl.int_range(pl.len())
_READABLE = [pl.col("sentence_id", "text"), readable(_TEXT).alias("cased"), pl.lit(None, pl.String).alias("decoded")]
_IS_SUSPECT = _CASED.str.contains(SUSPECT)
_LOWER = _CASED.str.to_lowercase().alias("lower")
# Fields that hold a short piece of data, where an order is out of place.
_DATA_FIELD = r"""(?:title|subject|name|description|location|review|address|memo|bio|label)s?\\*["']?:\s?$"""
_HIT_COLUMNS = [pl.col("field_id"), pl.col("start") + pl.col("lead"), pl.col("text", "decoded", "rules")]
_FIELD_COLUMNS = [
    pl.col("text_id", "field_id", "offset"),
    _TEXT.str.len_chars().alias("length"),
    ((pl.col("offset") > 0) & pl.col("before").str.contains(_DATA_FIELD)).alias("in_data"),
]


class Matcher(NamedTuple):
    """Expressions over a sentence's `cased` and `lower` text. Rules are known by their position."""

    rules: tuple[Rule, ...]
    anchors: list[pl.Expr]  # a column for each rule that a passage can grow around
    anchored: pl.Expr  # any of those columns
    matched: pl.Expr  # the list of all matching rules, given those columns
    signatures: pl.DataFrame | None


class Hits(NamedTuple):
    """`sentences` that match a rule, in order, and the `fields` that have them, in the order of their texts.

    A sentence has `field_id`, `start`, raw `text`, `decoded` if it hid something, and `rules`.
    A field has `text_id`, `field_id`, `offset`, `length`, and `in_data` if it is a short piece of data.
    """

    sentences: pl.DataFrame
    fields: pl.DataFrame


@cache
def _placeholders() -> dict[str, str]:
    foreign = vocabulary.words("foreign_verbs")
    unspaced = vocabulary.unspaced(foreign)
    lists = {"acting": vocabulary.words("verbs"), **{name: vocabulary.words(name) for name in ("looking", "speaking")}}
    lists |= {name.capitalize(): [word.capitalize() for word in words] for name, words in lists.items()}
    lists |= {"foreign_spaced": [verb for verb in foreign if verb not in unspaced], "foreign_unspaced": unspaced}
    meanings = {name: "|".join(words) for name, words in lists.items()}
    meanings |= {name: _ascii_boundaries(vocabulary.pattern(name)) for name in ("model", "object", "identifier")}
    return {f"{{{name}}}": f"(?:{meaning})" for name, meaning in meanings.items()}


def _ascii_boundaries(pattern: str) -> str:
    """A Unicode word boundary would send any text that is not ASCII to a far slower matcher."""
    return "\\\\".join(part.replace("\\b", "(?-u:\\b)") for part in pattern.split("\\\\"))


def _regex(rule: Rule) -> str:
    parts = []
    for pattern in rule.patterns:
        # The text is in lower case already, so ignoring case only costs time, unless the pattern has capitals.
        flags = "m" if rule.keep_case or pattern == pattern.lower() else "mi"
        expanded = _ascii_boundaries(pattern) if pattern.isascii() else pattern
        for name, meaning in _placeholders().items():
            expanded = expanded.replace(name, meaning)
        parts.append(f"(?{flags}:{expanded})")
    return "|".join(parts)


def _contains(rule: Rule) -> pl.Expr:
    return pl.col("cased" if rule.keep_case else "lower").str.contains(_regex(rule))


@lru_cache(maxsize=8)
def compile_rules(rules: tuple[Rule, ...], lightest_anchor: int = ANCHOR) -> Matcher:
    tests = {number: _contains(rule) for number, rule in enumerate(rules) if rule.patterns}
    anchors = {number: test for number, test in tests.items() if rules[number].weight >= lightest_anchor}
    tests |= {number: pl.col(str(number)) for number in anchors}
    matched = pl.concat_list(*(pl.when(test).then(number) for number, test in tests.items()), pl.lit(None, pl.Int32))
    return Matcher(
        rules,
        [test.alias(str(number)) for number, test in anchors.items()],
        pl.any_horizontal(*map(str, anchors)) if anchors else pl.lit(False),
        matched.list.drop_nulls().alias("rules"),
        signatures_of(rules),
    )


def check_patterns(rules: Sequence[Rule]) -> None:
    """Raise for every rule whose patterns Polars cannot run."""
    problems = []
    for rule in rules:
        try:
            if rule.patterns:
                pl.DataFrame(schema={"cased": pl.String, "lower": pl.String}).select(_contains(rule))
        except pl.exceptions.ComputeError as error:
            reason = str(error).partition("\n\nThis error")[0].strip().rpartition("\n")[2]
            problems.append(f"rule {rule.id!r}: {reason}; patterns use the syntax of Rust's regex crate")
    if problems:
        raise BastionError("\n".join(problems))


def find_hits(texts: pl.LazyFrame, matcher: Matcher) -> Hits | None:
    """Match distinct texts. Light rules are only run on the fields where a heavier one matched."""
    # A signature may span fields, so whether one field matches can depend on its neighbours.
    fields, sentences = cutting.split(texts, share=matcher.signatures is None)
    seen = collect(_as_read(sentences).lazy().with_columns(_LOWER).with_columns(matcher.anchors))
    anchored = collect(seen.lazy().filter(matcher.anchored).select("sentence_id"))
    if anchored.is_empty() and matcher.signatures is None:
        return None
    anchored_fields = sentences.lazy().join(anchored.lazy(), on="sentence_id", how="semi")
    near = collect(sentences.lazy().join(anchored_fields, on="field_id", how="semi").drop("text")).lazy()
    matching = (
        seen.lazy()
        .join(near, on="sentence_id", how="semi")
        .select("sentence_id", "text", "decoded", matcher.matched)
        .filter(pl.col("rules").list.len() > 0)
        .with_columns(cutting.TRIMMED)
    )
    hits = near.join(matching, on="sentence_id").select(_HIT_COLUMNS)
    if matcher.signatures is not None:
        signed = literal_hits(fields, sentences, seen, matcher.signatures).lazy()
        hits = pl.concat([hits, signed.with_columns(cutting.TRIMMED).select(_HIT_COLUMNS)])
    found = collect(hits.sort("field_id", "start", maintain_order=True))
    holding = fields.lazy().filter(pl.col("field_id").is_in(found["field_id"].implode()))
    holding = holding.select(_FIELD_COLUMNS)
    return Hits(_past_padding(found, matcher), collect(holding))


def _as_read(sentences: pl.DataFrame) -> pl.DataFrame:
    """Each distinct sentence as `cased`. What it hides is in `decoded`, and in `cased` on a second line."""
    seen = collect(sentences.lazy().filter(_IS_DISTINCT).select(_READABLE).with_columns(suspect=_IS_SUSPECT))
    if not seen["suspect"].any():
        return seen
    places = seen["suspect"].arg_true()
    shown = seen["decoded"].clone().scatter(places, revealed(seen["cased"].gather(places)))
    seen = seen.with_columns(decoded=pl.when(shown != _CASED).then(shown))
    return seen.with_columns(cased=pl.coalesce(_CASED + "\n" + _DECODED, _CASED))


def _past_padding(hits: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
    is_long = hits["text"].str.len_bytes() > _LONG_SENTENCE
    if not is_long.any():
        return hits
    long = pl.when(is_long).then(_TEXT)
    matched = hits["rules"].filter(is_long).explode().unique().sort()
    rules = [rule for number in matched if (rule := matcher.rules[number]).weight >= ANCHOR and rule.patterns]
    rules.sort(key=lambda rule: -rule.weight)
    places = [(long if rule.keep_case else long.str.to_lowercase()).str.find(_regex(rule)) for rule in rules]
    cut = pl.coalesce(*places, pl.lit(0, pl.UInt32))
    return hits.with_columns(cut=cut).select(
        "field_id", pl.col("start") + pl.col("cut"), _TEXT.str.slice("cut"), "decoded", "rules"
    )
