"""Model names. Classes are imported on demand, so that `quick` never loads torch."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from konkyo._core.errors import InputError

if TYPE_CHECKING:
    from konkyo.scorers._base import Scorer

_CLASSES = {
    "standard": "konkyo.scorers._standard.scorer:StandardScorer",
    "cascade": "konkyo.scorers._cascade:CascadeScorer",
    "quick": "konkyo.scorers._quick:QuickScorer",
    "bilstm-attention": "konkyo.papers._models.scorer:BiLstmAttentionScorer",
    "bayesian-cnn": "konkyo.papers._models.scorer:BayesianCnnScorer",
    "cnn-attention": "konkyo.papers._models.scorer:CnnAttentionScorer",
    "lstm-attention": "konkyo.papers._models.scorer:LstmAttentionScorer",
}
MODEL_NAMES = tuple(_CLASSES)


def scorer_class(name: str) -> type[Scorer]:
    if name not in _CLASSES:
        raise InputError(f"There is no model {name!r}. Give --model one of: {', '.join(MODEL_NAMES)}.")
    module, _, attribute = _CLASSES[name].partition(":")
    found: type[Scorer] = getattr(import_module(module), attribute)
    return found
