"""`konkyo grade`."""

from __future__ import annotations

from konkyo._cli.console import progress_bar
from konkyo._cli.options import BudgetChanges, Device, Method, ModelPath, MovedEncoder, SheetPath, with_budget
from konkyo._cli.outputs import Outputs, with_outputs
from konkyo._cli.sheet_options import open_sheet, with_sheet_options
from konkyo._sheets import ReadOptions


@with_sheet_options
@with_budget
@with_outputs
def command(
    model: ModelPath,
    sheet: SheetPath,
    outputs: Outputs,
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    method: Method = None,
    encoder: MovedEncoder = None,
    device: Device = "auto",
) -> None:
    """Mark answers with a saved model. The error budget is the model's unless you change it."""
    from konkyo._grading.grader import Grader

    outputs.check(sheet, model)
    answers = open_sheet(sheet, read_options)
    grader = Grader.load(model, device=device, encoder=encoder)
    budget = budget_changes.over(grader.budget)
    with progress_bar() as progress:
        results = grader.grade(answers, budget=budget, method=method, progress=progress)
    outputs.write(answers, results, grader, budget)
