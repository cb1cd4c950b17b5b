"""What `batch` says on standard error: a progress bar while it runs, and its totals at the end."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bastiontrace.render.table import counted, listed
from bastiontrace.render.terminal import printable

if TYPE_CHECKING:
    from bastiontrace.store.summary import Summary

_TOOLS_SHOWN = 5
_TOOL_WIDTH = 60


def to_text(summary: Summary, out: str, seconds: float, list_passed_over: bool = False) -> str:
    verdicts = summary.verdicts
    rows = [(verdict.lower(), f"{verdicts[verdict]:,}") for verdict in ("LANDED", "ATTEMPTED", "CLEAN")]
    if verdicts[None]:
        rows.append(("no verdict", f"{verdicts[None]:,}"))
    if summary.trials:
        noun = "readable trace" if summary.trials == summary.traces - verdicts[None] else "trial"
        rows.append(
            ("landing rate", f"{summary.landed_trials / summary.trials:.1%} of {counted(summary.trials, noun)}")
        )
    if summary.tools:
        tools = sorted(summary.tools.items(), key=lambda pair: (-pair[1], pair[0]))
        rows.append(("landed on", listed([f"{tool[:_TOOL_WIDTH]} ({count:,})" for tool, count in tools], _TOOLS_SHOWN)))
    if summary.unchanged:
        rows.append(("unchanged", f"{counted(summary.unchanged, 'file')} skipped, and counted above"))
    if summary.passed_over:
        rows.append(("passed over", f"{counted(summary.passed_over, 'file')}, plainly not logs"))
        rows += [("", path) for path in summary.passed_over_paths if list_passed_over]
    if summary.pruned:
        rows.append(("pruned", f"{counted(summary.pruned, 'row')} whose trace is no longer in its log"))
    if summary.unreadable_files:
        rows.append(("damaged", f"{counted(summary.unreadable_files, 'file')}, unreadable in whole or in part"))
        rows += _examples(summary.errors, summary.unreadable_files)
    if summary.not_captured:
        rows.append(("not captured", f"{counted(summary.not_captured, 'trace')}: the model saw more than is logged"))
        rows += _examples(summary.gaps, summary.not_captured)
    lines = [f"{counted(summary.traces, 'trace')} in {seconds:.1f} s -> {out}"]
    lines += [f"  {name:<12}  {value}" for name, value in rows]
    return "\n".join(map(printable, lines))


def _examples(errors: list[str], count: int) -> list[tuple[str, str]]:
    more = [f"and {count - len(errors):,} more; see the `error` column"] if count > len(errors) else []
    return [("", line) for line in errors + more]


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int | None], None] | None]:
    """A function that moves the bar, or None when there is no terminal to show one on."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.DownloadColumn())
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("Analysing", total=None)

    def move(done: int, total: int | None) -> None:
        bar.start()  # no sooner, since its thread would keep workers from being forked
        bar.update(task, completed=min(done, total or done), total=total)

    try:
        yield move
    finally:
        bar.stop()
