"""The learning step that `train` and `mark` share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._cli.console import progress_bar, say
from konkyo._cli.options import Training
from konkyo._core.budget import Budget
from konkyo._files import Sheet

if TYPE_CHECKING:
    from konkyo._grading.grader import Grader


def learn(sheet: Sheet, training: Training, budget: Budget, ray: str | None = None) -> Grader:
    from konkyo._files.rubrics import read_rubric
    from konkyo._grading.grader import Grader, learn_all, plan_jobs
    from konkyo._run.cluster import check_ray
    from konkyo._run.training import learn_on_ray

    check_ray(ray)
    rubric = read_rubric(training.rubric) if training.rubric else None
    jobs = plan_jobs(sheet, training.model, rubric, training.settings)
    if picked := sum(answer.picked for answer in sheet):
        say(
            f"{picked:,} answers were marked after an earlier run. They teach the model, but the error budget rests on "
            "the others. If you chose them at random, change their decision to `marked` (採点済み)."
        )
    with progress_bar() as progress:
        return Grader(learn_all(jobs, progress) if ray is None else learn_on_ray(jobs, ray, progress), budget)
