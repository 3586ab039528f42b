"""What the grader asks of every model. Importing this loads no torch."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from konkyo._core.progress import Progress
from konkyo._core.records import Answer, Span

Array = NDArray[Any]
Levels = Mapping[str, tuple[float, ...]]
"""Each criterion's scores, ascending."""


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """Everything that a model may learn one question from."""

    marked: Sequence[Answer]
    """None is blank. Each has a score on at least one criterion, though not always on all."""
    levels: Levels
    """The criteria to learn. Each has two or more levels, and each level occurs in `marked`."""
    language: str
    unmarked: Sequence[str] = ()
    prompt: str = ""
    model_answers: Sequence[str] = ()
    key_phrases: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def targets(self, criterion: str) -> Array:
        """Each marked answer's index into the criterion's levels, or -1 where it has no score."""
        index = {level: position for position, level in enumerate(self.levels[criterion])}
        return np.array([index[a.scores[criterion]] if criterion in a.scores else -1 for a in self.marked])


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The user's choices for training. None leaves the choice to the model."""

    seed: int = 0
    device: str = "cpu"
    encoder: str | None = None
    epochs: int | None = None
    loss: str | None = None
    vectors: str | None = None
    """A word2vec file."""
    corpus: str | None = None
    """A text file to train word2vec on."""


@dataclass(frozen=True)
class Prediction:
    """One criterion's predictions for a batch of answers."""

    probabilities: Array
    """Calibrated, [answers, levels]."""
    chosen: Array
    """The index of the level to suggest, [answers]."""
    evidence: Sequence[tuple[Span, ...]] | None = None
    """None where it was not asked for. Empty for an answer at the neutral level."""


@dataclass(frozen=True)
class Probe:
    """One answer on one criterion, laid open for the faithfulness metrics."""

    words: Sequence[Span]
    weights: Array
    """The feature map over `words`: never negative, and summing to at most 1."""
    predict: Callable[[Array], Array]
    """From keep-masks [trials, words] to probabilities [trials, levels]. It masks the input, never a cached vector."""


class Scorer(ABC):
    """A trained model of one question. An answer's prediction never depends on the rest of its batch."""

    methods: ClassVar[tuple[str, ...]]
    """The feature maps that it can give evidence by; the first is the default."""
    options: ClassVar[frozenset[str]] = frozenset()
    """The optional `Settings` that it uses. The grader refuses the others."""

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        """Learn, and predict every marked answer as if it had not been learned from: those calibrate the budget."""

    @abstractmethod
    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        """Predict each criterion for answers that are not blank, with evidence by `method` unless that is None."""

    @abstractmethod
    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        """The feature map of one answer, with the function that it claims to explain."""

    @abstractmethod
    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Plain JSON and named arrays, from which `restore` rebuilds it."""

    @classmethod
    @abstractmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        """Rebuild on `settings.device`. `settings.encoder`, if given, says where the same base encoder now lies."""
