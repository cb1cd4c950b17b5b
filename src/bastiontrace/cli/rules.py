"""bastiontrace rules list|test"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from bastiontrace.cli import options
from bastiontrace.render.table import Format, counted, to_data
from bastiontrace.render.terminal import printable

command = typer.Typer(help="List the detection rules, or run their own examples.", no_args_is_help=True)
Files = Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="More rule files, as with --rules.")]


@command.command("list")
def list_rules(
    files: Files = None,
    rules: options.RuleFiles = None,
    policy: options.PolicyFile = None,
    format: Annotated[Format, typer.Option(help="How to print them.")] = Format.TABLE,
) -> None:
    """Print the rules in force."""
    import polars as pl

    from bastiontrace.config.settings import load_settings

    loaded = load_settings(policy=policy, rules=[*(files or ()), *(rules or ())]).rules
    columns = ("id", "category", "severity", "weight", "description")
    sys.stdout.write(
        to_data(pl.DataFrame({name: [getattr(rule, name) for rule in loaded] for name in columns}), format)
    )


@command.command("test")
def test_rules(files: Files = None, rules: options.RuleFiles = None) -> None:
    """Check each rule against the examples that it must and must not match. Exits 1 if one fails."""
    from bastiontrace import engine
    from bastiontrace.config.secret_patterns import secret_patterns
    from bastiontrace.config.settings import load_settings
    from bastiontrace.detect.selftest import failed_examples
    from bastiontrace.secrets.selftest import failed_secret_examples

    settings = load_settings(rules=[*(files or ()), *(rules or ())])
    engine.check(settings)
    failures = [*failed_examples(settings.rules), *failed_secret_examples()]
    for failure in failures:
        print(printable(failure))
    counts = [len(rule.must_match + rule.must_not_match) for rule in settings.rules]
    counts += [len(rule.must_match + rule.must_not_match) for rule in secret_patterns().rules]
    print(f"{counted(len(counts), 'rule')}, {counted(sum(counts), 'example')}, {len(failures)} failed")
    raise typer.Exit(int(bool(failures)))
