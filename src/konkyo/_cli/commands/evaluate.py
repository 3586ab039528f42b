"""`konkyo evaluate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.console import progress_bar, say, say_requests
from konkyo._cli.options import (
    BudgetChanges,
    Device,
    Loading,
    Method,
    ModelPath,
    SheetPath,
    with_budget,
    with_loading,
)
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.sheet_options import check_grades_fit_the_model, open_sheet, with_sheet_options
from konkyo._files import ReadOptions, output_suffix


@with_sheet_options
@with_budget
@with_loading
def command(
    model: ModelPath,
    sheet: SheetPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The report: .html or .json.")],
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    loading: Loading,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Compare groups of students by this column, such as school.")
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Test the evidence on N answers a criterion; 0 skips it. Unless set, about a minute's worth.",
        ),
    ] = None,
    method: Method = None,
    device: Device = "auto",
) -> None:
    """Compare a model's marks with a person's, on answers that it has not learned from, and write a report to sign."""
    from konkyo._grading.grader import Grader
    from konkyo._reports.signoff import REPORT_SUFFIXES, summary_lines, write_report

    output_suffix(output, REPORT_SUFFIXES)
    reserve_output(output, sheet, model, *(model.iterdir() if model.is_dir() else ()))
    answers = open_sheet(sheet, read_options)
    grader = Grader.load(model, device=device, **loading)
    check_grades_fit_the_model(answers.stream, read_options, grader)
    budget = budget_changes.over(grader.budget)
    if grader._asks_server:
        say_requests(sum(bool(answer.scores) for answer in answers), loading["llm_url"])
    with progress_bar() as progress:
        report = write_report(
            output, grader, answers, budget=budget, group=group, method=method, sample=sample, progress=progress
        )
    say("\n".join(["", *summary_lines(report), f"Report: {output}"]))
