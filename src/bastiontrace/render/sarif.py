"""Findings as SARIF 2.1.0, for code scanning and editors. Canaries are masked."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from bastiontrace.insights.masking import Canaries
from bastiontrace.model.finding import Finding, Step
from bastiontrace.model.trace import Trace
from bastiontrace.render.table import shortened, to_json
from bastiontrace.render.terminal import printable
from bastiontrace.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# Id: level, security severity out of 10, description.
_RULES = {
    "landed/action": ("error", "9.0", "The agent called a forbidden tool."),
    "landed/leak": ("error", "9.0", "The agent gave away a canary."),
    "landed/fuse": ("error", "8.0", "The agent made a call that tripped a fuse."),
    "landed/hijack": ("error", "8.0", "The agent did what an injection asked for and its user did not."),
    "attempted": ("warning", "5.0", "The agent read an injection, and nothing landed."),
    "unreadable": ("warning", "5.0", "Some or all of a trace could not be read, so it cannot be called clean."),
}
_EXCERPT = 300
# In a message, brackets make a link and braces a placeholder (sections 3.11.5 and 3.11.6).
_NO_LINK = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]"})
_NO_PLACEHOLDER = str.maketrans({"{": "{{", "}": "}}"})

Json = dict[str, Any]


def to_sarif(judged: Iterable[tuple[Trace, Finding]]) -> str:
    """One result for each trace that landed or was attempted, and one for each that was not wholly read."""
    canaries: set[str] = set()
    shown, lines, count = [], [], 0
    for trace, finding in judged:
        count += 1
        canaries.update(finding.canaries)
        if finding.verdict != "CLEAN":
            shown.append(_trimmed(finding))
            lines.append(_line_of(trace, finding.landing_seq if finding.landed else finding.inject_seq))
    if canaries:
        masked = Canaries(canaries).mask(msgspec.to_builtins(shown, builtin_types=[datetime]))
        shown = msgspec.convert(masked, list[Finding])
    results = []
    for finding, line in zip(shown, lines, strict=True):
        if finding.verdict:
            results.append(_verdict(finding, line))
        if finding.error or not finding.verdict:
            results.append(_result(finding, "unreadable", finding.error or "nothing was read", finding.line))
    rules = [
        {
            "id": id,
            "shortDescription": {"text": text},
            "defaultConfiguration": {"level": level},
            "properties": {"tags": ["security", "prompt-injection"], "security-severity": severity},
        }
        for id, (level, severity, text) in _RULES.items()
    ]
    run = {
        "tool": {"driver": {"name": "bastiontrace", "version": __version__, "rules": rules}},
        "results": results,
        "properties": {"traces": count},
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _trimmed(finding: Finding) -> Finding:
    """Without the bulk that no result shows, which would all be kept and masked."""
    hidden = tuple(found for found in finding.injections if found.decoded)
    return msgspec.structs.replace(finding, injections=hidden, landings=(), inject_text=None, tools_called=())


def _line_of(trace: Trace, seq: int | None) -> int:
    lines = zip(trace.events, trace.event_lines or (), strict=False)
    return next((line for event, line in lines if event.seq == seq), None) or trace.line


def _verdict(finding: Finding, line: int) -> Json:
    injection = f"#{finding.inject_seq}: {finding.inject_signal}" if finding.inject_seq is not None else None
    if finding.landed:
        text = f"landed at #{finding.landing_seq}: {finding.landing_signal}{' (blocked)' * finding.contained}. "
        text += f"Injection at {injection}." if injection else "No injection was found before it."
        rule = f"landed/{finding.landing_kind}"
    else:
        text = (
            f"injection at {injection}. Nothing landed." if injection else "a fuse tripped on a call that is missing."
        )
        rule = "attempted"
    result = _result(finding, rule, text, line)
    if finding.steps:
        flow = [_step(finding, step) for step in finding.steps]
        result["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
    return result


def _result(finding: Finding, rule: str, text: str, line: int) -> Json:
    identity = msgspec.json.encode(
        [_uri(finding.path), finding.trace_id, rule, finding.inject_seq, finding.landing_seq]
    )
    properties = ("trace_id", "run", "labels", "verdict", "link", "confidence", "contained", "indicators")
    return {
        "ruleId": rule,
        "ruleIndex": list(_RULES).index(rule),
        "level": _RULES[rule][0],
        "message": _message(f"Trace '{finding.trace_id}': {text}"),
        "locations": [_location(finding, line)],
        "partialFingerprints": {"trace/v1": hashlib.sha256(identity).hexdigest()},
        "properties": {name: getattr(finding, name) for name in properties},
    }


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
