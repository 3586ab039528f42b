"""How doubtful a person's mark is, given a model that never saw it and other marks on the same words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from konkyo._text.wording import fold

Scores = Mapping[str, float]
Chances = Mapping[float, float]
"""A model's chance of each score on one criterion."""

UNLIKELY = 0.05


def wording(text: str) -> str:
    """What makes two answers equal. Signs and decimal points stay, as they can be the whole answer."""
    return fold(text).rstrip("。. ")


def expected_score(chances: Chances) -> float:
    return sum(level * chance for level, chance in chances.items()) / sum(chances.values())


def chance_of(score: float, chances: Chances) -> float:
    """The chance of this score, or of one still further from the expected one.

    The whole tail counts, since on a long scale every single score is unlikely.

    >>> chance_of(0, {0: 0.125, 1: 0.25, 2: 0.625}), chance_of(2, {0: 0.0, 1: 0.25, 2: 0.75})
    (0.125, 1.0)
    """
    centre = expected_score(chances)
    gap = abs(score - centre) - 1e-9
    return float(sum(chance for level, chance in chances.items() if abs(level - centre) >= gap))


def differing(one: Scores, other: Scores) -> list[str]:
    """The criteria that both marked, and marked differently."""
    return [name for name, score in one.items() if other.get(name, score) != score]


def doubt_of(scores: Scores, chances: Mapping[str, Chances], against: int = 0, agreeing: int = 0) -> float:
    """From 0 to 1: how far the model and the other marks on the same words speak against a mark.

    The least likely criterion decides. Of the other marks, those `against` raise the doubt by their share. Those
    `agreeing` never lower the model's, since they may be copies of this mark.
    """
    judged = [(score, chances[name]) for name, score in scores.items() if name in chances]
    # Half of the score's own chance is taken off, or else all the likeliest marks would tie.
    chance = min((chance_of(score, table) - table.get(score, 0) / 2 for score, table in judged), default=1)
    by_others = (agreeing + 1) / (agreeing + against + 1)
    return 1 - chance * by_others**2


def usual_marks(marks: Sequence[Scores]) -> int:
    """Which of the marks on one wording stands for them all: the first of the fullest and commonest."""
    counts: dict[frozenset[tuple[str, float]], list[int]] = {}
    for place, scores in enumerate(marks):
        counts.setdefault(frozenset(scores.items()), []).append(place)
    return max(counts.values(), key=lambda places: (len(marks[places[0]]), len(places)))[0]
