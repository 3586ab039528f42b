"""The `konkyo` command."""

from __future__ import annotations

import io
import signal
import sys
import threading
from collections.abc import Callable
from typing import Annotated

import typer

from konkyo._cli.commands import mark, models, reproduce, scans, serve, setup, sheets
from konkyo._cli.overwriting import guarding_outputs
from konkyo._core.errors import InputError
from konkyo._core.files import discard_unfinished
from konkyo._core.messages import for_terminal, tr

_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": setup.demo,
    "mark": mark.command,
    "serve": serve.command,
    "boxes": scans.boxes,
    "scan": scans.scan,
    "train": models.train,
    "grade": models.grade,
    "evaluate": models.evaluate,
    "audit": sheets.draw_audit_sheet,
    "convert": sheets.convert,
    "download": setup.download,
    "rubric": sheets.draft,
}


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"konkyo {version('konkyo')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help=tr("Show the version."))] = False,
) -> None:
    """Mark written answers, show the words that earned each mark, and hand the doubtful ones to a person."""


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name, command in _COMMANDS.items():
        app.command(name)(command)
    app.add_typer(reproduce.command, name="reproduce")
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
        print(f"konkyo: {for_terminal(error.text)}", file=sys.stderr)
        sys.exit(2)
