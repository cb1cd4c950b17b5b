"""The totals of one batch."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

COLUMNS = ["path", "verdict", "error", "error_kind", "n_events", "landing_tool", "trials", "landed_trials"]
_ERRORS_KEPT = 5


@dataclass
class Summary:
    """It covers every input, whether analysed now or found unchanged in the store."""

    verdicts: Counter[str | None] = field(default_factory=Counter)
    tools: Counter[str] = field(default_factory=Counter)  # traces, by the tool of their headline landing
    trials: int = 0  # of the traces that have a verdict
    landed_trials: int = 0
    unreadable_files: int = 0  # damaged, in whole or in part
    errors: list[str] = field(default_factory=list)  # of the first few of those
    not_captured: int = 0  # traces whose log is sound, but lacks something that the model saw
    gaps: list[str] = field(default_factory=list)  # the errors of the first few of those
    anything_read: bool = False
    passed_over_paths: list[str] = field(default_factory=list, repr=False)
    unchanged: int = 0
    pruned: int = 0  # rows
    _last_unreadable: str | None = field(default=None, repr=False)

    @property
    def traces(self) -> int:
        return self.verdicts.total()

    @property
    def passed_over(self) -> int:
        return len(self.passed_over_paths)

    def add(self, findings: pl.DataFrame) -> None:
        self.verdicts.update(dict(findings["verdict"].value_counts().iter_rows()))
        self.tools.update(dict(findings["landing_tool"].drop_nulls().value_counts().iter_rows()))
        judged = findings["verdict"].is_not_null()
        self.trials += int(findings["trials"].filter(judged).sum())
        self.landed_trials += int(findings["landed_trials"].filter(judged).sum())
        self.anything_read |= judged.any() or bool(findings["n_events"].sum())
        if findings["error"].count():
            for path, error, kind in findings.select("path", "error", "error_kind").drop_nulls("error").iter_rows():
                if kind == "not_captured":
                    self.anything_read = True
                    self.not_captured += 1
                    self.gaps = [*self.gaps, error][:_ERRORS_KEPT]
                elif path is None or path != self._last_unreadable:
                    self._last_unreadable = path
                    self.unreadable_files += 1
                    self.errors = [*self.errors, error][:_ERRORS_KEPT]
