"""What the grader asks of a model: calibrated predictions, held-out ones, and evidence."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer, Reason, Span, UnmetClaim
from konkyo._core.rubric import QuestionRubric
from konkyo._text.claims import claims_by_criterion
from konkyo.scorers._base import Array, Scorer, Settings, TrainingSet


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
