"""The options that the commands which read a store share."""

from __future__ import annotations

from typing import Annotated

import typer

from bastiontrace.render.table import Format

StorePath = Annotated[str, typer.Argument(metavar="STORE", help="A .duckdb file, or a Parquet file, folder or glob.")]
OutputFormat = Annotated[Format, typer.Option("--format", help="How to print the answer.")]
By = Annotated[
    list[str] | None,
    typer.Option("--by", metavar="COLUMN_OR_LABEL", help="Group by this, such as run, model, tool, category or day."),
]
