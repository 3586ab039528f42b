"""`konkyo mark`."""

from __future__ import annotations

from konkyo._cli.console import progress_bar
from konkyo._cli.learning import learn
from konkyo._cli.options import BudgetChanges, Method, SheetPath, Training, with_budget, with_training
from konkyo._cli.outputs import Outputs, with_outputs
from konkyo._cli.sheet_options import open_sheet, with_sheet_options
from konkyo._core.budget import Budget
from konkyo._sheets import ReadOptions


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
    method: Method = None,
) -> None:
    """Learn from the marked answers, mark the rest, and say which need a person."""
    from konkyo._grading.grader import choose_method

    outputs.check(sheet, *training.inputs)
    method = choose_method(training.model, method)
    answers = open_sheet(sheet, read_options)
    grader = learn(answers, training, budget_changes.over(Budget()))
    with progress_bar() as progress:
        results = grader.grade(answers, method=method, progress=progress)
    outputs.write(answers, results, grader, grader.budget)
