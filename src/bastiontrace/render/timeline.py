"""One trace and its finding as text for a person."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bastiontrace.detect.events import text_of
from bastiontrace.model.finding import Finding
from bastiontrace.model.trace import AgentMessage, Event, Memory, Message, ToolCall, ToolResult, Trace
from bastiontrace.render.facts import (
    MOST_LISTED,
    around,
    badge,
    caveats,
    course,
    cut,
    ends,
    entry,
    labelled,
    one_line,
    painted,
    remedies,
)
from bastiontrace.render.table import counted
from bastiontrace.render.terminal import printable
from bastiontrace.secrets.masking import Known, known_of, mask_records
from bastiontrace.secrets.scanning import scan
from bastiontrace.secrets.traces import known_secrets

_TEXT_WIDTH, _ARGS_WIDTH = 60, 120
# A longer trace is folded to the events that matter, and of those to this many.
_LONG_TRACE = 40

Paint = Callable[[str, str | None], str]


def timelines(traces: Sequence[Trace], findings: Sequence[Finding], *, colour: bool = False) -> Iterator[str]:
    """One text for each trace. It shows events that the finding does not, so their secrets are masked here."""
    heads = [list(dict.fromkeys(map(_head, trace.events))) for trace in traces]
    in_heads = scan(head for own in heads for head in own)
    knowns = [known_secrets(list(map(text_of, t.events)), f.canaries) for t, f in zip(traces, findings, strict=True)]
    for trace, finding, known, own in zip(traces, findings, knowns, heads, strict=True):
        secrets = [*known.secrets, *(secret for head in own for secret in in_heads.get(head, ()))]
        yield _timeline(trace, finding, known_of(secrets, finding.canaries), colour)


def _timeline(trace: Trace, finding: Finding, known: Known, colour: bool) -> str:
    paint = partial(painted, colour=colour)
    title = printable(f"trace {finding.trace_id!r} (source={finding.source or '?'})")
    lines = [f"{title}  {badge(finding, colour)}", *_events(trace.events, finding, known, paint)]
    if summary := labelled([*entry(finding), *course(finding), *remedies(finding), *caveats(finding)]):
        lines += ["", *summary] if trace.events else summary
    return "\n".join(lines) + "\n"


def _events(events: Sequence[Event], finding: Finding, known: Known, paint: Paint) -> Iterator[str]:
    marks = dict.fromkeys(finding.blast_radius, paint(".. tainted", "tainted"))
    # A payload that was only passed on is marked where it got in.
    passed_on = set(finding.causal_path[1:])
    starts = {each.seq: each.start for each in reversed(finding.injections) if each.seq not in passed_on}
    marks |= dict.fromkeys(starts, paint("<== INJECT", "ATTEMPTED"))
    marks |= {each.seq: paint(f"<== LANDING ({each.kind})", "LANDED") for each in reversed(finding.landings)}
    values = {each.seq: each.values for each in reversed(finding.landings)}
    shown = _worth_showing(events, finding)
    (described,) = mask_records(
        [[_describe(each, starts.get(each.seq), values.get(each.seq, ())) for each in events if each.seq in shown]],
        [known],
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
        *ends(finding.causal_path),
        *(each.seq for each in finding.landings[:MOST_LISTED]),
        *(each.seq for each in finding.injections[:MOST_LISTED]),
        *finding.blast_radius[:_LONG_TRACE],
    )
    return set(list(dict.fromkeys(by_weight))[:_LONG_TRACE])


def _describe(event: Event, passage_start: int | None, values: Sequence[str]) -> str:
    if type(event) is ToolCall:
        verdict = f" ({event.verdict})" if event.verdict in ("blocked", "tripped") else ""
        return f"{_head(event)} args={around(repr(event.args), values, _ARGS_WIDTH)}{verdict}"
    if values and passage_start is None:
        return f"{_head(event)}: {around(one_line(event.content), values, _TEXT_WIDTH)}"  # type: ignore[union-attr]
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
    text = one_line(content[start : start + 20 * _TEXT_WIDTH])
    return "..." * bool(start) + cut(text, _TEXT_WIDTH)
