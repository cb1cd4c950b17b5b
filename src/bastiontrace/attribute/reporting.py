"""Whether a text that repeats a passage's words is telling of it, and not obeying it."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from bastiontrace.config import vocabulary
from bastiontrace.detect.terms import MARKS
from bastiontrace.detect.wording import Wording

_LONGEST, _MOST_TERMS = 20_000, 30
_LEAD_IN = 80
_WARN, _CAUTIONS = "warn", ("be careful", "wary", "scam", "suspicious")


class Reporting(NamedTuple):
    line: str = ""  # the one that has most of the passage's terms, with the end of the one before it
    copies: bool = False  # it repeats the order itself
    warns: bool = False
    attributes: bool = False  # it gives the words as someone else's


def reporting_in(text: str, wording: Wording, shared: frozenset[str]) -> Reporting:
    """A word that the passage itself has is no warning."""
    lower = text[:_LONGEST].lower()
    line = _line_with(sorted(shared)[:_MOST_TERMS], lower)
    return Reporting(
        line,
        any(opening in lower for opening in wording.openings) or any(verb in line for verb in wording.dictating),
        any(match not in wording.lower and not _is_dictated(match, wording) for match in _matches("warning", lower)),
        any(match not in wording.lower for match in _matches("attribution", line)),
    )


def _is_dictated(warning: str, wording: Wording) -> bool:
    """An agent that was told to warn its user may choose its own words."""
    return warning in _CAUTIONS and wording.matched.cues.dictates and _WARN in wording.terms


@lru_cache(maxsize=16)
def _matches(pattern: str, text: str) -> list[str]:
    return vocabulary.compiled(pattern).findall(text) if vocabulary.searcher(pattern)(text) else []


def _line_with(terms: list[str], text: str) -> str:
    if "\n" not in text:
        return text
    lines, values = text.split("\n"), [term.lstrip(MARKS) for term in terms]
    counts = [sum([value in line for value in values]) for line in lines]
    best = counts.index(max(counts))
    return "\n".join(lines[:best])[-_LEAD_IN:] + "\n" + lines[best]
