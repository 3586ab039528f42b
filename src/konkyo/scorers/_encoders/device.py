"""Which processor torch runs on."""

from __future__ import annotations

import torch

from konkyo._core.errors import InputError


def pick_device(name: str) -> torch.device:
    """ "auto" takes CUDA or Apple's MPS where there is one."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    available = [kind for kind, there in present.items() if there]
    if name == "auto":
        return torch.device(available[0])
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name not in (*available, *gpus):
        raise InputError(f"This machine has no device {name!r}. Give --device one of: auto, {', '.join(available)}.")
    return torch.device(name)
