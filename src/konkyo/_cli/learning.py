"""From the flags of `train` and `mark` to a call of `learn`."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

from konkyo._cli.console import progress_bar, say, say_requests
from konkyo._cli.options import Training
from konkyo._core.budget import Budget
from konkyo._core.records import Answer
from konkyo._files import Sheet
from konkyo.scorers._registry import scorer_class

if TYPE_CHECKING:
    from konkyo._grading.grader import Grader


def _in_first_order(sheet: Sheet) -> list[Answer]:
    """The order decides the folds, so an output that was sorted for reviewing would give another model."""
    from konkyo._marking.sample import first_place

    return [answer for part in sheet.stream.parts or [sheet.stream] for answer in sorted(part, key=first_place)]


def learn_from_flags(
    sheet: Sheet,
    training: Training,
    budget: Budget,
    ray: str | None,
    method: str | None = None,
    *,
    marking: bool,
    marks_are_random: bool,
    frozen: Collection[str] = (),
) -> Grader:
    """With `marking`, the unmarked answers will be marked next. The `frozen` questions' samples were checked before."""
    from konkyo._files.rubrics import read_rubric
    from konkyo._grading.grader import Grader
    from konkyo._grading.learning import learn
    from konkyo._run.cluster import check_ray
    from konkyo._run.training import learn_on_ray

    check_ray(ray)
    rubric = read_rubric(training.rubric) if training.rubric else None
    has_draws = any(answer.earlier and answer.earlier.drawn for answer in sheet)
    if (picked := sum(answer.picked for answer in sheet if answer.earlier)) and not has_draws:
        say(
            f"{picked:,} answers were marked after an earlier run. They teach the model, but the error budget rests on "
            "the others. If you chose them at random, change their decision to `marked` (採点済み)."
        )
    if scorer_class(training.model).info.asks_server:
        asked = {(a.question, a.text) for a in sheet if a.text.strip() and (marking or a.scores)}
        say_requests(len(asked), training.settings.llm_url)
    with progress_bar() as progress:
        run = None if ray is None else partial(learn_on_ray, ray)
        learned = learn(
            _in_first_order(sheet),
            model=training.model,
            rubric=rubric,
            settings=training.settings,
            method=method,
            progress=progress,
            run=run,
            marks_are_random=marks_are_random,
            bases=dict.fromkeys(frozen, "unchecked"),
        )
    grader = Grader(learned, budget)
    if not marking:
        grader._check_samples(sheet)
    return grader
