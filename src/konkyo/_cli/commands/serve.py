"""`konkyo serve`."""

from __future__ import annotations

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo._cli.options import (
    BudgetChanges,
    Device,
    Loading,
    Method,
    open_sheet,
    with_budget,
    with_loading,
    with_sheet_options,
)
from konkyo._cli.summary import say
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError, cause_of
from konkyo._core.messages import tr
from konkyo._files import ReadOptions, read_roster

if TYPE_CHECKING:
    from konkyo._exam.library import Library
    from konkyo._exam.store import Exam

_SHEET_HELP = tr("A sheet to open. The same file resumes its exam.")
_DATA_HELP = tr("Where exams are kept.")
_HOST_HELP = tr("The address to listen on. Requests need a token: KONKYO_TOKEN, or else the one that is printed.")
_ROSTER_HELP = tr("The school's list of students, for the exam of SHEET. It replaces one that the exam has.")


def _exam_for(sheet: Path, library: Library, read_options: ReadOptions) -> Exam:
    from konkyo._exam.paper.sheet_pictures import copy_pictures, missing_pictures
    from konkyo._exam.sheet_additions import checksum_of

    answers, content = open_sheet(sheet, read_options), sheet.read_bytes()
    if exam := library.find(sheet.name, content):
        say(tr("Resuming the exam that was made from this file, with the settings that it has."))
    try:
        exam = exam or library.create(sheet.name, content, read_options)
        copy_pictures(exam.folder, sheet, checksum := checksum_of(content), answers)
    except OSError as error:
        raise InputError(
            tr(
                "Cannot write to {folder}: {strerror}. Give --data another folder.",
                folder=library.folder,
                strerror=cause_of(error),
            )
        ) from error
    for warning in missing_pictures(exam.folder, checksum, answers):
        say(warning.text)
    return exam


@with_sheet_options
@with_budget
@with_loading
def command(
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    loading: Loading,
    sheet: Annotated[Path | None, typer.Argument(help=_SHEET_HELP, show_default=False)] = None,
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help=_ROSTER_HELP)] = None,
    grader: Annotated[Path | None, typer.Option(metavar="MODEL", help=tr("A model folder for POST /v1/grade."))] = None,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help=tr("0 takes any free port."))] = 8765,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help=_HOST_HELP)] = "127.0.0.1",
    data: Annotated[Path, typer.Option(metavar="FOLDER", help=_DATA_HELP)] = Path("~/konkyo-exams"),
    browser: Annotated[bool, typer.Option(help=tr("Open the app, if run at a terminal without --grader."))] = True,
    method: Method = None,
    device: Device = "auto",
) -> None:
    from konkyo._app.access import Access
    from konkyo._app.server import address, create_app, listen, serve, shown_in_browser
    from konkyo._exam.instant_grading import Service
    from konkyo._exam.library import Library, safe_file_name
    from konkyo._exam.rosters import set_roster
    from konkyo._grading.grader import Grader
    from konkyo.scorers._llm import OPTIONS, variable_of

    if roster and not sheet:
        raise InputError(tr("--roster goes with a sheet. Name the sheet too, or drop the roster into the app."))
    students = read_roster(roster) if roster else None
    # The settings page offers this server, and the process that trains must know it too.
    os.environ.update({variable_of(key): str(value) for key, value in loading.items() if key in OPTIONS and value})
    access, service = Access.for_host(host), None
    if grader is not None:
        loaded = Grader.load(grader, device=device, **loading)
        loaded.evidence_methods(method)
        service = Service(loaded, budget_changes.over(loaded.budget), method)
    with listen(host, port) as listener:
        library = Library(data.expanduser(), budget_changes.over(Budget()))
        exam = _exam_for(sheet, library, read_options) if sheet else None
        if exam and roster and students:
            set_roster(exam, safe_file_name(roster.name), students)
        page = f"#/exams/{exam.id}" if exam else "#/"
        # The token follows the #, which a browser sends to nobody.
        link = f"{address(host, listener.getsockname()[1])}{page}?token={access.token}"
        app = create_app(library, service, access)
        say(
            tr(
                "Konkyo is at {link}\nExams are kept in {folder}. Press Ctrl+C to stop.",
                link=link,
                folder=library.folder,
            )
        )
        is_shown = browser and grader is None and sys.stderr.isatty()
        with shown_in_browser(link, library.folder) if is_shown else nullcontext():
            serve(app, listener)
