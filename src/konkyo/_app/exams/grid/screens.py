"""A screen of cards, for a person to read and confirm."""

from __future__ import annotations

import math
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from konkyo._app.exams.criteria import criteria_of
from konkyo._app.exams.exam import Exam
from konkyo._app.exams.grid.grouping import KINDS, next_group
from konkyo._app.exams.grid.suggesting import suggest
from konkyo._app.exams.grid.variants import group_variants
from konkyo._app.exams.grid.views import GridCard, Screen
from konkyo._app.exams.grid.ways import in_groups
from konkyo._app.exams.grid.wording import wording_of
from konkyo._app.exams.ledger import scores_of
from konkyo._app.exams.progress import question_progress
from konkyo._app.exams.results import person_marks
from konkyo._core.rubric import QuestionRubric
from konkyo.decide._rules import apply_rules

# The room in a window of 1440 by 900, as grid.css lays it out. In a smaller one the page leaves more cards for later.
_COLUMNS = 3
_LINES = 28
_LETTERS_A_LINE = 52
_BUTTONS_A_LINE = 11
_SMALL_PRINT = 0.75
_LINES_OF_EDGES, _LINES_OF_BUTTONS = 1.2, 1.4


def _lines(text: str, letters: float = _LETTERS_A_LINE) -> int:
    widths = (sum(1 + (unicodedata.east_asian_width(c) in "WFA") for c in line) for line in text.splitlines() or [""])
    return sum(max(1, math.ceil(width / letters)) for width in widths)


def _notes(card: GridCard) -> list[str]:
    """About as cards.js words them, in small print under the answer."""
    proposals = card.suggested.values()
    unmet = [f"Goes against: {u.claim}" for own in proposals for u in own.unmet if u.contradicted_by or own.score > 0]
    rivals = ["Could be"] * any(own.rival is not None for own in proposals)
    return [*(reason.message for reason in (*card.reasons, *card.rules)), *unmet, *rivals]


def _that_fit(cards: Sequence[GridCard], rubric: QuestionRubric) -> list[GridCard]:
    """Long answers come a few at a time, but a row always does."""
    buttons = sum(len(own.scores) + 1 for own in rubric.criteria.values())
    frame, used = _LINES_OF_EDGES + _LINES_OF_BUTTONS * math.ceil(buttons / _BUTTONS_A_LINE), 0.0
    for start in range(0, len(cards), _COLUMNS):
        used += frame + max(
            _lines(card.text) + _SMALL_PRINT * sum(_lines(own, _LETTERS_A_LINE / _SMALL_PRINT) for own in _notes(card))
            for card in cards[start : start + _COLUMNS]
        )
        if start and used > _LINES:
            return list(cards[:start])
    return list(cards)


def screen_of(
    exam: Exam, number: int, later: Collection[int] = (), wanted: Sequence[int] = (), taken: Collection[int] = ()
) -> Screen:
    """The next screen, or those of `wanted` that still wait.

    Cards put off until `later` come when no others do, and those that other markers have `taken` after them.
    """
    with exam.reading() as db:
        question, progress = in_groups(db, number), question_progress(db, number)
        cards, criteria = db.cards("question = ? ORDER BY cards.id", number), criteria_of(db, question["name"])
        stored = dict(db.all("SELECT card, result FROM suggestions JOIN cards ON id = card WHERE question = ?", number))
        wording = wording_of(db, number, cards)
    groups = {group[0]["id"]: group for group in group_variants(cards, criteria)}
    suggested = {cards[each.row]["id"]: each for each in suggest(cards, stored, criteria, wording)}
    waiting = {card: suggestion for card, suggestion in suggested.items() if card in groups}
    if not waiting:
        return Screen("sure", [], progress)
    again = [waiting[card] for card in dict.fromkeys(wanted) if card in waiting]
    given = Counter(tuple(scores_of(person_marks(card, criteria)).values()) for card in cards if card["done"])
    turn = min((card in taken, card in later) for card in waiting)
    due = [own for card, own in waiting.items() if (card in taken, card in later) == turn]
    group = again or next_group(due, wording.likeness, given)
    shown = [
        GridCard(
            id=card["id"],
            version=card["version"],
            text=card["text"],
            copies=sum(each["copies"] for each in groups[card["id"]]),
            suggested=own.proposals,
            reasons=own.reasons,
            rules=() if card["blank"] else tuple(apply_rules(criteria.rubric, card["text"], {}).reasons),
            variants=tuple(each["id"] for each in groups[card["id"]][1:]),
        )
        for own in group
        for card in [cards[own.row]]
    ]
    return Screen(
        kind=max((own.kind for own in group), key=KINDS.index),
        cards=shown if again else _that_fit(shown, criteria.rubric),
        progress=progress,
    )
