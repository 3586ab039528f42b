"""From what a user gives as a model to the class that learns it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from konkyo._core.arguments import wrong_argument
from konkyo._core.errors import InputError
from konkyo._core.records import Reason
from konkyo.scorers._base import Scorer
from konkyo.scorers._calibrated import CalibratedScorer
from konkyo.scorers._cross_validated import calibrated
from konkyo.scorers._estimator import estimator_scorer, is_estimator
from konkyo.scorers._key import KeyScorer
from konkyo.scorers._registry import model_names, scorer_class

_CUSTOM = "custom:"


class Model(NamedTuple):
    name: str
    scorer: type[CalibratedScorer]
    why: Reason | None = None
    """Where it was chosen for the user."""
    on_trial: bool = False
    """The choice is left to a trial on the marks."""

    def method(self, wanted: str | None) -> str:
        """The way to find evidence: the one that is wanted, or else the model's own."""
        offered = self.scorer.methods
        if wanted is not None and wanted not in offered:
            raise InputError(
                f"The model {self.name} cannot give evidence by {wanted!r}. Give --method one of: {', '.join(offered)}."
            )
        return wanted or offered[0]


KEY_MODEL = Model(
    "key", KeyScorer, Reason("model", "Model: none, since the answer key marks it.", "正答キーで採点します。")
)
"""For a question whose every criterion has a key, whichever model was asked for."""


def model_for(given: object) -> Model:
    """From a name, a `Scorer` class, or a scikit-learn estimator."""
    if isinstance(given, str):
        return Model(given, scorer_class(given))
    own = estimator_scorer(given) if is_estimator(given) else given
    if isinstance(own, type) and issubclass(own, Scorer):
        return Model(_CUSTOM + own.__name__, calibrated(own))
    raise wrong_argument(
        "model",
        given,
        f"Give a name ({', '.join(model_names())}), a subclass of konkyo.scorers.Scorer (the class itself), or a "
        "scikit-learn pipeline that takes texts (an instance).",
    )


def stored_model(name: str, own: Iterable[object]) -> Model:
    """A folder can only name a class. The user hands it over, so that opening a folder never imports anything."""
    if not name.startswith(_CUSTOM):
        return KEY_MODEL if name == KEY_MODEL.name else model_for(name)
    if found := next((model for model in map(model_for, own) if model.name == name), None):
        return found
    scorer = name.removeprefix(_CUSTOM)
    raise InputError(
        f"This model was trained with a scorer of your own, {scorer}. Open it in Python, with "
        f"Grader.load(folder, scorer={scorer})."
    )
