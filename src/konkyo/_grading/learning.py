"""The one way to learn. Python, the commands, the app and Ray all come through `learn`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields

from konkyo._core.errors import InputError, listed
from konkyo._core.progress import Progress, portion, silent
from konkyo._core.records import Answer, Unnamed, by_question
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._grading.job import Job, learn_question
from konkyo._grading.question import QuestionModel
from konkyo._grading.scales import check_answer
from konkyo.scorers._base import Settings
from konkyo.scorers._choice import Model, model_for

Runner = Callable[[Sequence[Job], Progress], dict[str, QuestionModel]]
"""Runs `learn_question` on each job, here or elsewhere."""

_ALWAYS_APPLY = ("seed", "device")


def rubric_for(question: str, rubric: Rubric) -> QuestionRubric | None:
    if isinstance(question, Unnamed) and len(rubric.questions) == 1:
        return next(iter(rubric.questions.values()))
    return rubric.questions.get(question)


def _check_settings(model: Model, settings: Settings) -> None:
    for option in fields(settings):
        if option.name not in (*_ALWAYS_APPLY, *model.scorer.options) and getattr(settings, option.name) is not None:
            raise InputError(
                f"The model {model.name} has no use for --{option.name}. Leave it out, or choose another --model."
            )
    if not 0 <= settings.seed < 2**32:
        raise InputError(f"--seed is {settings.seed}, but must be a whole number from 0 to {2**32 - 1}.")


def _plan(answers: Iterable[Answer], model: Model, rubric: Rubric, settings: Settings) -> list[Job]:
    """Check everything that can be checked before the long work, and make one job a question."""
    _check_settings(model, settings)
    questions = by_question(answers)
    if not any(answer.scores for own in questions.values() for answer in own):
        first = next(iter(questions.values()))[0].origin.rpartition(", ")[0] if questions else ""
        raise InputError(
            f"{first or 'The sheet'} has no marked answers to learn from. Mark some in a column named score or 得点 "
            "(100 or more, picked at random, usually pays), or mark them in the browser with `konkyo serve`."
        )
    if rubric.questions and all(rubric_for(name, rubric) is None for name in questions):
        raise InputError(
            f"The rubric's questions ({listed(rubric.questions)}) are none of the sheet's ({listed(questions)}). "
            "Give them the same names."
        )
    jobs = []
    for name, own in questions.items():
        own_rubric = rubric_for(name, rubric) or QuestionRubric()
        for answer in own:
            check_answer(answer, own_rubric)
        jobs.append(Job(question=name, answers=own, rubric=own_rubric, model=model, settings=settings))
    return jobs


def _run_here(jobs: Sequence[Job], progress: Progress) -> dict[str, QuestionModel]:
    return {
        job.question: learn_question(job, portion(progress, done / len(jobs), (done + 1) / len(jobs)))
        for done, job in enumerate(jobs)
    }


def learn(
    answers: Iterable[Answer],
    *,
    model: object,
    rubric: Rubric | None,
    settings: Settings,
    progress: Progress = silent,
    run: Runner | None = None,
) -> dict[str, QuestionModel]:
    """Each question's model. `model` is whatever `Grader.fit` takes."""
    return (run or _run_here)(_plan(answers, model_for(model), rubric or Rubric(), settings), progress)
