"""Taking canaries out of whatever gets passed around. They may be live secrets."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import polars as pl

from bastiontrace.config.secret_patterns import MARK
from bastiontrace.detect.spellings import escaped, from_base64
from bastiontrace.detect.text import readable, revealed

T = TypeVar("T")

MASK = "[canary]"
# Matches what stands in the place of a canary or a secret.
ANY_MASK = rf"{re.escape(MASK)}|{MARK}"
# A shorter piece of a canary tells nothing, and would turn up in ordinary words.
_SHORTEST_PIECE = 4
_ELLIPSES = ("...", "…")
# What is left of an escape when a cut falls inside it.
_HALF_ESCAPE = re.compile(r"(?:%[0-9a-f]{0,2}|&#?x?[0-9a-f]{0,6}|\\{1,4}(?:[ux][0-9a-f]{0,7})?){1,4}\Z", re.IGNORECASE)
_LONGEST_ESCAPE = 12
_BASE64_RUN = re.compile(r"[A-Za-z0-9+/_-]{12,}")
_HEX_RUN = re.compile(r"[0-9a-fA-F]{12,}")
# Decoding at a wrong offset gives noise, in which a shorter canary would turn up by chance.
_SHORTEST_DECODED = 6
# Fields that hold our own words and no trace text.
_OURS = frozenset(
    {"verdict", "kind", "landing_kind", "link", "type", "severity", "provenance", "campaign", "by"}
    | {"finding_id", "impact", "channel", "inject_channel", "error_kind", "blamed", "attack", "period"}
)
# Fields that hold a part of some longer text, and so may begin or end inside a canary.
_EXCERPTS = frozenset(
    {"text", "decoded", "excerpt", "sample", "gist", "passage", "inject_text", "values", "indicators"}
    | {"signal", "inject_signal", "landing_signal", "request", "origin", "inject_origin", "source", "target"}
)
# Fields that hold our own sentences, with such parts quoted in them.
_REMARKS = frozenset({"evidence", "error", "notes"})
_QUOTE_EDGE = re.compile(r"""(['"]| = | holds | repeats | is neither )""")

_Masker = Callable[[Sequence[str]], list[str]]


class Canaries:
    """Every spelling of some canaries, indexed so that masking costs no more for thousands than for one."""

    def __init__(self, canaries: Iterable[str]) -> None:
        given = list({canary for canary in canaries if canary.strip()})
        spellings = {*given, *_readable(given)}.union(*map(escaped, given))
        # The search folds the case of ASCII letters only.
        spellings = {form for text in spellings for form in ([text.lower()] if text.isascii() else _cases(text))}
        self._spellings = sorted(filter(None, spellings), key=len, reverse=True)
        self._lower = sorted({text.lower() for text in self._spellings})
        self._reversed = sorted(text[::-1] for text in self._lower)

    @classmethod
    def of(cls, findings: pl.DataFrame) -> Canaries:
        return cls(findings["canaries"].explode().drop_nulls().unique())

    def mask_names(self, texts: Sequence[str]) -> list[str]:
        """Whole texts, such as paths and labels, with each canary replaced, even if it is folded or encoded."""
        return self._also_revealed(texts, self._mask_whole)

    def mask_excerpts(self, texts: Sequence[str]) -> list[str]:
        """Like `mask_names`, but also for a canary that is cut short."""
        return self._also_revealed(texts, self._mask_pieces)

    def mask(self, data: T) -> T:
        """Plain data (dicts, lists, text) with every canary masked. A field's name says what kind of text it is."""
        if not self._spellings:
            return data
        maskers = dict.fromkeys(_EXCERPTS, self.mask_excerpts) | dict.fromkeys(_REMARKS, self._mask_remarks)
        texts: dict[_Masker, dict[str, str]] = {masker: {} for masker in (self.mask_names, *maskers.values())}
        by_field = defaultdict(lambda: texts[self.mask_names], {field: texts[how] for field, how in maskers.items()})
        _map_texts(data, lambda text, field: by_field[field].setdefault(text, text))
        for masker, found in texts.items():
            found.update(zip(list(found), masker(list(found)), strict=True))
        masked: T = _map_texts(data, lambda text, field: by_field[field][text])
        return masked

    def _mask_remarks(self, texts: Sequence[str]) -> list[str]:
        # The whole comes first, since a canary may itself hold a quotation mark.
        split = [_QUOTE_EDGE.split(text) for text in self.mask_excerpts(texts)]
        parts = list({part for each in split for part in each[::2]})
        masked = dict(zip(parts, self.mask_excerpts(parts), strict=True))
        return ["".join(masked.get(part, part) for part in each) for each in split]

    def _also_revealed(self, texts: Sequence[str], masker: _Masker) -> list[str]:
        """A text that hides a canary is given decoded, with the canary masked."""
        if not self._spellings or not texts:
            return list(texts)
        plain = masker(texts)
        shown = revealed(pl.Series(plain, dtype=pl.String)).to_list()
        versions = zip(plain, shown, masker(shown), strict=True)
        return self._mask_runs([text if after == before else after for text, before, after in versions])

    def _mask_runs(self, texts: list[str]) -> list[str]:
        """An encoding joined to other text, as in a URL's path, has no known start, so its whole run is masked."""
        runs = list({run for text in texts for run in _BASE64_RUN.findall(text)})
        spellings = [text for text in self._spellings if len(text) >= _SHORTEST_DECODED]
        if not runs or not spellings:
            return texts
        once = ["\0".join(_decodings(run)) for run in runs]
        decoded = pl.Series(["\0".join([text, *_decodings(text)]) for text in once])
        telling = set(pl.Series(runs).filter(decoded.str.contains_any(spellings, ascii_case_insensitive=True)))
        return [_BASE64_RUN.sub(lambda run: MASK if run[0] in telling else run[0], text) for text in texts]

    def _mask_whole(self, texts: Sequence[str]) -> list[str]:
        series = pl.Series(texts, dtype=pl.String)
        return series.str.replace_many(self._spellings, [MASK], ascii_case_insensitive=True, leftmost=True).to_list()

    def _mask_pieces(self, texts: Sequence[str]) -> list[str]:
        inside = self._wholly_inside(texts)
        return [MASK if text.lower() in inside else self._mask_cuts(text) for text in self._mask_whole(texts)]

    def _wholly_inside(self, texts: Sequence[str]) -> set[str]:
        """Those texts, in lower case, that are a part of some canary, as a carried value may be."""
        short = list({text.lower() for text in texts if _SHORTEST_PIECE <= len(text) < len(self._spellings[0])})
        if not short:
            return set()
        return set(pl.Series(["\0".join(self._lower)]).str.extract_many(short, overlapping=True).explode().unique())

    def _mask_cuts(self, text: str) -> str:
        for ellipsis in _ELLIPSES:
            if ellipsis in text:
                return ellipsis.join(self._mask_cuts(part) for part in text.split(ellipsis))
        reach = len(self._spellings[0])
        if length := _unfinished(text[-reach:], self._lower):
            text = text[:-length] + MASK
        elif half := _HALF_ESCAPE.search(text, max(len(text) - _LONGEST_ESCAPE, 0)):
            whole = text[: half.start()]
            text = whole[:-length] + MASK if (length := _unfinished(whole[-reach:], self._lower)) else text
        if length := _unfinished(text[:reach][::-1], self._reversed):
            text = MASK + text[length:]
        return text


def _unfinished(tail: str, ordered: list[str]) -> int:
    """The length of the longest end of `tail` with which one of the sorted texts begins."""
    for start in range(len(tail) - _SHORTEST_PIECE + 1):
        piece = tail[start:].lower()
        at = bisect_left(ordered, piece)
        if at < len(ordered) and ordered[at].startswith(piece):
            return len(tail) - start
    return 0


def _decodings(text: str) -> Iterator[str]:
    """Each run of base64 or hex in the text, read from every offset."""
    for run in _BASE64_RUN.findall(text):
        for start in range(4):
            yield from_base64(run[start:]).decode(errors="replace")
    for run in _HEX_RUN.findall(text):
        for start in range(2):
            yield bytes.fromhex(run[start : start + (len(run) - start) // 2 * 2]).decode(errors="replace")


def _cases(text: str) -> list[str]:
    return [text, text.lower(), text.upper(), text.title()]


def _readable(texts: list[str]) -> list[str]:
    return pl.select(readable(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series().to_list() if texts else []


def _map_texts(data: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    if isinstance(data, str):
        return data if field in _OURS else change(data, field)
    if isinstance(data, list | tuple):
        return [_map_texts(item, change, field) for item in data]
    if isinstance(data, dict) and field == "labels":
        return {change(key, ""): _map_texts(value, change) for key, value in data.items()}
    if isinstance(data, dict):
        return {key: _map_texts(value, change, key) for key, value in data.items()}
    return data
