"""When an answer takes the mark that a person gave to the very same text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from konkyo._core.records import Answer, Reason

DISPUTED_TEXT = Reason(
    "disputed_text",
    "People have given the very same answer different marks.",
    "同じ解答に、人が異なる点を付けています。",
)


def _marks_that_count(answer: Answer) -> Sequence[Mapping[str, float]]:
    """A third person's mark settles what two markers disputed."""
    return [answer.scores] if answer.earlier and answer.earlier.first else [answer.scores, answer.second_scores]


def is_disputed(marked: Sequence[Answer]) -> bool:
    """Whether people differ on some criterion of one text, on one row or across rows. Its other copies then wait."""
    given = {item for answer in marked for scores in _marks_that_count(answer) for item in scores.items()}
    return len(given) > len(dict(given))
