"""`konkyo mark`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.console import progress_bar, say
from konkyo._cli.learning import learn_from_flags
from konkyo._cli.options import BudgetChanges, Method, Ray, SheetPath, Training, with_budget, with_training
from konkyo._cli.outputs import Outputs, with_outputs
from konkyo._cli.sheet_options import open_sheet, with_sheet_options
from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._files import ReadOptions


@with_sheet_options
@with_budget
@with_training
@with_outputs
def command(
    sheet: SheetPath,
    outputs: Outputs,
    training: Training,
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    report: Annotated[
        Path | None, typer.Option(help="Also write the sign-off report, from held-out predictions: .html or .json.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="In the report, compare groups of students by this column.")
    ] = None,
    method: Method = None,
    ray: Ray = None,
) -> None:
    """Learn from the marked answers, mark the rest, and say which need a person."""
    from konkyo.scorers._choice import model_for

    outputs.check(sheet, *training.inputs, also=[(report, (".html", ".json"))])
    if group is not None and report is None:
        raise InputError("--group is for the report. Add --report FILE, or leave it out.")
    model_for(training.model).method(method)
    answers = open_sheet(sheet, read_options)
    outputs.check_students(answers)
    if group is not None:
        from konkyo._reports.signoff import find_group_column

        find_group_column(answers, group)
    grader = learn_from_flags(answers, training, budget_changes.over(Budget()), ray, method)
    with progress_bar() as progress:
        results = grader.grade(answers, method=method, progress=progress)
    outputs.write(answers, results, grader, grader.budget)
    if report is not None:
        from konkyo._reports.marking import marking_of
        from konkyo._reports.signoff import summary_lines, write_report

        marking = marking_of(sheet.stem, results, grader.budget)
        with progress_bar() as progress:
            written = write_report(
                report, grader, answers, held_out=True, group=group, method=method, marking=marking, progress=progress
            )
        say("\n".join(["", *summary_lines(written), f"Report: {report}"]))
