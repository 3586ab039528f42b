"""Find a person's marks that deserve a second look: those that the model or a like answer contradicts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from konkyo._marking.second_markers import marked_otherwise
from konkyo._reports.signoff.cases import Case
from konkyo._reports.signoff.evidence import shuffled
from konkyo._text.wording import fold

UNLIKELY = 0.05
_ALIKE = 0.85
_MOST_LISTED = 200
_MOST_COMPARED = 3000
_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Contradicted:
    id: str
    text: str
    criterion: str
    human_score: float
    second_score: float | None
    machine_score: float
    chance: float
    """The model's chance of the marker's score, or of one still further from its own."""


@dataclass(frozen=True)
class MarkedText:
    id: str
    text: str
    scores: dict[str, float]
    copies: int
    """How many answers have this wording and these marks."""


@dataclass(frozen=True)
class Inconsistent:
    similarity: float
    criteria: list[str]
    """Those that are marked differently."""
    answers: tuple[MarkedText, MarkedText]


@dataclass(frozen=True)
class DoubtfulMarks:
    """The lists are cut short, the clearest first; the counts are not."""

    contradicted_count: int
    contradicted: list[Contradicted]
    inconsistent_count: int
    inconsistent: list[Inconsistent]
    wordings_compared: int


def _contradicted(cases: Sequence[Case]) -> Iterator[Contradicted]:
    for case in cases:
        for name, human in case.first.criteria.items():
            mark = case.result.criteria[name]
            if mark.score == human:
                continue
            # The whole tail counts, since on a long scale every single score is unlikely.
            tail = (p for level, p in mark.probabilities.items() if (level - human) * (human - mark.score) >= 0)
            if (chance := round(float(sum(tail)), 4)) <= UNLIKELY:
                answer = case.answer
                yield Contradicted(answer.id, answer.text, name, human, case.second.on(name), mark.score, chance)


def _wording(text: str) -> str:
    """Signs and decimal points stay, as they can be the whole answer."""
    return fold(text).rstrip("。. ")


def _distinct(cases: Sequence[Case]) -> dict[str, list[MarkedText]]:
    """For each wording, each way in which it was marked, the commonest first."""
    alike: dict[str, dict[frozenset[tuple[str, float]], list[Case]]] = {}
    for case in cases:
        marks = frozenset(case.first.criteria.items())
        alike.setdefault(_wording(case.answer.text), {}).setdefault(marks, []).append(case)
    return {
        wording: [
            MarkedText(same[0].answer.id, same[0].answer.text, dict(same[0].first.criteria), len(same))
            for same in sorted(markings.values(), key=len, reverse=True)
        ]
        for wording, markings in alike.items()
    }


def _nearest_rivals(usual: Mapping[str, MarkedText]) -> Iterator[tuple[MarkedText, MarkedText, float]]:
    """For each wording, the likest that is marked differently: by Dice's coefficient on three-character runs."""
    if len(usual) < 2:
        return
    texts = list(usual.values())
    vectoriser = CountVectorizer(analyzer="char", ngram_range=(3, 3), binary=True, lowercase=False, dtype=np.float32)
    runs = vectoriser.fit_transform(f"^{wording}$" for wording in usual)
    sizes = np.maximum(runs.getnnz(axis=1), 1)
    criteria = {name for text in texts for name in text.scores}
    columns = [np.array([text.scores.get(name, np.nan) for text in texts]) for name in criteria]
    for start in range(0, len(texts), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        differ = np.any([np.abs(column[rows, None] - column) > 0 for column in columns], axis=0)
        overlaps = differ * 2 * (runs[rows] @ runs.T).toarray() / (sizes[rows, None] + sizes)
        for row in np.flatnonzero(overlaps.max(axis=1) >= _ALIKE):
            # Only the same wording counts as 1.
            yield texts[start + row], texts[overlaps[row].argmax()], min(float(overlaps[row].max()), 0.99)


def _inconsistent(distinct: dict[str, list[MarkedText]], compared: Sequence[str]) -> Iterator[Inconsistent]:
    texts = {id(text): text for markings in distinct.values() for text in markings}
    equal = [(id(usual), id(other)) for usual, *others in distinct.values() for other in others]
    rivals = _nearest_rivals({wording: distinct[wording][0] for wording in compared})
    alike = [(id(one), id(other), similarity) for one, other, similarity in rivals]
    scores = {key: text.scores for key, text in texts.items()}
    for one, other, similarity, differing in marked_otherwise(scores, alike, equal):
        yield Inconsistent(similarity, differing, (texts[one], texts[other]))


def find_doubtful_marks(cases: Sequence[Case]) -> DoubtfulMarks:
    contradicted = sorted(_contradicted(cases), key=lambda found: found.chance)
    distinct = _distinct(cases)
    compared = list(distinct) if len(distinct) <= _MOST_COMPARED else shuffled(list(distinct))[:_MOST_COMPARED]
    inconsistent = list(_inconsistent(distinct, compared))
    return DoubtfulMarks(
        len(contradicted), contradicted[:_MOST_LISTED], len(inconsistent), inconsistent[:_MOST_LISTED], len(compared)
    )
