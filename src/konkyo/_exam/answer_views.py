"""What a marker may see of an answer, and of the students who wrote it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from konkyo._core.records import Decision
from konkyo._exam import ledger
from konkyo._exam.audit import is_being_audited
from konkyo._exam.hints import rubric_suggestion, similar_to
from konkyo._exam.ledger import CARDS_WITH_RESULTS, Criteria, criteria_of, person_marks, result_of
from konkyo._exam.models import showing
from konkyo._exam.store import CARD_TABLES, Exam, NotFoundError, Transaction, to_json
from konkyo._exam.views import AnswerPage, AnswerView, Copy, PersonMark, SuggestedMark, Suggestion
from konkyo._files.sheets.students import comparable
from konkyo._marking.essays import are_essays, is_trait
from konkyo.decide._rules import apply_rules

# Who wrote a card, and what each of them has.


COPIES = "SELECT answers.*, coalesce(marks, '{}') AS own FROM answers LEFT JOIN entries ON entries.id = appeal"
"""Each student's answer, with the marks that they have on appeal as `own`."""


def copy_row(db: Transaction, number: int) -> Any:
    if (row := db.one(f"{COPIES} WHERE position = ?", number)) is None:
        raise NotFoundError("answer", "答案")
    return row


def copy_of(answer: Any, card: Any, criteria: Criteria, *, is_hidden: bool = False) -> Copy:
    """`card` is a row of `CARDS_WITH_RESULTS`. A mark that is being audited is hidden."""
    result = result_of(card, criteria, answer["own"])
    is_known = result.decision == "marked" or (result.decision == "auto" and not is_hidden)
    return Copy(
        number=answer["position"],
        answer=card["id"],
        id=answer["student"],
        name=answer["name"],
        decision=result.decision,
        total=result.total if is_known else None,
        scores={name: mark.score for name, mark in result.criteria.items()} if is_known else {},
        appealed=answer["own"] != "{}",
    )


# What a marker may see of an answer.


_WITH_DECISION = {
    None: "1",
    "marked": "cards.done",
    "auto": "NOT cards.done AND cards.automatic",
    "review": "NOT cards.done AND NOT cards.automatic",
}
_APPEALED = f"(SELECT count(*) FROM {ledger.APPEALS} WHERE answers.card = cards.id AND own.done)"
_WITH_A_STUDENTS_DECISION = _WITH_DECISION | {
    "marked": f"(cards.done OR {_APPEALED})",
    "auto": f"{_WITH_DECISION['auto']} AND {_APPEALED} < copies",
}
"""A mark that was given on appeal is a person's, whoever marked the card."""
STUDENTS_LISTED = 20


def _view(db: Transaction, card: Any) -> AnswerView:
    question = db.question(card["question"])
    criteria, audited = criteria_of(db, question["name"]), is_being_audited(db, question, card["id"])
    rubric, result = criteria.rubric, result_of(card, criteria)
    (appealed,) = db.one(
        f"SELECT count(*) FROM {ledger.APPEALS} WHERE answers.card = ? AND marks != '{{}}'", card["id"]
    )
    view = AnswerView(
        id=card["id"],
        question=question["id"],
        version=card["version"],
        text=card["text"],
        copies=card["copies"],
        decision=result.decision,
        purpose="audit" if audited else "sample" if card["sampled"] else "review",
        total=None,
        marks={
            name: PersonMark(**mark | {"evidence": mark["evidence"] and list(map(tuple, mark["evidence"]))})
            for name, mark in person_marks(card, criteria).items()
        },
        suggestion=None,
        reasons=list(apply_rules(rubric, card["text"], {}).reasons),
        appealed=appealed,
    )
    if card["done"]:
        return replace(view, total=result.total, reasons=list(result.reasons))
    if audited:
        return view
    # The sample tests the model, so the model must not sway the person who marks it.
    if card["sampled"] or not result.model:
        return replace(view, suggestion=rubric_suggestion(rubric, card["text"], question["language"]))
    suggested = {
        name: SuggestedMark(mark.score, list(mark.evidence), mark.confidence, list(mark.unmet))
        for name, mark in result.criteria.items()
        if not mark.by_person
    }
    # Saving would turn these highlights into the marker's, and so into reasons on the student's feedback.
    if are_essays([card["text"]]):
        suggested |= {name: replace(mark, evidence=[]) for name, mark in suggested.items() if is_trait(rubric, name)}
    total = result.total if result.decision == "auto" else None
    return replace(view, total=total, suggestion=Suggestion(result.model, suggested), reasons=list(result.reasons))


def answer_view(db: Transaction, number: int) -> AnswerView:
    """With the answers that could be marked along with it."""
    card = db.one(f"{CARDS_WITH_RESULTS} WHERE cards.id = ?", db.card(number)["id"])
    view = _view(db, card)
    return replace(view, similar=similar_to(db, card)) if view.decision == "review" else view


def show_answer(exam: Exam, number: int) -> AnswerView:
    with showing(exam, "id = ?", number) as db:
        return answer_view(db, number)


_HAS_THE_ID = "(:key != '' AND student_key = :key)"
_IS_SOUGHT = "(:key != '' AND (student_key = :key OR instr(name_key, :key) OR answers.id = :search))"


def _with_students(db: Transaction, card: Any, sought: dict[str, str]) -> AnswerView:
    """Those who were searched for come first, and then those who have appealed."""
    view, criteria = _view(db, card), criteria_of(db, db.question(card["question"])["name"])
    order = f"ORDER BY {_HAS_THE_ID} DESC, sought DESC, own = '{{}}', position LIMIT {STUDENTS_LISTED}"
    query = f"SELECT *, {_IS_SOUGHT} AS sought FROM ({COPIES}) AS answers WHERE card = :card {order}"
    copies = [
        replace(copy_of(own, card, criteria, is_hidden=view.purpose == "audit"), sought=bool(own["sought"]))
        for own in db.run(query, {"card": card["id"], **sought})
    ]
    return replace(view, students=copies)


def _with_words(db: Transaction, question: int, key: str) -> list[int]:
    """Whatever their width, case or spacing, which SQLite cannot fold."""
    texts = "SELECT card, text FROM contents JOIN cards ON id = card WHERE question = ?"
    return [card for card, text in db.all(texts, question) if key in comparable(text)] if key else []


def list_answers(
    exam: Exam, question: int, decision: Decision | None, search: str, offset: int, limit: int, *, students: bool
) -> AnswerPage:
    """The latest marked first. `search` finds a student's whole id or part of a name, and then words in the text."""
    sought = {"search": search, "key": comparable(search)}
    by_id, by_student = (f"cards.id IN (SELECT card FROM answers WHERE {own})" for own in (_HAS_THE_ID, _IS_SOUGHT))
    decided = (_WITH_A_STUDENTS_DECISION if students else _WITH_DECISION)[decision]
    where = (
        f"WHERE cards.question = :question AND {decided} AND (:search = ''"
        f" OR cards.id IN (SELECT value FROM json_each(:with_words)) OR {by_student})"
    )
    is_shown = f"question = ? AND (? OR {_APPEALED})"
    with showing(exam, is_shown, question, decision in (None, "auto")) as db:
        values = {"question": db.question(question)["id"], "offset": offset, "limit": limit, **sought}
        values["with_words"] = to_json(_with_words(db, question, sought["key"]))
        (total,) = db.run(f"SELECT count(*) FROM {CARD_TABLES} {where}", values).fetchone()
        order = f"ORDER BY {by_id} DESC, {by_student} DESC, cards.version DESC, cards.id LIMIT :limit OFFSET :offset"
        cards = db.run(f"{CARDS_WITH_RESULTS} {where} {order}", values).fetchall()
        return AnswerPage(total, [_with_students(db, card, sought) if students else _view(db, card) for card in cards])
