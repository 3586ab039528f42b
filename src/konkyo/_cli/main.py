"""The `konkyo` command."""

from __future__ import annotations

import io
import pkgutil
import signal
import sys
import threading
from importlib import import_module
from typing import Annotated

import typer

from konkyo._cli import commands
from konkyo._cli.overwriting import guarding_outputs
from konkyo._core.errors import InputError
from konkyo._core.files import discard_unfinished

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


def _die_tidily(number: int, frame: object) -> None:
    discard_unfinished()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The help quotes Japanese, which a redirected stream on Western Windows cannot hold.
        sys.stdout.reconfigure(errors="backslashreplace")
    if threading.current_thread() is threading.main_thread():
        for number in signal.Signals:
            if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, _die_tidily)
    try:
        with guarding_outputs():
            build_app()(arguments, prog_name="konkyo")
    except InputError as error:
        print(f"konkyo: {error.message}", file=sys.stderr)
        sys.exit(2)
