"""`konkyo train`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.console import say, say_notes
from konkyo._cli.learning import learn_from_flags
from konkyo._cli.options import BudgetChanges, MarksAreRandom, Ray, SheetPath, Training, with_budget, with_training
from konkyo._cli.sheet_options import open_sheet, with_sheet_options
from konkyo._core.budget import Budget
from konkyo._core.files import refuse_overwriting
from konkyo._files import ReadOptions
from konkyo._files.score_checks import check_marks


@with_sheet_options
@with_budget
@with_training
def command(
    sheet: SheetPath,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    training: Training,
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    marks_are_random: MarksAreRandom = False,
    ray: Ray = None,
) -> None:
    """Learn from the marked answers, and save a model for `konkyo grade`."""
    from konkyo._files.rubrics import read_rubric
    from konkyo._grading.folder import check_replaceable

    refuse_overwriting(output, sheet, *training.inputs)
    check_replaceable(output)
    answers = open_sheet(sheet, read_options)
    check_marks(answers, read_options, read_rubric(training.rubric).questions if training.rubric else {})
    budget = budget_changes.over(Budget())
    grader = learn_from_flags(answers, training, budget, ray, marking=False, marks_are_random=marks_are_random)
    grader.save(output)
    say_notes(grader.notes())
    say(f"Model: {output}")
