"""An uploaded sheet before marking starts: its preview, another reading of it, and what its students wrote."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.question_names import in_order_of, match_names
from konkyo._core.records import LONE_CRITERION, Answer, Reason, by_question
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._exam.ledger import criteria_of, scores_of, under_present_names
from konkyo._exam.store import ConflictError, Exam, NotFoundError, Transaction
from konkyo._exam.views import Preview
from konkyo._files import AmbiguityError, Column, ReadOptions, Sheet, load_sheet
from konkyo._files.refusals import located, on_screen
from konkyo._files.rubrics import draft_rubric
from konkyo._files.sheets.layout.columns import Layout, column_letter
from konkyo._files.sheets.other_files import refuse_other_files
from konkyo._files.sheets.reading import FileSample, sample_file
from konkyo._files.sheets.score_checks import check_marks

ROWS_SHOWN = 5
CELL_LENGTH = 120
_STARTING_SCALE = (0.0, 1.0, 2.0)


class Attempt:
    """One try at reading an uploaded sheet: the answers that it gives, or as much as shows before it fails."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.sheet: Sheet | None = None
        self.error: InputError | None = None
        try:
            sheet = load_sheet(path, options)
            check_marks(sheet, options, {})
            self.doubt = sheet.roster.question
            self.sheet = sheet
        except InputError as error:
            if isinstance(error.__cause__, OSError):
                raise error.__cause__ from None  # No other reading mends the disk.
            self.error, self.doubt = error, None

    @cached_property
    def file_sample(self) -> FileSample:
        return sample_file(self.path, self.options)

    @property
    def layout(self) -> Layout | None:
        """The table's columns, which are often known though a row is at fault."""
        return self.sheet.stream.layout if self.sheet else self.file_sample.layout

    @property
    def headers(self) -> list[str]:
        return list(self.layout.headers if self.layout else self.file_sample.table.headers)

    def require_mendable(self, ask: bool) -> None:
        """Refuse a file that is no use to keep."""
        if self.error:
            try:
                refuse_other_files(self.file_sample.table)
            except InputError as other:
                raise located(other, self.path.name) from None
        can_ask = ask and (isinstance(self.error, AmbiguityError) or self.headers or self.file_sample.worksheets[1:])
        if self.error and not can_ask and not self.file_sample.rows:
            raise self.error

    def preview(self) -> Preview:
        if self.error:
            rows = [[cell[:CELL_LENGTH] for cell in cells] for _, cells in self.file_sample.rows[: ROWS_SHOWN + 1]]
            columns = [Column("", "carried", column_letter(index)) for index in range(max(map(len, rows), default=0))]
            return Preview(problem=Reason("unreadable", on_screen(self.error)), columns=columns, rows=rows)
        sheet = self.sheet
        assert sheet is not None
        by_name = by_question(sheet)
        return Preview(
            description=Reason("read", sheet.description),
            columns=sheet.columns,
            rows=[[cell[:CELL_LENGTH] for cell in row] for row in leading_rows(sheet)],
            answers=len(sheet),
            marked=sum(bool(answer.scores) for answer in sheet),
            questions=list(by_name),
            marked_on={name: dict(Counter(key for a in group for key in a.scores)) for name, group in by_name.items()},
            doubt=Reason("students", on_screen(self.doubt)) if self.doubt else None,
        )


def leading_rows(sheet: Sheet) -> list[list[str]]:
    if not sheet.columns:
        return [[answer.id, answer.question, answer.text] for answer in sheet[:ROWS_SHOWN]]
    return [list(entry.cells) for entry in islice((e for e in sheet.stream.entries() if e.answers), ROWS_SHOWN)]


# Reading an exam's sheet again before marking starts, in such a way that its rubric stays with each question.


def require_not_started(db: Transaction) -> None:
    if db.settings.started:
        raise ConflictError(
            "started",
            tr(
                "Marking has started, so the sheet cannot be read in another way. Add a corrected file on the Students "
                "page."
            ),
        )


def _fitted_question(written: QuestionRubric, answers: Sequence[Answer]) -> QuestionRubric:
    drafted = draft_rubric(answers).questions[answers[0].question].criteria if answers else {}
    marked_on = {key for answer in answers for key in answer.scores}
    added = {key: c for key, c in drafted.items() if key in marked_on or not written.criteria}
    criteria = {**written.criteria, **{key: c for key, c in added.items() if key not in written.criteria}}
    for key, criterion in (criteria or {LONE_CRITERION: Criterion()}).items():
        seen = {answer.scores[key] for answer in answers if key in answer.scores}
        scale = criterion.scores or tuple(sorted(seen if len(seen) > 1 else {*seen, *_STARTING_SCALE}))
        criteria[key] = replace(criterion, scores=scale)
    return replace(written, criteria=criteria)


def fitted_rubric(given: Rubric, sheet: Sequence[Answer]) -> Rubric:
    """A rubric for the sheet's questions and those with marks alone, or with no sheet for all that are given.

    They are in the given order, and each criterion that the sheet has marks on gets a scale.
    """
    answers = {str(name): group for name, group in by_question(sheet).items()}
    names = [name for name, each in given.questions.items() if name in answers or each.marks_only or not sheet]
    questions = {
        name: _fitted_question(given.questions.get(name, QuestionRubric()), answers.get(name, []))
        for name in in_order_of(names, [*answers, *names])
    }
    return replace(given, questions=questions)


def written_rubric(db: Transaction) -> dict[str, QuestionRubric]:
    """The rubric as a person gave it, with the questions whose columns are out of use."""
    return dict(db.written_rubric.questions)


def is_bare(rubric: QuestionRubric) -> bool:
    """Whether it is nothing but one scale, which a question has before anybody writes its rubric."""
    scale = rubric.criteria.get(LONE_CRITERION, Criterion()).scores
    return rubric == QuestionRubric(criteria={LONE_CRITERION: Criterion(scores=scale)})


def move_rubrics(db: Transaction, moves: Mapping[str, str]) -> None:
    """Move rubrics from questions' old names to their new ones. One that is in the way changes places, and is kept."""
    written = written_rubric(db)
    moves = {
        old: new
        for old, new in moves.items()
        if old in written and (new in moves or new not in written or is_bare(written[new]) or not is_bare(written[old]))
    }
    displaced = [name for name in moves.values() if name not in moves]
    moves |= dict(zip(displaced, [name for name in moves if name not in moves.values()], strict=True))
    moved = {moves.get(name, name): written[name] for name in written}
    db.update_settings(written_rubric=replace(db.written_rubric, questions=moved))
    db.comments.keep_copied(
        [one._replace(question=moves.get(one.question, one.question)) for one in db.comments.copied()]
    )
    db.setup.move_criteria(moves)


def _follow_a_lone_question(db: Transaction, questions: Sequence[str]) -> None:
    """Keep the rubric of a lone question that another choice of columns has renamed."""
    written = written_rubric(db)
    earlier = [name for name in written if name in db.rubric.questions] or list(written)
    if len(earlier) == len(questions) == 1 and questions[0] not in written:
        move_rubrics(db, {earlier[0]: questions[0]})


def _make_way_for_new_marks(db: Transaction, preview: Preview) -> None:
    """Let marks that were not in the last reading count, whatever had been done to the criterion of their name."""
    before = db.settings.preview.marked_on
    for question, marked_on in preview.marked_on.items():
        for key in marked_on.keys() - before.get(question, marked_on).keys():
            db.setup.free_key(question, key)


def _take_options(db: Transaction, sheet: Sequence[Answer]) -> None:
    """Take the limits of an earlier run's output. Only the first reading sets them, so that a person's changes stay."""
    options = next((answer.earlier.options for answer in sheet if answer.earlier and answer.earlier.options), None)
    if options and not db.settings.preview.answers:
        db.update_settings(budget=options.budget, marks_are_random=options.marks_are_random)


def attempt_now(exam: Exam, db: Transaction) -> Attempt:
    if not db.settings.file:
        raise ConflictError("not_ready", tr("This exam has no sheet yet."))
    return Attempt(exam.sheet_path(db), db.settings.read_options)


def read_again(exam: Exam, db: Transaction, attempt: Attempt | None = None) -> Attempt:
    """Store the preview and the options of `attempt`, or of a new one, and fit the rubric to its sheet."""
    attempt = attempt or attempt_now(exam, db)
    preview = attempt.preview()
    if attempt.sheet:
        _follow_a_lone_question(db, preview.questions)
        _make_way_for_new_marks(db, preview)
        _take_options(db, attempt.sheet)
        fitted = fitted_rubric(db.written_rubric, under_present_names(db, attempt.sheet))
        db.update_settings(rubric=fitted)
    db.update_settings(read_options=attempt.options, preview=preview)
    return attempt


def change_reading(exam: Exam, db: Transaction, options: ReadOptions) -> None:
    require_not_started(db)
    take_reading(exam, db, attempt_now(exam, db), Attempt(exam.sheet_path(db), options))


def take_reading(exam: Exam, db: Transaction, old: Attempt | None, new: Attempt) -> None:
    """Replace the `old` reading by the `new`. A column of answers that gets another name keeps its rubric."""
    if old is None and new.sheet is not None:
        # The rubric came first, and may spell the questions' names in another way.
        spelt = match_names(written_rubric(db), new.sheet.roster.questions)
        move_rubrics(db, {ours: theirs for ours, theirs in spelt.items() if ours != theirs})
    if old and old.layout and new.layout and old.headers == new.headers and not old.layout.question_names:
        names = {} if new.layout.question_names else {asked.text: asked.name for asked in new.layout.questions}
        move_rubrics(db, {asked.name: names[asked.text] for asked in old.layout.questions if asked.text in names})
    read_again(exam, db, new)


class Written(NamedTuple):
    text: str
    scores: Mapping[str, float]
    """A person's."""
    copies: int


def written_for(exam: Exam, question: str) -> list[Written]:
    """What the students wrote for one question, with no names, whether or not marking has started."""
    with exam.snapshot() as db:
        if question not in db.rubric.questions:
            raise NotFoundError(tr("question §missing"))
        if stored := db.question_named(question):
            criteria = criteria_of(db, question)
            cards = db.cards.of(stored.id)
            return [Written(card.text, scores_of(criteria.named(card.marks)), card.copies) for card in cards]
        sheet = exam.load_sheet(db) if db.settings.file else []
        answers = (answer for answer in under_present_names(db, sheet) if answer.question == question)
        counts = Counter((answer.text, tuple(answer.scores.items())) for answer in answers)
        return [Written(text, dict(scores), copies) for (text, scores), copies in counts.items()]
