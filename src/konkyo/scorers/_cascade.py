"""`cascade`: `quick` keeps the answers that it is surest of, and only the rest pay for `standard`'s encoder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from konkyo._core.messages import tr
from konkyo._core.progress import Progress, portion, silent
from konkyo._core.records import Answer
from konkyo._text.batch import TextBatch
from konkyo.metrics._agreement import qwk
from konkyo.scorers._base import Array, CalibratedScorer, Prediction, Probe, Settings, TrainingSet, under, within
from konkyo.scorers._calibration import examples, soft_targets
from konkyo.scorers._evidence import directions
from konkyo.scorers._quick import QuickScorer
from konkyo.scorers._registry import ModelInfo
from konkyo.scorers._ridge import Ridge, Vocabulary
from konkyo.scorers._standard import StandardScorer

# Teaching `quick` with unmarked answers.
_FOLDS = 10
_MOST_LESSONS = 1000
_MOST_CHARACTERS = 400_000

_MOST_LOSS = 0.012
"""Of mean QWK, on the marked answers. Less than the .015 that the docs state, since a sample of marks is noisy."""
_SHARES = np.linspace(0.025, 0.9, 36)


def lessons(data: TrainingSet) -> list[str]:
    """The unmarked answers to teach with, evenly spread. None where they would be fewer than the marked ones."""
    texts = list(dict.fromkeys(data.unmarked))
    affordable = _MOST_CHARACTERS * len(texts) // max(1, sum(map(len, texts)))
    count = min(len(texts), _MOST_LESSONS, affordable)
    return [texts[place * len(texts) // count] for place in range(count)] if count >= len(data.marked) else []


def _without_each_fold(targets: Array) -> Array:
    """[answers, criteria, 1 + folds]: every mark, and then every mark but each fold's."""
    hidden = np.arange(len(targets))[:, None] % _FOLDS == np.arange(-1, _FOLDS)
    masked = np.where(hidden[:, None], np.nan, targets[..., None])
    # A criterion whose few marks all lie in one fold would have nothing left.
    return np.where(np.isnan(masked).all(axis=0), targets[..., None], masked)


def taught_quick(
    data: TrainingSet, standard: StandardScorer, unmarked: Sequence[str], progress: Progress
) -> tuple[QuickScorer, dict[str, Prediction]]:
    """Learn `quick` from the marks, and from the scores that `standard`'s ridge gives to unmarked answers.

    A mark reaches the pupil through the teacher too, so both leave a fold out for its held-out predictions.
    """
    answers = examples(data)
    count, batch = len(answers), TextBatch([*(answer.text for answer in answers), *unmarked])
    vocabulary = Vocabulary.of(batch, data.language)
    matches, marks = vocabulary.match(batch), _without_each_fold(soft_targets(answers, list(data.levels)))
    targets = np.pad(marks.reshape(count, -1), [(0, len(unmarked)), (0, 0)], constant_values=np.nan)
    targets[count:] = Ridge.fit(matches, targets, standard.pooled_blocks(batch.texts, progress))[1][count:]
    pupils, signals = Ridge.fit(matches, targets)
    held_out = signals[:count].reshape(marks.shape)[np.arange(count), :, 1 + np.arange(count) % _FOLDS]
    ridge = pupils.columns(slice(None, None, 1 + _FOLDS))
    marked = vocabulary.match(TextBatch(batch.texts[:count]))
    return QuickScorer.calibrated(data, vocabulary, ridge, held_out, marked, answers)


def _sureness(quick: QuickScorer, predictions: Mapping[str, Prediction]) -> Array:
    """The chance that every suggestion is right. 0 where underlining is due: the encoder does that far better."""
    chances = []
    for name, found in predictions.items():
        chance = found.probabilities[np.arange(len(found.chosen)), found.chosen]
        plain = directions(quick.heads[name].levels, found.chosen) == 0
        chances.append(chance * plain if name in quick.underliners else chance)
    return np.asarray(np.prod(chances, axis=0))


def _overlaid(first: Prediction, rows: Array, second: Prediction) -> Prediction:
    """`first`, with `second`'s predictions in the given rows."""
    probabilities, chosen = first.probabilities.copy(), first.chosen.copy()
    probabilities[rows], chosen[rows] = second.probabilities, second.chosen
    if first.evidence is None or second.evidence is None:
        return Prediction(probabilities, chosen)
    replaced = dict(zip(rows.tolist(), second.evidence, strict=True))
    return Prediction(probabilities, chosen, [replaced.get(row, spans) for row, spans in enumerate(first.evidence)])


def _losses(marks: Array, levels: Array, strong: Prediction, mixed: Array) -> tuple[float, float]:
    """The QWK lost by giving `mixed` in place of the strong model's levels: by the marks, and as that model expects.

    The marks are the truth, but few of them decide it. The expectation is smooth, and sees near misses too.
    """
    marked = ~np.isnan(marks)
    marks, chances = marks[marked], strong.probabilities[marked]
    kept, other = levels[strong.chosen[marked]], levels[mixed[marked]]
    # E[(other - y)²] - E[(kept - y)²] = (other - E y)² - (kept - E y)², over QWK's disagreement by chance.
    added = np.mean((other - chances @ levels) ** 2 - (kept - chances @ levels) ** 2)
    return qwk(marks, kept) - qwk(marks, other), added / (marks.var() + kept.var())


def least_sureness(
    data: TrainingSet, sureness: Array, cheap: Mapping[str, Prediction], strong: Mapping[str, Prediction]
) -> float:
    """Widen the cheap model's share, surest answers first, and stop before either estimate of the loss is too large."""
    marks = {name: np.array([answer.scores.get(name, np.nan) for answer in data.marked]) for name in data.levels}
    allowed = 1.0
    for bar in np.quantile(sureness, 1 - _SHARES).tolist():
        losses = [
            _losses(
                marks[name],
                np.array(levels),
                strong[name],
                np.where(sureness > bar, cheap[name].chosen, strong[name].chosen),
            )
            for name, levels in data.levels.items()
        ]
        if np.mean(losses, axis=0).max() > _MOST_LOSS:
            break
        allowed = bar
    return allowed


@dataclass(frozen=True)
class CascadeScorer(CalibratedScorer):
    methods: ClassVar[tuple[str, ...]] = QuickScorer.methods
    options: ClassVar[frozenset[str]] = StandardScorer.options
    info: ClassVar[ModelInfo] = replace(
        StandardScorer.info,
        title=tr("Cascade §model"),
        summary=tr("For a large cohort: Quick marks the plain answers and Standard the rest. Faster, and less exact."),
    )

    quick: QuickScorer
    standard: StandardScorer
    sure_enough: float

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        unmarked = lessons(data)
        standard, second = StandardScorer.cross_fit(data, settings, portion(progress, 0, 0.7 if unmarked else 1))
        # A tagger's scores cannot be had without each fold's marks, and the ridge alone is then a poor teacher.
        if unmarked and standard.tagger is None:
            quick, first = taught_quick(data, standard, unmarked, portion(progress, 0.7, 1))
        else:
            quick, first = QuickScorer.cross_fit(data, settings, silent)
        scorer = cls(quick, standard, least_sureness(data, _sureness(quick, first), first, second))
        # The held-out answers take the same two paths as new ones, so the error budget holds for the cascade itself.
        rows = scorer._passed_on(first)
        passed = {name: Prediction(found.probabilities[rows], found.chosen[rows]) for name, found in second.items()}
        return scorer, {name: _overlaid(first[name], rows, passed[name]) for name in first}

    @property
    def pretrained_names(self) -> Mapping[str, str]:
        return self.standard.pretrained_names

    def _passed_on(self, predictions: Mapping[str, Prediction]) -> Array:
        return np.flatnonzero(_sureness(self.quick, predictions) <= self.sure_enough)

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        first = self.quick.predict(answers, method)
        if not len(rows := self._passed_on(first)):
            return first
        second = self.standard.predict([answers[row] for row in rows], method)
        return {name: _overlaid(first[name], rows, second[name]) for name in first}

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        stage = self.standard if len(self._passed_on(self.quick.predict([answer], None))) else self.quick
        return stage.probe(answer, criterion, method)

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        (_, first), (config, second) = self.quick.state(), self.standard.state()
        return config | {"sure_enough": self.sure_enough}, under("quick", first) | under("standard", second)

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        quick = QuickScorer.restore(config, within("quick", arrays), settings)
        return cls(quick, StandardScorer.restore(config, within("standard", arrays), settings), config["sure_enough"])
