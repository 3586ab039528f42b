"""An appeal changes one student's mark. It teaches no model, and stands whatever later happens to the card."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from konkyo._app.exams import ledger
from konkyo._app.exams.audit import is_being_audited
from konkyo._app.exams.automatic import showing
from konkyo._app.exams.criteria import criteria_of
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction, to_json
from konkyo._app.exams.history import changes_for
from konkyo._app.exams.marking import Evidence, new_marks
from konkyo._app.exams.results import CARDS_WITH_RESULTS, person_marks, result_of
from konkyo._app.exams.students import COPIES, copy_of, copy_row
from konkyo._app.exams.views import CopyView

MOST_WITH_THE_SAME_TEXT = 200
_SAME_TEXT = (
    "cards.id IN (SELECT twin.id FROM answers JOIN cards AS own ON own.id = answers.card"
    " JOIN contents AS said ON said.card = own.id JOIN cards AS twin ON twin.question = own.question"
    " JOIN contents AS same ON same.card = twin.id AND same.text = said.text WHERE position = ?)"
)


def _version(card: Any, answer: Any) -> int:
    return max(int(card["entry"]), answer["appeal"] or 0)


def copy_view(exam: Exam, number: int) -> CopyView:
    """With the students who wrote the same text, so that a person can look at them too."""
    with exam.reading() as db:
        twins = to_json([card for (card,) in db.all(f"SELECT id FROM cards WHERE {_SAME_TEXT}", number)])
    among = "IN (SELECT value FROM json_each(?))"
    with showing(exam, f"id {among}", twins) as db:
        answer = copy_row(db, number)
        cards = {card["id"]: card for card in db.all(f"{CARDS_WITH_RESULTS} WHERE cards.id {among}", twins)}
        card = cards[answer["card"]]
        question = db.question(card["question"])
        criteria = criteria_of(db, question["name"])
        hidden = {key for key, own in cards.items() if not own["done"] and is_being_audited(db, question, key)}
        others = db.all(f"{COPIES} WHERE answers.card {among} AND position != ? ORDER BY position", twins, number)
        copy, *same_text = (
            copy_of(own, cards[own["card"]], criteria, is_hidden=own["card"] in hidden)
            for own in (answer, *others[:MOST_WITH_THE_SAME_TEXT])
        )
        result = result_of(card, criteria, answer["own"])
        by_person = ledger.scores_of(person_marks(card, criteria, answer["own"]))
        return CopyView(
            copy=copy,
            question=question["id"],
            version=_version(card, answer),
            text=card["text"],
            given={name: by_person.get(name, score) for name, score in copy.scores.items()},
            evidence={name: list(result.criteria[name].evidence) for name in copy.scores},
            rules=[reason for reason in result.reasons if copy.scores and reason.code.startswith("rule.")],
            history=[] if card["id"] in hidden else changes_for(db, question, answer),
            same_text=same_text,
            same_text_count=len(others),
        )


def _require_a_mark(db: Transaction, question: Any, card: Any) -> None:
    if not card["done"] and (not card["automatic"] or is_being_audited(db, question, card["id"])):
        raise ConflictError(
            "not_ready",
            "This answer has no mark to appeal against yet, or is being audited. Mark it first.",
            "この答案は未採点か、抜き取り検査中です。先に採点してください。",
        )


def appeal(
    exam: Exam,
    number: int,
    version: int,
    marker: str,
    scores: Mapping[str, float],
    evidence: Evidence | None = None,
    *,
    reason: str = "",
    rubric_version: int | None = None,
) -> int:
    """Give one student these marks, finalised or not. Returns the action."""
    with exam.writing() as db:
        answer = copy_row(db, number)
        card = db.card(answer["card"])
        question = db.question(card["question"])
        ledger.require_rubric(db, question["name"], rubric_version)
        if version != _version(card, answer):
            raise ConflictError(
                "conflict",
                "This student's mark has changed since you saw it, so nothing was saved. Look at it again.",
                "この生徒の点は、表示した後に変更されました。今回の操作は保存していません。もう一度確認してください。",
            )
        _require_a_mark(db, question, card)
        criteria = criteria_of(db, question["name"])
        marks = new_marks(card, criteria, answer["own"], scores, evidence or {}, marker, "appeal")
        action = ledger.begin(db, "appeal", question["name"], marker, reason)
        ledger.enter_appeal(db, action, answer, **ledger.by_a_person(action, criteria, marks))
        return action
