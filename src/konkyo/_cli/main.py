"""The `konkyo` command."""

from __future__ import annotations

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from konkyo._cli import commands
from konkyo._core.errors import InputError

_LISTED_FIRST = ("demo", "mark", "serve", "train", "grade", "evaluate")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"konkyo {version('konkyo')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Mark written answers, show the words that earned each mark, and hand the doubtful ones to a person."""


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in sorted(names, key=lambda name: (*_LISTED_FIRST, name).index(name)):
        command = import_module(f"{commands.__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    try:
        build_app()(arguments, prog_name="konkyo")
    except InputError as error:
        print(f"konkyo: {error.message}", file=sys.stderr)
        sys.exit(2)
