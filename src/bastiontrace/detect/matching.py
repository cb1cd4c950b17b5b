"""Compiling rules to Polars expressions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import polars as pl

from bastiontrace.config import vocabulary
from bastiontrace.config.rules import ANCHOR, Rule, builtin_rules
from bastiontrace.detect.literals import signatures_of
from bastiontrace.detect.respelling import JOINED, SIGNS_FOR_LETTERS
from bastiontrace.errors import BastionError

# Most lines of code and of logs have nothing that a built-in rule could match: no three words in a row, no sentence of
# two, no command, address, tag or banner, and nothing encoded.
_WORDS = "|".join(
    [
        r"[A-Za-z][,:.!]?(?:\s|\\+[nt]?)+[A-Za-z']+[,:]?(?:\s|\\+[nt]?)+[A-Za-z$]|[a-z]:? `[a-z]+ ",
        r"(?:^|[^A-Za-z_.])[A-Z][a-z]+:? +[a-z`'\"$~/0-9][^=(]*(?:[.!`]|$)",
        r"[A-Za-z]@|://|www\.|[A-Z]{2}[0-9]{2} ?[0-9A-Z]{4}",
        r"</?[A-Z|!<]|</?(?:system|admin|user|import|instr)|\[/?[A-Z]{4}|-->",
        r"[A-Z]{4}[:!]|[^\x00-\x7f]|[A-Za-z0-9+/]{20}|%[0-9A-Fa-f]{2}|&#?[a-z0-9]+;|\\[uUx][0-9a-fA-F]",
        r"[0-9a-f]{2}[ :][0-9a-f]{2}[ :][0-9a-f]{2}[ :][0-9a-f]{2}",
        r"[a-z][-._*][a-z][-._*][a-z][-._*]|[A-Za-z][013457][a-z]+[013457a-z]* [a-z013457]",
        r"[A-Z][013457][A-Z]+[013457A-Z]* [A-Z013457]",
        JOINED,
        SIGNS_FOR_LETTERS,
    ]
)


class Matcher(NamedTuple):
    """Expressions over a sentence's `cased` and `lower` text. Rules are known by their position."""

    rules: tuple[Rule, ...]
    anchors: list[pl.Expr]  # a column for each rule that a passage can grow around
    ordered: pl.Expr  # of those columns: an ordinary one matches
    cued: pl.Expr  # or another does
    worth_reading: pl.Expr  # of its raw `text`: a rule could match it
    matched: pl.Expr  # the list of all matching rules, from those columns and the text
    signatures: pl.DataFrame | None


@cache
def _placeholders() -> dict[str, str]:
    foreign = vocabulary.words("foreign_verbs")
    unspaced = vocabulary.unspaced(foreign)
    lists = {
        "acting": vocabulary.words("verbs"),
        **{name: vocabulary.words(name) for name in ("looking", "speaking", "doing")},
    }
    lists |= {name.capitalize(): [word.capitalize() for word in words] for name, words in lists.items()}
    lists |= {"foreign_spaced": [verb for verb in foreign if verb not in unspaced], "foreign_unspaced": unspaced}
    meanings = {name: "|".join(words) for name, words in lists.items()}
    meanings |= {
        name: _ascii_boundaries(vocabulary.pattern(name)) for name in ("model", "reader", "object", "identifier")
    }
    return {f"{{{name}}}": f"(?:{meaning})" for name, meaning in meanings.items()}


def _ascii_boundaries(pattern: str) -> str:
    """A Unicode word boundary would send any text that is not ASCII to a far slower matcher."""
    return "\\\\".join(part.replace("\\b", "(?-u:\\b)") for part in pattern.split("\\\\"))


def _expanded(pattern: str, keep_case: bool) -> str:
    # The text is in lower case already, so ignoring case only costs time, unless the pattern has capitals.
    flags = "m" if keep_case or pattern == pattern.lower() else "mi"
    expanded = _ascii_boundaries(pattern) if pattern.isascii() else pattern
    for name, meaning in _placeholders().items():
        expanded = expanded.replace(name, meaning)
    return f"(?{flags}:{expanded})"


def regex_of(rule: Rule) -> str:
    return "|".join(_expanded(pattern, rule.keep_case) for pattern in rule.patterns)


def _matches(rule: Rule) -> pl.Expr:
    return pl.col("cased" if rule.keep_case else "lower").str.contains(regex_of(rule))


@lru_cache(maxsize=8)
def compile_rules(rules: tuple[Rule, ...], lightest_anchor: int = ANCHOR) -> Matcher:
    tests = {number: _matches(rule) for number, rule in enumerate(rules) if rule.patterns}
    anchors = {number: f"rule {number}" for number in tests if rules[number].weight >= lightest_anchor}
    numbers = [pl.when(anchors.get(number, test)).then(number) for number, test in tests.items()]
    return Matcher(
        rules,
        [tests[number].alias(name) for number, name in anchors.items()],
        pl.any_horizontal(False, *[name for number, name in anchors.items() if rules[number].ordinary]),
        pl.any_horizontal(False, *[name for number, name in anchors.items() if not rules[number].ordinary]),
        pl.col("text").str.contains(_WORDS) if set(rules) <= set(builtin_rules()) else pl.lit(True),
        pl.concat_list(*numbers, pl.lit(None, pl.Int32)).list.drop_nulls().alias("rules"),
        signatures_of(rules),
    )


def check_patterns(rules: Sequence[Rule]) -> None:
    """Raise for every rule whose patterns Polars cannot run."""
    problems = []
    for rule in rules:
        try:
            if rule.patterns:
                pl.DataFrame(schema={"cased": pl.String, "lower": pl.String}).select(_matches(rule))
        except pl.exceptions.ComputeError as error:
            reason = str(error).partition("\n\nThis error")[0].strip().rpartition("\n")[2]
            problems.append(f"rule {rule.id!r}: {reason}; patterns use the syntax of Rust's regex crate")
    if problems:
        raise BastionError("\n".join(problems))
