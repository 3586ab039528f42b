"""The one way to learn. Python, the commands, the app and Ray all come through `learn`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import fields, replace

from konkyo._core.errors import InputError, listed
from konkyo._core.progress import Progress, portion, silent
from konkyo._core.records import Answer, Unnamed, by_question
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._grading.job import Job, learn_question
from konkyo._grading.markers import as_first_marked
from konkyo._grading.question import QuestionModel
from konkyo._grading.scales import check_answer, needed_criteria, scales_of, with_scales
from konkyo._marking.sample import Basis, Sample, find_sample, sample_of
from konkyo._text.claims import claims_by_criterion
from konkyo.scorers._auto import Chooser
from konkyo.scorers._base import Settings
from konkyo.scorers._choice import KEY_MODEL, Model, model_for
from konkyo.scorers._key import keyed_criteria
from konkyo.scorers._registry import AUTO_MODEL

Runner = Callable[[Sequence[Job], Progress], dict[str, QuestionModel]]
"""Runs `learn_question` on each job, here or elsewhere."""

_ALWAYS_APPLY = ("seed", "device")


def rubric_for(question: str, rubric: Rubric) -> QuestionRubric | None:
    if isinstance(question, Unnamed) and len(rubric.questions) == 1:
        return next(iter(rubric.questions.values()))
    return rubric.questions.get(question)


def rubrics_of(questions: Collection[str], rubric: Rubric) -> dict[str, QuestionRubric]:
    if questions and rubric.questions and all(rubric_for(name, rubric) is None for name in questions):
        raise InputError(
            f"The rubric's questions ({listed(rubric.questions)}) are none of the sheet's ({listed(questions)}). "
            "Give them the same names."
        )
    return {name: rubric_for(name, rubric) or QuestionRubric() for name in questions}


def _check_settings(model: Model, settings: Settings) -> None:
    for option in fields(settings):
        is_given = getattr(settings, option.name) != option.default
        if is_given and option.name not in (*_ALWAYS_APPLY, *model.scorer.options):
            flag = f"--{option.name.replace('_', '-')}"
            raise InputError(f"The model {model.name} has no use for {flag}. Leave it out, or choose another --model.")
    if not 0 <= settings.seed < 2**32:
        raise InputError(f"--seed is {settings.seed}, but must be a whole number from 0 to {2**32 - 1}.")


def _model_of(answers: Sequence[Answer], rubric: QuestionRubric, model: Model, chooser: Chooser) -> Model:
    scales, keyed = scales_of(answers, rubric, reading=model.scorer.reads_rubric), keyed_criteria(rubric)
    if keyed and keyed.keys() == scales.keys():
        return KEY_MODEL
    if model.name != AUTO_MODEL:
        return model
    return chooser.choose(answers, with_scales(rubric, scales), [name for name in scales if scales[name].is_learnable])


def _as_read(job: Job) -> QuestionRubric:
    return with_scales(job.rubric, scales_of(job.answers, job.rubric, reading=True))


def _check_without_marks(jobs: Sequence[Job]) -> None:
    if any(keyed_criteria(job.rubric) or job.model.scorer.readable(_as_read(job)) for job in jobs):
        return
    sheet = jobs[0].answers[0].origin.rpartition(", ")[0] if jobs else ""
    mend, mend_ja = (
        "Or give --rubric a rubric that says what a right answer is: model_answers for each question, or for each "
        "criterion its claims (plain statements) or a key (a term or a number). `konkyo rubric` drafts one.",
        "あるいは、採点基準に模範解答か、項目ごとの要点（正答が述べる内容）、正答キー（用語や数値）を書いてください。",
    )
    if any(claims_by_criterion(_as_read(job)) for job in jobs):
        mend = f"Or use --model auto, which reads the rubric: {jobs[0].model.name} learns from marks alone."
        mend_ja = "あるいは、採点基準を読むモデル（auto）を選んでください。"
    raise InputError(
        f"{sheet or 'The sheet'} has no marked answers to learn from. Mark some in a column named score or 得点 "
        f"(100 or more, picked at random, usually pays), or mark them in the browser with `konkyo serve`. {mend}",
        f"{sheet or 'このシート'} には採点済みの答案がありません。いくつか採点してください。{mend_ja}",
    )


def _plan(answers: Iterable[Answer], model: Model, rubric: Rubric, settings: Settings, method: str | None) -> list[Job]:
    """Check everything that can be checked before the long work, and make one job a question."""
    _check_settings(model, settings)
    model.method(method)
    questions = by_question(map(as_first_marked, answers))
    chooser = Chooser(settings, method, has_marks=any(answer.scores for own in questions.values() for answer in own))
    rubrics = rubrics_of(questions, rubric)
    jobs = []
    for name, own in questions.items():
        own_rubric = rubrics[name]
        for answer in own:
            check_answer(answer, own_rubric)
        chosen = _model_of(own, own_rubric, model, chooser)
        jobs.append(Job(question=name, answers=own, rubric=own_rubric, model=chosen, settings=settings))
    if not chooser.has_marks:
        _check_without_marks(jobs)
    return jobs


def _run_here(jobs: Sequence[Job], progress: Progress) -> dict[str, QuestionModel]:
    return {
        job.question: learn_question(job, portion(progress, done / len(jobs), (done + 1) / len(jobs)))
        for done, job in enumerate(jobs)
    }


def _with_sample(job: Job, basis: Basis | None, marks_are_random: bool) -> tuple[Job, Sample]:
    needed = needed_criteria(scales_of(job.answers, job.rubric, reading=job.model.scorer.reads_rubric), job.rubric)
    if basis is not None:
        return job, sample_of(job.answers, needed, basis)
    answers, sample = find_sample(job.answers, needed, stated=marks_are_random)
    return replace(job, answers=answers), sample


def learn(
    answers: Iterable[Answer],
    *,
    model: object,
    rubric: Rubric | None,
    settings: Settings,
    method: str | None = None,
    progress: Progress = silent,
    run: Runner | None = None,
    marks_are_random: bool = False,
    bases: Mapping[str, Basis] | None = None,
) -> dict[str, QuestionModel]:
    """Each question's model. `model` is whatever `Grader.fit` takes, and `method` is how it will give evidence.

    Where the marks lie in `answers` decides whether they are a sample, except for the questions in `bases`.
    """
    jobs = _plan(answers, model_for(model), rubric or Rubric(), settings, method)
    sampled = [_with_sample(job, (bases or {}).get(job.question), marks_are_random) for job in jobs]
    learned = (run or _run_here)([job for job, _ in sampled], progress)
    return {job.question: replace(learned[job.question], sample=sample) for job, sample in sampled}
