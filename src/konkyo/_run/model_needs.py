"""What each kind of model takes to run on a worker."""

from __future__ import annotations

from pathlib import Path

from konkyo._run.needs import Needs
from konkyo.scorers._registry import scorer_class

_NETWORK_BYTES = 2 * 10**9


def needs_of(model: str, device: str) -> Needs:
    if model == "quick":
        return Needs()
    return Needs(memory=_NETWORK_BYTES, gpu=device == "auto" or device.startswith("cuda"))


def base_encoder(model: str, name: str | None) -> tuple[str, Path] | None:
    """The name that a model folder records for its encoder, and the encoder's folder here; None if it has none."""
    if "encoder" not in scorer_class(model).options:
        return None
    from konkyo.scorers._encoders.encoder import DEFAULT_ENCODER, encoder_files

    name = name or DEFAULT_ENCODER
    folder = encoder_files(name)
    return str(folder.resolve()) if Path(name).expanduser().is_dir() else name, folder
