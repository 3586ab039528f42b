"""Start marking: fix the questions, and add the first sheet's answers, if there is a sheet."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Answer
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._exam.ledger import criteria_of, under_present_names
from konkyo._exam.rosters import expected, find_students
from konkyo._exam.settling import settle
from konkyo._exam.sheet_additions import (
    Owner,
    add_sheet,
    checksum_of,
    require_no_third_mark_is_awaited,
    require_on_scale,
)
from konkyo._exam.sheet_records import take_records
from konkyo._exam.standing import Signer, add_places_for_marks
from konkyo._exam.store import ConflictError, Exam, Transaction
from konkyo._exam.upload import fitted_rubric, require_not_started
from konkyo._files import AmbiguityError, Sheet
from konkyo._files.refusals import on_screen
from konkyo._files.sheets.score_checks import check_grades, check_marks
from konkyo._grading.spreadsheet_audit import with_populations
from konkyo._marking.absence import with_marks_only
from konkyo._marking.awards import recorded_awards, with_standing_awards
from konkyo._text.words import language_of


def _require_marks_beyond_doubt(db: Transaction, sheet: Sheet, rubric: Rubric) -> None:
    """Refuse marks that only the rubric shows to be ambiguous. The sheet's page is where that is settled."""
    options = db.settings.read_options
    try:
        check_marks(sheet, options, {})
        check_grades(sheet.stream, options, rubric.questions)
    except AmbiguityError as doubt:
        question = on_screen(doubt)
        raise InputError(tr("{doubt} Settle this on the sheet's page before marking.", doubt=question)) from None


def require_known_students(db: Transaction) -> None:
    """Refuse to start while it is unclear who wrote an answer. Through the API, which cannot ask, those stay apart."""
    if doubt := db.settings.preview.doubt:
        message = tr("{doubt} Settle this on the sheet's page before marking. §students", doubt=doubt.text)
        raise ConflictError("students", message)


def _wording(name: str, rubric: QuestionRubric) -> list[str]:
    return [name, rubric.prompt, *rubric.model_answers, *(each.description for each in rubric.criteria.values())]


def _fix_questions(db: Transaction, rubric: Rubric, answers: Sequence[Answer]) -> None:
    """Give the exam its questions, and the comments that it was copied with. Its roster now awaits their papers."""
    if not rubric.questions:
        raise ConflictError("not_ready", tr("There are no questions yet. Give a sheet of answers, or a rubric."))
    in_sheet = {name: rubric.questions[name] for name in {answer.question for answer in answers}}
    questions = {**rubric.questions, **with_marks_only(in_sheet, answers)}
    db.update_settings(started=True, rubric=replace(rubric, questions=questions))
    numbers = {name: db.setup.add_question(name, language_of(_wording(name, one))) for name, one in questions.items()}
    for question, text, criterion, score in db.comments.copied():
        keys = criteria_of(db, question).keys if question in numbers else {}
        if keys and (criterion is None or criterion in keys):
            db.comments.add(numbers[question], text, keys.get(criterion or ""), score)
    db.comments.keep_copied([])
    for student in db.students.roster():
        db.students.update(student.number, **expected(db, student.listed_absent))


def _enter_sheet(exam: Exam, db: Transaction) -> None:
    sheet = exam.load_sheet(db)
    require_no_third_mark_is_awaited(sheet)
    answers = under_present_names(db, sheet)
    rubric = fitted_rubric(db.rubric, answers)
    rubric = replace(rubric, questions=with_standing_awards(rubric.questions, recorded_awards(answers)))
    _require_marks_beyond_doubt(db, sheet, rubric)
    require_on_scale(sheet, answers, rubric)
    _fix_questions(db, rubric, answers)
    listed = db.students.roster()
    found = find_students(sheet.roster, listed)
    owners = [
        Owner(None if place is None else listed[place].number, in_doubt=at in found.doubtful)
        for at, place in enumerate(found.places)
    ]
    add_sheet(db, sheet, sheet, checksum_of(exam.sheet_path(db).read_bytes()), owners, is_start=True)
    remembered = with_populations(sheet)
    for question in db.questions():
        settle(db, question)
        take_records(db, question, remembered)


def start_marking(exam: Exam, then: Callable[[Transaction], None] = lambda db: None) -> None:
    """Enter the exam's sheet and draw each question's sample. `then` is part of the same transaction.

    An exam with no sheet starts with its rubric's questions, and gets its answers later.
    """
    with exam.writing() as db:
        require_not_started(db)
        if db.settings.file:
            _enter_sheet(exam, db)
        else:
            _fix_questions(db, fitted_rubric(db.rubric, []), [])
            db.ledger.begin("sheet", None)
        everyone = [student.number for student in db.students.roster()]
        add_places_for_marks(db, db.ledger.latest("sheet"), everyone, Signer())
        then(db)
