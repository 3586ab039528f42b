"""Read and check what the ledger holds: criteria by name and by key, a card's result, and what may still change.

An action adds entries, and a card's latest entry is its mark. A criterion's name can change, so its marks are stored
under its key, which cannot.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from konkyo._core.messages import tr
from konkyo._core.records import Answer, Reason, Result
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.store import ConflictError, Transaction
from konkyo._exam.store.records import Card, GradedCard, Marks, Question, StateChanges, StudentAnswer
from konkyo._marking.audit import FOR_A_SECOND_PERSON
from konkyo._marking.awards import with_award
from konkyo._marking.results import Verdict, build_result

T = TypeVar("T")
_UNMARKED = Reason("unmarked", tr("Nobody has marked it yet."))
_FOR_A_PERSON = Reason("by_hand", tr("This answer is kept for a person to mark."))


@dataclass(frozen=True)
class Criteria:
    """One question's rubric, and the key of each of its criteria, by name."""

    rubric: QuestionRubric
    keys: Mapping[str, str]

    def named(self, by_key: Mapping[str, T]) -> dict[str, T]:
        return {name: by_key[key] for name, key in self.keys.items() if key in by_key}

    def keyed(self, by_name: Mapping[str, T]) -> dict[str, T]:
        return {self.keys[name]: value for name, value in by_name.items()}

    def are_all_in(self, keys: Iterable[str]) -> bool:
        return set(keys).issuperset(self.keys.values())


def criteria_of(db: Transaction, question: str) -> Criteria:
    rubric = db.rubric.questions[question]
    keys = {known.name: known.key for known in db.ledger.criterion_keys(question) if not known.retired}
    return Criteria(rubric, {name: keys.get(name, name) for name in rubric.criteria})


def under_present_names(db: Transaction, sheet: Iterable[Answer]) -> list[Answer]:
    """A sheet's answers, whose columns name criteria by key, without the marks on criteria that have been removed."""
    names = {(question, key): None if retired else name for question, key, name, retired in db.ledger.criterion_keys()}

    def named(question: str, by_key: Mapping[str, T]) -> dict[str, T]:
        return {name: value for key, value in by_key.items() if (name := names.get((question, key), key))}

    def renamed(answer: Answer) -> Answer:
        scores, second = (named(answer.question, marks) for marks in (answer.scores, answer.second_scores))
        return replace(answer, scores=scores, second_scores=second, evidence=named(answer.question, answer.evidence))

    return list(map(renamed, sheet) if names else sheet)


def scores_of(marks: Marks) -> dict[str, float]:
    return {name: mark.score for name, mark in marks.items()}


def answer_of(card: Card, question: str, criteria: Criteria) -> Answer:
    """A card as a model sees it, with the marks that people have given."""
    marks, second = criteria.named(card.marks), criteria.named(card.second)
    # A second mark is of the criterion as the sheet meant it.
    still_meant = {name for name, mark in marks.items() if mark.how == "sheet" or not card.by_hand}
    return Answer(
        id=str(card.id),
        question=question,
        text=card.text,
        scan=card.scan,
        scores=scores_of(marks),
        evidence={name: tuple(mark.evidence) for name, mark in marks.items() if mark.evidence is not None},
        second_scores={n: s for n, s in second.items() if n in still_meant and s in criteria.rubric.criteria[n].scores},
    )


def by_a_person(action: int, criteria: Criteria, marks: Marks) -> StateChanges:
    """The state that goes with a person's marks, which are by key."""
    return StateChanges(marks=marks, done=criteria.are_all_in(marks), version=action)


def appeal_version(card: Card, answer: StudentAnswer) -> int:
    """A number that rises whenever one student's mark changes, by an appeal or with the card."""
    return max(card.entry or 0, answer.appeal.entry or 0)


def require_open(question: Question) -> None:
    if question.finalised:
        raise ConflictError(
            "finalised",
            tr(
                "{name} has been finalised, so nothing was changed. Only an appeal changes a mark now.",
                name=question.name,
            ),
        )


def reopen_question(db: Transaction, question: Question, marker: str, reason: str) -> None:
    """Open a finalised question as part of a larger change."""
    db.ledger.begin("reopen", question.name, marker, reason, target=question.finalised)
    budget = db.budget_of(question)
    if db.cards.has_automatic_marks(question.id) or budget == db.budget:
        db.update_question(question.id, finalised=None, budget=budget)
    else:
        db.update_question(question.id, finalised=None, budget=None, thresholds_tried=0, allowance=0)


def require_rubric(db: Transaction, question: str, version: int | None) -> None:
    """Refuse if the rubric has changed since the page had this `rubric_version`. None does not ask."""
    if version is not None and db.ledger.latest("rubric", question) > version:
        raise ConflictError(
            "conflict",
            tr(
                "The rubric of {question} has changed since this page was opened, so nothing was saved. Look at it "
                "again.",
                question=question,
            ),
        )


def _dispute(card: Card) -> tuple[Reason, ...]:
    return (card.dispute, FOR_A_SECOND_PERSON) if card.dispute and not card.automatic else ()


def _predicted(card: Card, stored: Result, criteria: Criteria) -> Result:
    found = replace(stored, criteria=criteria.named(stored.criteria))
    if dispute := _dispute(card):
        return replace(found, decision="review", reasons=(*dispute, *found.reasons))
    if found.decision == "auto" and not card.automatic:
        return replace(found, decision="review", reasons=(_FOR_A_PERSON, *found.reasons))
    return found


def result_of(card: GradedCard, criteria: Criteria, appeal: Marks | None = None) -> Result:
    """A card's result, or with `appeal` one student's, without an id or question.

    Only the ledger makes a prediction automatic.
    """
    return with_award(_marked_result(card, criteria, appeal), criteria.rubric)


def _marked_result(card: GradedCard, criteria: Criteria, appeal: Marks | None) -> Result:
    marks = criteria.named(card.marks | (appeal or {}))
    evidence = {name: tuple(mark.evidence or ()) for name, mark in marks.items()}
    answer = Answer(text=card.text, question="", scores=scores_of(marks), evidence=evidence, scan=card.scan)
    if marks.keys() == criteria.keys.keys():
        return build_result(answer, criteria.rubric)
    if card.result is None:
        return build_result(answer, criteria.rubric, Verdict({}, 0.0, _dispute(card) or (_UNMARKED,), automatic=False))
    predicted = _predicted(card, card.result, criteria)
    if not appeal:
        return predicted
    reasons = tuple(reason for reason in predicted.reasons if not reason.code.startswith("rule."))
    verdict = Verdict(predicted.criteria, predicted.confidence, reasons, predicted.decision == "auto")
    return build_result(answer, criteria.rubric, verdict, predicted.model)
