"""How a model describes itself, so that no other folder needs to know it by name. Standard library only."""

from __future__ import annotations

from dataclasses import dataclass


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
    title_ja: str = ""
    summary: str = ""
    """In a teacher's words, for the app's settings."""
    summary_ja: str = ""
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


NETWORK_BYTES = 2 * 10**9
