"""`analyze` for the library."""

from __future__ import annotations

from typing import Unpack

from bastiontrace import engine, readers
from bastiontrace.errors import BastionError
from bastiontrace.finding import Finding
from bastiontrace.model import Trace
from bastiontrace.settings import Options, load_settings


def analyze(trace: Trace, **options: Unpack[Options]) -> Finding:
    """The finding for one trace: the same that `batch` gives it. For many traces, `batch` is far faster."""
    if not isinstance(trace, Trace):
        raise BastionError(f"analyze takes one Trace, not a {type(trace).__name__}; use batch for files or many traces")
    settings = load_settings(**options)
    engine.check(settings)
    return engine.findings_of([readers.normalized(trace)], settings)[0]
