"""What every model is given and must do, and what the grader asks of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer, Reason, Span, UnmetClaim
from konkyo._core.rubric import QuestionRubric
from konkyo._text.claims import claims_by_criterion
from konkyo.scorers._registry import ModelInfo

Array = NDArray[Any]
Levels = Mapping[str, tuple[float, ...]]
"""Each criterion's scores, ascending."""


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """Everything that a model may learn one question from.

    >>> marked = [Answer(text="It is cold.", scores={"A": 0}), Answer(text="Low pressure.", scores={"A": 2})]
    >>> TrainingSet(marked=marked, levels={"A": (0, 2)}, language="en").targets("A").tolist()
    [0, 1]
    """

    marked: Sequence[Answer]
    """None is blank. Each has a score on at least one criterion, though not always on all."""
    levels: Levels
    """The criteria to learn. Each has two or more levels, and each level occurs in `marked`."""
    language: str
    """ "ja" or "en"."""
    unmarked: Sequence[str] = ()
    rubric: QuestionRubric = field(default_factory=QuestionRubric)
    """The question's `prompt`, `model_answers`, `criteria` and `rules`, as in a rubric file."""

    def targets(self, criterion: str) -> Array:
        """Each marked answer's index into the criterion's levels, or -1 where it has no score."""
        index = {level: position for position, level in enumerate(self.levels[criterion])}
        return np.array([index[a.scores[criterion]] if criterion in a.scores else -1 for a in self.marked], int)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The user's choices for training, as `Grader.fit` takes them. None leaves the choice to the model.

    >>> Settings(seed=3).epochs is None
    True
    """

    seed: int = 0
    device: str = "cpu"
    encoder: str | None = None
    epochs: int | None = None
    loss: str | None = None
    vectors: str | None = None
    """A word2vec file."""
    corpus: str | None = None
    """A text file to train word2vec on."""
    reader: str | None = None
    """The folder of the entailment model."""
    llm_url: str | None = None
    llm_name: str | None = None
    llm_allow: str | None = None
    """The host of `llm_url`, as consent to send answers off this machine."""
    as_published: bool = False
    """A paper's own settings, in place of those that did better on development data."""
    learn_embeddings: bool = False


class Scorer(ABC):
    """A trained model of one question. Write `fit` and `probabilities`, and pass the class to `Grader.fit`.

    Konkyo cross-validates it, calibrates its probabilities, finds its evidence by occlusion, and keeps it under the
    guards and the error budget. An answer's probabilities must not depend on the other texts that come with it.

    >>> from konkyo import Grader
    >>> class Keyword(Scorer):
    ...     @classmethod
    ...     def fit(cls, data, settings):
    ...         return cls()
    ...     def probabilities(self, texts):
    ...         return {"A": [[0.1, 0.9] if "pressure" in text else [0.9, 0.1] for text in texts]}
    >>> marked = [Answer(text="low pressure", scores={"A": 1}), Answer(text="cold air", scores={"A": 0})] * 10
    >>> Grader.fit(marked, model=Keyword).predict(["the pressure is low"])[0].total
    1.0
    """

    options: ClassVar[frozenset[str]] = frozenset()
    """The fields of `Settings` that it uses, besides `seed` and `device`. The others are refused."""
    info: ClassVar[ModelInfo] = ModelInfo()

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Self:
        """Learn from `data.marked`. It is called several times, on parts of the answers."""

    @abstractmethod
    def probabilities(self, texts: Sequence[str]) -> Mapping[str, ArrayLike]:
        """For each criterion in `data.levels`: a row a text, and a column for each of its levels."""

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Give plain JSON and named arrays of numbers to save, from which `restore` rebuilds it."""
        raise _not_storable(type(self))

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        """Rebuild from what `state` gave, on `settings.device`."""
        raise _not_storable(cls)


def _not_storable(scorer: type[Scorer]) -> InputError:
    return InputError(
        tr(
            "{name} cannot be stored: a model folder holds only JSON and arrays, never a pickle, which could "
            "run code on whoever opens it. Give the class the methods `state` and `restore`.",
            name=scorer.__name__,
        )
    )


@dataclass(frozen=True)
class Prediction:
    """One criterion's predictions for a batch of answers."""

    probabilities: Array
    """Calibrated, [answers, levels]."""
    chosen: Array
    """The index of the level to suggest, [answers]."""
    evidence: Sequence[tuple[Span, ...]] | None = None
    """None where it was not asked for. Empty for an answer at the neutral level."""
    epistemic: Array | None = None
    """The variance that comes from doubt about the weights, in squared points, where the model has any."""
    objections: Sequence[tuple[Reason, ...]] | None = None
    """Why each answer needs a person, however sure the model is."""
    remarks: Sequence[tuple[Reason, ...]] | None = None
    """What to say of a mark that needs nobody."""
    unmet: Sequence[tuple[UnmetClaim, ...]] | None = None


@dataclass(frozen=True)
class Probe:
    """One answer on one criterion, laid open for the faithfulness metrics."""

    words: Sequence[Span]
    weights: Array
    """The feature map over `words`: never negative, and summing to at most 1."""
    predict: Callable[[Array], Array]
    """From keep-masks [trials, words] to probabilities [trials, levels]. It masks the input, never a cached vector."""


class CalibratedScorer(Scorer):
    """A scorer that has its own, cheaper way to held-out predictions and to evidence.

    Its module imports PyTorch only inside methods, so that reading `info` is instant.
    """

    methods: ClassVar[tuple[str, ...]]
    """The feature maps that it can give evidence by; the first is the default."""
    reads_rubric: ClassVar[bool] = False
    """It needs no marks for a criterion that is `readable`, and predicts that one on the rubric's whole scale."""

    @classmethod
    def readable(cls, rubric: QuestionRubric) -> Collection[str]:
        """The criteria that it can suggest from the rubric alone."""
        return claims_by_criterion(rubric).keys() if cls.reads_rubric else ()

    @classmethod
    @abstractmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        """Learn, and predict every marked answer as if it had not been learned from: those calibrate the budget."""

    @abstractmethod
    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        """Predict each criterion for answers that are not blank, with evidence by `method` unless that is None."""

    @abstractmethod
    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        """The feature map of one answer, with the function that it claims to explain."""

    @property
    def pretrained_names(self) -> Mapping[str, str]:
        """The pretrained models that it reads with, by the option that says where each lies."""
        return {}

    @property
    def llm_name(self) -> str | None:
        """The name by which a server knows the language model that it asks."""
        return None

    @property
    def how_it_learned(self) -> Sequence[Reason]:
        """Notes on what was settled in learning."""
        return ()

    @classmethod
    def notes(cls, rubric: QuestionRubric) -> Sequence[Reason]:
        """What the teacher should check of how it understands the question."""
        return ()

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings) -> Self:
        return cls.cross_fit(data, settings, silent)[0]

    def probabilities(self, texts: Sequence[str]) -> dict[str, Array]:
        found = self.predict([Answer(text=text) for text in texts], None)
        return {name: prediction.probabilities for name, prediction in found.items()}


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Put a prefix on each name, since a model's parts share one flat file of arrays."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The inverse of `under`."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}
