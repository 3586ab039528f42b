"""A model's parts share one flat file of named arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from konkyo.decide._ordinal import OrdinalHead


def under(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The inverse of `under`."""
    return {name.removeprefix(f"{prefix}."): array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def criteria_arrays(
    heads: Mapping[str, OrdinalHead], underliners: Mapping[str, NDArray[Any]]
) -> dict[str, NDArray[Any]]:
    """Criteria are stored by position, since their names can hold anything."""
    arrays: dict[str, NDArray[Any]] = {}
    for index, (criterion, head) in enumerate(heads.items()):
        arrays |= under(f"head{index}", head.to_arrays())
        if criterion in underliners:
            arrays[f"underliner{index}"] = underliners[criterion]
    return arrays


def criteria_parts(
    criteria: Sequence[str], arrays: Mapping[str, NDArray[Any]]
) -> tuple[dict[str, OrdinalHead], dict[str, NDArray[Any]]]:
    """The inverse of `criteria_arrays`."""
    heads = {name: OrdinalHead.from_arrays(within(f"head{index}", arrays)) for index, name in enumerate(criteria)}
    return heads, {name: arrays[key] for index, name in enumerate(criteria) if (key := f"underliner{index}") in arrays}
