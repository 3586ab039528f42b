"""Turn the recogniser's output into characters, and tell how probable a given text is.

The output has a row for each frame, which is a narrow strip of the line, and a column for each character. Column 0
means "nothing new here" (CTC). Probabilities are never shared out again among fewer characters: writing that is none
of them must stay improbable.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from konkyo._scans.pictures import Picture

_RIVAL = 0.01
"""How probable a character must be, beside the likeliest, to be considered in its place."""
_CONTEXT = 12


class Spike(NamedTuple):
    """A character, and the frame at which it was seen."""

    char: str
    frame: float


class Frames(NamedTuple):
    """The probabilities of `chars`, by frame. The first of `chars` is the empty string."""

    table: Picture
    chars: Sequence[str]

    def best(self, weights: Picture | None = None) -> list[Spike]:
        """The likeliest character of each frame, less repeats. `weights` says how welcome each character is."""
        path = (self.table if weights is None else self.table * weights).argmax(axis=1)
        starts = np.flatnonzero(np.diff(path, prepend=-1))
        runs = zip(starts.tolist(), [*starts[1:].tolist(), len(path)], strict=True)
        return [Spike(self.chars[path[start]], (start + end) / 2) for start, end in runs if path[start]]

    def probability(self, text: Sequence[str], columns: Mapping[str, int] | None = None) -> float:
        """The chance that the line says exactly this, summed over every way of spreading it over the frames."""
        columns = columns or {char: column for column, char in enumerate(self.chars)}
        states = np.zeros(2 * len(text) + 1, int)
        states[1::2] = [columns[char] for char in text]
        may_skip = np.zeros(len(states))
        may_skip[3::2] = states[3::2] != states[1:-2:2]
        chances = np.zeros(len(states) + 2)
        chances[2] = 1
        for frame in self.table[:, states]:
            chances[2:] = (chances[2:] + chances[1:-1] + chances[:-2] * may_skip) * frame
        return min(1.0, float(chances[-2:].sum()))

    def folded(self, forms: Mapping[str, str], columns: Mapping[str, int]) -> Frames:
        """Only the keys of `forms`, each with the probability of all its forms. The first key is the empty string."""
        sums = [
            self.table[:, [columns[form] for form in set(chars) if form in columns] + [0] * (not char)].sum(axis=1)
            for char, chars in forms.items()
        ]
        return Frames(np.stack(sums, axis=1), list(forms))


def reworded(lines: Sequence[tuple[Frames, Sequence[Spike]]], weights: Picture, cost: Callable[[str], float]) -> str:
    """The lines' text, where each doubtful character yields to a rival that makes for likelier words.

    `cost` gives a text's negative log probability. The number of characters stays.
    """
    seen = [(frames, spike) for frames, spikes in lines for spike in spikes]
    chars = [spike.char for _, spike in seen]
    for at, (frames, spike) in enumerate(seen):
        row = frames.table[int(spike.frame)] * weights
        row[0] = 0
        rivals = {frames.chars[column]: row[column] for column in np.flatnonzero(row > _RIVAL * row.max()).tolist()}
        if len(rivals := {char: p for char, p in rivals.items() if char.strip()}) > 1 and spike.char.strip():
            before, after = "".join(chars[max(0, at - _CONTEXT) : at]), "".join(chars[at + 1 : at + _CONTEXT])
            costs = {char: cost(before + char + after) - np.log(p) for char, p in rivals.items()}
            chars[at] = min(costs, key=costs.__getitem__)
    return "".join(chars)
