"""Build what a marker may see of an answer, and of the students who wrote it."""

from __future__ import annotations

from dataclasses import replace

from konkyo._core.records import Decision
from konkyo._exam.audit import is_being_audited
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.hints import rubric_suggestion
from konkyo._exam.history import changes_for
from konkyo._exam.ledger import Criteria, appeal_version, criteria_of, result_of, scores_of
from konkyo._exam.similar_answers import similar_to
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.store.records import GradedCard, StudentAnswer
from konkyo._exam.views import AnswerPage, AnswerView, Copy, CopyView, SuggestedMark, Suggestion
from konkyo._marking.essays import are_essays, is_trait
from konkyo.decide._rules import apply_rules

_STUDENTS_LISTED = 20
_MOST_WITH_THE_SAME_TEXT = 200


def _is_hidden(db: Transaction, card: GradedCard) -> bool:
    """While an audit is under way every automatic mark is hidden, since a like answer's would give a drawn one away."""
    question = db.question(card.question)
    is_automatic = card.automatic and not card.blank and db.audits.is_unfinished(question.audit)
    return not card.done and (is_automatic or is_being_audited(db, question, card.id))


def _view(db: Transaction, card: GradedCard) -> AnswerView:
    question = db.question(card.question)
    criteria, audited = criteria_of(db, question.name), is_being_audited(db, question, card.id)
    rubric, result = criteria.rubric, result_of(card, criteria)
    view = AnswerView(
        id=card.id,
        question=question.id,
        version=card.version,
        text=card.text,
        copies=card.copies,
        decision=result.decision,
        purpose="audit" if audited else "sample" if card.sampled else "review",
        total=None,
        marks=criteria.named(card.marks),
        suggestion=None,
        reasons=list(apply_rules(rubric, card.text, {}, card.scan).reasons),
        appealed=db.copies.count_appeals(card.id),
        handwriting=handwriting_of(card, rubric),
    )
    if card.done:
        return replace(view, total=result.total, reasons=list(result.reasons))
    if _is_hidden(db, card) or card.is_by_eye:
        return view
    # The sample tests the model, so the model must not sway the person who marks it.
    if card.sampled or not result.model:
        return replace(view, suggestion=rubric_suggestion(rubric, card.text, question.language))
    suggested = {
        name: SuggestedMark(mark.score, list(mark.evidence), mark.confidence, list(mark.unmet))
        for name, mark in result.criteria.items()
        if not mark.by_person
    }
    # Saving would turn these highlights into the marker's, and so into reasons on the student's feedback.
    if are_essays([card.text]):
        suggested |= {name: replace(mark, evidence=[]) for name, mark in suggested.items() if is_trait(rubric, name)}
    total = result.total if result.decision == "auto" else None
    return replace(view, total=total, suggestion=Suggestion(result.model, suggested), reasons=list(result.reasons))


def answer_view(db: Transaction, number: int) -> AnswerView:
    """One answer, with those that could be marked along with it."""
    (card,) = db.cards.graded([db.card(number).id])
    view = _view(db, card)
    return replace(view, similar=similar_to(db, card)) if view.decision == "review" else view


def show_answer(exam: Exam, number: int) -> AnswerView:
    with exam.showing([number]) as db:
        return answer_view(db, number)


def _copy_of(answer: StudentAnswer, card: GradedCard, criteria: Criteria, *, is_hidden: bool) -> Copy:
    """One student's mark. An automatic one `is_hidden` while it is being audited."""
    result = result_of(card, criteria, answer.appeal.marks)
    is_known = result.decision == "marked" or (result.decision == "auto" and not is_hidden)
    return Copy(
        number=answer.position,
        answer=card.id,
        id=answer.student,
        name=answer.name,
        decision=result.decision,
        total=result.total if is_known else None,
        scores={name: mark.score for name, mark in result.criteria.items()} if is_known else {},
        appealed=bool(answer.appeal.marks),
    )


def _with_students(db: Transaction, card: GradedCard, search: str) -> AnswerView:
    view, criteria = _view(db, card), criteria_of(db, db.question(card.question).name)
    students = [
        replace(_copy_of(answer, card, criteria, is_hidden=_is_hidden(db, card)), sought=is_sought)
        for answer, is_sought in db.copies.first_of(card.id, search, _STUDENTS_LISTED)
    ]
    return replace(view, students=students)


def list_answers(
    exam: Exam, question: int, decision: Decision | None, search: str, offset: int, limit: int, *, students: bool
) -> AnswerPage:
    """A page of answers, the latest marked first. `search` finds a whole id or part of a name, and then words."""
    # A list of people's marks shows an automatic one only beside an appeal against it.
    with exam.showing(question=question, only_appealed=decision not in (None, "auto")) as db:
        total, cards = db.cards.search(db.question(question).id, decision, search, offset, limit, by_student=students)
        return AnswerPage(total, [_with_students(db, card, search) if students else _view(db, card) for card in cards])


def copy_view(exam: Exam, position: int) -> CopyView:
    """One student's answer, with the others who wrote the same text, so that a person can look at them too."""
    with exam.snapshot() as db:
        twins = db.cards.with_the_text_of(db.card(db.copy(position).card))
    with exam.showing(twins) as db:
        answer, cards = db.copy(position), {card.id: card for card in db.cards.graded(twins)}
        card = cards[answer.card]
        question = db.question(card.question)
        criteria = criteria_of(db, question.name)
        hidden = {twin.id for twin in cards.values() if _is_hidden(db, twin)}
        others = [other for other in db.copies.of_cards(twins) if other.position != position]
        copy, *same_text = (
            _copy_of(listed, cards[listed.card], criteria, is_hidden=listed.card in hidden)
            for listed in (answer, *others[:_MOST_WITH_THE_SAME_TEXT])
        )
        result = result_of(card, criteria, answer.appeal.marks)
        by_person = scores_of(criteria.named(card.marks | answer.appeal.marks))
        return CopyView(
            copy=copy,
            question=question.id,
            version=appeal_version(card, answer),
            text=card.text,
            given={name: by_person.get(name, score) for name, score in copy.scores.items()},
            evidence={name: list(result.criteria[name].evidence) for name in copy.scores},
            rules=[reason for reason in result.reasons if copy.scores and reason.code.startswith("rule.")],
            history=[] if card.id in hidden else changes_for(db, question, answer),
            same_text=same_text,
            same_text_count=len(others),
            handwriting=handwriting_of(card, criteria.rubric),
        )
