"""Learn one question."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from konkyo._core.progress import Progress, portion, silent
from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric
from konkyo._grading.held_out import HeldOut, difference_from_marker
from konkyo._grading.question import QuestionModel, on_whole_scales
from konkyo._grading.scales import Scale, needed_criteria, scales_of, with_scales
from konkyo._marking.sample import is_marked
from konkyo._text.batch import fingerprints
from konkyo._text.words import is_blank, language_of
from konkyo.decide._guards import Guards
from konkyo.decide._reversals import Reversals
from konkyo.scorers._auto import trial
from konkyo.scorers._base import Settings, TrainingSet
from konkyo.scorers._calibrated import CalibratedScorer, Prediction
from konkyo.scorers._choice import Model
from konkyo.scorers._ignoring import Ignoring, Trained, views_of
from konkyo.scorers._key import KeyScorer, keyed_criteria


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that learning one question takes. It can be sent to another process."""

    question: str
    answers: Sequence[Answer]
    rubric: QuestionRubric
    model: Model
    settings: Settings


def _held_out(job: Job, marked: Sequence[Answer], scales: dict[str, Scale], found: dict[str, Prediction]) -> HeldOut:
    predictions = on_whole_scales(found, scales, len(marked))
    differences = np.full(len(marked), np.nan)
    needed = needed_criteria(scales, job.rubric)
    for row, answer in enumerate(marked):
        if not answer.picked and is_marked(answer, needed):
            suggested = {name: scales[name].levels[predictions[name].chosen[row]] for name in scales}
            differences[row] = difference_from_marker(answer, suggested, job.rubric)
    objections = [own.objections for own in predictions.values() if own.objections]
    stopped = np.array([any(own[row] for own in objections) for row in range(len(marked))], bool)
    texts, ids = fingerprints([answer.text for answer in marked]), fingerprints([answer.id for answer in marked])
    return HeldOut(predictions, differences, texts, ids, stopped)


def _blank_is_settled(answers: Sequence[Answer], scales: dict[str, Scale]) -> bool:
    """A blank earns nothing; but where the scale has no 0, only a marker can say what "nothing" is."""
    blanks = [answer for answer in answers if answer.scores and is_blank(answer.text)]
    if any(score != scales[name].neutral for answer in blanks for name, score in answer.scores.items()):
        return False
    return all(scale.neutral == 0 or any(name in a.scores for a in blanks) for name, scale in scales.items())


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
    written = [answer for answer in job.answers if not is_blank(answer.text)]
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
    if data.levels or model.scorer.readable(data.rubric):
        model, scorer, predictions = _learn_scorers(model, data, job.settings, progress)
    if keyed:
        keys, judged = KeyScorer.cross_fit(data, job.settings, progress)
        predictions |= judged
    progress("Learning", 1)
    return QuestionModel(
        model=model,
        language=language,
        rubric=job.rubric,
        scales=scales,
        scorer=scorer,
        keys=keys,
        guards=_guards(job, data, scales) if data.levels else None,
        reversals=Reversals.fit(job.rubric, {name: scale.levels for name, scale in scales.items()}, language, marked),
        held_out=_held_out(job, marked, scales, predictions),
        blank_is_settled=bool(scales) and _blank_is_settled(job.answers, scales),
    )
