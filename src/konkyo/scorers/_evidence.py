"""From one value a character to the phrases that are shown as evidence, and a model of the markers' underlining."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from konkyo._core.records import Answer, Span, neutral_level
from konkyo._text.batch import Script, TextBatch, Words
from konkyo._text.phrases import phrase_pieces, phrase_spans
from konkyo._text.words import join_spans, word_spans
from konkyo.scorers._base import Array, Levels, Prediction, Probe
from konkyo.scorers._calibration import OrdinalHead
from konkyo.scorers._ridge import NgramMatches

_SHARE_OF_WEIGHT = 0.75
_SHARE_OF_TEXT = 0.3
_SHORTEST_ALLOWANCE = 8
_NEIGHBOUR_PULL = 0.35
_LIKELY = 0.35
_NEAR_THE_BEST = 0.6

CharacterValues = tuple[Literal["chance", "push", "size"], Array]
"""One value a character: its chance of being underlined, its signed push on the score, or an unsigned importance."""

# Learning the markers' underlining.
_FEWEST_UNDERLINED = 3
_MOST_CHARACTERS = 100_000


def directions(levels: Array, chosen: Array) -> Array:
    """+1 where the suggested score is a credit, -1 where it is a deduction, and 0 where it needs no evidence."""
    return np.asarray(np.sign(levels[chosen] - neutral_level(levels)))


def _phrases(batch: TextBatch, language: str, wanted: Array) -> Words:
    """The phrases of the wanted texts alone, since MeCab costs more than the rest of `quick` together."""
    return batch.words_at([phrase_spans(t, language) if w else () for t, w in zip(batch.texts, wanted, strict=True)])


class _Pieces(NamedTuple):
    places: Words
    leans: Array
    phrases: Array
    """The number of the phrase that each belongs to."""


def _pieces(batch: TextBatch, language: str, wanted: Array) -> _Pieces:
    texts = [
        phrase_pieces(text, language) if is_wanted else [] for text, is_wanted in zip(batch.texts, wanted, strict=True)
    ]
    phrases = list(chain(*texts))
    return _Pieces(
        batch.words_at([[piece[:2] for piece in chain(*of_text)] for of_text in texts]),
        np.array([piece.leans for piece in chain(*phrases)], bool),
        np.repeat(np.arange(len(phrases)), [len(phrase) for phrase in phrases]),
    )


def _spans(batch: TextBatch, words: Words) -> list[tuple[Span, ...]]:
    spans: list[tuple[Span, ...]] = [()] * len(batch)
    if not len(words.starts):
        return spans
    gaps = words.starts[1:] - words.ends[:-1]
    apart = (gaps > 1) | ((gaps == 1) & (batch.scripts[words.ends[:-1]] != Script.SPACE))
    firsts, lasts = np.r_[True, apart], np.r_[apart, True]
    owners = words.owners[firsts]
    starts, ends = words.starts[firsts] - batch.starts[owners], words.ends[lasts] - batch.starts[owners]
    for owner, start, end in zip(owners.tolist(), starts.tolist(), ends.tolist(), strict=True):
        spans[owner] = (*spans[owner], (start, end))
    return spans


def _before_each(values: Array, owners: Array) -> Array:
    """The sum of the earlier values of the same owner. `owners` is sorted."""
    earlier = np.cumsum(values) - values
    return np.asarray(earlier - earlier[np.searchsorted(owners, owners)])


def _weightiest_spans(batch: TextBatch, phrases: Words, contributions: Array, signs: Array) -> list[tuple[Span, ...]]:
    """The phrases that push the score hardest in its direction: most of the push, in a small part of the text."""
    phrases = phrases.where(signs[phrases.owners] != 0)
    sizes, owners = phrases.ends - phrases.starts, phrases.owners
    weights = phrases.sums(contributions) * signs[owners]
    # Ranking a phrase with its neighbours keeps a subject with its predicate.
    density, joined = weights / np.sqrt(sizes), _NEIGHBOUR_PULL * (owners[1:] == owners[:-1])
    ranking = density.copy()
    ranking[1:] += joined * density[:-1]
    ranking[:-1] += joined * density[1:]
    order = np.lexsort((-ranking, owners))
    push, ranked_owners = np.maximum(weights[order], 0), owners[order]
    allowance = np.maximum(_SHARE_OF_TEXT * batch.lengths, _SHORTEST_ALLOWANCE)[ranked_owners]
    spent = _before_each(sizes[order], ranked_owners)
    needed = _before_each(push, ranked_owners) < _SHARE_OF_WEIGHT * batch.count(ranked_owners, push)[ranked_owners]
    taken = (spent == 0) | (needed & (ranking[order] > 0) & (spent + sizes[order] <= allowance))
    return _spans(batch, phrases.where(np.sort(order[taken])))


def _greatest(values: Array, groups: Array) -> Array:
    """For each value, the greatest in its group."""
    greatest = np.zeros(groups.max(initial=0) + 1, values.dtype)
    np.maximum.at(greatest, groups, values)
    return np.asarray(greatest[groups])


def _likeliest_spans(batch: TextBatch, pieces: _Pieces, chances: Array, signs: Array) -> list[tuple[Span, ...]]:
    """What a marker would probably underline; for a score that needs evidence, at least the likeliest.

    Markers who underline nouns leave out the particles, so this takes part of a phrase; but never its particles alone.
    """
    places, leans, phrases = pieces
    likely = places.sums(chances) / (places.ends - places.starts)
    likely = np.minimum(likely, _greatest(likely * ~leans, phrases))
    enough = np.minimum(_LIKELY, _NEAR_THE_BEST * _greatest(likely, places.owners))
    taken = (likely >= enough) & (signs[places.owners] != 0)
    _, firsts = np.unique(phrases[taken], return_index=True)
    places = places.where(taken)
    return _spans(batch, replace(places, ends=_greatest(places.ends, phrases[taken])).where(firsts))


def with_evidence(
    predictions: Mapping[str, Prediction],
    heads: Mapping[str, OrdinalHead],
    batch: TextBatch,
    language: str,
    character_values: Callable[[str, Array], CharacterValues],
) -> dict[str, Prediction]:
    """Add spans. `character_values` is given a criterion, and which texts need evidence for it."""
    signs = {name: directions(heads[name].levels, prediction.chosen) for name, prediction in predictions.items()}
    wanted = np.any(list(signs.values()), axis=0)
    phrases, pieces = cache(lambda: _phrases(batch, language, wanted)), cache(lambda: _pieces(batch, language, wanted))
    explained = {}
    for name, prediction in predictions.items():
        kind, values = character_values(name, signs[name] != 0)
        if kind == "chance":
            spans = _likeliest_spans(batch, pieces(), values, signs[name])
        else:
            spans = _weightiest_spans(batch, phrases(), values, signs[name] if kind == "push" else np.abs(signs[name]))
        explained[name] = replace(prediction, evidence=spans)
    return explained


def random_values(batch: TextBatch) -> Array:
    """The control map: uniform noise that depends on the text alone, and so not on the batch."""
    noises = [np.random.default_rng(zlib.crc32(ascii(text).encode())).random(len(text) + 2) for text in batch.texts]
    return np.concatenate(noises)


def without_words(text: str, spans: Sequence[Span]) -> str:
    """The text with these words blanked out. Its length stays, as in the papers' masking."""
    characters = list(text)
    for start, end in join_spans(text, spans):
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def masked_texts(text: str, words: Sequence[Span], keeps: Array) -> list[str]:
    """The text under each keep-mask."""
    return [without_words(text, [words[i] for i in np.flatnonzero(keep == 0).tolist()]) for keep in keeps]


def text_probe(
    answer: Answer, language: str, head: OrdinalHead, found: CharacterValues, predict: Callable[[list[str]], Array]
) -> Probe:
    """A probe for a model that reads plain text, from the values of a batch that holds the answer alone."""
    kind, values = found[0], found[1][1:-1]
    if kind == "push" and neutral_level(head.levels) == head.levels[-1]:
        values = -values
    words = list(answer.words or word_spans(answer.text, language))
    weights = np.array([max(0.0, float(values[start:end].sum())) for start, end in words])
    return Probe(
        words, weights / max(weights.sum(), 1e-12), lambda keeps: predict(masked_texts(answer.text, words, keeps))
    )


def gold_characters(batch: TextBatch, answers: Sequence[Answer], criterion: str, neutral: float) -> Array:
    """1 inside the marker's evidence, 0 outside it, and NaN in answers that say nothing of it.

    An answer at the neutral score has no evidence, whatever is underlined in it.
    """
    gold = np.full(len(batch.codes), np.nan, np.float32)
    for answer, start in zip(answers, batch.starts, strict=True):
        score = answer.scores.get(criterion)
        spans = answer.evidence.get(criterion, ()) if score not in (None, neutral) else ()
        if spans or score == neutral:
            gold[start - 1 : start + len(answer.text) + 1] = 0
            for first, last in spans:
                gold[start + first : start + last] = 1
    return gold


def has_gold(answers: Sequence[Answer], criterion: str, neutral: float) -> bool:
    """Whether enough answers are underlined to learn underlining from."""
    credited = [a for a in answers if a.scores.get(criterion, neutral) != neutral]
    return sum(any(end > start for start, end in a.evidence.get(criterion, ())) for a in credited) >= _FEWEST_UNDERLINED


def _fit_underliner(matches: NgramMatches, gold: Array) -> Array:
    """Logistic weights for "is this character evidence?" from the n-grams over it, with the intercept last."""
    from sklearn.linear_model import LogisticRegression

    positions = np.flatnonzero(~np.isnan(gold))
    positions = positions[:: len(positions) // _MOST_CHARACTERS + 1]
    # The spaces around each text are never evidence, so there are always two classes.
    positions = np.union1d(positions, [np.nanargmin(gold), np.nanargmax(gold)])
    fitted = LogisticRegression(C=1.0, class_weight={0: 1, 1: 3}, max_iter=300)
    fitted.fit(matches.coverage()[positions], gold[positions].astype(int))
    return np.asarray(np.r_[fitted.coef_[0], fitted.intercept_], np.float32)


def fit_underliners(matches: NgramMatches, answers: Sequence[Answer], levels: Levels) -> dict[str, Array]:
    """Learn a linear model of the underlining, for each criterion whose markers underlined evidence."""
    neutrals = {criterion: neutral_level(scale) for criterion, scale in levels.items()}
    return {
        criterion: _fit_underliner(matches, gold_characters(matches.batch, answers, criterion, neutral))
        for criterion, neutral in neutrals.items()
        if has_gold(answers, criterion, neutral)
    }


def underlining_chances(matches: NgramMatches, weights: Array) -> Array:
    return np.asarray(expit(matches.spread(weights[:-1]) + weights[-1]))
