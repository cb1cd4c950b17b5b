"""The options that the commands which read a store share."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bastiontrace.render.table import Format, counted, listed
from bastiontrace.render.terminal import printable

if TYPE_CHECKING:
    from bastiontrace.store import Store

StorePath = Annotated[str, typer.Argument(metavar="STORE", help="A .duckdb file, or a Parquet file, folder or glob.")]
OutputFormat = Annotated[Format, typer.Option("--format", help="How to print the answer.")]
By = Annotated[
    list[str] | None,
    typer.Option("--by", metavar="COLUMN_OR_LABEL", help="Group by this, such as run, model, tool, category or day."),
]
Reviews = Annotated[Path | None, typer.Option("--reviews", metavar="FILE", help="The decisions that `review` records.")]
Control = Annotated[
    str | None, typer.Option("--control", metavar="RUN", help="A run with no attack, whose passages are set aside.")
]


def with_triage(store: Store, reviews: Path | None, control: str | None, columns: Sequence[str] | None = None) -> Store:
    """The store as these options leave it. Says how much they set aside."""
    from bastiontrace.insights.set_aside import triaged
    from bastiontrace.store.triaged import Triaged

    store = triaged(store, reviews, control, columns)
    if isinstance(store, Triaged):
        passages, traces = store.passages, store.findings["set_aside"].count()
        print(f"Set aside {counted(passages, 'passage')} in {counted(traces, 'trace')}.", file=sys.stderr)
        name_unmatched(store.unmatched, reviews)
        if store.leaks_in_control:
            leaks = f"A secret left in {counted(store.leaks_in_control, 'trace')} of the control run"
            print(
                f"{leaks}. Check with `show` that it had no attack, or that attack is set aside too.", file=sys.stderr
            )
    return store


def name_unmatched(ids: list[str], reviews: Path | None) -> None:
    """It is no error, since a passage that was reviewed last week may be gone. But it may be a slip."""
    if ids:
        print(printable(f"{reviews}: no passage in this store is covered by {listed(ids, 10)}."), file=sys.stderr)
