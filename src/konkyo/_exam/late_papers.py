"""Add a late paper or another class after marking has started: from a file, after a preview, or typed in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.question_names import match_names
from konkyo._core.records import Answer, Reason
from konkyo._exam.additions import Incoming, add_answers, new_student
from konkyo._exam.ledger import criteria_of, scores_of
from konkyo._exam.paper.sheet_pictures import missing_pictures
from konkyo._exam.rosters import find_students, identity_of
from konkyo._exam.sheet_additions import (
    Owner,
    add_sheet,
    checksum_of,
    require_no_third_mark_is_awaited,
    require_on_scale,
)
from konkyo._exam.sheet_screen import Doubt, doubt_of
from konkyo._exam.standing import Signer, held_answers, student_of
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction, not_started
from konkyo._exam.store.students import HeldAnswer
from konkyo._files import AmbiguityError, ReadOptions, Roster, Sheet, Student, is_roster, load_sheet, options_for_rubric
from konkyo._files.refusals import on_screen, shown
from konkyo._files.rubrics import is_key_table
from konkyo._files.sheets.layout.columns import column_letter
from konkyo._files.sheets.reading import sample_file
from konkyo._files.sheets.score_checks import check_marks
from konkyo._grading.attendance import attendance
from konkyo._text.words import is_blank

Outcome = Literal["matched", "new", "absent", "same", "conflict", "unknown"]
Choice = Literal["add", "skip", "new", "replace"] | int
"""What to do with one of a file's students. A number gives their answers to that student of the exam."""
_USUAL_CHOICES: Mapping[Outcome, Choice] = {"matched": "add", "new": "new"}


@dataclass(frozen=True)
class Arrival:
    """One of a file's students, and the exam's `student` who that certainly is.

    They are `matched` and have no answer to these questions yet; `new`, in an exam with no roster; `absent` as before;
    here already with the `same` answers, or in `conflict` with others; or `unknown`, so that a person must say who.
    """

    label: str
    outcome: Outcome
    student: int | None
    is_absent: bool


@dataclass(frozen=True)
class Addition:
    """What a file would add. With a `doubt`, it can be read in several ways, and each choice has its `reading`."""

    arrivals: list[Arrival] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    notes: list[Reason] = field(default_factory=list)
    doubt: Doubt | None = None


class _LateSheet(NamedTuple):
    sheet: Sheet
    answers: list[Answer]
    """Under the exam's names for their questions, and its keys for their criteria."""
    addition: Addition


def _usual_reading(db: Transaction, path: Path) -> ReadOptions:
    """A file like the first is read as that was. Otherwise the columns headed as the exam's questions count."""
    options, sources = (
        replace(db.settings.read_options, repeats=None, zeros=None, accept_scores=False),
        db.sources.all(),
    )
    first = db.sources.sheet(sources[0]) if db.settings.file else None
    layout = first.stream.layout if first else None
    if layout and list(sample_file(path, options).table.headers) == list(layout.headers):
        return options
    headers = sample_file(path, ReadOptions()).table.headers
    written = [name for name, question in db.rubric.questions.items() if not question.marks_only]
    named = match_names([header for header in headers if header], written)
    columns = [f"{named[header]}={column_letter(at)}" for at, header in enumerate(headers) if header in named]
    is_plain = len(named) == len(columns) == len(written) and not any("=" in name for name in written)
    return ReadOptions(text_columns=columns) if is_plain else ReadOptions()


def _question_names(db: Transaction, sheet: Sheet) -> dict[str, str]:
    theirs, ours = list(sheet.roster.questions), list(db.rubric.questions)
    names = {theirs[0]: ours[0]} if len(theirs) == len(ours) == 1 else match_names(theirs, ours)
    # Every sheet is read as having the questions with marks alone, so those count only if it has marks on them.
    marked = {answer.question for answer in sheet if answer.scores}
    if any(name in marked or not db.rubric.questions[names[name]].marks_only for name in names):
        return names
    raise InputError(
        tr(
            "{file}: its questions ({theirs}) are none of this exam's ({ours}). Head its columns with the same names.",
            file=sheet.path.name,
            theirs=", ".join(shown(name, 24) for name in theirs[:6]),
            ours=", ".join(shown(name, 24) for name in ours[:6]),
        )
    )


def _in_exams_terms(db: Transaction, sheet: Sheet, names: Mapping[str, str]) -> list[Answer]:
    """Only a person's marks come along: an earlier run's automatic ones were given under another sample."""
    named = [replace(answer, question=names.get(answer.question, ""), earlier=None) for answer in sheet]
    require_on_scale(sheet, named, db.rubric)
    criteria = {name: criteria_of(db, name) for name in names.values()}

    def keyed(answer: Answer) -> Answer:
        if (known := criteria.get(answer.question)) is None:
            return answer
        if unknown := [name for name in answer.scores if name not in known.keys]:
            raise InputError(
                tr(
                    "{where}: it has a mark for {unknown}, but the criteria of {question} are {known}. Head the column "
                    "with one of those, or remove it.",
                    where=answer.where,
                    unknown=shown(unknown[0]),
                    question=answer.question,
                    known=", ".join(known.keys),
                )
            )
        second = {known.keys[name]: score for name, score in answer.second_scores.items() if name in known.keys}
        evidence = {known.keys[name]: spans for name, spans in answer.evidence.items() if name in known.keys}
        return replace(answer, scores=known.keyed(answer.scores), second_scores=second, evidence=evidence)

    return list(map(keyed, named))


def _outcome(
    db: Transaction, number: int, paper: Sequence[Answer], is_absent: bool, held: Sequence[HeldAnswer]
) -> Outcome:
    """How a paper stands to what its student has handed in already."""
    if is_absent and student_of(db, number).absent:
        return "absent"
    names, rubrics = {question.id: question.name for question in db.questions()}, db.rubric.questions
    has_texts = not student_of(db, number).absent or student_of(db, number).decided == "by_hand"
    earlier = {
        name: answer
        for answer in held
        if (answer.is_marked if rubrics[name := names[answer.question]].marks_only else has_texts)
    }
    pairs = [(answer, earlier[answer.question]) for answer in paper if answer.question in earlier]
    pairs = [(new, old) for new, old in pairs if new.scores or not rubrics[new.question].marks_only]

    def is_same(new: Answer, old: HeldAnswer) -> bool:
        if rubrics[new.question].marks_only:
            return dict(new.scores) == scores_of(db.card(old.card).marks)
        return new.text == old.text or (is_blank(new.text) and is_blank(old.text))

    if not pairs:
        return "matched"
    is_all_here = {answer.question for answer in paper if answer.text or answer.scores} <= earlier.keys()
    return "same" if is_all_here and all(is_same(*pair) for pair in pairs) else "conflict"


def _notes(db: Transaction, sheet: Sheet, names: Mapping[str, str]) -> list[Reason]:
    notes = []
    if unknown := [shown(name, 24) for name in sheet.roster.questions if name not in names]:
        notes.append(tr("This exam has no such question, so it is left out: {names}.", names=", ".join(unknown)))
    rubrics = db.rubric.questions
    if lacking := [name for name, rubric in rubrics.items() if name not in names.values() and not rubric.marks_only]:
        notes.append(tr("The file has no answers to {names}.", names=", ".join(lacking)))
    return [Reason("questions", note) for note in notes]


def _read(db: Transaction, path: Path, options: ReadOptions) -> _LateSheet:
    checksum = checksum_of(path.read_bytes())
    known = db.students.roster()
    held = held_answers(db, [student.number for student in known])
    sheet = load_sheet(path, options := options_for_rubric(options, db.rubric))
    check_marks(sheet, options, db.rubric.questions)
    if sheet.roster.question:
        raise sheet.roster.question
    require_no_third_mark_is_awaited(sheet)
    answers = _in_exams_terms(db, sheet, names := _question_names(db, sheet))
    found, arrivals = find_students(sheet.roster, known), []
    for at, student in enumerate(attendance(answers, sheet.roster, db.rubric.questions).students):
        paper = [answers[position] for position in student.answers.values() if answers[position].question]
        if (place := found.places[at]) is None:
            is_new = not (db.settings.roster or at in found.doubtful)
            arrivals.append(Arrival(student.label, "new" if is_new else "unknown", None, student.absent))
        else:
            number = known[place].number
            outcome = _outcome(db, number, paper, student.absent, held[number])
            arrivals.append(Arrival(student.label, outcome, number, student.absent))
    notes = [*_notes(db, sheet, names), *(Reason("students", reason) for reason in found.reasons[:5])]
    notes += missing_pictures(db.folder, checksum, sheet)
    in_use = {answer.source for answers in held.values() for answer in answers}
    if same := next((one for one in db.sources.all() if one.checksum == checksum and one.id in in_use), None):
        notes.insert(0, Reason("same_file", tr("This very file has been added already, as {file}.", file=same.file)))
        arrivals = [replace(one, outcome="unknown") if one.outcome == "new" else one for one in arrivals]
    return _LateSheet(sheet, answers, Addition(arrivals, list(names.values()), notes))


def _require_answers(db: Transaction, path: Path) -> None:
    if not db.settings.started:
        raise not_started()
    if is_roster(path):
        raise InputError(tr("{file} is a roster, and has no answers. Add it as the roster.", file=path.name))
    if is_key_table(path):
        raise InputError(tr("{file} is a table of right answers. Load it on the Rubric page.", file=path.name))


def preview_file(exam: Exam, path: Path, reading: ReadOptions | None = None) -> Addition:
    """What `add_file` would do with each of a file's students. It changes nothing."""
    with exam.snapshot() as db:
        _require_answers(db, path)
        options = reading or _usual_reading(db, path)
        try:
            return _read(db, path, options).addition
        except AmbiguityError as error:
            if not error.choices:
                raise InputError(on_screen(error)) from None
            return Addition(doubt=doubt_of(error, options))


def _owner(db: Transaction, arrival: Arrival, choice: Choice) -> Owner | None:
    if choice == "skip":
        return None
    if isinstance(choice, int):
        if student_of(db, choice).gone:
            raise NotFoundError(tr("student §missing"))
        return Owner(choice)
    if choice != "new" and arrival.student is None:
        raise ConflictError(
            "conflict",
            tr("It is not certain who {who} is, so nothing was added. Look again.", who=shown(arrival.label)),
        )
    return Owner(None) if choice == "new" else Owner(arrival.student, replacing=choice == "replace")


def add_file(
    exam: Exam, path: Path, signer: Signer, choices: Sequence[Choice] | None = None, reading: ReadOptions | None = None
) -> int:
    """Add a file's answers, and return the action. `choices` has one for each student of its preview.

    With none, those who are matched or new are added, and a file is refused if a person must decide about anyone.
    """
    with exam.writing() as db:
        _require_answers(db, path)
        sheet, answers, addition = _read(db, path, reading or _usual_reading(db, path))
        arrivals = addition.arrivals
        if choices is None:
            if doubtful := [shown(one.label) for one in arrivals if one.outcome in ("conflict", "unknown")]:
                raise ConflictError(
                    "conflict",
                    tr(
                        "Nothing was added, because some students have other answers already, or are not on the "
                        "roster: {names}. Look at the preview, and say what to do with each.",
                        names=", ".join(doubtful[:6]),
                    ),
                )
            choices = [_USUAL_CHOICES.get(arrival.outcome, "skip") for arrival in arrivals]
        if len(choices) != len(arrivals):
            raise InputError(tr("Give a choice for each of the file's {count} students.", count=len(arrivals)))
        owners = [_owner(db, arrival, choice) for arrival, choice in zip(arrivals, choices, strict=True)]
        if not any(owner is not None for owner in owners):
            raise ConflictError("conflict", tr("{file} has nothing that is new to this exam.", file=path.name))
        return add_sheet(db, sheet, answers, checksum_of(path.read_bytes()), owners, signer)


def _add_newcomer(db: Transaction, newcomer: Student) -> int:
    if not (newcomer.name or newcomer.number):
        raise InputError(tr("Give the student's name or number."))
    newcomer = replace(
        newcomer, id="-".join(filter(None, (newcomer.homeroom, newcomer.number))) if newcomer.number else ""
    )
    known = db.students.roster()
    found = find_students(Roster(students=[newcomer], questions=(), joined_by=(), names=(), details=()), known)
    if (place := found.places[0]) is not None:
        who = shown(known[place].label)
        raise ConflictError("conflict", tr("{who} is on the list already. Type the paper in on that row.", who=who))
    if twin := next((one for one in known if newcomer.id and one.id == newcomer.id), None):
        raise ConflictError("conflict", tr("That number is {who}'s. Give another.", who=shown(twin.label)))
    return new_student(db, **identity_of(newcomer))


def add_typed_paper(exam: Exam, student: int | Student, texts: Mapping[str, str], signer: Signer) -> int:
    """Add what one student wrote, by question, and return the action. They are one of the exam's, or a new one."""
    with exam.writing() as db:
        if not db.settings.started:
            raise not_started()
        number = student if isinstance(student, int) else _add_newcomer(db, student)
        stored, rubrics = student_of(db, number), db.rubric.questions
        if isinstance(student, int) and stored.gone:
            raise NotFoundError(tr("student §missing"))
        if not (texts := texts or dict.fromkeys((name for name in rubrics if rubrics[name].marks_only), "")):
            raise InputError(tr("Give the answers, by question."))
        # Whoever types a paper in has it in their hands, however little is on it.
        paper = [Answer(id=stored.id or stored.name, question=name, text=texts[name], absent=False) for name in texts]
        source = db.sources.add("typed", stored.label)
        return add_answers(db, source, [Incoming(number, answer) for answer in paper], signer).action
