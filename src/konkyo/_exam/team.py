"""A team of markers: everybody's marks, how doubtful each is, and how each person marks.

The judge is the lightest model, which takes seconds. It gives no mark, and the exam's own model is left alone.
"""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from konkyo._core.records import Answer, Mark, Reason
from konkyo._core.rubric import Rubric
from konkyo._exam.audit import is_being_audited
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.ledger import answer_of, criteria_of, scores_of
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.store.markers import GivenMark
from konkyo._exam.store.records import Card, Question
from konkyo._exam.views import Handwriting
from konkyo._exam.withdrawing import authors_of
from konkyo._grading.checking import judge_marks
from konkyo._grading.learning import learn
from konkyo._grading.question import QuestionModel
from konkyo._marking.doubts import UNLIKELY, Chances, Scores, doubt_of
from konkyo._marking.markers import MarkerFigures, PersonsMark, figures_of_markers, findings_on
from konkyo._marking.second_markers import Standing, standing_of
from konkyo.scorers._base import Settings
from konkyo.scorers._registry import LIGHTEST_MODEL

_MOST_LISTED = 30
_MAY_GROW = 0.1
"""A queue judges again once this share of the marks is new."""

Opinions = Mapping[int, Mapping[str, Mark]]
"""By card and criterion, what a model gave a marked answer when it was left out."""


class _Judged(NamedTuple):
    basis: tuple[int, int]
    """The latest change of rubric, and the latest withdrawal."""
    saves: int
    opinions: Opinions


_judged: WeakKeyDictionary[Exam, dict[int, _Judged]] = WeakKeyDictionary()
_judging = threading.Lock()


class QuestionMarks:
    """One question's marked cards, and every person's marks on them under the present criteria."""

    def __init__(self, db: Transaction, question: Question) -> None:
        self.db, self.question, self.criteria = db, question, criteria_of(db, question.name)
        changes = db.ledger.rubric_changes_since(0)
        redefined = (one.id for one in changes if one.question in (None, question.name) and one.detail["redefines"])
        self._since = max(redefined, default=0)

    @cached_property
    def cards(self) -> dict[int, Card]:
        """Blanks say nothing of a marker, and an audit must stay blind."""
        db, question = self.db, self.question
        marked = (card for card in db.cards.of(question.id) if card.done and not card.blank)
        return {card.id: card for card in marked if not is_being_audited(db, question, card.id)}

    @cached_property
    def second(self) -> list[GivenMark]:
        return self.db.markers.second_marks(self.question.name, self._since)

    @cached_property
    def by_card(self) -> dict[int, list[GivenMark]]:
        """Each person's latest mark, in order. One that a colleague has since corrected is still its marker's."""
        db, given = self.db, self.db.markers.marks(self.question.id, self._since)
        withdrawn = {
            (one.detail["marker"], card): one.action for one in db.markers.withdrawals() for card in one.detail["cards"]
        }
        found: dict[int, dict[str, GivenMark]] = {card: {} for card in self.cards}
        for mark in given:
            if mark.card in found and mark.action > withdrawn.get((mark.marker, mark.card), 0):
                found[mark.card][mark.marker] = mark
        for card in self.cards.values():
            if not found[card.id]:
                author = next(iter(authors_of(db, card).values()))
                found[card.id][author] = GivenMark(card.version, author, card.id, scores_of(card.marks))
            if second := answer_of(card, "", self.criteria).second_scores:
                found[card.id][""] = GivenMark(0, "", card.id, self.criteria.keyed(second), "blind")
        for mark in self.second:
            # A deciding mark is given with the others in view, so it says nothing of its marker.
            if mark.card in found and mark.purpose != "deciding":
                found[mark.card].setdefault(mark.marker, mark)
        return {card: list(marks.values()) for card, marks in found.items()}

    @cached_property
    def standings(self) -> dict[int, Standing]:
        decided = {mark.card: mark.action for mark in self.second if mark.purpose == "deciding"}

        def standing(card: Card) -> Standing:
            blind = [mark for mark in self.by_card[card.id] if mark.purpose == "blind"]
            looked = max(card.version * bool(blind), decided.get(card.id, 0))
            is_decided = looked > max((mark.action for mark in blind), default=0)
            return standing_of(scores_of(card.marks), [mark.scores for mark in blind], is_decided=is_decided)

        return {number: standing(card) for number, card in self.cards.items()}

    def opinions(self, exam: Exam, *, may_lag: bool = False) -> Opinions:
        db, question, rubric = self.db, self.question, self.criteria.rubric
        basis = db.ledger.latest("rubric", question.name), db.ledger.latest("unmark")

        def learned(taught: list[Answer]) -> dict[str, QuestionModel]:
            return learn(taught, model=LIGHTEST_MODEL, rubric=Rubric({question.name: rubric}), settings=Settings())

        with _judging:
            known = _judged.setdefault(exam, {}).get(question.id)
            lag = _MAY_GROW * len(known.opinions) if known and may_lag else 0
            if known is None or known.basis != basis or abs(question.saves - known.saves) > lag:
                answers = [answer_of(card, question.name, self.criteria) for card in self.cards.values()]
                judged, _ = judge_marks([] if rubric.marks_only else answers, learned)
                known = _Judged(basis, question.saves, {int(one.answer.id): one.opinion for one in judged})
                _judged[exam][question.id] = known
            return known.opinions

    def doubts(self, opinions: Opinions) -> dict[int, float]:
        """Of the cards that have had no second look, the most doubtful first."""
        alone = (card for card in self.cards.values() if self.standings[card.id] == "alone")
        doubts = {card.id: doubt_of(self.named(scores_of(card.marks)), _chances(opinions, card.id)) for card in alone}
        return dict(sorted(doubts.items(), key=lambda item: -item[1]))

    def named(self, scores: Scores) -> dict[str, float]:
        return self.criteria.named(scores)


def _chances(opinions: Opinions, card: int) -> dict[str, Chances]:
    return {name: mark.probabilities for name, mark in opinions.get(card, {}).items()}


def markers_in(exam: Exam, questions: Sequence[QuestionMarks]) -> list[MarkerFigures]:
    """With nobody to compare a lone marker with, no model is learned."""
    given = [(mark, one) for one in questions for marks in one.by_card.values() for mark in marks]
    is_team = len({mark.marker for mark, _ in given}) > 1
    opinions = {one.question.id: one.opinions(exam) if is_team else {} for one in questions}
    # The sheet's second marks have no action, and follow its first.
    given.sort(key=lambda pair: pair[0].action or float("inf"))
    return figures_of_markers(
        [
            PersonsMark(mark.marker, one.question.name, mark.card, one.named(mark.scores), chances)
            for mark, one in given
            for chances in [_chances(opinions[one.question.id], mark.card)]
        ]
    )


@dataclass(frozen=True)
class ShownMark:
    marker: str
    scores: dict[str, float]


@dataclass(frozen=True)
class QueriedAnswer:
    """A marked answer. The first of `marks` counts, and `model` comes from one that did not learn from it."""

    id: int
    version: int
    text: str
    handwriting: Handwriting | None
    marks: list[ShownMark]
    model: dict[str, float]


@dataclass(frozen=True)
class SecondLook:
    """One question's marked answers, with identical ones taken once. The lists are cut short; the counts are not."""

    marked: int
    twice: int
    agreed: int
    slipping: bool
    doubtful_count: int
    doubtful: list[QueriedAnswer]
    disputed_count: int
    disputed: list[QueriedAnswer]


@dataclass(frozen=True)
class Team:
    markers: list[MarkerFigures]
    findings: list[Reason]


def team_view(exam: Exam) -> Team:
    with exam.snapshot() as db:
        markers = markers_in(exam, [QuestionMarks(db, question) for question in db.questions()])
    return Team(markers, [Reason("marker", finding) for finding in findings_on(markers)])


def second_look(exam: Exam, number: int) -> SecondLook:
    with exam.snapshot() as db:
        marks = QuestionMarks(db, db.question(number))
        opinions, standings = marks.opinions(exam), list(marks.standings.values())

        def queried(card: Card) -> QueriedAnswer:
            counting = ShownMark(
                ", ".join(dict.fromkeys(authors_of(db, card).values())), marks.named(scores_of(card.marks))
            )
            second = [
                ShownMark(m.marker, marks.named(m.scores)) for m in marks.by_card[card.id] if m.purpose == "blind"
            ]
            model = {name: mark.score for name, mark in opinions.get(card.id, {}).items()}
            writing = handwriting_of(card, marks.criteria.rubric)
            return QueriedAnswer(card.id, card.version, card.text, writing, [counting, *second], model)

        doubtful = [marks.cards[card] for card, doubt in marks.doubts(opinions).items() if doubt >= 1 - UNLIKELY]
        disputed = [marks.cards[card] for card, standing in marks.standings.items() if standing == "disputed"]
        return SecondLook(
            marked=len(standings),
            twice=len(standings) - standings.count("alone"),
            agreed=standings.count("agreed"),
            slipping=bool(db.markers.slipping_since(marks.question.name)),
            doubtful_count=len(doubtful),
            doubtful=list(map(queried, doubtful[:_MOST_LISTED])),
            disputed_count=len(disputed),
            disputed=list(map(queried, disputed[:_MOST_LISTED])),
        )
