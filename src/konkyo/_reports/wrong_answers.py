"""The commonest wrong answers to a question: those that fall short on a criterion, with their like."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from konkyo._files.layout.headers import tidy
from konkyo._reports.questions import Row
from konkyo._text.words import language_of
from konkyo.scorers._parts.likeness import likeness

_MOST_KINDS = 8
_MOST_CANDIDATES = 400
_LEAST_LIKENESS = 0.4
_SHORTEST_SENTENCE = 10
"""Below this, one character makes another answer: 25 and 2.5, 凝結 and 凝固."""


@dataclass(frozen=True, slots=True)
class WrongAnswer:
    """`same` holds those who wrote it, but for width, spacing and a full stop. All have the same scores."""

    same: Sequence[Row]
    alike: Sequence[Sequence[Row]]
    """Other wordings, the nearest first."""
    same_scores: int
    """How many fell short in just this way, in whatever words."""

    @property
    def students(self) -> int:
        return len(self.same) + sum(map(len, self.alike))


def _wording(row: Row) -> str:
    return tidy(row.answer.text).rstrip("。. ")


def _scores(row: Row) -> tuple[float, ...]:
    return tuple(mark.score for _, mark in sorted(row.result.criteria.items()))


def commonest(rows: Sequence[Row]) -> list[WrongAnswer]:
    """Take the wording that most students are near, set those aside, and go on. Nobody is counted twice.

    In a class most sentences are written once. So a tie goes to the scores that most students share and no kind has
    shown yet, and never by the order of the sheet, which would tell who wrote what.
    """
    by_wording: dict[tuple[str, tuple[float, ...]], list[Row]] = {}
    written = Counter(row.answer.text for row in rows)
    for row in sorted(rows, key=lambda row: (_wording(row), -written[row.answer.text], row.answer.text, _scores(row))):
        by_wording.setdefault((_wording(row), _scores(row)), []).append(row)
    groups = sorted(by_wording.values(), key=len, reverse=True)
    if not groups:
        return []
    texts = [_wording(group[0]) for group in groups]
    nearness = likeness(texts, language_of(texts), _MOST_CANDIDATES)
    leading = len(nearness)
    patterns = {scores: number for number, (_, scores) in enumerate(by_wording)}
    pattern = np.array([patterns[_scores(group[0])] for group in groups])
    is_sentence = np.array([len(text) >= _SHORTEST_SENTENCE for text in texts])
    may_join = (pattern == pattern[:leading, None]) & is_sentence & is_sentence[:leading, None]
    is_near = may_join & (nearness >= _LEAST_LIKENESS)
    np.fill_diagonal(is_near, True)
    uncounted, found = np.array(list(map(len, groups))), list[WrongAnswer]()
    with_pattern = np.bincount(pattern, weights=uncounted).astype(int)
    unshown, typical = with_pattern.copy(), (nearness * (pattern == pattern[:leading, None])) @ uncounted
    while uncounted[:leading].any() and len(found) < _MOST_KINDS:
        students = np.where(uncounted[:leading] > 0, is_near @ uncounted, 0)
        centre = int(np.lexsort((-typical, -unshown[pattern[:leading]], -students))[0])
        members = np.flatnonzero(is_near[centre] & (uncounted > 0))
        others = sorted(set(members) - {centre}, key=lambda own: (-nearness[centre, own], own))
        found.append(WrongAnswer(groups[centre], [groups[own] for own in others], int(with_pattern[pattern[centre]])))
        uncounted[members] = unshown[pattern[centre]] = 0
    return found
