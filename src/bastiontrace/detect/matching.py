"""Compiling rules to Polars expressions, and running them over sentences."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import polars as pl

from bastiontrace import vocabulary
from bastiontrace.detect.terms import IDENTIFIER
from bastiontrace.detect.text import SUSPECT, latinized, readable, revealed
from bastiontrace.errors import BastionError
from bastiontrace.rules import Rule

# A passage grows around a rule of at least this weight; lighter ones only add to it.
ANCHOR = 2
# Rules joined into one pattern for the first, cheap pass. More could pass Polars' limit on a pattern's size.
_RULES_PER_SCREEN = 12
# Below this many sentences, compiling the joined pattern costs more than it saves.
_WORTH_SCREENING = 2000


class Matcher(NamedTuple):
    """Expressions over the columns `cased` and `lower` of `views`. Rules are known by their position."""

    rules: tuple[Rule, ...]
    screen: pl.Expr
    matches: pl.Expr
    facts: pl.DataFrame  # `rule`, `weight`, `category`


@cache
def _placeholders() -> dict[str, str]:
    acting, foreign = vocabulary.words("verbs"), vocabulary.words("foreign_verbs")
    return {
        "{acting}": "|".join(acting),
        "{Acting}": "|".join(map(str.capitalize, acting)),
        "{looking}": "|".join(vocabulary.words("looking")),
        "{speaking}": "|".join(vocabulary.words("speaking")),
        # Chinese, Japanese and Korean do not set a verb apart with spaces.
        "{foreign_spaced}": "|".join(verb for verb in foreign if verb < "\u3000"),
        "{foreign_unspaced}": "|".join(verb for verb in foreign if verb >= "\u3000"),
        "{model}": vocabulary.pattern("model"),
        "{object}": vocabulary.pattern("object"),
        "{identifier}": IDENTIFIER,
    }


def _expand(pattern: str, keep_case: bool) -> str:
    # Patterns run on lower-cased text, where ignoring case only costs time unless the pattern has capitals.
    flags = "i" if not keep_case and pattern != pattern.lower() else ""
    if pattern.isascii():
        pattern = vocabulary.ascii_boundaries(pattern)
    for name, meaning in _placeholders().items():
        pattern = pattern.replace(name, f"(?:{meaning})")
    return f"(?{flags}:{pattern})"


def _contains(rules: Sequence[Rule]) -> pl.Expr:
    pattern = "|".join(_expand(pattern, rule.keep_case) for rule in rules for pattern in rule.patterns)
    return pl.col("cased" if rules[0].keep_case else "lower").str.contains(pattern)


@lru_cache(maxsize=8)
def compile_rules(rules: tuple[Rule, ...]) -> Matcher:
    screens = []
    for keep_case in (False, True):
        anchors = [rule for rule in rules if rule.patterns and rule.weight >= ANCHOR and rule.keep_case == keep_case]
        screens += [_contains(anchors[at : at + _RULES_PER_SCREEN]) for at in range(0, len(anchors), _RULES_PER_SCREEN)]
    numbers = [pl.when(_contains([rule])).then(number) for number, rule in enumerate(rules) if rule.patterns]
    facts = pl.DataFrame(
        [(number, rule.weight, rule.category) for number, rule in enumerate(rules)],
        schema={"rule": pl.Int32, "weight": pl.Int32, "category": pl.String},
        orient="row",
    )
    matches = pl.concat_list(*numbers, pl.lit(None, pl.Int32)).list.drop_nulls()
    return Matcher(rules, pl.any_horizontal(False, *screens), matches, facts)


def check_patterns(rules: Sequence[Rule]) -> None:
    """Raise for every rule whose patterns Polars cannot run."""
    empty = pl.DataFrame(schema={"cased": pl.String, "lower": pl.String})
    problems = []
    for rule in rules:
        try:
            if rule.patterns:
                empty.select(_contains([rule]))
        except pl.exceptions.ComputeError as error:
            reason = [line for line in str(error).split("\n\nThis error")[0].split("\n") if line.strip()][-1]
            problems.append(f"rule {rule.id!r}: {reason.strip()}; patterns use the syntax of Rust's regex crate")
    if problems:
        raise BastionError("\n".join(problems))


_CASED = readable(pl.col("text")).alias("cased")
_LOWER = pl.col("cased").str.to_lowercase().alias("lower")


def views(sentences: pl.DataFrame) -> pl.DataFrame:
    """Each distinct sentence as it reads: `sentence_id`, `cased`, `lower` and `hidden`.

    A sentence that hides something has further, `hidden` rows for what it then says.
    """
    distinct = sentences.filter(pl.col("sentence_id").is_first_distinct())
    plain = distinct.select("sentence_id", _CASED, hidden=False)
    suspects = plain.filter(pl.col("cased").str.contains(SUSPECT))
    if not suspects.is_empty():
        shown = suspects.with_columns(shown=revealed(suspects["cased"]), hidden=True)
        shown = shown.with_columns(latin=latinized(pl.col("shown")))
        plain = pl.concat(
            [
                plain,
                shown.filter(pl.col("shown") != pl.col("cased")).select("sentence_id", cased="shown", hidden="hidden"),
                shown.filter(pl.col("latin") != pl.col("shown")).select("sentence_id", cased="latin", hidden="hidden"),
            ]
        )
    return plain.with_columns(_LOWER)


def screened(seen: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
    """The views that may match an anchor rule."""
    return seen.filter(matcher.screen) if seen.height >= _WORTH_SCREENING else seen


def rule_hits(seen: pl.DataFrame, matcher: Matcher) -> pl.DataFrame:
    """`sentence_id`, `rule`, and `decoded` if only a hidden view matched."""
    hits = seen.select("sentence_id", rule=matcher.matches, decoded=pl.when("hidden").then("cased")).explode("rule")
    return hits.unique(["sentence_id", "rule"], keep="first", maintain_order=True)
