"""Model names. Classes are imported on demand, so that `quick` never loads torch."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from konkyo._core.errors import InputError

if TYPE_CHECKING:
    from konkyo._models.base import Scorer

_CLASSES = {
    "standard": "konkyo._models.standard.scorer:StandardScorer",
    "cascade": "konkyo._models.cascade:CascadeScorer",
    "quick": "konkyo._models.quick:QuickScorer",
    "bilstm-attention": "konkyo._models.papers.scorer:BiLstmAttentionScorer",
    "bayesian-cnn": "konkyo._models.papers.scorer:BayesianCnnScorer",
    "cnn-attention": "konkyo._models.papers.scorer:CnnAttentionScorer",
    "lstm-attention": "konkyo._models.papers.scorer:LstmAttentionScorer",
}
MODEL_NAMES = tuple(_CLASSES)


def scorer_class(name: str) -> type[Scorer]:
    if name not in _CLASSES:
        raise InputError(f"There is no model {name!r}. Give --model one of: {', '.join(MODEL_NAMES)}.")
    module, _, attribute = _CLASSES[name].partition(":")
    found: type[Scorer] = getattr(import_module(module), attribute)
    return found
