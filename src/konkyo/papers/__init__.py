"""The two papers: their networks and losses. `konkyo reproduce` runs their experiments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy

if TYPE_CHECKING:
    from konkyo.papers._networks import (
        BayesianCnn,
        BiLstmAttention,
        CnnAttention,
        LstmAttention,
        Network,
        NetworkOutput,
        variance_parts,
    )
    from konkyo.papers._training import attention_loss, gradient_loss

__all__ = [
    "BayesianCnn",
    "BiLstmAttention",
    "CnnAttention",
    "LstmAttention",
    "Network",
    "NetworkOutput",
    "attention_loss",
    "gradient_loss",
    "variance_parts",
]

__getattr__ = _lazy.on_demand(
    __name__,
    {
        "Network": "_networks",
        "NetworkOutput": "_networks",
        "BayesianCnn": "_networks",
        "BiLstmAttention": "_networks",
        "CnnAttention": "_networks",
        "LstmAttention": "_networks",
        "attention_loss": "_training",
        "gradient_loss": "_training",
        "variance_parts": "_networks",
    },
)
