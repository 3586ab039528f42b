"""Measure evidence: whether it agrees with the marker's underlining, and whether the model relies on it.

The predicted label is the likeliest level. Words of equal weight are taken in reading order.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from konkyo._core.errors import InputError, wrong_argument
from konkyo._core.records import Span

Array = NDArray[Any]

PredictMany = Callable[[Sequence[int], Sequence[Array]], Array]
"""From answers' indices, and a keep-mask for each, to probabilities [trials, levels]."""

_PERCENTAGES = (1, 5, 10, 20, 50)


def word_flags(words: Sequence[Span], spans: Iterable[Span]) -> Array:
    """Whether each word overlaps a span."""
    starts, ends = np.array(words, int).reshape(-1, 2).T
    flags = np.zeros(len(words), bool)
    for start, end in spans:
        flags |= (starts < end) & (start < ends)
    return flags


def pooled_f1(gold: Iterable[ArrayLike], shown: Iterable[ArrayLike]) -> float:
    """F1 over words, pooled across answers, from one array of flags an answer. NaN where neither side flags any."""
    both = flagged = 0
    for gold_flags, shown_flags in zip(gold, shown, strict=True):
        both += int(np.count_nonzero(np.logical_and(gold_flags, shown_flags)))
        flagged += int(np.count_nonzero(gold_flags)) + int(np.count_nonzero(shown_flags))
    return 2 * both / flagged if flagged else math.nan


def _spans(spans: Iterable[Span]) -> list[Span]:
    try:
        return [(int(start), int(end)) for start, end in spans]
    except (TypeError, ValueError) as error:
        raise InputError("Give one list of spans an answer, such as [[(0, 5)], []] for two answers.") from error


def span_f1(
    gold: Iterable[Iterable[Span]], shown: Iterable[Iterable[Span]], words: Iterable[Sequence[Span]] | None = None
) -> float:
    """How plausible evidence is: F1 = 2 |G ∩ S| / (|G| + |S|), pooled over answers (Sato et al., section 3.5).

    Each argument holds one list of spans an answer. G and S are the characters that the marker underlined and that
    were shown; or, given each answer's `words`, the words that they touch. It is NaN where both are empty.

    >>> span_f1(gold=[[(0, 2)], []], shown=[[(1, 4)], []])
    0.4
    """
    underlined, highlighted = [_spans(spans) for spans in gold], [_spans(spans) for spans in shown]
    if words is None:
        ends = (max((end for _, end in [*a, *b]), default=0) for a, b in zip(underlined, highlighted, strict=False))
        words = ([(start, start + 1) for start in range(end)] for end in ends)
    units = [_spans(spans) for spans in words]
    if not len(underlined) == len(highlighted) == len(units):
        raise InputError("gold, shown and words are of different lengths. Give each one list of spans an answer.")
    return pooled_f1(map(word_flags, units, underlined), map(word_flags, units, highlighted))


class Probed(Protocol):
    """A feature map, and the function from keep-masks [trials, words] to probabilities that it claims to explain."""

    @property
    def weights(self) -> Array: ...

    @property
    def predict(self) -> Callable[[Array], Array]: ...


def _ranks(weights: Array) -> Array:
    """Each word's rank by weight, from 0 for the weightiest."""
    return np.argsort(np.argsort(-np.asarray(weights), kind="stable"))


def _alone(explanation: Probed) -> tuple[list[Array], PredictMany]:
    if not (hasattr(explanation, "weights") and hasattr(explanation, "predict")):
        mend = "Give one criterion's, as in grader.explain(answer)['A'], or any object with `weights` and `predict`."
        raise wrong_argument("explanation", explanation, mend)
    return [explanation.weights], lambda _, keeps: np.asarray(explanation.predict(np.array(keeps)), float)


def removal_ratios(maps: Sequence[Array], predict: PredictMany, trials_at_once: int = 32) -> Array:
    """For each answer, the share of its words masked, weightiest first, when the label changes; 1 if it never does.

    All undecided answers advance together, so batches are full and few trials are spent past a change.
    """
    ranks, ratios = [_ranks(weights) for weights in maps], np.ones(len(maps))
    labels: dict[int, int] = {}
    undecided, first = [index for index, rank in enumerate(ranks) if len(rank)], 0
    while undecided:
        stride = max(1, min(trials_at_once // len(undecided), first + 4))
        trials = [(i, masked) for i in undecided for masked in range(first, min(first + stride, len(ranks[i])))]
        found = predict([i for i, _ in trials], [ranks[i] >= masked for i, masked in trials]).argmax(1)
        for (index, masked), label in zip(trials, found, strict=True):
            if label != labels.setdefault(index, label):
                ratios[index] = min(ratios[index], masked / len(ranks[index]))
        first += stride
        undecided = [index for index in undecided if ratios[index] == 1 and first < len(ranks[index])]
    return ratios


def probability_drops(maps: Sequence[Array], predict: PredictMany, *, keep_top: bool) -> Array:
    """How far the predicted label's probability falls with the top k % of words masked, or alone kept; mean over k."""
    owners: list[int] = []
    keeps: list[Array] = []
    layouts = []
    for index, weights in enumerate(maps):
        ranks = _ranks(weights)
        sizes, slots = np.unique([-(-len(ranks) * k // 100) for k in _PERCENTAGES], return_inverse=True)
        layouts.append((len(keeps), len(keeps) + 1 + slots))
        keeps += [ranks >= 0, *((ranks < size) == keep_top for size in sizes)]
        owners += [index] * (1 + len(sizes))
    if not keeps:
        return np.zeros(0)
    found = predict(owners, keeps)
    return np.array([found[whole].max() - found[parts, found[whole].argmax()].mean() for whole, parts in layouts])


def removal_ratio(explanation: Probed) -> float:
    """The share of the words that must be masked, weightiest first, before the likeliest score changes; 1 if it never
    does (Serrano and Smith, 2019; Sato et al., section 3.5). Lower is more faithful.

    `explanation` is one from `Grader.explain`, or any object with `weights`, one a word, and `predict`, from keep-masks
    [trials, words] to probabilities [trials, levels].

    >>> from types import SimpleNamespace
    >>> needs_first_word = lambda keeps: np.c_[~keeps[:, 0], keeps[:, 0]]
    >>> removal_ratio(SimpleNamespace(weights=[0.7, 0.1, 0.1, 0.1], predict=needs_first_word))
    0.25
    """
    return float(removal_ratios(*_alone(explanation))[0])


def comprehensiveness(explanation: Probed) -> float:
    """p(ŷ | x) - p(ŷ | x without its top k % of words), averaged over k = 1, 5, 10, 20 and 50 (DeYoung et al., 2020).

    Higher is more faithful: the prediction needs the top words. `explanation` is as for `removal_ratio`.

    >>> from types import SimpleNamespace
    >>> needs_first_word = lambda keeps: np.c_[~keeps[:, 0], keeps[:, 0]]
    >>> comprehensiveness(SimpleNamespace(weights=[0.7, 0.1, 0.1, 0.1], predict=needs_first_word))
    1.0
    """
    return float(probability_drops(*_alone(explanation), keep_top=False)[0])


def sufficiency(explanation: Probed) -> float:
    """p(ŷ | x) - p(ŷ | the top k % of words alone), as the mean over k = 1, 5, 10, 20 and 50 (DeYoung et al., 2020).

    Lower is more faithful: the top words are enough. `explanation` is as for `removal_ratio`.

    >>> from types import SimpleNamespace
    >>> needs_first_word = lambda keeps: np.c_[~keeps[:, 0], keeps[:, 0]]
    >>> sufficiency(SimpleNamespace(weights=[0.7, 0.1, 0.1, 0.1], predict=needs_first_word))
    0.0
    """
    return float(probability_drops(*_alone(explanation), keep_top=True)[0])
