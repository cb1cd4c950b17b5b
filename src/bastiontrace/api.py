"""`analyze` for the library."""

from __future__ import annotations

from typing import Unpack

from bastiontrace import engine, readers
from bastiontrace.config.settings import Options, load_settings
from bastiontrace.errors import BastionError
from bastiontrace.model.finding import Finding
from bastiontrace.model.trace import Trace


def analyze(trace: Trace, **options: Unpack[Options]) -> Finding:
    """The finding for one trace: the same that `batch` gives it. For many traces, `batch` is far faster."""
    if not isinstance(trace, Trace):
        raise BastionError(f"analyze takes one Trace, not a {type(trace).__name__}; use batch for files or many traces")
    settings = load_settings(**options)
    engine.check(settings)
    return engine.findings_of([readers.normalized(trace)], settings)[0]
