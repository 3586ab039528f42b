"""The models' names, and how each describes itself. A class is imported on demand, so `--help` loads no NumPy."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from konkyo._core.errors import InputError
from konkyo._core.messages import tr

if TYPE_CHECKING:
    from konkyo.scorers._base import CalibratedScorer

NETWORK_BYTES = 2 * 10**9

_CLASSES = {
    "auto": "konkyo.scorers._choice:AutoScorer",
    "standard": "konkyo.scorers._standard:StandardScorer",
    "reader": "konkyo.scorers._reader:ReaderScorer",
    "cascade": "konkyo.scorers._cascade:CascadeScorer",
    "quick": "konkyo.scorers._quick:QuickScorer",
    "llm": "konkyo.scorers._llm.scorer:LlmScorer",
    "bilstm-attention": "konkyo.papers._scorers:BiLstmAttentionScorer",
    "bayesian-cnn": "konkyo.papers._scorers:BayesianCnnScorer",
    "cnn-attention": "konkyo.papers._scorers:CnnAttentionScorer",
    "lstm-attention": "konkyo.papers._scorers:LstmAttentionScorer",
}
AUTO_MODEL = "auto"
"""The default everywhere."""
LIGHTEST_MODEL = "quick"
"""It learns in seconds, with no download."""


@dataclass(frozen=True, kw_only=True)
class Download:
    """A pretrained model that a scorer reads with."""

    option: str
    """The field of `Settings` that names another one, or a local folder."""
    repository: str
    megabytes: int
    revision: str
    """The commit of `repository` that Konkyo is tested with."""


@dataclass(frozen=True, kw_only=True)
class ModelInfo:
    """What a model is for, and what it costs."""

    title: str = ""
    summary: str = ""
    """In a teacher's words, for the app's settings. Like the title, it is a `Text` where it has a translation."""
    for_research: bool = False
    downloads: tuple[Download, ...] = ()
    instead_of_downloads: tuple[str, ...] = ()
    """Fields of `Settings` with which it downloads nothing. A model that has any can do without its downloads."""
    memory: int = 0
    """The bytes that a worker needs to learn or mark with it."""
    uses_gpu: bool = False
    asks_server: bool = False
    """It makes a request for each answer, to a server that the user names."""
    characters_a_second: int = 10_000
    """Roughly how fast it marks on a laptop. It bounds the checks that predict an answer many times over."""
    retrain_after: tuple[int, float] = (30, 0.5)
    """The fewest new marks that are worth a training, and their share of those already learned from."""


def model_names() -> tuple[str, ...]:
    """The names that `Grader.fit(model=…)` and `--model` accept; docs/reference/models.md describes each.

    >>> "quick" in model_names()
    True
    """
    return tuple(_CLASSES)


def scorer_class(name: str) -> type[CalibratedScorer]:
    from konkyo.scorers._user_models import calibrated

    if name not in _CLASSES:
        raise InputError(
            tr("There is no model {name!r}. Give --model one of: {classes}.", name=name, classes=", ".join(_CLASSES))
        )
    module, _, attribute = _CLASSES[name].partition(":")
    return calibrated(getattr(import_module(module), attribute))


def every_download() -> list[Download]:
    return list(dict.fromkeys(download for name in _CLASSES for download in scorer_class(name).info.downloads))
