"""`quick`, taught as well by the scores that `standard`'s ridge gives to unmarked answers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from konkyo._core.progress import Progress
from konkyo._text.batch import TextBatch
from konkyo.scorers._base import Array, TrainingSet
from konkyo.scorers._calibrated import Prediction
from konkyo.scorers._parts.examples import examples, soft_targets
from konkyo.scorers._parts.ngrams import Vocabulary
from konkyo.scorers._parts.ridge import Ridge
from konkyo.scorers._quick import QuickScorer
from konkyo.scorers._standard.scorer import StandardScorer

_FOLDS = 10
_MOST_ANSWERS = 1000
_MOST_CHARACTERS = 400_000


def lessons(data: TrainingSet) -> list[str]:
    """The unmarked answers to teach with, evenly spread. None where they would be fewer than the marked ones."""
    texts = list(dict.fromkeys(data.unmarked))
    affordable = _MOST_CHARACTERS * len(texts) // max(1, sum(map(len, texts)))
    count = min(len(texts), _MOST_ANSWERS, affordable)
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
    """A mark reaches the pupil through the teacher too, so both leave a fold out for its held-out predictions."""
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
