"""A user's own `Scorer` or scikit-learn pipeline, given calibration and evidence by cross-validation and occlusion."""

from __future__ import annotations

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import logit, softmax

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import Progress
from konkyo._core.records import Answer
from konkyo._text.batch import TextBatch
from konkyo._text.words import word_spans
from konkyo.explain._explanation import occlusion
from konkyo.scorers._base import (
    Array,
    CalibratedScorer,
    Levels,
    Prediction,
    Probe,
    Scorer,
    Settings,
    TrainingSet,
    under,
    within,
)
from konkyo.scorers._calibration import OrdinalHead, criteria_arrays, criteria_parts, fit_head
from konkyo.scorers._evidence import CharacterValues, masked_texts, random_values, text_probe, with_evidence

_FOLDS = 5
_SUREST = 1 - 1e-3


def calibrated(scorer: type[Scorer]) -> type[CalibratedScorer]:
    """The class itself if it calibrates itself, and otherwise one that does so for it."""
    if inspect.isabstract(scorer):
        missing = ", ".join(sorted(scorer.__abstractmethods__))
        raise InputError(f"{scorer.__name__} is not a whole Scorer. Give it these methods: {missing}.")
    if issubclass(scorer, CalibratedScorer):
        return scorer
    return type(scorer.__name__, (_CrossValidated,), {"plain": scorer, "info": scorer.info, "options": scorer.options})


def _expected_scores(scorer: Scorer, texts: Sequence[str], levels: Levels) -> dict[str, Array]:
    found, expected = scorer.probabilities(texts), {}
    for name, scale in levels.items():
        try:
            table = np.asarray(found[name], float)
        except (KeyError, IndexError, TypeError, ValueError):
            table = np.zeros(0)
        usable = table.shape == (len(texts), len(scale)) and np.isfinite(table).all()
        if not (usable and (table >= 0).all() and table.any(axis=1).all()):
            raise InputError(
                f"{type(scorer).__name__}.probabilities must return a dict whose entry {name!r} holds probabilities "
                f"of shape ({len(texts)}, {len(scale)}): a row a text, and a column for each of the scores {scale}. "
                "Take the scores from data.levels in fit."
            )
        expected[name] = table @ scale / table.sum(axis=1)
    return expected


def _signals(expected: Array, levels: Sequence[float]) -> Array:
    """The expected score as a share of the scale, and that share's logit, which spreads out the sure predictions."""
    share = (expected - levels[0]) / (levels[-1] - levels[0])
    return np.column_stack([share, logit(share.clip(1 - _SUREST, _SUREST))])


def _held_out_scores(
    plain: type[Scorer], data: TrainingSet, settings: Settings, progress: Progress
) -> dict[str, Array]:
    count = len(data.marked)
    # Dealing in order of score gives each fold its share of a rare one.
    order = np.lexsort([np.random.default_rng(settings.seed).random(count), *map(data.targets, data.levels)])
    folds = np.argsort(order) % _FOLDS
    expected = {name: np.zeros(count) for name in data.levels}
    for fold in np.unique(folds):
        others = [answer for answer, dealt in zip(data.marked, folds, strict=True) if dealt != fold]
        texts = [answer.text for answer, dealt in zip(data.marked, folds, strict=True) if dealt == fold]
        seen = {
            name: tuple(level for level in levels if any(answer.scores.get(name) == level for answer in others))
            for name, levels in data.levels.items()
        }
        found: dict[str, Any] = {name: np.mean(scale or data.levels[name]) for name, scale in seen.items()}
        if learnable := {name: scale for name, scale in seen.items() if len(scale) > 1}:
            scorer = _fitted(plain, replace(data, marked=others, levels=learnable), settings)
            found |= _expected_scores(scorer, texts, learnable)
        for name, scores in found.items():
            expected[name][folds == fold] = scores
        progress(tr("Learning §progress"), (fold + 1) / (_FOLDS + 1))
    return expected


def _fitted(plain: type[Scorer], data: TrainingSet, settings: Settings) -> Scorer:
    scorer: object = plain.fit(data, settings)
    if not isinstance(scorer, Scorer):
        raise InputError(f"{plain.__name__}.fit must be a classmethod that returns the trained scorer.")
    return scorer


@dataclass(frozen=True)
class _CrossValidated(CalibratedScorer):
    """Gives a plain `Scorer` calibration by cross-validation, and evidence by occlusion."""

    plain: ClassVar[type[Scorer]]
    methods: ClassVar[tuple[str, ...]] = ("occlusion", "random")

    scorer: Scorer
    language: str
    heads: Mapping[str, OrdinalHead]

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        heads, held_out = {}, {}
        for name, expected in _held_out_scores(cls.plain, data, settings, progress).items():
            heads[name], held_out[name] = fit_head(data, name, _signals(expected, data.levels[name]))
        return cls(_fitted(cls.plain, data, settings), data.language, heads), held_out

    @property
    def _levels(self) -> Levels:
        return {name: tuple(head.levels.tolist()) for name, head in self.heads.items()}

    def _score(self, texts: Sequence[str]) -> dict[str, Prediction]:
        expected = _expected_scores(self.scorer, texts, self._levels)
        return {
            name: Prediction(*self.heads[name].predict(_signals(expected[name], levels)))
            for name, levels in self._levels.items()
        }

    def _pushes(self, text: str, criterion: str) -> Array:
        """Each word's share in the expected score, spread over its characters."""
        words, levels = word_spans(text, self.language), {criterion: self._levels[criterion]}

        def expected_score(keeps: Array) -> Array:
            return _expected_scores(self.scorer, masked_texts(text, words, keeps), levels)[criterion]

        values = np.zeros(len(text))
        for (start, end), push in zip(words, occlusion(expected_score, len(words)), strict=True):
            values[start:end] = push / (end - start)
        return values

    def _character_values(self, batch: TextBatch, name: str, method: str, wanted: Array) -> CharacterValues:
        if method == "random":
            return "size", random_values(batch)
        values = np.zeros(len(batch.codes))
        for row in np.flatnonzero(wanted).tolist():
            values[batch.starts[row] : batch.starts[row] + batch.lengths[row]] = self._pushes(batch.texts[row], name)
        return "push", values

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        batch = TextBatch([answer.text for answer in answers])
        predictions = self._score(batch.texts)
        if method is None:
            return predictions
        return with_evidence(
            predictions, self.heads, batch, self.language,
            lambda criterion, wanted: self._character_values(batch, criterion, method, wanted),
        )  # fmt: skip

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        values = self._character_values(TextBatch([answer.text]), criterion, method, np.ones(1, bool))
        return text_probe(
            answer, self.language, self.heads[criterion], values,
            lambda texts: self._score(texts)[criterion].probabilities,
        )  # fmt: skip

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        stored, arrays = self.scorer.state()
        arrays = {name: np.asarray(array) for name, array in arrays.items()}
        mend = f"{self.plain.__name__}.state must return a dict of plain JSON and a dict of arrays of numbers"
        if odd := [name for name, array in arrays.items() if array.dtype.kind not in "biuf"]:
            raise InputError(f"{mend}, but {odd[0]!r} holds other things. Put text in the first dict.")
        try:
            # As it will be read back, so that the checksum is the same on both sides.
            stored = json.loads(json.dumps(stored))
        except (TypeError, ValueError) as error:
            raise InputError(f"{mend}: {error}.") from error
        config = {"language": self.language, "criteria": list(self.heads), "own": stored}
        return config, criteria_arrays(self.heads, {}) | under("own", arrays)

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        scorer = cls.plain.restore(config["own"], within("own", arrays), settings)
        return cls(scorer, config["language"], criteria_parts(config["criteria"], arrays)[0])


@dataclass(frozen=True)
class _EstimatorScorer(Scorer):
    """A scikit-learn model, cloned for each criterion. It learns levels' positions, since a classifier refuses 0.5."""

    estimator: ClassVar[Any]

    fitted: Mapping[str, Any]
    levels: Levels

    @classmethod
    def _seeded_clone(cls, seed: int) -> Any:
        from sklearn.base import clone

        model = clone(cls.estimator)
        unset = [key for key, value in model.get_params().items() if key.endswith("random_state") and value is None]
        return model.set_params(**dict.fromkeys(unset, seed))

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Self:
        fitted = {}
        for name in data.levels:
            targets = data.targets(name)
            texts = [answer.text for answer in data.marked if name in answer.scores]
            try:
                fitted[name] = cls._seeded_clone(settings.seed).fit(texts, targets[targets >= 0])
            except (ValueError, TypeError) as error:
                raise InputError(
                    f"{cls.__name__} could not learn {name} from the answers' texts. It must take strings, as "
                    "make_pipeline(TfidfVectorizer(analyzer='char', ngram_range=(1, 3)), LogisticRegression()) does. "
                    f"It said: {str(error).splitlines()[0][:120]}"
                ) from error
        return cls(fitted, data.levels)

    def probabilities(self, texts: Sequence[str]) -> dict[str, Array]:
        return {name: _chances(model, list(texts), len(self.levels[name])) for name, model in self.fitted.items()}

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        raise InputError(
            "A scikit-learn model cannot be saved: it can only be pickled, and a pickle could run code on whoever "
            "opens the folder. Fit it again when it is needed, or write a konkyo.scorers.Scorer with the methods "
            "`state` and `restore`."
        )


def _chances(model: Any, texts: list[str], levels: int) -> Array:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(texts))
    if hasattr(model, "decision_function"):
        margins = model.decision_function(texts)
        return np.asarray(softmax(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins, axis=1))
    # A regressor's prediction is shared between the two levels beside it.
    positions = np.clip(model.predict(texts), 0, levels - 1)
    return np.asarray(np.maximum(0, 1 - np.abs(positions[:, None] - np.arange(levels))))


def is_estimator(model: object) -> bool:
    return not isinstance(model, type) and all(hasattr(model, name) for name in ("fit", "predict", "get_params"))


def estimator_scorer(estimator: object) -> type[Scorer]:
    return type(type(estimator).__name__, (_EstimatorScorer,), {"estimator": estimator})
