"""Add a batch of answers to an exam, at its start or at any time after it: from a sheet, from scans, or typed in.

A typed text joins the card that has it, and so takes that card's mark. No mark that was there before moves.
"""

from __future__ import annotations

import random
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Unpack

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Absence, Answer
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.ledger import Criteria, criteria_of, scores_of
from konkyo._exam.sample import draw_sample, late_draw, take_sample, usual_sample_size
from konkyo._exam.similar_answers import store_sketches
from konkyo._exam.standing import (
    ANYBODY,
    Signer,
    Standing,
    card_to_join,
    follow_up,
    held_answers,
    is_in_dispute,
    put_standings,
    student_action,
    student_of,
)
from konkyo._exam.store import ConflictError, NotFoundError, Transaction, now
from konkyo._exam.store.records import Card, Question, SetAside
from konkyo._exam.store.students import HeldAnswer, NewAnswer, Source, StudentChanges
from konkyo._exam.views import PersonMark
from konkyo._files.refusals import shown
from konkyo._marking.absence import absences
from konkyo._marking.readings import doubts_about, sharing_key
from konkyo._marking.second_markers import DISPUTED_TEXT, is_disputed, keeps_automatic_mark, marks_on
from konkyo._text.words import is_blank, language_of

_TEXTS_TO_TELL_LANGUAGE = 1000


class Incoming(NamedTuple):
    """One student's answer. Its marks, if it has any, name each criterion by its key."""

    student: int
    answer: Answer
    row: int | None = None
    """Its place among the answers of its source's kept sheet, if it has one."""


class Added(NamedTuple):
    action: int
    positions: list[int]
    """Of each incoming answer."""


class _Group(NamedTuple):
    """Incoming answers that share a card."""

    positions: list[int]
    """The first is the one whose marks, if any, the card takes."""
    is_disputed: bool = False
    is_unshared: bool = False


def _groups(answers: Mapping[int, Answer], rubric: QuestionRubric) -> Iterator[_Group]:
    """Group a question's answers. Identical typed ones share a card, except where the sheet marks them apart."""
    by_text: dict[str, dict[Hashable, list[int]]] = {}
    automatic: dict[str, list[int]] = {}
    for position, answer in answers.items():
        marking = (frozenset(answer.scores.items()), frozenset(answer.evidence.items())) if answer.scores else None
        text = "" if is_blank(answer.text) else answer.text
        if rubric.marks_only or answer.scan:
            yield _Group([position], is_unshared=True)
        elif marking is None and text and keeps_automatic_mark(answer):
            automatic.setdefault(text, []).append(position)
        else:
            by_text.setdefault(text, {}).setdefault(marking, []).append(position)
    yield from map(_Group, automatic.values())
    for text, markings in by_text.items():
        unmarked, marked = markings.pop(None, []), list(markings.values())
        rows = [answers[position] for alike in (*marked, unmarked) for position in alike if marked]
        is_split = bool(text) and is_disputed(rows)
        # A blank is no copy of a marked one: the rule for blanks decides it.
        if text and marked and not is_split:
            marked[0] += unmarked
        elif unmarked:
            yield _Group(unmarked, is_disputed=is_split)
        yield from map(_Group, marked)


@dataclass(frozen=True)
class _Batch:
    db: Transaction
    action: int
    source: Source
    writers: Mapping[int, int]
    """By position, the student's number."""
    absent: Collection[int]
    rng: random.Random

    def _add_card(self, question: Question, criteria: Criteria, first: Answer, group: _Group, draw: int) -> int:
        marks_only, at = criteria.rubric.marks_only, now()
        card = self.db.cards.add(
            question.id,
            first.text,
            draw,
            blank=is_blank(first.text) and not marks_only,
            by_hand=group.is_disputed or marks_only or bool(doubts_about(first, criteria.rubric, tested_on_scans=True)),
            unshared=group.is_unshared,
            dispute=DISPUTED_TEXT if group.is_disputed else None,
            second=first.second_scores,
        )
        spans = {key: list(evidence) for key, evidence in first.evidence.items()}
        marker = next((name for name, scores in marks_on(first) if scores == first.scores), "") or self.source.file
        marks = {key: PersonMark(score, spans.get(key), marker, "sheet", at) for key, score in first.scores.items()}
        kept = criteria.keyed(criteria.named(marks))
        aside = [SetAside(key, None, mark) for key, mark in marks.items() if key not in kept]
        self.db.ledger.enter_first(self.action, card, marks=kept, aside=aside, done=criteria.are_all_in(kept))
        return card

    def _home(self, question: Question, first: Answer, group: _Group, twins: Sequence[Card]) -> Card | None:
        """The earlier card that a group joins. One that brings marks of its own needs a card with just those."""
        if first.scores:
            return next((card for card in twins if scores_of(card.marks) == dict(first.scores)), None)
        if group.is_disputed:
            return next((card for card in twins if card.dispute and not card.marks), None)
        return card_to_join(self.db, question, twins)

    def enter(self, question: Question, answers: Mapping[int, Answer]) -> None:
        """Put one question's answers on cards. Its first batch gives it its sample, and later ones are late."""
        db, criteria = self.db, criteria_of(self.db, question.name)
        present = {p: answer for p, answer in answers.items() if self.writers[p] not in self.absent}
        positions, marks_only = list(present), criteria.rubric.marks_only
        is_first, brought = not db.samples.next_draw(question.id), set[int]()
        if is_first and present and not marks_only:
            brought = {positions[row] for row in take_sample(db, question.id, list(present.values()), criteria)}
            if written := [answer.text for answer in present.values() if not is_blank(answer.text)]:
                db.update_question(question.id, language=language_of(written[:_TEXTS_TO_TELL_LANGUAGE]))
        marked = {sharing_key(answer) for answer in present.values() if criteria.are_all_in(answer.scores)}
        # The model will mark none of the marked answers, so a sample that held them would not be like its work.
        order = sorted(
            self.rng.sample(positions, len(positions)),
            key=lambda p: (p not in brought, sharing_key(present[p]) in marked),
        )
        away = {p: answer for p, answer in answers.items() if p not in present}
        draws = {p: draw for draw, p in enumerate([*order, *away], 0 if is_first else late_draw(db, question.id))}
        twins: dict[str, list[Card]] = {}
        for card in () if is_first else db.cards.to_share(question.id, {answer.text for answer in present.values()}):
            twins.setdefault("" if card.blank else card.text, []).append(card)
        groups = [*_groups(present, criteria.rubric), *_groups(away, criteria.rubric)]
        texts, sampled_in_sheet = {}, 0
        # Cards are numbered in the random order too, so that a number says nothing of whose answer it is.
        for draw, group in sorted((min(map(draws.__getitem__, group.positions)), group) for group in groups):
            head = group.positions[0]
            first, blank = answers[head], is_blank(answers[head].text)
            alike = [] if group.is_unshared or head in away else twins.get("" if blank else first.text, [])
            if home := self._home(question, first, group, alike):
                card_number = home.id
            else:
                if not (first.scores or blank) and is_in_dispute(db, alike):
                    group = group._replace(is_disputed=True)
                card_number = self._add_card(question, criteria, first, group, draw)
                texts[card_number] = first.text
            copies = {p for p in group.positions if (home or p != head) and not answers[p].scores}
            new = [(p, answers[p].id, self.writers[p], self.source.id, draws[p], p in copies) for p in group.positions]
            db.answers.add(card_number, list(map(NewAnswer._make, new)))
            for position in group.positions if head in away else ():
                db.answers.set_aside(position, card_number, self.action)
            sampled_in_sheet += not (blank or brought.isdisjoint(group.positions))
        if texts:
            store_sketches(db, question.id, texts, db.question(question.id).language)
        if is_first:
            # Marks that are audited or final rest on the sample as it is, so it must not grow into them.
            is_fixed = brought and any(map(keeps_automatic_mark, present.values()))
            draw_sample(db, question.id, max(0 if is_fixed else usual_sample_size(db, question.id), sampled_in_sheet))


def _absences(
    db: Transaction, papers: Mapping[int, Sequence[Answer]], held: Mapping[int, Sequence[HeldAnswer]]
) -> dict[int, Absence | None]:
    """Apply the rule of absence to all that each student has written, in this batch and before it."""
    names = {question.id: question.name for question in db.questions()}
    students = [student_of(db, number) for number in papers]

    def whole(student: int) -> list[Answer]:
        earlier = (Answer(text=answer.text, question=names[answer.question]) for answer in held[student])
        return list({answer.question: answer for answer in (*earlier, *papers[student])}.values())

    # One who may have written other answers too is never inferred absent.
    listed = [one.listed_absent or (False if one.in_doubt else one.listed_absent) for one in students]
    return dict(zip(papers, absences(list(map(whole, papers)), listed, db.rubric.questions), strict=True))


def _require_room(db: Transaction, answer: HeldAnswer, replacing: Collection[int]) -> None:
    is_place = db.rubric_of(answer.question).marks_only and not answer.is_marked
    if not (answer.aside or is_place or answer.student in replacing):
        raise ConflictError(
            "conflict",
            tr(
                "{who} already has an answer to {question}, so nothing was added. Take that one away first.",
                who=shown(student_of(db, answer.student).label),
                question=db.question(answer.question).name,
            ),
        )


def _with_attendance(
    standing: Standing, absence: Absence | None, held: Sequence[HeldAnswer], other_sheets: Collection[int]
) -> Standing:
    """A student's standing once a paper of theirs has come, which says `absence` unless that is None."""
    if absence and (standing.absent or not any(answer.text.strip() for answer in held)):
        return standing._replace(absent=True, decided=absence, gone=False)
    if not standing.absent:
        return standing
    # The row that said that they were absent is no part of their paper.
    stale = {answer.position for answer in held if answer.source in other_sheets and standing.decided != "by_hand"}
    return standing._replace(absent=False, decided="", gone=False, answers=standing.answers - stale)


def _keep_details(db: Transaction, answers: Mapping[int, Answer], questions: Mapping[str, Question]) -> None:
    """Store the images and the comments. A comment goes to its own student, and not to all who wrote the same."""
    commented: dict[tuple[int, str], list[int]] = {}
    for position, answer in answers.items():
        if answer.scan:
            db.answers.attach_scan(position, answer.scan)
        if answer.comment.strip():
            commented.setdefault((questions[answer.question].id, answer.comment), []).append(position)
    for (question, text), positions in commented.items():
        db.comments.add_from_sheet(question, text, positions)


def add_answers(
    db: Transaction,
    source: int,
    incoming: Sequence[Incoming],
    signer: Signer = ANYBODY,
    *,
    replacing: Collection[int] = (),
    is_start: bool = False,
) -> Added:
    """Add answers from a source as one action, which History can undo unless it `is_start` of the exam.

    A paper makes its student present, unless the rule of absence says otherwise. A second answer to a question is
    refused, except for the students in `replacing`, whose earlier one is set aside.
    """
    questions, sources = {question.name: question for question in db.questions()}, db.sources.all()
    origin, start = next(known for known in sources if known.id == source), db.answers.next_position()
    by_student: dict[int, dict[str, int]] = {}
    answers, writers = dict[int, Answer](), dict[int, int]()
    for place, (student, answer, row) in enumerate(incoming):
        if answer.question not in questions:
            raise NotFoundError(tr("question §missing"))
        if answer.question in by_student.setdefault(student, {}):
            who = shown(student_of(db, student).label)
            raise InputError(tr("{who} would have two answers to {question}.", who=who, question=answer.question))
        position = start + place if row is None else origin.first + row
        by_student[student][answer.question], answers[position], writers[position] = position, answer, student
    marks_only = {name for name, rubric in db.rubric.questions.items() if rubric.marks_only}
    other_sheets = {known.id for known in sources if known.kind == "sheet" and known.id != source}
    with student_action(db, "sheet" if is_start else "added", by_student, signer, origin.file) as (action, standings):
        held, kept_places = held_answers(db, by_student), dict[int, int]()
        papers = {student: [answers[p] for p in positions.values()] for student, positions in by_student.items()}
        absence = _absences(db, papers, held)
        for student, positions in by_student.items():
            standing, earlier = standings[student], {answer.question: answer for answer in held[student]}
            # A mark on a drawing does not say that a paper has come.
            if positions.keys() - marks_only or standing.gone or marks_only == questions.keys():
                standing = _with_attendance(standing, absence[student], held[student], other_sheets)
            for name, position in positions.items():
                if (old := earlier.get(questions[name].id)) is None or old.position not in standing.answers:
                    continue
                # An answer that a corrected paper leaves as it was keeps its mark.
                answer = answers[position]
                is_same = student in replacing and answer.text == old.text and not answer.scan
                if (name in marks_only or is_same) and not answer.scores:
                    kept_places[position] = old.position
                else:
                    _require_room(db, old, replacing)
                    standing = standing._replace(answers=standing.answers - {old.position})
            standings[student] = standing._replace(missing=standing.missing - positions.keys())
        absent = {number for number, standing in standings.items() if standing.absent}
        new = {name: dict[int, Answer]() for name in questions}
        for position, answer in answers.items():
            if position not in kept_places:
                new[answer.question][position] = answer
        gaining = {questions[name].id for name in new if any(writers[p] not in absent for p in new[name])}
        touched = put_standings(db, action, standings, signer, gaining)
        seed = db.settings.seed
        batch = _Batch(db, action, origin, writers, absent, random.Random(seed if is_start else f"{seed} {action}"))
        for name in filter(new.__getitem__, questions):
            batch.enter(db.question(questions[name].id), new[name])
        _keep_details(db, {kept_places.get(p, p): answer for p, answer in answers.items()}, questions)
        follow_up(db, touched)
    return Added(action, [kept_places.get(position, position) for position in answers])


def new_student(db: Transaction, **fields: Unpack[StudentChanges]) -> int:
    """Add a student whom the roster lacks, for `add_answers` in the same transaction. They appear with their paper."""
    unseen = StudentChanges(absent=True, decided="no_paper", gone=True, missing=list(db.rubric.questions))
    return db.students.add(**unseen | fields)
