"""Classifiers and word vectors as named arrays."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from konkyo.papers._models.classifier import Classifier
from konkyo.papers._models.derived import Derivation
from konkyo.papers._models.pretrained import Pretrained
from konkyo.papers._models.specs import NetworkSpec
from konkyo.papers._networks.new_words import NewWords
from konkyo.papers._networks.tokens import Vocabulary
from konkyo.papers._training.loop import seeded
from konkyo.scorers._base import Array, Settings
from konkyo.scorers._encoders.encoder import learned_with
from konkyo.scorers._parts.arrays import under, within


def _packed(words: Sequence[str]) -> Array:
    return np.frombuffer(json.dumps(list(words)).encode(), np.uint8)


def _unpacked(array: Array) -> list[str]:
    return list(json.loads(array.tobytes()))


def pretrained_arrays(pretrained: Pretrained | None) -> dict[str, Array]:
    if pretrained is None:
        return {}
    arrays = {"words": _packed(pretrained.words), "vectors": pretrained.halves}
    if own := pretrained.derivation:
        arrays |= {"centre": own.centre, "axes": own.axes, "size": np.array([own.size], float)}
    return arrays


def pretrained_from(config: Mapping[str, Any], arrays: Mapping[str, Array], settings: Settings) -> Pretrained | None:
    if "vectors" not in arrays:
        return None
    derivation = None
    if "axes" in arrays:
        encoder = learned_with(config, settings.encoder, settings.device)
        derivation = Derivation(encoder, arrays["centre"], arrays["axes"], float(arrays["size"][0]))
    return Pretrained(_unpacked(arrays["words"]), arrays["vectors"], derivation)


def classifier_arrays(classifier: Classifier, pretrained: Pretrained | None) -> dict[str, Array]:
    weights = {name: tensor.half().cpu().numpy() for name, tensor in classifier.network.state_dict().items()}
    own_words = {} if pretrained else {"words": _packed(classifier.vocabulary.words)}
    if new := classifier.new_words:
        counts, prior = np.array(list(new.counts.values()), np.int32), np.array([new.prior], float)
        own_words |= {"counted_words": _packed(list(new.counts)), "word_counts": counts, "new_word_prior": prior}
    return under("network", weights) | own_words | {"temperature": np.array([classifier.temperature])}


def classifier_from(
    arrays: Mapping[str, Array], spec: NetworkSpec, pretrained: Pretrained | None, levels: int, device: torch.device
) -> Classifier:
    with seeded(0):  # Loading a model must not use up the caller's random numbers.
        classifier = Classifier.untrained(spec, pretrained or Vocabulary(_unpacked(arrays["words"])), levels, device)
    classifier.network.load_state_dict({name: torch.tensor(a) for name, a in within("network", arrays).items()})
    classifier.temperature = float(arrays["temperature"][0])
    if "new_word_prior" in arrays:
        counts = dict(zip(_unpacked(arrays["counted_words"]), arrays["word_counts"].tolist(), strict=True))
        classifier.new_words = NewWords(float(arrays["new_word_prior"][0]), counts)
    return classifier
