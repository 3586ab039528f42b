"""The marked class as a whole: like answers that got different scores, and all the answers of one kind."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from konkyo._core.messages import tr
from konkyo._core.records import Span
from konkyo._core.rubric import Claim, Criterion, QuestionRubric
from konkyo._core.scan import UNREAD
from konkyo._exam.grid import Appealed, Kindred, LastLook, MarkedCard, Mismatch, Proposal, Writer
from konkyo._exam.grid.screens import agreed_grounds
from konkyo._exam.grid.suggestions import Wording, wording_of
from konkyo._exam.handwriting import handwriting_of
from konkyo._exam.ledger import criteria_of, result_of, scores_of
from konkyo._exam.progress import question_progress
from konkyo._exam.settings import in_groups
from konkyo._exam.similar_answers import differences, group_variants, hidden_variants
from konkyo._exam.store import Exam, NotFoundError, Transaction
from konkyo._exam.store.records import StudentAnswer
from konkyo._marking.second_markers import marked_otherwise
from konkyo._text.wording import find_words
from konkyo.decide._reversals import Reversals
from konkyo.decide._rules import apply_rules

_ALIKE = 0.45
_MOST_MISMATCHES = 12
_MOST_ALIKE = 12


def _appellants(db: Transaction, number: int) -> list[StudentAnswer]:
    return [answer for answer in db.copies.of_question(number) if answer.appeal.marks]


def _marked(db: Transaction, number: int) -> tuple[dict[int, MarkedCard], Wording]:
    """The marked cards, by their rows in the wording. One whose writers have all appealed holds nobody's mark."""
    criteria = criteria_of(db, in_groups(db, number).name)
    cards, agreed, marked = db.cards.graded_of(number), agreed_grounds(db, number), {}
    appealed = Counter(answer.card for answer in _appellants(db, number))
    groups = {group[0].id: group for group in group_variants(cards, criteria)}
    for row, card in enumerate(cards):
        group = groups.get(card.id, [])
        copies, appeals = sum(each.copies for each in group), sum(appealed[each.id] for each in group)
        if (card.done or card.automatic) and appeals < copies:
            marks = criteria.named(card.marks) if card.done else result_of(card, criteria).criteria
            evidence = {
                name: tuple(mark.evidence or agreed.get((card.id, name, mark.score), Proposal(0)).evidence)
                for name, mark in marks.items()
            }
            scores = {name: mark.score for name, mark in marks.items()}
            ruling = apply_rules(criteria.rubric, card.text, scores, card.scan)
            seen = card.id, card.version, card.text, copies
            variants = tuple(each.id for each in group[1:])
            handwriting = handwriting_of(card, criteria.rubric)
            marked[row] = MarkedCard(
                *seen, scores, ruling.total, evidence, ruling.reasons, appeals, variants, handwriting
            )
    return marked, wording_of(db, number, cards)


def _appeals(db: Transaction, number: int) -> Iterator[Appealed]:
    criteria = criteria_of(db, db.question(number).name)
    for answer in _appellants(db, number):
        card = db.card(answer.card)
        if (scores := scores_of(criteria.named(card.marks | answer.appeal.marks))).keys() == criteria.keys.keys():
            ruling = apply_rules(criteria.rubric, card.text, scores, card.scan)
            student = answer.position, answer.student, answer.name
            yield Appealed(
                *student, card.text, scores, ruling.total, ruling.reasons, handwriting_of(card, criteria.rubric)
            )


def _mismatches(marked: Mapping[int, MarkedCard], wording: Wording) -> list[Mismatch]:
    """Like answers with different scores, the most alike first."""
    scores, found = {row: card.scores for row, card in marked.items() if card.text != UNREAD}, []
    for first, second, _, _ in islice(marked_otherwise(scores, wording.likeness), _MOST_MISMATCHES):
        one, other = sorted((marked[first], marked[second]), key=lambda card: -sum(card.scores.values()))
        apart = differences(other.text, one.text), differences(one.text, other.text)
        found.append(Mismatch((one.id, other.id), apart))
    return found


def last_look(exam: Exam, number: int) -> LastLook:
    """All the marked answers, sorted by total, then by scores, and then by how common they are."""
    with exam.snapshot() as db:
        (marked, wording), progress = _marked(db, number), question_progress(db, number)
        appeals = list(_appeals(db, number))
    cards = sorted(marked.values(), key=lambda card: (card.total, tuple(card.scores.values()), card.copies, card.text))
    return LastLook(cards[::-1], appeals, _mismatches(marked, wording), progress)


def _with_students(db: Transaction, number: int, found: Sequence[tuple[MarkedCard, list[Span], bool]]) -> list[Kindred]:
    def writers(card: int) -> list[Writer]:
        answers = db.copies.of_cards([card, *(variant.id for variant in hidden[card])])
        return [Writer(answer.id, answer.name, bool(answer.appeal.marks)) for answer in answers]

    hidden = hidden_variants(db, number, [card.id for card, _, _ in found])
    return [Kindred(card, spans, is_certain, writers(card.id)) for card, spans, is_certain in found]


def answers_with(exam: Exam, number: int, words: str) -> list[Kindred]:
    """The marked answers that hold the words, however they are inflected. Those that deny them come last."""
    with exam.snapshot() as db:
        marked, wording = _marked(db, number)
        sought = QuestionRubric(criteria={"sought": Criterion(claims=(Claim(words),))})
        denials = Reversals.fit(sought, {"sought": (0, 1)}, wording.language)
        found = [
            (card, [place.span], not (place.denied or denials.find(card.text, "sought")))
            for card in marked.values()
            if (place := find_words(card.text, words))
        ]
        return _with_students(db, number, sorted(found, key=lambda match: not match[2]))


def answers_like(exam: Exam, number: int, example: int) -> list[Kindred]:
    """The example, and then the marked answers that are most like it."""
    with exam.snapshot() as db:
        marked, wording = _marked(db, number)
        if (row := next((row for row, card in marked.items() if card.id == example), None)) is None:
            raise NotFoundError(tr("marked answer §missing"))
        likeness, text = wording.likeness[row], marked[row].text
        near = sorted(
            (other for other in marked if other != row and likeness[other] >= _ALIKE and text != UNREAD),
            key=lambda other: -likeness[other],
        )
        others = [(marked[other], differences(text, marked[other].text), False) for other in near[:_MOST_ALIKE]]
        return _with_students(db, number, [(marked[row], [], True), *others])
