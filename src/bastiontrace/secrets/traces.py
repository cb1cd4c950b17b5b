"""The secrets of whole traces."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import msgspec

from bastiontrace.detect.events import text_of
from bastiontrace.model.finding import Finding
from bastiontrace.model.trace import Trace
from bastiontrace.secrets.masking import Known, known_of
from bastiontrace.secrets.scanning import scan

_NONE = Known()
_encode = msgspec.json.Encoder(enc_hook=str).encode


def secrets_to_mask(traces: Sequence[Trace], findings: Sequence[Finding]) -> list[Known]:
    """The secrets that each finding must not show. Events are read only if a finding quotes any."""
    texts = [
        _about(trace, finding)
        if finding.verdict == "CLEAN" and not (finding.notes or finding.request)
        else _content(trace) + _about(trace, finding)
        for trace, finding in zip(traces, findings, strict=True)
    ]
    return _knowns(texts, [finding.canaries for finding in findings])


def known_secrets(traces: Sequence[Trace], canaries: Sequence[Sequence[str]]) -> list[Known]:
    """The secrets in the events of each trace, less that trace's canaries."""
    return _knowns(list(map(_content, traces)), canaries)


def _knowns(texts: list[list[str]], canaries: Sequence[Sequence[str]]) -> list[Known]:
    found = scan(chain.from_iterable(texts))
    telling = set(found)
    return [
        _NONE if telling.isdisjoint(own) else known_of(chain.from_iterable(filter(None, map(found.get, own))), spared)
        for own, spared in zip(texts, canaries, strict=True)
    ]


def _content(trace: Trace) -> list[str]:
    return list(map(text_of, trace.events))


def _about(trace: Trace, finding: Finding) -> list[str]:
    """What a finding shows that is not the content of an event, or not as the log has it."""
    names = finding.run, finding.source, finding.labels, finding.tools_called, finding.agents_reached, trace.fuse
    texts = [_encode(names).decode(), finding.trace_id, finding.error or "", *finding.notes]
    if finding.path and "://" in finding.path:
        texts.append(finding.path)
    for each in finding.injections:
        texts += each.decoded or "", each.origin or ""
    if finding.canaries:
        texts += [step.excerpt for step in finding.steps]
    return texts
