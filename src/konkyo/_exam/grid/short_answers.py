"""The questions that answer keys mark, across the whole test: what is left over, what is settled, and doubtful keys."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Reason, Result
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._core.scan import UNREAD
from konkyo._exam.audit import appellants
from konkyo._exam.grid import GridCard
from konkyo._exam.grid.screens import Confirmed, confirm_in, waiting_cards
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.ledger import criteria_of, result_of
from konkyo._exam.sample import has_keys_only
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.views import Handwriting
from konkyo._marking.doubtful_keys import FEWEST_OTHER_QUESTIONS, doubtful_keys
from konkyo._marking.results import scores_in
from konkyo.decide._keys import TermKey, judge

_MOST_ANSWERS = 60
"""A cohort's rarer answers are found on the Answers page."""


# The few answers that each key leaves to a person, which share a screen.


@dataclass(frozen=True)
class LeftOver:
    question: int
    rubric_version: int
    cards: list[GridCard]


def left_over(exam: Exam, questions: Sequence[int]) -> list[LeftOver]:
    """The waiting cards of each of these questions, which are marked in groups."""
    with exam.snapshot() as db:
        return [
            LeftOver(number, db.ledger.latest("rubric", db.question(number).name), waiting_cards(db, number))
            for number in dict.fromkeys(questions)
        ]


class ConfirmedGroup(NamedTuple):
    question: int
    rubric_version: int
    cards: Sequence[Confirmed]


def confirm_all(exam: Exam, groups: Sequence[ConfirmedGroup], marker: str, request_id: str = "") -> list[int]:
    """Save the marks of several questions, all or none. Returns each question's action."""
    with exam.writing() as db:
        return [confirm_in(db, number, cards, marker, version, "", request_id) for number, version, cards in groups]


# Each different answer, with its count and its mark.


@dataclass(frozen=True)
class CountedAnswer:
    """`students` leaves out those who have a mark of their own. `total` is null while it awaits a person."""

    id: int
    version: int
    text: str
    students: int
    scores: dict[str, float]
    total: float | None
    by_person: bool
    reasons: tuple[Reason, ...]
    handwriting: Handwriting | None = None


@dataclass(frozen=True)
class CountedQuestion:
    """Its answers are by mark, and then by how common they are. `others` counts the students whose are not listed."""

    number: int
    rubric_version: int
    answers: list[CountedAnswer]
    others: int
    takes_answers: bool
    """Its key is a list of right answers, to which one can be added."""


def _listed_key(rubric: QuestionRubric) -> TermKey | None:
    keys = [criterion.key for criterion in rubric.criteria.values()]
    return keys[0] if len(keys) == 1 and isinstance(keys[0], TermKey) else None


def _counted(db: Transaction, number: int) -> CountedQuestion:
    name, answers = db.question(number).name, []
    criteria, appealed = criteria_of(db, name), Counter(answer.card for answer in appellants(db, number))
    # The marks beneath an award, which come back if it is withdrawn.
    criteria = replace(criteria, rubric=replace(criteria.rubric, award=None))
    cards = {card.id: card for card in db.cards.graded_of(number)}
    for card in cards.values():
        if students := card.copies - appealed[card.id]:
            result = result_of(card, criteria)
            total = None if result.decision == "review" else result.total
            seen = card.id, card.version, card.text, students
            answers.append(CountedAnswer(*seen, scores_in(result), total, card.done, result.reasons))
    # Each image is an answer of its own. Of too many, those that were settled on the least sure readings are shown.
    sureness = {
        card.id: (card.done or not card.automatic, card.scan.confidence) for card in cards.values() if card.scan
    }
    answers.sort(key=lambda answer: (-answer.students, sureness.get(answer.id, ()), answer.text))
    shown = [
        replace(one, handwriting=handwriting_of(cards[one.id], criteria.rubric)) for one in answers[:_MOST_ANSWERS]
    ]
    shown.sort(key=lambda answer: (answer.total is None, -(answer.total or 0), -answer.students, answer.text))
    others = sum(answer.students for answer in answers[_MOST_ANSWERS:])
    version = db.ledger.latest("rubric", name)
    return CountedQuestion(number, version, shown, others, _listed_key(criteria.rubric) is not None)


def counted_answers(exam: Exam) -> list[CountedQuestion]:
    """Count the different answers to each question that keys mark."""
    with exam.snapshot() as db:
        keyed = [question.id for question in db.questions() if has_keys_only(db.rubric.questions[question.name])]
        return [_counted(db, number) for number in keyed]


def rubric_accepting(exam: Exam, card: int, *, alone: bool) -> Rubric:
    """The rubric in which a card's text is a right answer to its question: one more, or `alone` the only one."""
    with exam.snapshot() as db:
        answer = db.card(card)
        question, rubric = db.question(answer.question).name, db.rubric_of(answer.question)
    if (key := _listed_key(rubric)) and answer.text != UNREAD:
        ((name, criterion),) = rubric.criteria.items()
        # A choice enters the key as its symbol, however this student wrote it.
        for spelling in (*key.among, answer.text.strip()):
            new = replace(key, accept=(spelling,) if alone else tuple(dict.fromkeys((*key.accept, spelling))))
            new = replace(new, reject=tuple(term for term in key.reject if term != spelling))
            new = replace(new, partial=tuple(pair for pair in key.partial if pair[0] != spelling))
            found = judge(new, criterion.scores, answer.text)
            if found.settled and found.score == criterion.scores[-1] and not any(new.faults(criterion.scores)):
                return Rubric({question: replace(rubric, criteria={name: replace(criterion, key=new)})})
    raise InputError(tr("The key cannot take this answer as it is. Change its mark here, or correct the rubric."))


# Keys that look wrong.


@dataclass(frozen=True)
class KeyWarning:
    question: int
    text: str
    """The answer on which the strongest students agree."""
    reason: Reason


def key_warnings(exam: Exam) -> list[KeyWarning]:
    with exam.snapshot() as db:
        rubrics, numbers = db.rubric.questions, {question.name: question.id for question in db.questions()}
        if len(numbers) <= FEWEST_OTHER_QUESTIONS or not any(map(has_keys_only, rubrics.values())):
            return []
        marked: dict[int, tuple[str, tuple[str, Result]]] = {}
        for name, number in numbers.items():
            criteria = criteria_of(db, name)
            marked |= {card.id: (name, (card.text, result_of(card, criteria))) for card in db.cards.graded_of(number)}
        papers = [dict(map(marked.__getitem__, cards)) for cards in db.cards.by_student()]
    return [
        KeyWarning(numbers[name], doubt.text, Reason("key.doubtful", doubt.warning))
        for name, doubt in doubtful_keys(papers, rubrics).items()
        if doubt.text != UNREAD
    ]
