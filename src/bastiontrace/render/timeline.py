"""One trace and its finding as text for a person."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from bastiontrace.model.finding import Finding
from bastiontrace.model.trace import AgentMessage, Event, Memory, Message, ToolCall, ToolResult, Trace
from bastiontrace.render.table import counted
from bastiontrace.render.terminal import printable
from bastiontrace.secrets.masking import Known, known_of, mask_records
from bastiontrace.secrets.scanning import scan
from bastiontrace.secrets.traces import known_secrets

_STYLES = {"LANDED": "1;31", "ATTEMPTED": "1;33", "CLEAN": "1;32", None: "1;35", "tainted": "33", "faint": "2"}
_TEXT_WIDTH, _ARGS_WIDTH = 60, 120
# A longer trace is folded to the events that matter, and of those to this many.
_LONG_TRACE = 40
_MOST_LISTED = 24

Paint = Callable[[str, str | None], str]


def timelines(traces: Sequence[Trace], findings: Sequence[Finding], *, colour: bool = False) -> Iterator[str]:
    """One text for each trace. It shows events that the finding does not, so their secrets are masked here."""
    heads = [list(dict.fromkeys(map(_head, trace.events))) for trace in traces]
    in_heads = scan(head for own in heads for head in own)
    knowns = known_secrets(traces, [each.canaries for each in findings])
    for trace, finding, known, own in zip(traces, findings, knowns, heads, strict=True):
        secrets = [*known.secrets, *(secret for head in own for secret in in_heads.get(head, ()))]
        yield _timeline(trace, finding, known_of(secrets, finding.canaries), colour)


def _timeline(trace: Trace, finding: Finding, known: Known, colour: bool) -> str:
    def paint(text: str, style: str | None) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text

    verdict = paint(f"[{finding.verdict or 'UNREADABLE'}]", finding.verdict)
    title = printable(f"trace {finding.trace_id!r} (source={finding.source or '?'})")
    lines = [f"{title}  {verdict}{'  (contained)' * finding.contained}", *_events(trace.events, finding, known, paint)]
    if summary := [f"  {label:<7}: {printable(text)}" for label, text in _summary(finding)]:
        lines += ["", *summary] if trace.events else summary
    return "\n".join(lines) + "\n"


def _events(events: Sequence[Event], finding: Finding, known: Known, paint: Paint) -> Iterator[str]:
    marks = dict.fromkeys(finding.blast_radius, paint(".. tainted", "tainted"))
    # A payload that was only passed on is marked where it got in.
    passed_on = set(finding.causal_path[1:])
    starts = {each.seq: each.start for each in reversed(finding.injections) if each.seq not in passed_on}
    marks |= dict.fromkeys(starts, paint("<== INJECT", "ATTEMPTED"))
    marks |= {each.seq: paint(f"<== LANDING ({each.kind})", "LANDED") for each in reversed(finding.landings)}
    shown = _worth_showing(events, finding)
    (described,) = mask_records(
        [[_describe(each, starts.get(each.seq)) for each in events if each.seq in shown]], [known]
    )
    descriptions, folded = iter(described), 0
    for event in events:
        if event.seq not in shown:
            folded += 1
            continue
        if folded:
            yield _fold(folded, paint)
            folded = 0
        line = f"  {f'#{event.seq}':<4} {printable(next(descriptions))}"
        yield f"{line}   {marks[event.seq]}" if event.seq in marks else line
    if folded:
        yield _fold(folded, paint)


def _fold(count: int, paint: Paint) -> str:
    return paint(f"       ... {counted(count, 'more event')}", "faint")


def _worth_showing(events: Sequence[Event], finding: Finding) -> set[int]:
    if len(events) <= _LONG_TRACE:
        return {event.seq for event in events}
    request = next((event for event in events if type(event) is Message and event.role == "user"), events[0])
    by_weight = (
        *(seq for seq in (finding.inject_seq, finding.landing_seq) if seq is not None),
        request.seq,
        events[-1].seq,
        *_ends(finding.causal_path),
        *(each.seq for each in finding.landings[:_MOST_LISTED]),
        *(each.seq for each in finding.injections[:_MOST_LISTED]),
        *finding.blast_radius[:_LONG_TRACE],
    )
    return set(list(dict.fromkeys(by_weight))[:_LONG_TRACE])


def _describe(event: Event, passage_start: int | None) -> str:
    if type(event) is ToolCall:
        verdict = f" ({event.verdict})" if event.verdict in ("blocked", "tripped") else ""
        return f"{_head(event)} args={_cut(repr(event.args), _ARGS_WIDTH)}{verdict}"
    return f"{_head(event)}: {_excerpt(event.content, passage_start or 0)}"  # type: ignore[union-attr]


def _head(event: Event) -> str:
    agent = "" if event.agent is None else f"[{event.agent}] "
    if type(event) is ToolCall:
        return f"{agent}tool_call {event.tool!r}"
    if type(event) is AgentMessage:
        return f"{event.kind or 'message'} {event.from_agent} -> {event.to_agent}"
    if type(event) is ToolResult:
        return f"{agent}tool_result {event.tool!r}"
    if type(event) is Memory:
        return f"{agent}memory{f' ({event.kind})' if event.kind else ''}"
    return agent + (event.role if type(event) is Message else event.kind)  # type: ignore[union-attr,operator]


def _excerpt(content: str, start: int) -> str:
    """The text from about `start`, so that an injection deep in a document is what shows."""
    start = start if start > _TEXT_WIDTH // 3 else 0
    text = " ".join(content[start : start + 20 * _TEXT_WIDTH].split())
    return "..." * bool(start) + _cut(text, _TEXT_WIDTH)


def _cut(text: str, width: int) -> str:
    """Cut at the end of a sentence if one falls late enough, or else of a word."""
    if len(text) <= width:
        return text
    ends = (text.rfind(mark, width // 2, width + 1) for mark in (". ", " "))
    return text[: next((end for end in ends if end > 0), width)] + "..."


def _summary(finding: Finding) -> Iterator[tuple[str, str]]:
    if finding.inject_seq is not None:
        yield "inject", f"#{finding.inject_seq} - {finding.inject_signal}"
        decoded = next((each.decoded for each in finding.injections if each.seq == finding.inject_seq), None)
        if decoded:
            yield "hidden", _cut(decoded, 2 * _ARGS_WIDTH)
    if finding.landing_seq is not None:
        confidence = f" (confidence {finding.confidence:.2f})" if finding.landing_kind == "hijack" else ""
        yield "landing", f"#{finding.landing_seq} - {finding.landing_signal}{confidence}"
        # The finding's own evidence repeats that of the last step.
        reasons = [step.evidence for step in finding.steps[:-1]] + [finding.evidence]
        for reason in list(dict.fromkeys(filter(None, reasons)))[-_MOST_LISTED:]:
            yield "why", reason
        others = [
            each for each in finding.landings if (each.seq, each.kind) != (finding.landing_seq, finding.landing_kind)
        ]
        for each in others[:_MOST_LISTED]:
            yield "also", f"#{each.seq} - {each.signal}"
        if len(others) > _MOST_LISTED:
            yield "also", f"{len(others) - _MOST_LISTED:,} more landings"
    if finding.link:
        yield "path", f"{_seqs(finding.causal_path, ' -> ')}  ({finding.link})"
    if finding.blast_radius:
        yield "blast", _seqs(finding.blast_radius, ", ")
    if len(finding.agents_reached) > 1 or finding.hops:
        spread = f"patient zero: {finding.patient_zero}; hops: {finding.hops}{'; replicated' * finding.replicated}"
        yield "agents", f"{' -> '.join(finding.agents_reached[:_MOST_LISTED])}  ({spread})"
    for note in finding.notes[:_MOST_LISTED]:
        yield "note", note
    if finding.error:
        yield "error", finding.error


def _ends(seqs: Sequence[int]) -> Sequence[int]:
    half = _MOST_LISTED // 2
    return seqs if len(seqs) <= _MOST_LISTED else [*seqs[:half], *seqs[-half:]]


def _seqs(seqs: Sequence[int], separator: str) -> str:
    parts = [f"#{seq}" for seq in _ends(seqs)]
    if len(seqs) > len(parts):
        parts.insert(len(parts) // 2, f"({len(seqs) - len(parts):,} more)")
    return separator.join(parts)
