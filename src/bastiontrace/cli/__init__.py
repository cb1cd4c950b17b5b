"""The command line. Each command reads its options, makes one library call, renders, and sets an exit code."""

from __future__ import annotations

import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from bastiontrace.errors import BastionError
from bastiontrace.render.terminal import printable
from bastiontrace.version import __version__

# Each is a module here, whose `command` is a function or, for a group, a Typer.
COMMANDS = ("analyze", "batch", "query", "stats", "diff", "campaigns", "report", "harden", "convert", "rules")
EXIT_TROUBLE = 2
EXIT_CRASH = 70


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bastiontrace {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Find where a prompt injection got in, what it made the agent do, and all that it touched."""


def build_app(names: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in names:
        command = import_module(f"bastiontrace.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main() -> None:
    # Setting up one command instead of ten shortens every start.
    named = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    try:
        build_app(named or COMMANDS)(prog_name="bastiontrace")
    except BastionError as error:
        for line in str(error).split("\n"):
            print(f"bastiontrace: {printable(line)}", file=sys.stderr)
        sys.exit(EXIT_TROUBLE)
    except Exception:
        traceback.print_exc()
        print("bastiontrace: this is a bug in bastiontrace; please report it", file=sys.stderr)
        sys.exit(EXIT_CRASH)
