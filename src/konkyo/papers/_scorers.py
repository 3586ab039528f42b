"""The papers' models as the grader uses them: one ensemble a criterion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from konkyo._core.messages import Text, tr
from konkyo._core.progress import Progress
from konkyo._core.records import Answer, Reason
from konkyo.explain._explanation import GRADIENT_METHODS
from konkyo.papers._tokens import Tokens
from konkyo.scorers._base import Array, CalibratedScorer, Prediction, Probe, Settings, TrainingSet, under, within
from konkyo.scorers._hub import ENCODER
from konkyo.scorers._registry import NETWORK_BYTES, ModelInfo

if TYPE_CHECKING:
    from konkyo.papers._ensembles import Ensemble
    from konkyo.papers._specs import NetworkSpec, Pretrained
    from konkyo.scorers._encoder import Encoder


@dataclass(frozen=True)
class PaperScorer(CalibratedScorer):
    network: ClassVar[str]
    methods: ClassVar[tuple[str, ...]] = ("attention", *GRADIENT_METHODS, "random")
    options: ClassVar[frozenset[str]] = frozenset({"epochs", "loss", "encoder", "as_published", "learn_embeddings"})

    language: str
    ensembles: Mapping[str, Ensemble]
    pretrained: Pretrained | None
    source: Reason | None
    """Of its word vectors. None in a folder of version 1."""

    @classmethod
    def _spec(cls) -> NetworkSpec:
        from konkyo.papers._specs import SPECS

        return SPECS[cls.network]

    def _tokens(self, answers: Sequence[Answer]) -> list[Tokens]:
        dictionary = self._spec().dictionary
        tokens = [Tokens.of(answer, self.language, dictionary) for answer in answers]
        return self.pretrained.completed(tokens) if self.pretrained else tokens

    @property
    def _encoder(self) -> Encoder | None:
        return self.pretrained.derivation.encoder if self.pretrained and self.pretrained.derivation else None

    @property
    def pretrained_names(self) -> Mapping[str, str]:
        return {ENCODER.option: self._encoder.name} if self._encoder else {}

    @property
    def how_it_learned(self) -> Sequence[Reason]:
        return [self.source] if self.source else []

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        from konkyo.papers._ensembles import learn_ensembles
        from konkyo.papers._specs import spec_for

        ensembles, vectors, held_out = learn_ensembles(spec_for(cls.network, settings), data, settings, progress)
        return cls(data.language, ensembles, *vectors), held_out

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        tokens = self._tokens(answers)
        return {name: ensemble.predict(tokens, method) for name, ensemble in self.ensembles.items()}

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        ensemble, alone = self.ensembles[criterion], self._tokens([answer])
        [weights] = ensemble.maps(alone, ensemble.probabilities(alone).argmax(1), method)
        return Probe(alone[0].spans, weights, lambda keeps: ensemble.probabilities(alone * len(keeps), list(keeps)))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        from konkyo.papers import _ensembles

        arrays, criteria = _ensembles.pretrained_arrays(self.pretrained), []
        for index, (name, ensemble) in enumerate(self.ensembles.items()):
            rule = {"thresholds": ensemble.thresholds} | ({"relative": True} if ensemble.relative else {})
            criteria.append({"name": name, "levels": list(ensemble.levels), "members": len(ensemble.members), **rule})
            for number, member in enumerate(ensemble.members):
                arrays |= under(
                    f"criterion{index}.member{number}", _ensembles.classifier_arrays(member, self.pretrained)
                )
        config: dict[str, Any] = {"language": self.language, "criteria": criteria}
        config |= {"source": self.source.to_record()} if self.source else {}
        config |= {"encoder": self._encoder.name, **self._encoder.fingerprints} if self._encoder else {}
        return config, arrays

    @classmethod
    def restore(cls, config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Self:
        from konkyo.papers import _ensembles
        from konkyo.papers._ensembles import Ensemble
        from konkyo.scorers._layers import pick_device

        pretrained = _ensembles.pretrained_from(config, arrays, settings)
        device, ensembles = pick_device(settings.device), {}
        for index, entry in enumerate(config["criteria"]):
            levels = tuple(entry["levels"])
            stored = (within(f"criterion{index}.member{number}", arrays) for number in range(entry["members"]))
            members = [
                _ensembles.classifier_from(member, cls._spec(), pretrained, len(levels), device) for member in stored
            ]
            ensembles[entry["name"]] = Ensemble(levels, members, entry["thresholds"], entry.get("relative", False))
        return cls(
            config["language"], ensembles, pretrained, Reason(**config["source"]) if "source" in config else None
        )


def _info(title: str, summary: Text, *instead: str) -> ModelInfo:
    return ModelInfo(
        title=title, summary=summary, for_research=True, memory=NETWORK_BYTES, uses_gpu=True, downloads=(ENCODER,),
        instead_of_downloads=("learn_embeddings", *(instead or ["as_published"])),
    )  # fmt: skip


class BiLstmAttentionScorer(PaperScorer):
    network = "bilstm-attention"
    options = PaperScorer.options | {"vectors", "corpus"}
    info = _info(
        "BiLSTM + attention",
        tr("Sato's model. It learns from underlined evidence."),
        "vectors",
        "corpus",
    )


class BayesianCnnScorer(PaperScorer):
    network = "bayesian-cnn"
    methods = ("input-x-gradient", "saliency", "integrated-gradients", "random")
    info = _info("Bayesian CNN", tr("Kato's model, which tells two kinds of doubt apart."))


class CnnAttentionScorer(PaperScorer):
    network = "cnn-attention"
    info = _info("CNN + attention", tr("A convolutional baseline from Kato's paper."))


class LstmAttentionScorer(PaperScorer):
    network = "lstm-attention"
    info = _info("LSTM + attention", tr("A recurrent baseline from Kato's paper."))
