"""Save a person's marks on cards, or on one student's appeal. Each save is one action, stored whole or not at all."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Unpack

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Span
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.audit import is_being_audited, record_check, require_a_second_person
from konkyo._exam.ledger import (
    Criteria,
    appeal_version,
    by_a_person,
    criteria_of,
    require_open,
    require_rubric,
    scores_of,
)
from konkyo._exam.store import ConflictError, Exam, Transaction, now
from konkyo._exam.store.records import Card, Marks, Question, StateChanges
from konkyo._exam.views import How, PersonMark
from konkyo._grading.scales import check_answer
from konkyo._text.words import join_spans

Evidence = Mapping[str, list[Span]]


class Seen(NamedTuple):
    """A card, and the version of it that the marker was looking at."""

    id: int
    version: int


class Marked(NamedTuple):
    """One card of a group, with its scores."""

    seen: Seen
    scores: Mapping[str, float]
    evidence: Evidence


def change_card(db: Transaction, action: int, card: Card, **changes: Unpack[StateChanges]) -> None:
    """Enter a person's change, and let the audit and the training know of it."""
    question = db.question(card.question)
    db.ledger.enter(action, card, **changes)
    record_check(db, question, card.id)
    is_sample_rescored = card.sampled > 0 and scores_of(card.marks) != scores_of(changes["marks"])
    db.update_question(question.id, saves=question.saves + 1, sample_saves=question.sample_saves + is_sample_rescored)


def _changed_meanwhile(cards: Sequence[Card]) -> ConflictError:
    numbers = ", ".join(str(card.id) for card in cards[:20])
    by_card = (", ".join(dict.fromkeys(mark.marker for mark in card.marks.values())) for card in cards)
    markers = ", ".join(dict.fromkeys(filter(None, by_card)))
    by = tr(" by {markers} §changed", markers=markers) if markers else ""
    if len(cards) == 1:
        message = tr(
            "Answer {numbers} has been changed{by} since you saw it, so nothing was saved. Look at it again.",
            numbers=numbers,
            by=by,
        )
    else:
        message = tr(
            "Answers {numbers} have been changed{by} since you saw them, so nothing was saved. Look at them again.",
            numbers=numbers,
            by=by,
        )
    return ConflictError("conflict", message)


def unchanged_cards(db: Transaction, seen: Sequence[Seen]) -> list[Card]:
    """Fetch the cards, and refuse if a person has changed any since it was seen."""
    cards = [db.card(number) for number, _ in seen]
    if changed := [card for card, (_, version) in zip(cards, seen, strict=True) if card.version != version]:
        raise _changed_meanwhile(changed)
    return cards


def check_scores(card: Card, rubric: QuestionRubric, scores: Mapping[str, float], evidence: Evidence) -> None:
    if scores.keys() != rubric.criteria.keys() or not evidence.keys() <= scores.keys():
        raise InputError(
            tr(
                "answer {id}: give a score for each of {names}, and for nothing else. The rubric may have changed; "
                "load the answer again.",
                id=card.id,
                names=", ".join(rubric.criteria),
            )
        )
    quoted = {name: tuple(spans) for name, spans in evidence.items()}
    answer = Answer(text=card.text, scores=scores, evidence=quoted, origin=f"answer {card.id}", scan=card.scan)
    check_answer(answer, rubric)


def _new_marks(
    card: Card,
    criteria: Criteria,
    earlier: Marks,
    scores: Mapping[str, float],
    evidence: Evidence,
    marker: str,
    how: How,
) -> Marks:
    """Check scores and make marks of them, by key. One that is as in `earlier` stays the mark of whoever gave it."""
    check_scores(card, criteria.rubric, scores, evidence)
    marks, at = {}, now()
    for name, score in scores.items():
        key, spans = criteria.keys[name], evidence.get(name)
        if spans is not None:
            spans = list(join_spans(card.text, ((start, end) for start, end in spans if start < end)))
        is_kept = key in earlier and (earlier[key].score, earlier[key].evidence) == (score, spans)
        marks[key] = earlier[key] if is_kept else PersonMark(score, spans, marker, how, at)
    return marks


def _quoted_in(other: str, text: str, marks: Marks) -> Evidence:
    """Find each mark's evidence in a similar text. A mark keeps none unless all of its words are there."""
    evidence = {}
    for name, mark in marks.items():
        found = [(other.find(text[start:end]), end - start) for start, end in mark.evidence or ()]
        if mark.evidence is not None and all(start >= 0 for start, _ in found):
            evidence[name] = [(start, start + length) for start, length in found]
    return evidence


def left_to_others(db: Transaction, marker: str) -> set[int]:
    """The cards whose marks by this marker were withdrawn. Whoever withdrew their own work may mark it again."""
    return db.markers.withdrawn_from(marker, by_others=True)


def _to_mark(
    db: Transaction, seen: Sequence[Seen], marker: str, rubric_version: int | None
) -> tuple[Question, list[Card]]:
    """The question and the cards, if the page that showed them is still up to date."""
    question = db.question(db.card(seen[0].id).question)
    require_open(question)
    require_rubric(db, question.name, rubric_version)
    cards = unchanged_cards(db, seen)
    if len({card.id for card in cards}) < len(cards) or any(card.question != question.id for card in cards):
        raise InputError(tr("Answers that are saved together must answer one question, and each be given once."))
    for_others = left_to_others(db, marker)
    for card in cards:
        require_a_second_person(db, card, marker)
        if card.id in for_others:
            raise ConflictError(
                "conflict",
                tr(
                    "Your mark on answer {id} was withdrawn, so another marker must mark it. Nothing was saved.",
                    id=card.id,
                ),
            )
    return question, cards


def _begin(db: Transaction, question: Question, marker: str, reason: str, request_id: str) -> int:
    detail = {"request_id": request_id} if request_id else None
    return db.ledger.begin("mark", question.name, marker, reason, detail=detail)


def saved_by(db: Transaction, seen: Seen, request_id: str) -> int | None:
    """Find the action by which this very request has marked a card already, as when its reply was lost."""
    action = db.ledger.action(db.card(seen.id).version) if request_id else None
    return action.id if action and action.id != seen.version and action.detail.get("request_id") == request_id else None


def _mark_it_alone(card: Card) -> InputError:
    return InputError(tr("answer {id} is marked or is being audited. Mark it alone.", id=card.id))


def save_marks(
    exam: Exam,
    seen: Seen,
    marker: str,
    scores: Mapping[str, float],
    evidence: Evidence | None = None,
    together: Sequence[Seen] = (),
    *,
    reason: str = "",
    rubric_version: int | None = None,
    replacing: bool = False,
    request_id: str = "",
) -> int:
    """Mark a card, and those in `together` alike, which must be unmarked unless `replacing`. Returns the action."""
    with exam.writing() as db:
        if action := saved_by(db, seen, request_id):
            return action
        question, (card, *others) = _to_mark(db, [seen, *together], marker, rubric_version)
        criteria, action = criteria_of(db, question.name), _begin(db, question, marker, reason, request_id)
        how: How = "audit" if is_being_audited(db, question, card.id) else "sample" if card.sampled else "review"
        marks = _new_marks(card, criteria, card.marks, scores, evidence or {}, marker, how)
        change_card(db, action, card, **by_a_person(action, criteria, marks))
        for other in others:
            if other.scan:
                raise InputError(tr("answer {id} is handwritten, so it takes no other answer's marks.", id=other.id))
            if (other.done and not replacing) or is_being_audited(db, question, other.id):
                raise _mark_it_alone(other)
            quoted = _quoted_in(other.text, card.text, criteria.named(marks))
            shared = _new_marks(other, criteria, {}, scores, quoted, marker, "group") | (
                {} if replacing else other.marks
            )
            change_card(db, action, other, **by_a_person(action, criteria, shared) | {"leader": card.leader or card.id})
        return action


def enter_group(
    db: Transaction,
    group: Sequence[Marked],
    marker: str,
    *,
    reason: str = "",
    rubric_version: int | None = None,
    request_id: str = "",
) -> int:
    """Give each of one question's cards the marks that go with it, whether or not it has some. Returns the action."""
    question, cards = _to_mark(db, [marked.seen for marked in group], marker, rubric_version)
    criteria, action = criteria_of(db, question.name), _begin(db, question, marker, reason, request_id)
    for card, marked in zip(cards, group, strict=True):
        # Among its like, with their scores beside it, a card is not marked blind.
        if is_being_audited(db, question, card.id):
            raise _mark_it_alone(card)
        marks = _new_marks(card, criteria, card.marks, marked.scores, marked.evidence, marker, "group")
        change_card(db, action, card, **by_a_person(action, criteria, marks))
    return action


def save_group(
    exam: Exam, group: Sequence[Marked], marker: str, *, reason: str = "", rubric_version: int | None = None
) -> int:
    with exam.writing() as db:
        return enter_group(db, group, marker, reason=reason, rubric_version=rubric_version)


def appeal(
    exam: Exam,
    position: int,
    version: int,
    marker: str,
    scores: Mapping[str, float],
    evidence: Evidence | None = None,
    *,
    reason: str = "",
    rubric_version: int | None = None,
) -> int:
    """Give one student these marks, finalised or not. Returns the action.

    An appeal teaches no model, and stands whatever later happens to the card.
    """
    with exam.writing() as db:
        answer = db.copy(position)
        card = db.card(answer.card)
        question = db.question(card.question)
        require_rubric(db, question.name, rubric_version)
        if version != appeal_version(card, answer):
            raise ConflictError(
                "conflict",
                tr("This student's mark has changed since you saw it, so nothing was saved. Look at it again."),
            )
        if not card.done and (not card.automatic or is_being_audited(db, question, card.id)):
            raise ConflictError(
                "not_ready", tr("This answer has no mark to appeal against yet, or is being audited. Mark it first.")
            )
        criteria = criteria_of(db, question.name)
        marks = _new_marks(card, criteria, answer.appeal.marks, scores, evidence or {}, marker, "appeal")
        action = db.ledger.begin("appeal", question.name, marker, reason)
        db.ledger.enter_appeal(action, answer, **by_a_person(action, criteria, marks))
        return action
