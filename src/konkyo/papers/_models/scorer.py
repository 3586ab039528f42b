"""The papers' models as the grader uses them: one ensemble a criterion."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from konkyo._core.progress import Progress
from konkyo._core.records import Answer
from konkyo.explain._methods import GRADIENT_METHODS
from konkyo.papers._networks.tokens import Tokens
from konkyo.scorers._base import Array, Settings, TrainingSet
from konkyo.scorers._calibrated import CalibratedScorer, Prediction, Probe
from konkyo.scorers._info import NETWORK_BYTES, ModelInfo
from konkyo.scorers._parts.arrays import under, within

if TYPE_CHECKING:
    from konkyo.papers._models.ensemble import Ensemble
    from konkyo.papers._models.pretrained import Pretrained
    from konkyo.papers._models.specs import NetworkSpec


@dataclass(frozen=True)
class PaperScorer(CalibratedScorer):
    network: ClassVar[str]
    methods: ClassVar[tuple[str, ...]] = ("attention", *GRADIENT_METHODS, "random")
    options: ClassVar[frozenset[str]] = frozenset({"epochs", "loss"})

    language: str
    ensembles: Mapping[str, Ensemble]
    pretrained: Pretrained | None

    @classmethod
    def _spec(cls) -> NetworkSpec:
        from konkyo.papers._models.specs import SPECS

        return SPECS[cls.network]

    def _tokens(self, answers: Sequence[Answer]) -> list[Tokens]:
        dictionary = self._spec().dictionary
        return [Tokens.of(answer, self.language, dictionary) for answer in answers]

    @classmethod
    def cross_fit(cls, data: TrainingSet, settings: Settings, progress: Progress) -> tuple[Self, dict[str, Prediction]]:
        from konkyo.papers._models.question import learn_ensembles

        ensembles, pretrained, held_out = learn_ensembles(cls._spec(), data, settings, progress)
        return cls(data.language, ensembles, pretrained), held_out

    def predict(self, answers: Sequence[Answer], method: str | None) -> dict[str, Prediction]:
        tokens = self._tokens(answers)
        return {name: ensemble.predict(tokens, method) for name, ensemble in self.ensembles.items()}

    def probe(self, answer: Answer, criterion: str, method: str) -> Probe:
        ensemble, alone = self.ensembles[criterion], self._tokens([answer])
        [weights] = ensemble.maps(alone, ensemble.probabilities(alone).argmax(1), method)
        return Probe(alone[0].spans, weights, lambda keeps: ensemble.probabilities(alone * len(keeps), list(keeps)))

    def state(self) -> tuple[dict[str, Any], dict[str, Array]]:
        from konkyo.papers._models import storage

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
        from konkyo.papers._models import storage
        from konkyo.papers._models.ensemble import Ensemble
        from konkyo.scorers._encoders.device import pick_device

        pretrained, device, ensembles = storage.pretrained_from(arrays), pick_device(settings.device), {}
        for index, entry in enumerate(config["criteria"]):
            levels = tuple(entry["levels"])
            stored = (within(f"criterion{index}.member{number}", arrays) for number in range(entry["members"]))
            members = [storage.classifier_from(own, cls._spec(), pretrained, len(levels), device) for own in stored]
            ensembles[entry["name"]] = Ensemble(levels, members, entry["thresholds"])
        return cls(config["language"], ensembles, pretrained)


def _info(title: str, summary: str, summary_ja: str) -> ModelInfo:
    return ModelInfo(
        title=title, title_ja=title, summary=summary, summary_ja=summary_ja, for_research=True, memory=NETWORK_BYTES,
        uses_gpu=True,
    )  # fmt: skip


class BiLstmAttentionScorer(PaperScorer):
    network = "bilstm-attention"
    options = PaperScorer.options | {"vectors", "corpus"}
    info = _info(
        "BiLSTM + attention",
        "Sato's model. It learns from underlined evidence.",
        "佐藤らのモデル。根拠の下線からも学習します。",
    )


class BayesianCnnScorer(PaperScorer):
    network = "bayesian-cnn"
    methods = ("input-x-gradient", "saliency", "integrated-gradients", "random")
    info = _info(
        "Bayesian CNN",
        "Kato's model, which tells two kinds of doubt apart.",
        "加藤のモデル。不確かさを 2 種類に分けて示します。",
    )


class CnnAttentionScorer(PaperScorer):
    network = "cnn-attention"
    info = _info(
        "CNN + attention", "A convolutional baseline from Kato's paper.", "加藤の論文の比較用モデル（畳み込み）です。"
    )


class LstmAttentionScorer(PaperScorer):
    network = "lstm-attention"
    info = _info(
        "LSTM + attention", "A recurrent baseline from Kato's paper.", "加藤の論文の比較用モデル（LSTM）です。"
    )
