"""What a model takes to run on a worker."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._run.needs import Needs
from konkyo.scorers._encoders import hub
from konkyo.scorers._info import ModelInfo


def needs_of(models: Iterable[ModelInfo], device: str) -> Needs:
    """Enough for the most demanding of them."""
    models = list(models)
    if any(info.asks_server for info in models):
        raise InputError(
            "A language model's server does the work itself, and a worker's idea of an address is not yours. Leave out "
            "--ray; KONKYO_LLM_AT_ONCE sets how many requests run side by side."
        )
    may_use_gpu = device == "auto" or device.startswith("cuda")
    return Needs(memory=max(info.memory for info in models), gpu=may_use_gpu and any(info.uses_gpu for info in models))


def pretrained_files(models: Iterable[ModelInfo], named: Mapping[str, str | None]) -> dict[str, tuple[str, Path]]:
    """By option: the name that a model folder records for each pretrained model, and its folder on this machine.

    `named` holds the options that are in use, with None for the default.
    """
    files = {}
    for info in dict.fromkeys(models):
        if any(named.get(option) for option in info.instead_of_downloads):
            continue
        for download in (download for download in info.downloads if download.option in named):
            name = named[download.option] or download.repository
            try:
                files[download.option] = hub.recorded_name(name), hub.local_folder(download, name)
            except InputError:
                if named[download.option] or not info.instead_of_downloads:
                    raise
    return files
