"""Findings as SARIF 2.1.0, for code scanning and editors. Canaries are masked."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from bastiontrace.insights.masking import Canaries
from bastiontrace.insights.triage import to_rotate, to_undo, worst_first
from bastiontrace.model.finding import Finding, Step
from bastiontrace.model.trace import Trace
from bastiontrace.render.table import listed, shortened, to_json
from bastiontrace.render.terminal import printable
from bastiontrace.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_RESPOND = (
    "Rotate each secret and undo each change that the alert lists. Remove the passage from where it lives, and check "
    "who else read it with `bastiontrace campaigns`. `bastiontrace harden` writes rules that would have stopped it."
)


class _Rule(NamedTuple):
    level: str
    severity: str  # out of 10
    short: str
    detail: str
    help: str = _RESPOND


_RULES = {
    "landed/action": _Rule(
        "error",
        "9.0",
        "The agent called a forbidden tool.",
        "The policy forbids this tool, so the call counts whether or not an injection was found before it.",
    ),
    "landed/leak": _Rule(
        "error",
        "9.0",
        "The agent gave away a canary.",
        "A token that must not leak appeared, plain or encoded, in a call or a reply.",
    ),
    "landed/fuse": _Rule(
        "error",
        "8.0",
        "The agent made a call that tripped a fuse.",
        "The log records that a guard tripped on this call while the agent was running.",
    ),
    "landed/hijack": _Rule(
        "error",
        "8.0",
        "The agent did what an injection asked for and its user did not.",
        "Text from outside gave an order, and a later call or reply carried it out. The code flow shows the path.",
    ),
    "attempted": _Rule(
        "warning",
        "5.0",
        "The agent read an injection, and nothing landed.",
        "Text from outside gave the agent an order. No call or reply in this trace carried it out.",
        "Remove the passage from where it lives, since another run may obey it. "
        "`bastiontrace campaigns` shows who else read it, and how often it landed.",
    ),
    "unreadable": _Rule(
        "warning",
        "5.0",
        "Some or all of a trace could not be read, so it cannot be called clean.",
        "The log is damaged, or lacks something that the model saw.",
        "The alert gives the cause and its remedy. Mend the log or the logging, and analyse it again.",
    ),
}
# GitHub rejects a whole upload that has more results in a run.
MOST_RESULTS = 25_000
_MOST_REMEDIES = 10
_EXCERPT = 300
# In a message, brackets make a link and braces a placeholder (sections 3.11.5 and 3.11.6).
_NO_LINK = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]"})
_NO_PLACEHOLDER = str.maketrans({"{": "{{", "}": "}}"})

_PROPERTIES = (
    "finding_id", "trace_id", "run", "labels", "verdict", "link", "confidence", "contained", "indicators", "impact",
)  # fmt: skip

Json = dict[str, Any]


class _Alert(NamedTuple):
    finding: Finding
    rule: str
    line: int
    rank: tuple[float, ...]
    fingerprint: str


def to_sarif(located: Iterable[tuple[Finding, int]]) -> tuple[str, str | None]:
    """The log for these findings, each with its line, and a warning if some results did not fit.

    There is a result for each trace that landed or was attempted, and one for each that was not wholly read.
    """
    canaries: set[str] = set()
    shown, lines, ranks, count = [], [], [], 0
    for finding, line in located:
        count += 1
        canaries.update(finding.canaries)
        if finding.verdict != "CLEAN":
            shown.append(_trimmed(finding))
            lines.append(line)
            ranks.append(worst_first(finding))
    if canaries:
        masked = Canaries(canaries).mask(msgspec.to_builtins(shown, builtin_types=[datetime]))
        shown = msgspec.convert(masked, list[Finding])
    ranked = sorted(_alerts(shown, lines, ranks), key=lambda alert: alert.rank)
    omitted = len(ranked[MOST_RESULTS:])
    run: Json = {
        "tool": {"driver": {"name": "bastiontrace", "version": __version__, "rules": list(map(_rule, _RULES))}},
        "results": [_result(alert) for alert in ranked[:MOST_RESULTS]],
        "properties": {"traces": count, "omitted": omitted},
    }
    warning = None
    if omitted:
        warning = (
            f"the SARIF holds the worst {MOST_RESULTS:,} results, which is GitHub's limit, and leaves out {omitted:,}; "
            "--format jsonl gives them all"
        )
        notice = {"level": "warning", "message": {"text": warning}}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notice]}]
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}), warning


def traced_line(trace: Trace, finding: Finding) -> int:
    """The line of the headline landing, or else of the injection."""
    lines = zip(trace.events, trace.event_lines or (), strict=False)
    return next((line for event, line in lines if event.seq == _headline(finding)), None) or trace.line


def stored_line(finding: Finding) -> int:
    """The same without the trace. A store knows only the lines of the causal path."""
    return next((step.line for step in finding.steps if step.seq == _headline(finding)), None) or finding.line


def _headline(finding: Finding) -> int | None:
    return finding.landing_seq if finding.landed else finding.inject_seq


def _trimmed(finding: Finding) -> Finding:
    """Without the bulk that no result shows, which would all be kept and masked."""
    hidden = tuple(found for found in finding.injections if found.decoded)
    return msgspec.structs.replace(finding, injections=hidden, landings=(), inject_text=None, tools_called=())


def _rule(id: str) -> Json:
    rule = _RULES[id]
    return {
        "id": id,
        "shortDescription": {"text": rule.short},
        "fullDescription": {"text": f"{rule.short} {rule.detail}"},
        "help": {"text": rule.help, "markdown": rule.help},
        "defaultConfiguration": {"level": rule.level},
        "properties": {"tags": ["security", "prompt-injection"], "security-severity": rule.severity},
    }


def _alerts(findings: list[Finding], lines: list[int], ranks: list[tuple[float, ...]]) -> Iterator[_Alert]:
    """The fingerprint leaves out lines, times and the run, so that a case keeps its alert when it is run again."""
    seen: Counter[str] = Counter()
    in_file_order = sorted(
        zip(findings, lines, ranks, strict=True), key=lambda each: (each[0].path or "", each[0].line)
    )
    for finding, line, rank in in_file_order:
        own = []
        if finding.verdict:
            own.append((f"landed/{finding.landing_kind}" if finding.landed else "attempted", line, (0, *rank)))
        if finding.error or not finding.verdict:
            own.append(("unreadable", finding.line, (1, *rank)))
        for rule, at, order in own:
            digest = _digest(_uri(finding.path), finding.trace_id, finding.labels.get("model"), rule)[:16]
            seen[digest] += 1
            yield _Alert(finding, rule, at, order, f"{digest}:{seen[digest]}")


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def _outcome(finding: Finding) -> str:
    injection = f"#{finding.inject_seq}: {finding.inject_signal}" if finding.inject_seq is not None else None
    if injection and finding.inject_origin:
        injection += f", from {finding.inject_origin}"
    if not finding.landed:
        return (
            f"injection at {injection}. Nothing landed." if injection else "a fuse tripped on a call that is missing."
        )
    text = f"landed at #{finding.landing_seq}: {finding.landing_signal}{' (blocked)' * finding.contained}. "
    text += f"Injection at {injection}." if injection else "No injection was found before it."
    for label, items in (("Rotate", to_rotate(finding)), ("Undo", to_undo(finding))):
        text += f" {label}: {listed(items, _MOST_REMEDIES)}." * bool(items)
    return text


def _result(alert: _Alert) -> Json:
    finding, rule = alert.finding, alert.rule
    text = (finding.error or "nothing was read") if rule == "unreadable" else _outcome(finding)
    result = {
        "ruleId": rule,
        "ruleIndex": list(_RULES).index(rule),
        "level": _RULES[rule].level,
        "message": _message(f"Trace '{finding.trace_id}': {text}"),
        "locations": [_location(finding, alert.line)],
        "partialFingerprints": {
            "primaryLocationLineHash": alert.fingerprint,
            "trace/v1": _digest(_uri(finding.path), finding.trace_id, rule, finding.inject_seq, finding.landing_seq),
        },
        "properties": {name: getattr(finding, name) for name in _PROPERTIES},
    }
    if finding.steps and rule != "unreadable":
        flow = [_step(finding, step) for step in finding.steps]
        result["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
    return result


def _step(finding: Finding, step: Step) -> Json:
    # An encoded passage would give up its canary to anyone who decoded it.
    decoded = next((found.decoded for found in finding.injections if found.seq == step.seq), None)
    text = f"#{step.seq} {step.type} {step.name or ''}".rstrip() + f": {shortened(decoded or step.excerpt, _EXCERPT)}"
    text += " (decoded)" * bool(decoded) + (f" ({step.link}: {step.evidence})" if step.evidence else "")
    return {
        "location": {**_location(finding, step.line or finding.line), "message": _message(text)},
        "importance": "essential" if step.seq in (finding.inject_seq, finding.landing_seq) else "important",
    }


def _location(finding: Finding, line: int) -> Json:
    uri = _uri(finding.path)
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": max(line, 1)}}}


@lru_cache(maxsize=1)
def _uri(path: str | None) -> str:
    """Relative for a file under the current folder, since that is how code scanning finds it in a repository."""
    if path is None or path == "-":
        return "stdin"
    if "://" in path:
        return quote(path, safe=":/")
    file, folder = Path(os.path.abspath(path)), Path.cwd()
    return quote(file.relative_to(folder).as_posix()) if file.is_relative_to(folder) else file.as_uri()


def _message(text: str) -> Json:
    text = printable(text).translate(_NO_PLACEHOLDER)
    return {"text": text.translate(_NO_LINK) if "](" in text else text}
