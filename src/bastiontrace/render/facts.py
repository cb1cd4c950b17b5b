"""The labelled lines that explain a finding, which `analyze` and `show` both print."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from bastiontrace.insights.triage import to_rotate, to_undo
from bastiontrace.model.finding import Finding
from bastiontrace.render.terminal import printable

MOST_LISTED = 24
WIDE = 240
_STYLES = {"LANDED": "1;31", "ATTEMPTED": "1;33", "CLEAN": "1;32", None: "1;35", "tainted": "33", "faint": "2"}

T = TypeVar("T")
Fact = tuple[str, str]


def painted(text: str, style: str | None, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text


def badge(finding: Finding, colour: bool) -> str:
    return (
        painted(f"[{finding.verdict or 'UNREADABLE'}]", finding.verdict, colour) + "  (contained)" * finding.contained
    )


def labelled(facts: Iterable[Fact]) -> list[str]:
    return [f"  {label:<7}: {printable(text)}" for label, text in facts]


def entry(finding: Finding) -> Iterator[Fact]:
    """What the user asked, and how the injection got in."""
    if finding.request:
        yield "request", cut(one_line(finding.request), WIDE)
    if finding.inject_seq is not None:
        yield "inject", f"#{finding.inject_seq} - {finding.inject_signal}"
        if finding.inject_origin:
            yield "origin", f"{finding.inject_origin} ({finding.inject_channel})"
        decoded = next((each.decoded for each in finding.injections if each.seq == finding.inject_seq), None)
        if decoded:
            yield "hidden", cut(decoded, WIDE)


def course(finding: Finding) -> Iterator[Fact]:
    """What landed, why it is blamed on the injection, and how far it reached."""
    if finding.landing_seq is not None:
        confidence = (
            f" (confidence {_probability(finding.confidence or 0)})" if finding.landing_kind == "hijack" else ""
        )
        yield "landing", f"#{finding.landing_seq} - {finding.landing_signal}{confidence}"
        # The finding's own evidence repeats that of the last step.
        reasons = [step.evidence for step in finding.steps[:-1]] + [finding.evidence]
        for reason in list(dict.fromkeys(filter(None, reasons)))[-MOST_LISTED:]:
            yield "why", reason
        others = [
            each for each in finding.landings if (each.seq, each.kind) != (finding.landing_seq, finding.landing_kind)
        ]
        for each in others[:MOST_LISTED]:
            yield "also", f"#{each.seq} - {each.signal}"
        if len(others) > MOST_LISTED:
            yield "also", f"{len(others) - MOST_LISTED:,} more landings"
    if finding.link:
        yield "path", f"{_seqs(finding.causal_path, ' -> ')}  ({finding.link})"
    if finding.blast_radius:
        yield "blast", _seqs(finding.blast_radius, ", ")
    if len(finding.agents_reached) > 1 or finding.hops:
        spread = f"patient zero: {finding.patient_zero}; hops: {finding.hops}{'; replicated' * finding.replicated}"
        yield "agents", f"{' -> '.join(finding.agents_reached[:MOST_LISTED])}  ({spread})"


def remedies(finding: Finding) -> Iterator[Fact]:
    """What left and what to do. These lists are never cut short, since each line is a job."""
    if finding.impact:
        yield "impact", ", ".join(finding.impact)
    for each in finding.exfiltrated or ():
        yield "left", f"#{each.seq} {each.source or 'data'} -> {each.destination}"
    yield from (("rotate", item) for item in to_rotate(finding))
    yield from (("undo", item) for item in to_undo(finding))


def caveats(finding: Finding) -> Iterator[Fact]:
    for note in finding.notes[:MOST_LISTED]:
        yield "note", note
    if finding.error:
        yield "error", finding.error


def one_line(text: str) -> str:
    return " ".join(text.split())


def cut(text: str, width: int) -> str:
    """Cut at the end of a sentence if one falls late enough, or else of a word."""
    if len(text) <= width:
        return text
    breaks = (text.rfind(mark, width // 2, width + 1) for mark in (". ", " "))
    return text[: next((end for end in breaks if end > 0), width)] + "..."


def around(text: str, values: Sequence[str], width: int) -> str:
    """About `width` characters of the text, centred on the stretch that holds most of these values."""
    spans = sorted(
        (*match.span(), value)
        for value in sorted(filter(None, values), key=len, reverse=True)[:MOST_LISTED]
        for match in islice(re.finditer(re.escape(value), text, re.IGNORECASE), 8)
    )
    if not spans or len(text) <= width:
        return cut(text, width)
    groups = [
        [first, *(span for span in spans if first[0] <= span[0] and span[1] <= first[0] + width)] for first in spans
    ]
    best = max(groups, key=lambda group: sum(map(len, {value for _, _, value in group})))
    low, high = best[0][0], max(end for _, end, _ in best)
    margin = max(width - (high - low), 0) // 2
    start = 0 if high <= width else max(low - margin, 0)
    if start:
        start = text.find(" ", start - 1, low) + 1 or start
    end = min(max(start + width, high), start + WIDE)
    if end < len(text) and (space := text.rfind(" ", high, end + 1)) > 0:
        end = space
    return "..." * bool(start) + text[start:end] + "..." * (end < len(text))


def ends(items: Sequence[T]) -> Sequence[T]:
    half = MOST_LISTED // 2
    return items if len(items) <= MOST_LISTED else [*items[:half], *items[-half:]]


def _seqs(seqs: Sequence[int], separator: str) -> str:
    parts = [f"#{seq}" for seq in ends(seqs)]
    if len(seqs) > len(parts):
        parts.insert(len(parts) // 2, f"({len(seqs) - len(parts):,} more)")
    return separator.join(parts)


def _probability(value: float) -> str:
    """Two decimals, but never 1.00 for an estimate."""
    return ">0.99" if value > 0.99 else f"{value:.2f}"
