"""The options that the commands which read a store share."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bastiontrace.render.table import Format, counted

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


def with_triage(store: Store, reviews: Path | None, control: str | None) -> Store:
    """The store as these options leave it. Says how much they set aside."""
    from bastiontrace.insights.set_aside import triaged
    from bastiontrace.store.triaged import Triaged

    store = triaged(store, reviews, control)
    if isinstance(store, Triaged):
        passages, traces = int(store.marks["aside"].list.len().sum()), store.marks["set_aside"].count()
        print(f"Set aside {counted(passages, 'passage')} in {counted(traces, 'trace')}.", file=sys.stderr)
    return store
