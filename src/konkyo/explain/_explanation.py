"""Feature maps that need no PyTorch: an answer's explanation, occlusion, and Sato's rule from a map to evidence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from konkyo._core.errors import InputError
from konkyo._core.records import Span, plain_number

Array = NDArray[Any]

GRADIENT_METHODS = ("saliency", "input-x-gradient", "integrated-gradients")
METHODS = ("contribution", "attention", *GRADIENT_METHODS, "random")

_MOST_TRIALS = 256


_THRESHOLDS = np.arange(1, 1001) / 1000
_SHARE_SHOWN = 0.2


@dataclass(frozen=True, kw_only=True, eq=False)
class Explanation:
    """A weight for each word of an answer. `Grader.explain` gives one a criterion, and `konkyo.metrics` tests it.

    >>> import numpy as np
    >>> Explanation(
    ...     text="low pressure", criterion="A", method="mine", score=1, words=[(0, 3), (4, 12)],
    ...     weights=np.array([0.25, 0.75]), predict=lambda keeps: np.c_[~keeps[:, 1], keeps[:, 1]],
    ... ).top(1)
    [('pressure', 0.75)]
    """

    text: str
    criterion: str
    method: str
    score: float
    """The score that the model suggests."""
    words: Sequence[Span]
    """Half-open code-point offsets into `text`."""
    weights: Array
    """One a word: never negative, and summing to at most 1."""
    predict: Callable[[Array], Array] = field(repr=False)
    """The model itself, from keep-masks [trials, words] to probabilities [trials, levels]."""

    def top(self, count: int = 5) -> list[tuple[str, float]]:
        """The weightiest words, each with its weight."""
        ranked = sorted(zip(self.words, self.weights.tolist(), strict=True), key=lambda pair: -pair[1])
        return [(self.text[start:end], weight) for (start, end), weight in ranked[:count] if weight > 0]

    def _repr_html_(self) -> str:
        strongest, pieces, position = max(self.weights.tolist(), default=0) or 1, [], 0
        for (start, end), weight in zip(self.words, self.weights.tolist(), strict=True):
            shade = f"background:rgba(255,160,0,{0.8 * weight / strongest:.2f});border-radius:3px"
            word = f'<span title="{weight:.3f}" style="{shade}">{escape(self.text[max(start, position) : end])}</span>'
            pieces += [escape(self.text[position:start]), word]
            position = max(position, end)
        heading = f"<b>{escape(self.criterion)}: {plain_number(self.score)}</b> <small>{escape(self.method)}</small>"
        body = "".join([*pieces, escape(self.text[position:])])
        # The classes keep a notebook from typesetting what a student wrote between dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="margin:.5em 0">{heading}'
            f'<div style="white-space:pre-wrap;line-height:1.8">{body}</div></div>'
        )


class Explanations(dict[str, Explanation]):
    """An answer's explanations by criterion. A notebook draws them all."""

    def _repr_html_(self) -> str:
        return "".join(explanation._repr_html_() for explanation in self.values())


def occlusion(score: Callable[[NDArray[np.bool_]], ArrayLike], words: int) -> Array:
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


def _shortfalls(weights: Array) -> Array:
    """How far each token is below the weightiest. One of no weight is never evidence."""
    return np.where(weights > 0, weights.max(initial=0) - weights, np.inf)


def flagged(weights: ArrayLike, threshold: float) -> Array:
    """Which words are evidence: those with max(w) - wᵢ < `threshold`, and wᵢ > 0 (Sato et al., section 2).

    >>> flagged([0.5, 0.4, 0.1], threshold=0.2).tolist()
    [True, True, False]
    """
    return _shortfalls(np.asarray(weights)) < threshold


def _counts_below(gaps: Array) -> Array:
    return np.searchsorted(np.sort(gaps), _THRESHOLDS)


def best_threshold(maps: Sequence[Array], gold: Sequence[Array]) -> float:
    """The threshold for `flagged`, in steps of 0.001, with the best F1 pooled over all words (Sato et al., section 2).

    `gold` holds a flag a word. A map may be longer than its gold: a dummy token counts in the maximum.

    >>> best_threshold([np.array([0.5, 0.375, 0.125])], [np.array([True, True, False])])
    0.126
    """
    if not len(maps) or len(maps) != len(gold) or any(len(m) < len(g) for m, g in zip(maps, gold, strict=True)):
        raise InputError("maps and gold do not match. Give both one array an answer, with one value a word.")
    gaps = np.concatenate(
        [_shortfalls(np.asarray(weights))[: len(flags)] for weights, flags in zip(maps, gold, strict=True)]
    )
    wanted = np.concatenate(gold).astype(bool)
    scores = _counts_below(gaps[wanted]) / np.maximum(_counts_below(gaps) + wanted.sum(), 1)
    return float(_THRESHOLDS[scores.argmax()])


def threshold_for_share(maps: Sequence[Array], share: float = _SHARE_SHOWN) -> float:
    """The threshold that comes nearest to flagging this share of all the words, for want of gold."""
    gaps = np.concatenate([np.zeros(0), *map(_shortfalls, maps)])
    return float(_THRESHOLDS[np.abs(_counts_below(gaps) - share * len(gaps)).argmin()])


def of_the_weightiest(weights: Array) -> Array:
    """Each weight as a share of the largest. A long span's words weigh little each, so no one gap suits all answers."""
    return weights / weights.max() if weights.any() else weights
