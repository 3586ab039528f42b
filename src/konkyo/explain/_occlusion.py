"""Occlusion: a feature map for any model, gradients or none."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from konkyo._core.errors import InputError

_MOST_TRIALS = 256


def occlusion(score: Callable[[NDArray[np.bool_]], ArrayLike], words: int) -> NDArray[Any]:
    """How far a score falls when each word alone is masked: f(x) - f(x without word i) (Zeiler and Fergus, 2014).

    `score` goes from keep-masks [trials, words] to one number a trial. Past 256 words, runs of neighbours are masked
    together, and share their fall.

    >>> occlusion(lambda keeps: keeps @ [0.0, 2.0, -1.0], 3).tolist()
    [0.0, 2.0, -1.0]
    """
    if words < 0:
        raise InputError(f"words is {words}. Give the number of words in the answer.")
    trials = min(words, _MOST_TRIALS)
    trial_of_word = np.arange(words) * trials // max(words, 1)
    scores = np.asarray(score(trial_of_word != np.arange(-1, trials)[:, None]), float)
    if scores.shape != (trials + 1,):
        raise InputError(f"score gave shape {scores.shape} for {trials + 1} masks. Return one number for each.")
    whole, masked = scores[0], scores[1:]
    return np.asarray(((whole - masked) / np.bincount(trial_of_word, minlength=trials))[trial_of_word])
