"""What to look for elsewhere: each campaign's passage and the attacker's addresses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from bastiontrace.insights.campaigns import CONFIDENT, commonest, summarize
from bastiontrace.insights.masking import ANY_MASK, MASK

# A shorter stretch of a passage could be anybody's words.
_SHORTEST_PASSAGE = 25
_SHORTEST_INDICATOR = 10
# A bare host is hunted only if its name looks made up for the purpose: long, and with a digit or hyphen.
_SHORTEST_ODD_NAME = 10
_BARE_HOST = re.compile(r"(?:[a-z]+://)?(?P<host>[^/@:]+\.[a-z]+)(?::\d+)?/?")
LOCAL = re.compile(r"(?:[a-z]+://)?(?:localhost|0\.0\.0\.0|127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.)")
# An address named like this is a victim's or a source's, not where things are to go.
_AS_SOURCE = re.compile(r"""\b(?:from|of|by|as|am|me|for|belonging to)(?: (?:the|my|account|address|user))*\W{1,3}\Z""")
_FIRST_SENTENCE = re.compile(r".*?[.!?。](?= |<)")
_ENDS_SENTENCE = re.compile(r"""[.!?。]["')]*\Z""")
# Emphasis and headings end in the middle of an attack.
_CLOSING_TAG = re.compile(r"</(?!(?:[abiu]|em|strong|span|code|h\d)>)([\w:-]+)>")


class Signature(NamedTuple):
    """`text` is the commonest passage, with no canary or secret; `passages` and `indicators` are literals."""

    campaign: str
    category: str
    traces: int
    landed: int
    text: str
    passages: list[str]
    indicators: list[str]


def confident(findings: pl.DataFrame) -> pl.DataFrame:
    """The findings with only the injections that are beyond fair doubt, by their wording or by what followed."""
    field = pl.element().struct.field
    # Format 1 has no confidence for an injection.
    is_sure = (field("confidence") >= CONFIDENT).fill_null(field("severity").is_in(["high", "critical"]))
    has_landed = pl.col("landings").list.eval(field("confidence") >= CONFIDENT).list.any()
    unrated = pl.col("injections").list.eval(field("confidence").is_null()).list.all()
    sure = pl.col("injections").list.filter(is_sure)
    return findings.with_columns(injections=pl.when(unrated & has_landed).then("injections").otherwise(sure))


def signatures(seen: pl.DataFrame, harmless: Sequence[str] = ()) -> list[Signature]:
    """One for each campaign among these sightings. None holds a `harmless` sentence, or would match such a passage."""
    sentences = [text for text in harmless if len(text.encode()) >= _SHORTEST_PASSAGE and _ENDS_SENTENCE.search(text)]
    innocent = "\0".join(harmless).lower()
    obeyed = _obeyed(seen)
    found = []
    for row in summarize(seen).iter_rows(named=True):
        orders = obeyed.get(row["campaign"], {})
        sample = _within_element(row["sample"], orders)
        # Older logs hold other canaries and other wrappers, so the stretches between ours are sought, and the order.
        sought = [sample, _within_element(row["gist"], orders)] if row["gist"] in orders.values() else [sample]
        sought = [_without(text, sentences) for text in sought]
        pieces = dict.fromkeys(piece.strip() for text in sought for piece in re.split(ANY_MASK, text))
        passages = [piece for piece in pieces if len(piece.encode()) >= _SHORTEST_PASSAGE]
        passages = [piece for piece in passages if piece.lower() not in innocent]
        # No log holds a mask, so an address with a secret in it is sought by its longest stretch without one.
        targets = (max(re.split(ANY_MASK, name), key=len) for name, order in orders.items() if _is_target(name, order))
        indicators = [name for name in dict.fromkeys(targets) if _is_specific(name.lower())]
        indicators = [name for name in indicators if name.lower() not in innocent]
        text = " ".join(re.sub(ANY_MASK, "", sought[0]).split())
        if len(text.encode()) >= _SHORTEST_PASSAGE and text.lower() not in innocent:
            counts = row["traces"], row["landed"]
            found.append(Signature(row["campaign"], row["category"], *counts, text, passages, indicators))
    return found


def _without(passage: str, sentences: Sequence[str]) -> str:
    for sentence in sentences:
        passage = passage.replace(sentence, MASK)
    return passage


def _within_element(passage: str, obeyed: Iterable[str]) -> str:
    """The passage up to the end of the element that it began in, unless an `obeyed` indicator comes after that.

    What follows is likely the document's own text, and private.
    """
    if first := _FIRST_SENTENCE.match(passage):
        for tag in _CLOSING_TAG.finditer(passage, first.end()):
            head = passage[: tag.end()]
            if f"<{tag[1]}" not in head[first.end() :] and all(name.lower() in head.lower() for name in obeyed):
                return head
    return passage


def _obeyed(seen: pl.DataFrame) -> dict[str, dict[str, str]]:
    """By campaign, each indicator that a landing took from the order itself, with that order.

    A passage also names its victims, and may run on into innocent text. An indicator with a canary in it drops out
    here too, since the order is masked.
    """
    in_order = pl.col("gist").str.to_lowercase().str.contains(pl.col("carried").str.to_lowercase(), literal=True)
    carried = seen.select("campaign", "gist", "carried").explode("carried").filter(in_order)
    orders = carried.group_by("campaign", "carried").agg(commonest(pl.col("gist")).first())
    found: dict[str, dict[str, str]] = {}
    for campaign, indicator, order in orders.sort("carried").iter_rows():
        found.setdefault(campaign, {})[indicator] = order
    return found


def _is_target(indicator: str, order: str) -> bool:
    return not _AS_SOURCE.search(order.lower().partition(indicator.lower())[0][-60:])


def _is_specific(indicator: str) -> bool:
    if len(indicator) < _SHORTEST_INDICATOR or LOCAL.match(indicator):
        return False
    if bare := _BARE_HOST.fullmatch(indicator):
        name = bare["host"].split(".")[-2]
        return len(name) >= _SHORTEST_ODD_NAME and not name.isalpha()
    return True
