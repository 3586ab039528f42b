"""A scikit-learn classifier or pipeline over texts, as a `Scorer`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax

from konkyo._core.errors import InputError
from konkyo.scorers._base import Array, Levels, Scorer, Settings, TrainingSet


@dataclass(frozen=True)
class _EstimatorScorer(Scorer):
    """One clone a criterion. Its targets are the levels' positions, since a classifier refuses a score of 0.5."""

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
