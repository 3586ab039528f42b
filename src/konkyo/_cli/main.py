"""The `konkyo` command."""

from __future__ import annotations

import io
import signal
import sys
import threading
from collections.abc import Callable
from typing import Annotated, Any

import typer

from konkyo._cli.commands import check, mark, models, reproduce, scans, serve, setup, sheets
from konkyo._cli.overwriting import guarding_outputs
from konkyo._core.errors import InputError
from konkyo._core.files import discard_unfinished
from konkyo._core.messages import Text, catalogue, for_terminal, terminal_language, tr

_ABOUT = tr("Mark written answers, show the words that earned each mark, and hand the doubtful ones to a person.")
_COMMANDS: dict[str, tuple[Callable[..., None], Text]] = {
    "demo": (setup.demo, tr("Mark a packaged, synthetic Japanese exam question, with no download.")),
    "mark": (
        mark.command,
        tr(
            "Learn from the marked answers, mark the rest, and say which need a person. Run it on its output to finish."
        ),
    ),
    "serve": (serve.command, tr("Mark in a browser, from no marks to a finished class; and serve the HTTP API.")),
    "boxes": (scans.boxes, tr("Find the answer boxes on a blank sheet, and draw a picture to check them by.")),
    "scan": (
        scans.scan,
        tr(
            "Read a pile of handwritten answer sheets, for `mark` or `serve`. If it is stopped, run it again to resume."
        ),
    ),
    "train": (models.train, tr("Learn from the marked answers, and save a model for `konkyo grade`.")),
    "grade": (
        models.grade,
        tr("Mark answers with a saved model, within its error budget or yours. Run it again to resume a stopped run."),
    ),
    "evaluate": (
        models.evaluate,
        tr(
            "Compare a model's marks with a person's, on answers that it has not learned from, and write a "
            "report to sign."
        ),
    ),
    "audit": (
        sheets.draw_audit_sheet,
        tr("Draw automatic marks at random for a person to mark blind. `mark --audit` reads them back."),
    ),
    "check": (check.command, tr("Rank people's marks for a second look, and say how each marker marks.")),
    "convert": (sheets.convert, tr("Write what Konkyo reads in a sheet, as a clean sheet.")),
    "download": (
        setup.download,
        tr("Fetch every pretrained model, so that nothing needs the network afterwards. Run it again to resume."),
    ),
    "rubric": (
        sheets.draft,
        tr("Draft a rubric from a sheet, with claims and answer keys, for you to check and fill in."),
    ),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"konkyo {version('konkyo')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help=tr("Show the version."))] = False,
) -> None:
    """Hold the options that come before a command."""


def build_app() -> typer.Typer:
    # Rich's tables break lines at spaces only, and so would cut Japanese short.
    look: dict[str, Any] = {"rich_markup_mode": None} if terminal_language() == "ja" else {}
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, **look)
    app.callback(help=for_terminal(_ABOUT))(_root)
    for name, (command, summary) in _COMMANDS.items():
        app.command(name, help=for_terminal(summary))(command)
    app.add_typer(reproduce.command, name="reproduce")
    return app


def build_command() -> Any:
    """Build the command line, with each option's help in the terminal's language."""
    root: Any = typer.main.get_command(build_app())
    if terminal_language() == "ja":
        for option in (option for command in (root, *root.commands.values()) for option in command.params):
            # Typer keeps a message's English alone.
            option.help = catalogue().get(option.help, option.help)
    return root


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
            build_command()(arguments, prog_name="konkyo")
    except SystemExit as stop:
        # Typer words a missing or unknown argument itself, in English.
        if stop.code == 2 and terminal_language() == "ja":
            print(tr("An argument is missing or wrong. Add --help to see them all.").ja, file=sys.stderr)
        raise
    except InputError as error:
        print(f"konkyo: {for_terminal(error.text)}", file=sys.stderr)
        sys.exit(2)
