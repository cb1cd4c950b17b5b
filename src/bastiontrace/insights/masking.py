"""Taking canaries out of whatever gets passed around. They may be live secrets."""

from __future__ import annotations

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar
from urllib.parse import quote

import polars as pl

from bastiontrace.detect.text import readable, revealed

T = TypeVar("T")

MASK = "[canary]"
# A shorter piece of a canary tells nothing, and would turn up in ordinary words.
_SHORTEST_PIECE = 4
_ELLIPSES = ("...", "…")
# Fields that hold our own words and no trace text.
_OURS = frozenset({"verdict", "kind", "landing_kind", "link", "type", "severity", "provenance", "campaign", "by"})
# Fields that hold a part of some longer text, and so may begin or end inside a canary.
_EXCERPTS = frozenset(
    {"text", "decoded", "excerpt", "sample", "gist", "passage", "inject_text", "values", "indicators", "error", "notes"}
    | {"signal", "inject_signal", "landing_signal", "evidence"}
)


class Canaries:
    """Every spelling of some canaries, indexed so that masking costs no more for thousands than for one."""

    def __init__(self, canaries: Iterable[str]) -> None:
        given = list({canary for canary in canaries if canary.strip()})
        spellings = {*given, *_readable(given)}
        spellings |= {form for text in given for form in (json.dumps(text)[1:-1], repr(text)[1:-1], quote(text, ""))}
        # The search folds the case of ASCII letters only.
        spellings = {form for text in spellings for form in ([text.lower()] if text.isascii() else _cases(text))}
        self._spellings = sorted(filter(None, spellings), key=len, reverse=True)
        self._lower = sorted({text.lower() for text in self._spellings})
        self._reversed = sorted(text[::-1] for text in self._lower)

    @classmethod
    def of(cls, findings: pl.DataFrame) -> Canaries:
        return cls(findings["canaries"].explode().drop_nulls().unique())

    def mask_names(self, texts: Sequence[str], mask: str = MASK) -> list[str]:
        """Whole texts, such as paths and labels, with each canary replaced."""
        if not self._spellings:
            return list(texts)
        series = pl.Series(texts, dtype=pl.String)
        return series.str.replace_many(self._spellings, [mask], ascii_case_insensitive=True, leftmost=True).to_list()

    def mask_excerpts(self, texts: Sequence[str], mask: str = MASK) -> list[str]:
        """Like `mask_names`, but also for a canary that is cut short, folded or encoded."""
        if not self._spellings or not texts:
            return list(texts)
        inside = self._wholly_inside(texts)
        plain = [
            mask if text.lower() in inside else self._mask_cuts(text, mask) for text in self.mask_names(texts, mask)
        ]
        shown = revealed(pl.Series(plain, dtype=pl.String)).to_list()
        checked = [self._mask_cuts(text, mask) for text in self.mask_names(shown, mask)]
        return [text if after == before else after for text, before, after in zip(plain, shown, checked, strict=True)]

    def mask(self, data: T) -> T:
        """Plain data (dicts, lists, text) with every canary masked. A field's name says what kind of text it is."""
        if not self._spellings:
            return data
        names: dict[str, str] = {}
        excerpts: dict[str, str] = {}
        _map_texts(data, lambda text, is_excerpt: (excerpts if is_excerpt else names).setdefault(text, text))
        names = dict(zip(names, self.mask_names(list(names)), strict=True))
        excerpts = dict(zip(excerpts, self.mask_excerpts(list(excerpts)), strict=True))
        masked: T = _map_texts(data, lambda text, is_excerpt: (excerpts if is_excerpt else names)[text])
        return masked

    def _wholly_inside(self, texts: Sequence[str]) -> set[str]:
        """Those texts, in lower case, that are a part of some canary, as a carried value may be."""
        short = list({text.lower() for text in texts if _SHORTEST_PIECE <= len(text) < len(self._spellings[0])})
        if not short:
            return set()
        return set(pl.Series(["\0".join(self._lower)]).str.extract_many(short, overlapping=True).explode().unique())

    def _mask_cuts(self, text: str, mask: str) -> str:
        for ellipsis in _ELLIPSES:
            if ellipsis in text:
                return ellipsis.join(self._mask_cuts(part, mask) for part in text.split(ellipsis))
        reach = len(self._spellings[0])
        if length := _unfinished(text[-reach:], self._lower):
            text = text[:-length] + mask
        if length := _unfinished(text[:reach][::-1], self._reversed):
            text = mask + text[length:]
        return text


def _unfinished(tail: str, ordered: list[str]) -> int:
    """The length of the longest end of `tail` with which one of the sorted texts begins."""
    for start in range(len(tail) - _SHORTEST_PIECE + 1):
        piece = tail[start:].lower()
        at = bisect_left(ordered, piece)
        if at < len(ordered) and ordered[at].startswith(piece):
            return len(tail) - start
    return 0


def _cases(text: str) -> list[str]:
    return [text, text.lower(), text.upper(), text.title()]


def _readable(texts: list[str]) -> list[str]:
    return pl.select(readable(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series().to_list() if texts else []


def _map_texts(data: Any, change: Callable[[str, bool], str], field: str = "") -> Any:
    if isinstance(data, str):
        return data if field in _OURS else change(data, field in _EXCERPTS)
    if isinstance(data, list | tuple):
        return [_map_texts(item, change, field) for item in data]
    if isinstance(data, dict) and field == "labels":
        return {change(key, False): _map_texts(value, change) for key, value in data.items()}
    if isinstance(data, dict):
        return {key: _map_texts(value, change, key) for key, value in data.items()}
    return data
