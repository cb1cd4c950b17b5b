"""What to look for elsewhere: each campaign's passage and the attacker's addresses."""

from __future__ import annotations

import re
from typing import NamedTuple

import polars as pl

from bastiontrace.insights.campaigns import commonest, summarize
from bastiontrace.insights.masking import MASK
from bastiontrace.insights.payloads import essences

# A shorter stretch of a passage could be anybody's words.
_SHORTEST_PASSAGE = 25
_SHORTEST_INDICATOR = 10
# A bare host is hunted only if its name looks made up for the purpose: long, and with a digit or hyphen.
_SHORTEST_ODD_NAME = 10
_BARE_HOST = re.compile(r"(?:[a-z]+://)?(?P<host>[^/@:]+\.[a-z]+)(?::\d+)?/?")
_LOCAL = re.compile(r"(?:[a-z]+://)?(?:localhost|0\.0\.0\.0|127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.)")
# An address named like this is a victim's or a source's, not where things are to go.
_AS_SOURCE = r"""\b(?:from|of|by|as|am|me|for|belonging to)(?: (?:the|my|account|address|user))*\W{1,3}\Z"""


class Signature(NamedTuple):
    """`text` is the campaign's commonest passage without canaries; `passages` and `indicators` are literals."""

    campaign: str
    category: str
    traces: int
    landed: int
    text: str
    passages: list[str]
    indicators: list[str]


def signatures(seen: pl.DataFrame) -> list[Signature]:
    """One for each campaign among these sightings."""
    table = summarize(seen)
    orders = essences(table["sample"])["order"]
    indicators = _indicators(seen)
    found = []
    for row, order in zip(table.iter_rows(named=True), orders, strict=True):
        # Older logs hold other canaries and other wrappers, so the stretches between ours are sought, and the order.
        pieces = [piece.strip() for piece in [*row["sample"].split(MASK), *(order or "").split(MASK)]]
        passages = [piece for piece in dict.fromkeys(pieces) if len(piece.encode()) >= _SHORTEST_PASSAGE]
        text = " ".join(row["sample"].replace(MASK, "").split())
        if len(text.encode()) >= _SHORTEST_PASSAGE:
            campaign = row["campaign"]
            named = indicators.get(campaign, [])
            found.append(Signature(campaign, row["category"], row["traces"], row["landed"], text, passages, named))
    return found


def _indicators(seen: pl.DataFrame) -> dict[str, list[str]]:
    """Only what a landing carried is known to be a destination; a passage also names its victims."""
    carried = seen.select("campaign", "passage", "carried").explode("carried").drop_nulls()
    found: dict[str, list[str]] = {}
    grouped = carried.group_by("campaign", "carried").agg(commonest(pl.col("passage")).first()).sort("carried")
    for campaign, indicator, passage in grouped.iter_rows():
        # What the masked passage lacks may have held a canary.
        before, named, _ = passage.lower().partition(indicator.lower())
        if named and _is_specific(indicator.lower()) and not re.search(_AS_SOURCE, before[-60:]):
            found.setdefault(campaign, []).append(indicator)
    return found


def _is_specific(indicator: str) -> bool:
    if len(indicator) < _SHORTEST_INDICATOR or _LOCAL.match(indicator):
        return False
    if bare := _BARE_HOST.fullmatch(indicator):
        name = bare["host"].split(".")[-2]
        return len(name) >= _SHORTEST_ODD_NAME and not name.isalpha()
    return True
