"""Classifiers and word vectors as named arrays."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from konkyo.papers._models.classifier import Classifier
from konkyo.papers._models.pretrained import Pretrained
from konkyo.papers._models.specs import NetworkSpec
from konkyo.papers._networks.tokens import Vocabulary
from konkyo.papers._training.loop import seeded
from konkyo.scorers._base import Array
from konkyo.scorers._parts.arrays import under, within


def _packed(words: Sequence[str]) -> Array:
    return np.frombuffer(json.dumps(list(words)).encode(), np.uint8)


def _unpacked(array: Array) -> list[str]:
    return list(json.loads(array.tobytes()))


def pretrained_arrays(pretrained: Pretrained | None) -> dict[str, Array]:
    return {} if pretrained is None else {"words": _packed(pretrained.words), "vectors": pretrained.halves}


def pretrained_from(arrays: Mapping[str, Array]) -> Pretrained | None:
    return Pretrained(_unpacked(arrays["words"]), arrays["vectors"]) if "vectors" in arrays else None


def classifier_arrays(classifier: Classifier, pretrained: Pretrained | None) -> dict[str, Array]:
    weights = {name: tensor.half().cpu().numpy() for name, tensor in classifier.network.state_dict().items()}
    own_words = {} if pretrained else {"words": _packed(classifier.vocabulary.words)}
    return under("network", weights) | own_words | {"temperature": np.array([classifier.temperature])}


def classifier_from(
    arrays: Mapping[str, Array], spec: NetworkSpec, pretrained: Pretrained | None, levels: int, device: torch.device
) -> Classifier:
    with seeded(0):  # Loading a model must not use up the caller's random numbers.
        classifier = Classifier.untrained(spec, pretrained or Vocabulary(_unpacked(arrays["words"])), levels, device)
    classifier.network.load_state_dict({name: torch.tensor(a) for name, a in within("network", arrays).items()})
    classifier.temperature = float(arrays["temperature"][0])
    return classifier
