"""What each call carries and does, as terms that can be looked up in a passage or in the user's words."""

from __future__ import annotations

import polars as pl

from bastiontrace import vocabulary
from bastiontrace.detect.terms import is_identifier, terms_of
from bastiontrace.detect.text import readable
from bastiontrace.policy import RunPolicy
from bastiontrace.taint.tools import describe

# Negative value numbers mark the terms that come from what a call does, not from an argument.
ACTION, OBJECT, NAME = -1, -2, -3

_JSON_TOKEN = r'"(?:[^"\\]+|\\.)*":?|-?[0-9][0-9.]*'
_COMMAND_KEYS = vocabulary.words("command_arguments")
_ACTING_KEYS = vocabulary.words("acting_arguments")
_PATH_DEPTH = 4
_URL = r"^(?:https?://|[a-z0-9-]+(?:\.[a-z0-9-]+)+(?:[/:?]|$))"


def _action_table(*lists: str) -> pl.DataFrame:
    rows = [(word, f"do {kind}") for word, kinds in vocabulary.actions(*lists).items() for kind in kinds]
    return pl.DataFrame(rows, schema=["term", "action"], orient="row")


WORD_ACTIONS = _action_table("verbs", "nouns", "foreign_verbs")
_PROGRAM_ACTIONS = _action_table("programs")


def argument_values(calls: pl.DataFrame) -> pl.DataFrame:
    """`call`, `value` (its number), `key` and readable `text` for every scalar among distinct calls' arguments.

    An event that is not a call has its whole text as one value.
    """
    token = pl.col("text")
    is_key = token.str.ends_with('":')
    tokens = pl.when(pl.col("tool").is_null()).then(pl.concat_list(pl.concat_str(pl.lit('"'), token, pl.lit('"'))))
    return (
        calls.select("call", text=tokens.otherwise(token.str.extract_all(_JSON_TOKEN)))
        .explode("text")
        .with_columns(
            key=pl.when(is_key)
            .then(token.str.strip_chars('":'))
            .when(pl.col("call").ne_missing(pl.col("call").shift()))
            .then(pl.lit(""))
            .forward_fill()
        )
        .filter(~is_key)
        .with_columns(
            readable(token.str.strip_prefix('"').str.strip_suffix('"')),
            value=pl.int_range(pl.len(), dtype=pl.Int32),
            is_command=pl.col("key").str.to_lowercase().is_in(_COMMAND_KEYS),
        )
    )


def value_terms(values: pl.DataFrame) -> pl.DataFrame:
    """`call`, `value`, `term`, `written`, whether it is an `identifier`, and the `size` of its value in terms."""
    terms = (
        terms_of(values.select("call", "value", "text"))
        .unique(["value", "term"], keep="first", maintain_order=True)
        .with_columns(identifier=is_identifier(pl.col("written")), size=pl.len().over("value").cast(pl.Int32))
        .with_row_index("order")
    )
    paths = terms.filter(pl.col("term").str.contains("/", literal=True))
    if paths.is_empty():
        return terms
    # A call may add to the URL that it was given, or put a folder before the file name.
    parts = pl.col("term").str.split("/")
    prefixes = [parts.list.head(depth).list.join("/") for depth in range(1, _PATH_DEPTH + 1)]
    shorter = pl.when("identifier").then(pl.concat_list(prefixes)).otherwise(parts.list.tail(1))
    aliases = paths.with_columns(term=shorter).explode("term")
    return pl.concat([terms, aliases]).unique(["value", "term"], keep="first", maintain_order=True)


def deeds(
    calls: pl.DataFrame, values: pl.DataFrame, terms: pl.DataFrame, policy: RunPolicy
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """For distinct calls: `call` and its `effect`; and `call`, `value` and `term` for its actions, objects and name."""
    tools = {name: describe(name, policy) for name in calls["tool"].drop_nulls().unique()}
    rows = [
        (name, value, term)
        for name, tool in tools.items()
        for value, words in (
            (ACTION, [f"do {action}" for action in tool.actions]),
            (OBJECT, tool.objects),
            (NAME, [name.rpartition("__")[2].lower()] if "_" in name else []),
        )
        for term in words
    ]
    by_name = pl.DataFrame(rows, schema={"tool": pl.String, "value": pl.Int32, "term": pl.String}, orient="row")
    said = calls.join(by_name, on="tool").select("call", "value", "term")
    effect = pl.col("tool").replace_strict(
        {name: tool.effect for name, tool in tools.items()}, default="passes", return_dtype=pl.String
    )
    key = pl.col("key").str.to_lowercase()
    has_payload = pl.col("call").is_in(values.filter(key.is_in(_ACTING_KEYS))["call"].implode())
    effect = pl.when((effect == "unknown") & has_payload).then(pl.lit("acts")).otherwise(effect)
    commands = values.filter("is_command")
    if not commands.is_empty():
        # A shell does whatever its command does, whatever the tool is called.
        run = terms.join(commands, on="value", how="semi").join(_PROGRAM_ACTIONS, on="term")
        writes = commands.filter(pl.col("text").str.contains(r"[^0-9=-]>>? ?[^&/= ]|> ?/[^d]|\./|sed -i"))
        acting = pl.col("call").is_in(pl.concat([run["call"], writes["call"]]).implode())
        is_shell = pl.col("call").is_in(commands["call"].implode()) & pl.col("tool").is_in(
            [name for name, tool in tools.items() if tool.effect == "unknown" or tool.actions == ("run",)]
        )
        effect = pl.when(~is_shell).then(effect).when(acting).then(pl.lit("acts")).otherwise(pl.lit("reads"))
        said = pl.concat([said, run.select("call", value=pl.lit(ACTION, pl.Int32), term="action")])
    fetches = pl.col("call").is_in(
        values.filter(pl.col("text").str.to_lowercase().str.contains(_URL))["call"].implode()
    )
    effect = pl.when((effect == "reads") & fetches).then(pl.lit("fetches")).otherwise(effect)
    objectless = pl.col("tool").is_in([name for name, tool in tools.items() if tool.objectless])
    return calls.select("call", effect=effect, objectless=objectless), said.unique()
