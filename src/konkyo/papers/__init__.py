"""The two papers: their networks and losses. `konkyo reproduce` runs their experiments."""

from __future__ import annotations

from typing import TYPE_CHECKING

from konkyo._core import lazy as _lazy

if TYPE_CHECKING:
    from konkyo.papers._networks.network import Network, NetworkOutput
    from konkyo.papers._networks.networks import BayesianCnn, BiLstmAttention, CnnAttention, LstmAttention
    from konkyo.papers._networks.variance import variance_parts
    from konkyo.papers._training.losses import attention_loss, gradient_loss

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
        "Network": "_networks.network",
        "NetworkOutput": "_networks.network",
        "BayesianCnn": "_networks.networks",
        "BiLstmAttention": "_networks.networks",
        "CnnAttention": "_networks.networks",
        "LstmAttention": "_networks.networks",
        "attention_loss": "_training.losses",
        "gradient_loss": "_training.losses",
        "variance_parts": "_networks.variance",
    },
)
