"""Learn each question's model. Python, the commands, the app and Ray all come through `learn`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress

import numpy as np

from konkyo._core.errors import InputError, listed
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, portion, silent
from konkyo._core.question_names import under_names
from konkyo._core.records import Answer, Unnamed, by_question
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._grading.held_out import HeldOut, difference_from_marker
from konkyo._grading.question import QuestionModel, on_whole_scales
from konkyo._grading.scales import Scale, check_answer, needed_criteria, scales_of, with_scales
from konkyo._marking.absence import as_unanswered, with_marks_only
from konkyo._marking.blanks import is_blank_settled
from konkyo._marking.readings import as_read, doubts_about
from konkyo._marking.sample import Basis, Sample, calibrates, find_sample, repeated_texts, sample_of
from konkyo._marking.second_markers import as_first_marked
from konkyo._text.batch import fingerprints
from konkyo._text.claims import claims_by_criterion
from konkyo._text.words import is_blank, language_of
from konkyo.decide._guards import Guards
from konkyo.decide._reversals import Reversals
from konkyo.scorers._base import CalibratedScorer, Prediction, Settings, TrainingSet
from konkyo.scorers._choice import KEY_MODEL, Chooser, Model, model_for, trial
from konkyo.scorers._ignoring import Ignoring, Trained, views_of
from konkyo.scorers._key import KeyScorer, keyed_criteria
from konkyo.scorers._registry import AUTO_MODEL

_ALWAYS_APPLY = ("seed", "device")


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that learning one question takes. It can be sent to another process."""

    question: str
    answers: Sequence[Answer]
    rubric: QuestionRubric
    model: Model
    settings: Settings
    marks_copies: bool = True
    """Whether the model will mark copies of its sample's texts too. In `mark` those take the person's mark."""


def _is_in_doubt(answer: Answer, rubric: QuestionRubric) -> bool:
    """Whether the answer is a reading that no key or model could have settled."""
    return answer.scan is not None and bool(doubts_about(replace(answer, scores={}), rubric, tested_on_scans=True))


def _held_out(job: Job, marked: Sequence[Answer], scales: dict[str, Scale], found: dict[str, Prediction]) -> HeldOut:
    predictions = on_whole_scales(found, scales, len(marked))
    differences = np.full(len(marked), np.nan)
    needed = needed_criteria(scales, job.rubric)
    for row, answer in enumerate(marked):
        if calibrates(answer, needed):
            suggested = {name: scales[name].levels[predictions[name].chosen[row]] for name in scales}
            differences[row] = difference_from_marker(answer, suggested, job.rubric)
    objections = [prediction.objections for prediction in predictions.values() if prediction.objections]
    stopped = np.array([any(reasons[row] for reasons in objections) for row in range(len(marked))], bool)
    stopped |= np.array([_is_in_doubt(answer, job.rubric) for answer in marked], bool)
    texts, ids = fingerprints([answer.text for answer in marked]), fingerprints([answer.id for answer in marked])
    twice = set() if job.marks_copies else repeated_texts(job.answers, needed)
    repeated = np.array([answer.text in twice for answer in marked], bool)
    return HeldOut(predictions, differences, texts, ids, stopped, repeated)


def _guards(job: Job, data: TrainingSet, scales: dict[str, Scale]) -> Guards:
    credited = [any(score > scales[name].neutral for name, score in a.scores.items()) for a in data.marked]
    texts = [*(answer.text for answer in data.marked), *job.rubric.model_answers]
    credited += [True] * len(job.rubric.model_answers)
    return Guards.fit(texts, np.array(credited), data.language, job.rubric.prompt, job.settings.seed)


def _learn_scorer(
    model: Model, data: TrainingSet, settings: Settings, progress: Progress
) -> tuple[Model, CalibratedScorer, dict[str, Prediction]]:
    if model.on_trial:
        return trial(data, settings, progress)
    return model, *model.scorer.cross_fit(data, settings, progress)


def _learn_scorers(
    model: Model, data: TrainingSet, settings: Settings, progress: Progress
) -> tuple[Model, Trained, dict[str, Prediction]]:
    """One for each list of words to ignore. Where there is a trial, the first settles it for all."""
    if not (views := views_of(data, model.scorer.readable(data.rubric))):
        return _learn_scorer(model, data, settings, progress)
    parts = []
    predictions: dict[str, Prediction] = {}
    for done, view in enumerate(views):
        share = portion(progress, done / len(views), (done + 1) / len(views))
        model, scorer, found = _learn_scorer(model, view.of_data(data), settings, share)
        parts.append((view, scorer))
        predictions |= {name: found[name] for name in view.criteria}
    return model, Ignoring(parts), predictions


def learn_question(job: Job, progress: Progress = silent) -> QuestionModel:
    model, reading = job.model, job.model.scorer.reads_rubric
    scales, keyed = scales_of(job.answers, job.rubric, reading=reading), keyed_criteria(job.rubric)
    written = [answer for answer in job.answers if not (job.rubric.marks_only or is_blank(answer.text))]
    marked = [answer for answer in written if answer.scores]
    language = language_of([answer.text for answer in marked or written[:1000]] or job.rubric.model_answers)
    data = TrainingSet(
        marked=marked,
        levels={name: scale.seen for name, scale in scales.items() if scale.is_learnable and name not in keyed},
        language=language,
        unmarked=[answer.text for answer in written if not answer.scores],
        rubric=with_scales(job.rubric, scales),
    )
    scorer, keys = None, None
    predictions: dict[str, Prediction] = {}
    if not job.rubric.marks_only and (data.levels or model.scorer.readable(data.rubric)):
        model, scorer, predictions = _learn_scorers(model, data, job.settings, progress)
    if keyed:
        # A mark that differs from the key's on such a reading says nothing against the key.
        telling = [replace(answer, scores={}) if _is_in_doubt(answer, job.rubric) else answer for answer in marked]
        keys, judged = KeyScorer.cross_fit(replace(data, marked=telling), job.settings, progress)
        predictions |= judged
    progress(tr("Learning §progress"), 1)
    levels = {name: scale.levels for name, scale in scales.items()}
    held_out = _held_out(job, marked, scales, predictions)
    sampled = list(compress(marked, held_out.in_sample))
    return QuestionModel(
        model=model,
        language=language,
        rubric=job.rubric,
        scales=scales,
        scorer=scorer,
        keys=keys,
        guards=_guards(job, data, scales) if data.levels and marked else None,
        reversals=Reversals.fit(job.rubric, levels, language, marked),
        held_out=held_out,
        tested_on_scans=bool(sampled) and all(answer.scan for answer in sampled),
        blank_is_settled=is_blank_settled(levels, [a.scores for a in job.answers if a.scores and is_blank(a.text)]),
    )


Runner = Callable[[Sequence[Job], Progress], dict[str, QuestionModel]]
"""Runs `learn_question` on each job, here or elsewhere."""


def rubric_for(question: str, rubric: Rubric) -> QuestionRubric | None:
    if isinstance(question, Unnamed) and len(rubric.questions) == 1:
        return next(iter(rubric.questions.values()))
    return rubric.questions.get(question)


def rubrics_of(questions: Collection[str], rubric: Rubric) -> dict[str, QuestionRubric]:
    rubric = under_names(rubric, questions)
    if questions and rubric.questions and all(rubric_for(name, rubric) is None for name in questions):
        raise InputError(
            tr(
                "The rubric's questions ({questions}) are none of the sheet's ({other_questions}). Give them "
                "the same names.",
                questions=listed(rubric.questions),
                other_questions=listed(questions),
            )
        )
    return {name: rubric_for(name, rubric) or QuestionRubric() for name in questions}


def rubrics_for(answers: Sequence[Answer], rubric: Rubric | None) -> dict[str, QuestionRubric]:
    """The rubric of each of these answers' questions, with those that have marks alone told apart."""
    return with_marks_only(rubrics_of(by_question(answers), rubric or Rubric()), answers)


def _check_settings(model: Model, settings: Settings) -> None:
    for option in fields(settings):
        is_given = getattr(settings, option.name) != option.default
        if is_given and option.name not in (*_ALWAYS_APPLY, *model.scorer.options):
            flag = f"--{option.name.replace('_', '-')}"
            raise InputError(
                tr(
                    "The model {name} has no use for {flag}. Leave it out, or choose another --model.",
                    name=model.name,
                    flag=flag,
                )
            )
    if not 0 <= settings.seed < 2**32:
        raise InputError(
            tr("--seed is {seed}, but must be a whole number from 0 to {value}.", seed=settings.seed, value=2**32 - 1)
        )


def _model_of(answers: Sequence[Answer], rubric: QuestionRubric, model: Model, chooser: Chooser) -> Model:
    scales, keyed = scales_of(answers, rubric, reading=model.scorer.reads_rubric), keyed_criteria(rubric)
    if rubric.marks_only or (keyed and keyed.keys() == scales.keys()):
        return KEY_MODEL
    if model.name != AUTO_MODEL:
        return model
    return chooser.choose(answers, with_scales(rubric, scales), [name for name in scales if scales[name].is_learnable])


def _as_read(job: Job) -> QuestionRubric:
    return with_scales(job.rubric, scales_of(job.answers, job.rubric, reading=True))


def _check_without_marks(jobs: Sequence[Job]) -> None:
    if any(keyed_criteria(job.rubric) or job.model.scorer.readable(_as_read(job)) for job in jobs):
        return
    if jobs and all(job.rubric.marks_only for job in jobs):
        return
    sheet = jobs[0].answers[0].origin.rpartition(", ")[0] if jobs else ""
    sheet = sheet or tr("The sheet")
    mend = tr(
        "Or give --rubric a rubric that says what a right answer is: model_answers for each question, or for each "
        "criterion its claims (plain statements) or a key (a term or a number). `konkyo rubric` drafts one."
    )
    if any(claims_by_criterion(_as_read(job)) for job in jobs):
        mend = tr(
            "Or use --model auto, which reads the rubric: {name} learns from marks alone.", name=jobs[0].model.name
        )
    raise InputError(
        tr(
            "{sheet} has no marked answers to learn from. Mark some in a column named score or 得点 (100 or more, "
            "picked at random, usually pays), or mark them in the browser with `konkyo serve`. {mend}",
            sheet=sheet,
            mend=mend,
        )
    )


def _plan(answers: Iterable[Answer], model: Model, rubric: Rubric, settings: Settings, method: str | None) -> list[Job]:
    """Check everything that can be checked before the long work, and make one job a question."""
    _check_settings(model, settings)
    model.method(method)
    answers = [as_read(as_first_marked(as_unanswered(answer))) for answer in answers]
    questions, marked = by_question(answers), {answer.question for answer in answers if answer.scores}
    rubrics = rubrics_for(answers, rubric)
    chooser = Chooser(settings, method, has_marks=any(not rubrics[name].marks_only for name in marked))
    jobs = []
    for name, rows in questions.items():
        question_rubric = rubrics[name]
        for answer in rows:
            check_answer(answer, question_rubric)
        chosen = _model_of(rows, question_rubric, model, chooser)
        jobs.append(Job(question=name, answers=rows, rubric=question_rubric, model=chosen, settings=settings))
    if not marked:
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
    marks_copies: bool = True,
) -> dict[str, QuestionModel]:
    """Each question's model. `model` is whatever `Grader.fit` takes, and `method` is how it will give evidence.

    Where the marks lie in `answers` decides whether they are a sample, except for the questions in `bases`.
    """
    jobs = _plan(answers, model_for(model), rubric or Rubric(), settings, method)
    jobs = [replace(job, marks_copies=marks_copies or job.model is KEY_MODEL) for job in jobs]
    sampled = [_with_sample(job, (bases or {}).get(job.question), marks_are_random) for job in jobs]
    learned = (run or _run_here)([job for job, _ in sampled], progress)
    return {job.question: replace(learned[job.question], sample=sample) for job, sample in sampled}
