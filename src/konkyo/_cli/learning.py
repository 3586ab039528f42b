"""The learning step that `train` and `mark` share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._cli.console import progress_bar
from konkyo._cli.options import Training
from konkyo._core.budget import Budget
from konkyo._sheets import Sheet

if TYPE_CHECKING:
    from konkyo._grading.grader import Grader


def learn(sheet: Sheet, training: Training, budget: Budget) -> Grader:
    from konkyo._grading.grader import Grader, learn_all, plan_jobs
    from konkyo._rubrics import read_rubric

    rubric = read_rubric(training.rubric) if training.rubric else None
    jobs = plan_jobs(sheet, training.model, rubric, training.settings)
    with progress_bar() as progress:
        return Grader(learn_all(jobs, progress), budget)
