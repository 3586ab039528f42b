"""Find a person's marks that deserve a second look: those that the model or a like answer contradicts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from konkyo._marking.doubts import UNLIKELY, chance_of, wording
from konkyo._marking.second_markers import marked_otherwise
from konkyo._reports.signoff.cases import Case
from konkyo._reports.signoff.evidence import shuffled
from konkyo._text.words import language_of
from konkyo.scorers._ridge import likeness

_MOST_LISTED = 200
_MOST_COMPARED = 3000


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
            if (chance := round(chance_of(human, mark.probabilities), 4)) <= UNLIKELY:
                answer = case.answer
                yield Contradicted(answer.id, answer.text, name, human, case.second.on(name), mark.score, chance)


def _distinct(cases: Sequence[Case]) -> dict[str, list[MarkedText]]:
    """For each wording, each way in which it was marked, the commonest first."""
    alike: dict[str, dict[frozenset[tuple[str, float]], list[Case]]] = {}
    for case in cases:
        marks = frozenset(case.first.criteria.items())
        alike.setdefault(wording(case.answer.text), {}).setdefault(marks, []).append(case)
    return {
        words: [
            MarkedText(same[0].answer.id, same[0].answer.text, dict(same[0].first.criteria), len(same))
            for same in sorted(markings.values(), key=len, reverse=True)
        ]
        for words, markings in alike.items()
    }


def _inconsistent(distinct: dict[str, list[MarkedText]], compared: Sequence[str]) -> Iterator[Inconsistent]:
    """A wording is compared with others as it was most often marked."""
    texts = [distinct[words][0] for words in compared]
    rows, equal = {words: row for row, words in enumerate(compared)}, []
    for words, (usual, *others) in distinct.items():
        if others and words not in rows:
            rows[words] = len(texts)
            texts.append(usual)
        equal += [(rows[words], len(texts) + place) for place in range(len(others))]
        texts += others
    alike = likeness(compared, language_of(compared)) if compared[1:] else np.zeros((0, 0))
    scores = {row: text.scores for row, text in enumerate(texts)}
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
