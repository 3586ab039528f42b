"""Which of the waiting cards share the next screen, and in what order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TypeVar

from konkyo._app.exams.grid.suggesting import Suggested
from konkyo._app.exams.grid.views import Kind
from konkyo._text.batch import Array

MOST_CARDS = 12
KINDS: tuple[Kind, ...] = ("sure", "alike", "doubtful", "reversed")
"""Sure answers come first: they cost little, and what they teach settles some of the doubtful ones."""
_K = TypeVar("_K", bound=Hashable)


def _sorted_by(key: Callable[[Suggested], _K], cards: Sequence[Suggested]) -> dict[_K, list[Suggested]]:
    groups: dict[_K, list[Suggested]] = {}
    for card in cards:
        groups.setdefault(key(card), []).append(card)
    return groups


def _of_one_kind(waiting: Sequence[Suggested]) -> list[Suggested]:
    """A kind with too few for a screen waits, since more may join it."""
    kinds = _sorted_by(lambda card: card.kind, waiting)
    present = [kinds[kind] for kind in KINDS if kind in kinds]
    return next((own for own in present if len(own) >= MOST_CARDS), present[0])


def _near(seed: Suggested, cards: Sequence[Suggested], likeness: Array) -> list[Suggested]:
    return sorted(cards, key=lambda card: -(card.confidence + likeness[seed.row, card.row]))


def _chained(cards: Sequence[Suggested], likeness: Array) -> list[Suggested]:
    """Each follows the one that it is most like, so that the eye need only find the difference."""
    chain, rest = [cards[0]], list(cards[1:])
    while rest:
        chain.append(max(rest, key=lambda card: likeness[chain[-1].row, card.row]))
        rest.remove(chain[-1])
    return chain


def next_group(
    waiting: Sequence[Suggested], likeness: Array, given: Mapping[tuple[float, ...], int]
) -> list[Suggested]:
    """Cards of one kind, with the same suggested scores if enough have them.

    `given` counts the marked cards by their scores. The scores given least so far go first, so that the model soon
    has examples of each.
    """
    groups, counts = _sorted_by(lambda card: card.scores, _of_one_kind(waiting)), Counter(given)
    order = sorted(groups, key=lambda scores: (-min(len(groups[scores]), MOST_CARDS), counts[scores], -sum(scores)))
    first = order[0]
    chosen: list[list[Suggested]] = []
    for scores in sorted(order, key=lambda scores: sum(abs(a - b) for a, b in zip(scores, first, strict=False))):
        if room := MOST_CARDS - sum(map(len, chosen)):
            seed = max(groups[scores], key=lambda card: card.confidence)
            chosen.append(_chained(_near(seed, groups[scores], likeness)[:room], likeness))
    chosen.sort(key=lambda group: (sum(group[0].scores), group[0].scores), reverse=True)
    return [card for group in chosen for card in group]
