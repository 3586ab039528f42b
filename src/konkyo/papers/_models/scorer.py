"""The papers' models as the grader uses them: one ensemble a criterion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from konkyo._core.errors import InputError
from konkyo._core.progress import Progress, portion
from konkyo._core.records import Answer
from konkyo.papers._models import specs, storage
from konkyo.papers._models.classifier import Trainer
from konkyo.papers._models.ensemble import Ensemble, cross_fit
from konkyo.papers._models.pretrained import Pretrained, vectors_for
from konkyo.papers._networks.tokens import Tokens
from konkyo.papers._training.losses import Loss
from konkyo.scorers._base import Array, Prediction, Probe, Scorer, Settings, TrainingSet
from konkyo.scorers._encoders.device import pick_device
from konkyo.scorers._parts.arrays import under, within

_QUESTION_BYTES = 90_000_000
_SPARE_VECTOR_BYTES = 10_000_000


@dataclass(frozen=True)
class PaperScorer(Scorer):
    spec: ClassVar[specs.NetworkSpec]
    default_loss: ClassVar[str] = "uns"
    options: ClassVar[frozenset[str]] = frozenset({"epochs", "loss"})

    language: str
    ensembles: Mapping[str, Ensemble]
    pretrained: Pretrained | None

    @classmethod
    def _tokens(cls, answers: Sequence[Answer], language: str) -> list[Tokens]:
        return [Tokens.of(answer, language, cls.spec.dictionary) for answer in answers]

    @classmethod
    def _losses(cls, data: TrainingSet, name: str | None) -> dict[str, Loss]:
        """A criterion in which nothing is underlined learns from its scores alone."""
        loss = cls.spec.loss(name or cls.default_loss)
        underlined = {c for c in data.levels if any(answer.evidence.get(c) for answer in data.marked)}
        if name and loss.needs_evidence and not underlined:
            raise InputError(
                f"{data.marked[0].where}: the loss {name} learns from evidence, and no marked answer to this "
                "question has any. Quote some in a column named evidence or 根拠, or give --loss uns."
            )
        return {criterion: loss if criterion in underlined else Loss() for criterion in data.levels}

    @classmethod
    def _pretrained(cls, data: TrainingSet, settings: Settings) -> Pretrained | None:
        if (vectors := vectors_for(settings, data.language)) is None:
            return None
        answers = [*data.marked, *(Answer(text=text) for text in data.unmarked)]
        needed = {word for answer in answers for word in cls._tokens([answer], data.language)[0].words}
        return Pretrained.of(vectors, needed, _SPARE_VECTOR_BYTES)

    @classmethod
    def fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        spec, device = cls.spec.with_epochs(settings.epochs), pick_device(settings.device)
        losses, pretrained = cls._losses(data, settings.loss), cls._pretrained(data, settings)
        answers, count = cls._tokens(data.marked, data.language), len(data.levels)
        room = (_QUESTION_BYTES - _size(storage.pretrained_arrays(pretrained))) // count
        ensembles, held_out = {}, {}
        for done, (name, levels) in enumerate(data.levels.items()):
            trainer = Trainer(
                spec=spec, criterion=name, levels=levels, loss=losses[name], pretrained=pretrained, device=device
            )
            own_progress = portion(progress, done / count, (done + 1) / count)
            ensemble, held_out[name] = cross_fit(trainer, answers, data.targets(name), settings.seed, own_progress)
            # Each member was calibrated alone, so a question with many criteria can do with fewer of them.
            largest = max(_size(storage.classifier_arrays(member, pretrained)) for member in ensemble.members)
            ensembles[name] = replace(ensemble, members=ensemble.members[: max(1, room // largest)])
        return cls(data.language, ensembles, pretrained), held_out

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        tokens = self._tokens(answers, self.language)
        return {name: ensemble.predict(tokens, method) for name, ensemble in self.ensembles.items()}

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        ensemble, alone = self.ensembles[criterion], self._tokens([answer], self.language)
        [weights] = ensemble.maps(alone, ensemble.probabilities(alone).argmax(1), method)
        return Probe(alone[0].spans, weights, lambda keeps: ensemble.probabilities(alone * len(keeps), list(keeps)))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays, criteria = storage.pretrained_arrays(self.pretrained), []
        for index, (name, own) in enumerate(self.ensembles.items()):
            criteria.append(
                {"name": name, "levels": list(own.levels), "members": len(own.members), "thresholds": own.thresholds}
            )
            for number, member in enumerate(own.members):
                arrays |= under(f"criterion{index}.member{number}", storage.classifier_arrays(member, self.pretrained))
        return {"language": self.language, "criteria": criteria}, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        pretrained, device, ensembles = storage.pretrained_from(arrays), pick_device(settings.device), {}
        for index, entry in enumerate(config["criteria"]):
            levels = tuple(entry["levels"])
            stored = (within(f"criterion{index}.member{number}", arrays) for number in range(entry["members"]))
            members = [storage.classifier_from(own, cls.spec, pretrained, len(levels), device) for own in stored]
            ensembles[entry["name"]] = Ensemble(levels, members, entry["thresholds"])
        return cls(config["language"], ensembles, pretrained)


def _size(arrays: Mapping[str, Array]) -> int:
    return sum(array.nbytes for array in arrays.values())


class BiLstmAttentionScorer(PaperScorer):
    spec = specs.BILSTM_ATTENTION
    methods = spec.methods
    default_loss = "attn"
    options = PaperScorer.options | {"vectors", "corpus"}


class BayesianCnnScorer(PaperScorer):
    spec = specs.BAYESIAN_CNN
    methods = ("input-x-gradient", "saliency", "integrated-gradients", "random")


class CnnAttentionScorer(PaperScorer):
    spec = specs.CNN_ATTENTION
    methods = spec.methods


class LstmAttentionScorer(PaperScorer):
    spec = specs.LSTM_ATTENTION
    methods = spec.methods
