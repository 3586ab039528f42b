"""Choose the class that learns a question: the one that the user gives, or for `auto`, the one that suits it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from konkyo._core.errors import InputError, wrong_argument
from konkyo._core.messages import Text, tr
from konkyo._core.progress import Progress, portion
from konkyo._core.records import Answer, Reason
from konkyo._core.rubric import Claim, QuestionRubric
from konkyo._text.claims import claims_by_criterion
from konkyo._text.words import is_blank, language_of
from konkyo.explain._explanation import GRADIENT_METHODS
from konkyo.scorers._base import Array, CalibratedScorer, Prediction, Scorer, Settings, TrainingSet
from konkyo.scorers._key import KeyScorer
from konkyo.scorers._reader import ReaderScorer
from konkyo.scorers._reader.entailment import READER, load_entailment
from konkyo.scorers._registry import ModelInfo, model_names, scorer_class
from konkyo.scorers._standard import StandardScorer
from konkyo.scorers._user_models import calibrated, estimator_scorer, is_estimator

_CUSTOM = "custom:"

# `auto` settles on a model before learning, or else by a trial on the marks.
_MOST_TOKENS = 100
_MOST_CLAIM_TOKENS = 60
_CHARACTERS_A_TOKEN = {"ja": 1.7, "en": 3.6}
"""Near enough to choose by, with nothing downloaded."""
_FEWEST_FOR_A_TRIAL = 100
_MOST_IN_A_TRIAL = 300
_CLEAR_GAIN = 0.97
"""The reader marks far more slowly, so its squared error must be at most this share of the other's."""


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
                tr(
                    "The model {name} cannot give evidence by {wanted!r}. Give --method one of: {offered}.",
                    name=self.name,
                    wanted=wanted,
                    offered=", ".join(offered),
                )
            )
        return wanted or offered[0]


KEY_MODEL = Model("key", KeyScorer, Reason("model", tr("Model: none, since the answer key marks it.")))
"""For a question whose every criterion has a key, whichever model was asked for."""


def model_for(given: object) -> Model:
    """The model for a name, a `Scorer` class, or a scikit-learn estimator."""
    if isinstance(given, str):
        return Model(given, scorer_class(given))
    scorer = estimator_scorer(given) if is_estimator(given) else given
    if isinstance(scorer, type) and issubclass(scorer, Scorer):
        return Model(_CUSTOM + scorer.__name__, calibrated(scorer))
    raise wrong_argument(
        "model",
        given,
        f"Give a name ({', '.join(model_names())}), a subclass of konkyo.scorers.Scorer (the class itself), or a "
        "scikit-learn pipeline that takes texts (an instance).",
    )


def stored_model(name: str, user_models: Iterable[object]) -> Model:
    """The model that a folder names. The user hands their class over, so that opening a folder imports nothing."""
    if not name.startswith(_CUSTOM):
        return KEY_MODEL if name == KEY_MODEL.name else model_for(name)
    if found := next((model for model in map(model_for, user_models) if model.name == name), None):
        return found
    scorer = name.removeprefix(_CUSTOM)
    raise InputError(
        tr(
            "This model was trained with a scorer of your own, {scorer}. Open it in Python, with "
            "Grader.load(folder, scorer={scorer}).",
            scorer=scorer,
        )
    )


def _chosen(name: str, why: Text) -> Model:
    scorer = ReaderScorer if name == "reader" else StandardScorer
    return Model(name, scorer, Reason("model", tr("Model: {name}, {why}.", name=name, why=why)))


def _mean_tokens(texts: Sequence[str]) -> float:
    return sum(map(len, texts)) / max(1, len(texts)) / _CHARACTERS_A_TOKEN[language_of(texts[:1000])]


class AutoScorer(ReaderScorer):
    """Stands for the choice in lists of models, and takes the options of all that may be chosen."""

    info: ClassVar[ModelInfo] = replace(
        ReaderScorer.info,
        title=tr("Automatic §model"),
        summary=tr("Chooses for each question: the answer key, Reader or Standard."),
        retrain_after=(10, 0.25),
    )


@dataclass(frozen=True)
class Chooser:
    settings: Settings
    method: str | None
    has_marks: bool
    """Whether any question has. If none has, there is no doing without the reader."""

    @cached_property
    def _reader_is_missing(self) -> bool:
        try:
            load_entailment(self.settings.reader or READER.repository, self.settings.device)
        except InputError:
            if self.settings.reader is not None:
                raise
            return True
        return False

    def choose(self, answers: Sequence[Answer], rubric: QuestionRubric, learnable: Collection[str]) -> Model:
        """Choose for one question. `rubric` has every scale, and `learnable` names what marks alone can teach."""
        if not (claims := claims_by_criterion(rubric)):
            return _chosen("standard", tr("since the rubric has no claims to read"))
        written = [answer for answer in answers if not is_blank(answer.text)]
        if any(name in learnable for name in claims) and (standard := self._unsuited(written, claims)):
            return standard
        if self.has_marks and self._reader_is_missing:
            return _chosen("standard", tr("since the reader cannot be downloaded"))
        reader = _chosen("reader", tr("since there are few marks, or none"))
        enough = sum(bool(answer.scores) for answer in written) >= _FEWEST_FOR_A_TRIAL
        return reader._replace(on_trial=enough and all(name in learnable for name in claims))

    def _unsuited(self, written: Sequence[Answer], claims: Mapping[str, Sequence[Claim]]) -> Model | None:
        if self.settings.encoder is not None or self.method in GRADIENT_METHODS:
            flag = "--method" if self.settings.encoder is None else "--encoder"
            return _chosen("standard", tr("since {flag} is meant for it", flag=flag))
        if _mean_tokens([answer.text for answer in written]) > _MOST_TOKENS:
            return _chosen("standard", tr("since the answers are long"))
        if _mean_tokens([claim.text for listed in claims.values() for claim in listed]) > _MOST_CLAIM_TOKENS:
            return _chosen("standard", tr("since the model answers or claims are long"))
        return None


def _squared_error(data: TrainingSet, found: Mapping[str, Prediction], levels: Mapping[str, Array]) -> float:
    """The squared error of the expected score, in shares of each scale."""
    total = 0.0
    for name, scale in levels.items():
        given = np.array([answer.scores.get(name, np.nan) for answer in data.marked])
        total += float(np.nansum((found[name].probabilities @ scale - given) ** 2) / np.ptp(data.levels[name]) ** 2)
    return total


def trial(
    data: TrainingSet, settings: Settings, progress: Progress
) -> tuple[Model, CalibratedScorer, dict[str, Prediction]]:
    """Learn `standard`, and add the reader if that does better on marked answers that neither has learned from."""
    standard, held_out = StandardScorer.cross_fit(data, settings, portion(progress, 0, 0.4))
    rows = np.unique(np.linspace(0, len(data.marked) - 1, _MOST_IN_A_TRIAL).round().astype(int))
    part = replace(data, marked=[data.marked[row] for row in rows.tolist()])
    theirs = {name: Prediction(found.probabilities[rows], found.chosen[rows]) for name, found in held_out.items()}
    reader, ours = ReaderScorer.beside((standard, theirs), part, settings, portion(progress, 0.4, 0.8))
    both = [name for name in reader.criteria if name in theirs]
    with_reader = _squared_error(part, ours, {name: reader.criteria[name].head.levels for name in both})
    without = _squared_error(part, theirs, {name: standard.heads[name].levels for name in both})
    if with_reader >= _CLEAR_GAIN * without:
        why = tr("since the reader did no better on the marked answers")
        return _chosen("standard", why), standard, held_out
    if len(rows) < len(data.marked):
        reader, ours = ReaderScorer.beside((standard, held_out), data, settings, portion(progress, 0.8, 1))
    return _chosen("reader", tr("since it did best on the marked answers")), reader, ours
