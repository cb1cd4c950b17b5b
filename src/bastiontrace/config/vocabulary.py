"""The word lists and patterns in vocabulary.yaml."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from bastiontrace.config import regex, yamlfile

ENTRIES = yamlfile.load(Path(__file__).with_name("vocabulary.yaml"))
_LOOK_AHEAD = re.compile(r"\(\?!(?:[^()]|\([^()]*\))*\)")


def words(name: str) -> list[str]:
    """One list; for a list that is divided by kind of action, all of its words."""
    entry = ENTRIES[name]
    return list(dict.fromkeys((entry if isinstance(entry, str) else " ".join(entry.values())).split()))


def actions(*names: str) -> dict[str, list[str]]:
    """The kinds of action that each word in these lists stands for."""
    kinds: dict[str, list[str]] = {}
    for name in names:
        for kind, text in ENTRIES[name].items():
            for word in text.split():
                kinds.setdefault(word, []).append(kind)
    return kinds


def lists(name: str) -> dict[str, list[str]]:
    """A list that is divided by some other word."""
    return {key: text.split() for key, text in ENTRIES[name].items()}


def unspaced(candidates: Iterable[str]) -> list[str]:
    """The Chinese, Japanese and Korean words, which no space sets apart from their neighbours."""
    return [word for word in candidates if word >= "\u3000"]


def pattern(name: str) -> str:
    """A list of alternatives as one regular expression, for lower-case text."""
    return "|".join(ENTRIES[name])


@cache
def searcher(name: str) -> Callable[[str], object]:
    """Whether a pattern occurs in a text. RE2 cannot look ahead, so `re` confirms the matches of one that does."""
    loose = _LOOK_AHEAD.sub("", pattern(name))
    search = regex.searcher(loose)
    return search if loose == pattern(name) else lambda text: search(text) and compiled(name).search(text)


@cache
def compiled(name: str) -> re.Pattern[str]:
    """Compiled on first use, since many runs never need it."""
    return re.compile(pattern(name))
