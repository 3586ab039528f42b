"""Answers that differ only in outer spaces or a closing 。, which the grid shows and marks as one card.

Each text keeps a card of its own in the store. So its evidence points into what that student typed, and a rule that is
added later is applied to it, and parts it from the others.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from konkyo._app.exams.criteria import Criteria, criteria_of
from konkyo._app.exams.exam import Transaction
from konkyo._app.exams.ledger import scores_of
from konkyo._app.exams.results import person_marks
from konkyo._core.records import Span
from konkyo._core.rubric import QuestionRubric
from konkyo._text.wording import fold
from konkyo.decide._keys import judge, term_in
from konkyo.decide._rules import apply_rules

_ABOUT_PUNCTUATION = re.compile(
    r"句点|句読|文末|表記|字数|[\d一二三四五六七八九十]文?字|抜き出|ぬき出|[書か]き[抜ぬ]|マル|「。」"
    r"|punctuat|full stop|period"
)


def _bare(text: str) -> str:
    return text.strip().removesuffix("。").rstrip()


def _may_test_punctuation(rubric: QuestionRubric) -> bool:
    """Whether a person might take a point off for a 。: the rubric speaks of it, or has a criterion of deductions."""
    said = [rubric.prompt, *rubric.criteria, *(criterion.description for criterion in rubric.criteria.values())]
    deducts = any(score < 0 for criterion in rubric.criteria.values() for score in criterion.scores)
    return deducts or any(_ABOUT_PUNCTUATION.search(fold(text)) for text in said)


def _differences(card: Any, criteria: Criteria) -> Hashable:
    """All that keeps a card apart from one with the same bare text."""
    text, rubric = card["text"], criteria.rubric
    judged = [judge(each.key, each.scores, text) for each in rubric.criteria.values() if each.key]
    # A sentence may be expected to end in a 。, whatever the rubric says.
    is_short = len(judged) == len(rubric.criteria) or term_in(text) is not None
    return (
        _bare(text) if is_short and not _may_test_punctuation(rubric) else text.strip(),
        tuple((found.score, found.settled) for found in judged),
        apply_rules(rubric, text, {}).reasons,
        frozenset(scores_of(person_marks(card, criteria)).items()),
    )


def group_variants(cards: Iterable[Any], criteria: Criteria) -> list[list[Any]]:
    """Sort one question's cards into those that are shown as one. The first of each is the one to show."""
    by_text: dict[str, list[Any]] = {}
    for card in sorted(cards, key=lambda card: (len(card["text"]), card["id"])):
        by_text.setdefault(_bare(card["text"]), []).append(card)
    groups: dict[Hashable, list[Any]] = {}
    for text, alike in by_text.items():
        for card in alike:
            groups.setdefault((text, len(alike) > 1 and _differences(card, criteria)), []).append(card)
    return list(groups.values())


def hidden_variants(db: Transaction, question: int, shown: Sequence[int]) -> dict[int, list[Any]]:
    """For each of the `shown` cards, the others that it stands for. There are none outside the grid."""
    hidden: dict[int, list[Any]] = {card: [] for card in shown}
    if (row := db.question(question))["in_groups"]:
        for group in group_variants(db.cards("question = ?", question), criteria_of(db, row["name"])):
            if named := [card["id"] for card in group if card["id"] in hidden]:
                hidden[named[0]] = [card for card in group if card["id"] not in named]
    return hidden


def moved_spans(spans: Iterable[Span], text: str, variant: str) -> tuple[Span, ...]:
    """The same words in a variant of the text."""
    shift = variant.index(_bare(variant)) - text.index(_bare(text))
    moved = ((max(start + shift, 0), min(end + shift, len(variant))) for start, end in spans)
    return tuple((start, end) for start, end in moved if start < end)
