"""Model names. A class is imported on demand, so that `--help` loads no NumPy."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from konkyo._core.errors import InputError

if TYPE_CHECKING:
    from konkyo.scorers._calibrated import CalibratedScorer
    from konkyo.scorers._info import Download

_CLASSES = {
    "auto": "konkyo.scorers._auto:AutoScorer",
    "standard": "konkyo.scorers._standard.scorer:StandardScorer",
    "reader": "konkyo.scorers._reader.scorer:ReaderScorer",
    "cascade": "konkyo.scorers._cascade:CascadeScorer",
    "quick": "konkyo.scorers._quick:QuickScorer",
    "llm": "konkyo.scorers._llm.scorer:LlmScorer",
    "bilstm-attention": "konkyo.papers._models.scorer:BiLstmAttentionScorer",
    "bayesian-cnn": "konkyo.papers._models.scorer:BayesianCnnScorer",
    "cnn-attention": "konkyo.papers._models.scorer:CnnAttentionScorer",
    "lstm-attention": "konkyo.papers._models.scorer:LstmAttentionScorer",
}
AUTO_MODEL = "auto"
"""The default of the commands and of the app's pages."""
DEFAULT_MODEL = "standard"
"""The default in Python."""
LIGHTEST_MODEL = "quick"
"""It learns in seconds, with no download."""


def model_names() -> tuple[str, ...]:
    """The names that `Grader.fit(model=…)` and `--model` accept; docs/reference/models.md describes each.

    >>> "quick" in model_names()
    True
    """
    return tuple(_CLASSES)


def scorer_class(name: str) -> type[CalibratedScorer]:
    from konkyo.scorers._cross_validated import calibrated

    if name not in _CLASSES:
        raise InputError(f"There is no model {name!r}. Give --model one of: {', '.join(_CLASSES)}.")
    module, _, attribute = _CLASSES[name].partition(":")
    return calibrated(getattr(import_module(module), attribute))


def every_download() -> list[Download]:
    return list(dict.fromkeys(download for name in _CLASSES for download in scorer_class(name).info.downloads))
