"""The command line. Each command reads its options, makes one library call, renders, and sets an exit code."""

from __future__ import annotations

import gc
import io
import os
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

from bastiontrace.cli import plain
from bastiontrace.errors import BastionError
from bastiontrace.render.terminal import printable
from bastiontrace.version import __version__

# Each is a module here, whose `command` is a function or, for a group, a Typer.
COMMANDS = (
    "analyze",
    "batch",
    "show",
    "query",
    "stats",
    "diff",
    "campaigns",
    "review",
    "report",
    "harden",
    "convert",
    "rules",
)
_PLAIN = set(COMMANDS) - {"rules"}  # a group of commands is for Typer
EXIT_TROUBLE, EXIT_CRASH, EXIT_INTERRUPTED, EXIT_CLOSED_PIPE = 2, 70, 130, 141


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
        context_settings={"help_option_names": ["-h", "--help"]},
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
    # Imports and readers make many objects and few cycles, so collecting often would only cost time.
    gc.set_threshold(200_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _run()
        sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        status = EXIT_CLOSED_PIPE
    except (BastionError, OSError) as error:
        for line in str(error).split("\n"):
            print(f"bastiontrace: {printable(line)}", file=sys.stderr)
        if isinstance(error, OSError):
            _drop_output()
        status = EXIT_TROUBLE
    except KeyboardInterrupt:
        status = EXIT_INTERRUPTED
    except BaseException:  # a panic in Polars is no Exception, and would exit with 1
        traceback.print_exc()
        print("bastiontrace: this is a bug in bastiontrace; please report it", file=sys.stderr)
        status = EXIT_CRASH
    gc.freeze()  # spares the last collection, which takes longer than a small job
    sys.exit(status)


def _run() -> str | int | None:
    # Setting up one command instead of all shortens every start.
    named = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    try:
        # On Windows, Typer also expands variables and globs.
        if named and named[0] in _PLAIN and os.name != "nt":
            command = import_module(f"bastiontrace.cli.{named[0]}").command
            if (arguments := plain.arguments_of(command, sys.argv[2:])) is not None:
                command(**arguments)
                return 0
        build_app(named or COMMANDS)(prog_name="bastiontrace")
    except typer.Exit as done:
        return done.exit_code
    except SystemExit as done:
        # Typer turns a closed pipe into status 1, which here means that a gate failed.
        if isinstance(done.__context__, BrokenPipeError):
            raise done.__context__ from None
        return done.code
    return 0


def _drop_output() -> None:
    """Python flushes standard output again as it exits, and would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
