"""The files that an exam gives back: its sheet brought up to date, the pages, and the sign-off report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from konkyo._core.earlier import Signature, is_awarded
from konkyo._core.records import Answer, Result
from konkyo._exam.audit import appellants, audit_of, audits_set_aside
from konkyo._exam.comments import comments_by_student
from konkyo._exam.grid.screens import with_agreed_grounds
from konkyo._exam.history import history_rows
from konkyo._exam.ledger import Criteria, answer_of, criteria_of, result_of, scores_of, under_present_names
from konkyo._exam.sheet_records import appellants_after_finalising, signature_of, with_records
from konkyo._exam.store import Exam, Transaction, not_started
from konkyo._exam.store.models import Run
from konkyo._exam.store.records import Card, GradedCard, Question, StudentAnswer
from konkyo._files import Sheet, SheetStream, write_gradebook, write_results
from konkyo._files.results.result_table import UserColumns
from konkyo._files.results.tables import Cell, Corrected
from konkyo._files.rubrics import rubric_to_yaml
from konkyo._files.sheets.delimited import write_delimited
from konkyo._files.sheets.layout.columns import Layout, QuestionColumns, cell_at
from konkyo._files.sheets.layout.headers import CARRIED_SUFFIX, comment_subject
from konkyo._files.sheets.record_sources import write_json_lines
from konkyo._files.sheets.sheet import Entry
from konkyo._grading.grader import Grader
from konkyo._grading.model_folder import read_folder
from konkyo._marking.record import Marking, QuestionMarking, judge_marking, record_of, without_failed_marks
from konkyo._marking.second_markers import awaits_a_third_mark
from konkyo._reports import write_class_page, write_feedback_pages, write_results_page
from konkyo.scorers._base import Settings

if TYPE_CHECKING:
    from konkyo._reports.signoff import Report

ExportName = Literal[
    "marks.xlsx",
    "marks.csv",
    "marks.jsonl",
    "marks.html",
    "gradebook.xlsx",
    "feedback.html",
    "feedback.zip",
    "class.html",
    "report.html",
    "history.csv",
    "rubric.yaml",
]


# The kept sheet brought up to date, so that an export holds one mark a student and can be read in again.


class _Present(NamedTuple):
    """An answer as it stands now, and a person's scores by each live criterion's key, with None for no mark."""

    answer: Answer
    by_key: Mapping[str, float | None]


def _replaced_marks(
    stream: SheetStream, columns: QuestionColumns, answer: Answer, present: _Present
) -> Iterator[tuple[int, Cell]]:
    """The marks that a person has given, changed or reopened since the upload. Those on a removed criterion stay."""
    for key, score in present.by_key.items():
        if key in columns.scores and answer.scores.get(key) != score:
            yield columns.scores[key], "" if score is None else stream.notation(answer.question, key).write(score)


def _outdated_columns(layout: Layout, outdated: Sequence[tuple[str, str]]) -> Iterator[int]:
    """The columns of renamed or removed criteria. Read in again, each would be one criterion more."""
    for question in layout.questions:
        keys = {key for name, key in outdated if name == question.name or not layout.questions[1:]}
        for columns in (question.scores, question.second_scores, question.evidence):
            yield from (index for key, index in columns.items() if key in keys)


def _with_cells(entry: Entry, cells: Mapping[int, str]) -> Entry:
    if not cells:
        return entry
    width = max(len(entry.cells), max(cells) + 1)
    return entry._replace(cells=[cells.get(index, cell_at(entry.cells, index)) for index in range(width)])


def _updated(stream: SheetStream, present: Iterator[_Present], outdated: Sequence[tuple[str, str]]) -> SheetStream:
    entries, layout = [], stream.layout
    user_columns = layout and UserColumns(stream, layout)
    for entry in stream.entries():
        in_row = list(islice(present, len(entry.answers)))
        cells: dict[int, str] = {}
        if layout and entry.number == layout.header_row:
            cells = {
                at: Corrected(cell_at(entry.cells, at) + CARRIED_SUFFIX) for at in _outdated_columns(layout, outdated)
            }
        elif layout and user_columns and in_row:
            marks: dict[int, Cell] = {}
            asked = [columns for place, columns in enumerate(layout.questions) if place not in entry.not_asked]
            for columns, answer, now in zip(asked, entry.answers, in_row, strict=True):
                marks.update(_replaced_marks(stream, columns, answer, now))
                if columns.comment is not None and answer.comment != now.answer.comment:
                    cells[columns.comment] = Corrected(now.answer.comment)
            cells |= user_columns.updated(entry.cells, marks)
        entries.append(_with_cells(entry, cells)._replace(answers=[now.answer for now in in_row]))
    is_commented = any(answer.comment for entry in entries for answer in entry.answers)
    return replace(stream, entries=entries.__iter__, has_new_comments=is_commented)


def _with_comments(db: Transaction, answers: Sequence[Answer]) -> Iterator[Answer]:
    """Give answers their present comments. A record carries its comment under a key as well, which must follow."""
    comments = comments_by_student(db)
    keys = (key for a in answers if a.comment for key, cell in a.extra.items() if cell == a.comment)
    carried = next((key for key in keys if comment_subject(key) == ""), None)
    for position, answer in enumerate(answers):
        comment, extra = comments.get(position, ""), answer.extra
        if carried and comment != answer.comment:
            extra = {key: cell for key, cell in {**extra, carried: comment}.items() if cell or key != carried}
        yield replace(answer, comment=comment, extra=extra)


def _sheet_to_export(db: Transaction, cards: Mapping[int, Card], copies: Sequence[StudentAnswer]) -> Sheet:
    """The kept sheet with today's marks and comments.

    Only the random sample is not `picked`, so nothing else calibrates a model that learns from the export.
    """
    source = db.sources.all()[0]
    sheet, present = db.sources.sheet(source.id, db.students.roster()), []
    outdated = [(row.question, row.key) for row in db.ledger.criterion_keys() if row.retired or row.name != row.key]
    questions, sampled = db.questions(), db.answers.sampled()
    criteria = {question.name: criteria_of(db, question.name) for question in questions}
    for answer, copy in zip(_with_comments(db, under_present_names(db, sheet)), copies, strict=True):
        by_key = scores_of(cards[copy.card].marks | copy.appeal.marks)
        scores, keys = criteria[answer.question].named(by_key), criteria[answer.question].keys.values()
        marked = replace(answer, scores=scores, picked=bool(scores) and copy.position not in sampled)
        present.append(_Present(marked, {key: by_key.get(key) for key in keys}))
    notations = {
        (question, name): sheet.stream.notation(question, key)
        for question in criteria
        for name, key in criteria[question].keys.items()
    }
    in_parts = iter(present)
    parts = [replace(_updated(part, in_parts, outdated), notations=notations) for part in sheet.stream.parts]
    exported = Sheet(replace(_updated(sheet.stream, iter(present), outdated), notations=notations, parts=parts))
    exported.roster = sheet.roster
    return exported


# An exam's sign-off report: what the ledger says of its marks, and then how each model did on the random sample.


def _run_of(db: Transaction, question: Question) -> Run | None:
    """The run that gave the automatic marks, or else the latest."""
    return db.models.run(question.decider or question.run)


def _keys_known_to(run: Run, criteria: Criteria) -> dict[str, str]:
    """The criteria's keys, by the names that they had when the model learned."""
    return run.keys or {key: key for key in criteria.keys.values()}


def _question_marking(db: Transaction, question: Question, sheet: Sheet, results: Sequence[Result]) -> QuestionMarking:
    name, number, run = question.name, question.id, _run_of(db, question)
    criteria = criteria_of(db, name)
    earlier = criteria.named({key: known for known, key in _keys_known_to(run, criteria).items()}) if run else {}
    rows = [(answer, result) for answer, result in zip(sheet, results, strict=True) if result.question == name]
    return replace(
        record_of(rows, db.budget_of(question)),
        tests=question.thresholds_tried,
        models=db.models.in_force(number),
        audit=audit_of(db, question),
        audits_set_aside=audits_set_aside(db, question),
        appeals=len(appellants(db, number)),
        appeals_after_finalising=len(appellants_after_finalising(db, question, sheet)),
        finalised=signature_of(db, question),
        reopened=[Signature(action.author, action.at, action.reason) for action in db.ledger.reopenings(name)],
        renamed={before: after for after, before in earlier.items() if before != after},
        disputed=sum(awaits_a_third_mark(sheet[position]) for position in db.answers.as_uploaded(number)),
    )


def _marking(db: Transaction, sheet: Sheet, results: Sequence[Result]) -> Marking:
    questions = {question.name: _question_marking(db, question, sheet, results) for question in db.questions()}
    return judge_marking(db.settings.name, questions, db.settings.created)


def _model_report(exam: Exam, db: Transaction, question: Question) -> Report | None:
    """Report on the model by the random sample alone: answers picked for being hard say nothing of the rest."""
    from konkyo._reports.signoff import build_report

    name, run = question.name, _run_of(db, question)
    cards = [card for card in map(db.card, sorted(run.calibrating)) if card.done] if run else []
    if not (run and cards):
        return None
    # With no server, whatever the environment names: an exam must not cause its answers to be sent.
    models, _ = read_folder(exam.model_folder(run.id), Settings(llm_url="", llm_name=""))
    criteria = Criteria(models[name].rubric, _keys_known_to(run, criteria_of(db, name)))
    return build_report(
        Grader(models, db.budget_of(question)),
        [answer_of(card, name, criteria) for card in cards],
        held_out=True,
        students={(name, str(card.id)): db.answers.first_writer(card.id) for card in cards},
    )


def _write_report(
    path: Path, exam: Exam, db: Transaction, sheet: Sheet, results: Sequence[Result], language: str | None
) -> None:
    from konkyo._reports.signoff import joined_reports, save_report

    questions = db.questions()
    reports = [report for question in questions if (report := _model_report(exam, db, question))]
    report = replace(joined_reports(reports, db.budget), sheet=db.settings.file, marking=_marking(db, sheet, results))
    save_report(path, report, language or questions[0].language)


# The files themselves.


def _results(
    db: Transaction, sheet: Sheet, cards: Mapping[int, GradedCard], copies: Sequence[StudentAnswer]
) -> list[Result]:
    criteria = {question.id: criteria_of(db, question.name) for question in db.questions()}
    found: dict[tuple[int, int | None], Result] = {}
    results = []
    for copy, answer in zip(copies, sheet, strict=True):
        if (state := (copy.card, copy.appeal.entry)) not in found:
            card = cards[copy.card]
            found[state] = result_of(card, criteria[card.question], copy.appeal.marks)
        results.append(replace(found[state], id=answer.id, question=answer.question))
    return results


def _record(answer: Answer, result: Result, needed: Sequence[str]) -> dict[str, Any]:
    """A result's line of JSON. It has no total unless it has the `needed` criteria."""
    record = result.to_record() | ({"comment": answer.comment} if answer.comment else {})
    return record if is_awarded(result) or all(name in result.criteria for name in needed) else record | {"total": None}


def _write(path: Path, exam: Exam, db: Transaction, language: str | None, *, right_answers: bool, rank: bool) -> None:
    rubric = db.rubric
    if path.name == "rubric.yaml":
        path.write_text(rubric_to_yaml(rubric), encoding="utf-8")
        return
    if not db.settings.started:
        raise not_started()
    if path.name == "history.csv":
        write_delimited(path, history_rows(db, language))
        return
    cards = {card.id: card for question in db.questions() for card in db.cards.graded_of(question.id)}
    copies = db.copies.all()
    sheet = _sheet_to_export(db, cards, copies)
    results = _results(db, sheet, cards, copies)
    criteria = {name: list(each.criteria) for name, each in rubric.questions.items()}
    if path.name == "report.html":
        _write_report(path, exam, db, sheet, results, language)
    elif path.name == "marks.html":
        notes = _marking(db, sheet, results).findings
        write_results_page(path, sheet, with_agreed_grounds(db, results), rubric=rubric, notes=notes, language=language)
    elif path.stem == "feedback":
        results = without_failed_marks(with_agreed_grounds(db, results), _marking(db, sheet, results))
        write_feedback_pages(
            path,
            sheet,
            results,
            rubric=rubric,
            language=language,
            exam=db.settings.name,
            right_answers=right_answers,
            rank=rank,
        )
    elif path.name == "class.html":
        results = without_failed_marks(results, _marking(db, sheet, results))
        write_class_page(path, sheet, results, rubric=rubric, language=language, exam=db.settings.name)
    elif path.name == "gradebook.xlsx":
        write_gradebook(path, sheet, without_failed_marks(results, _marking(db, sheet, results)), rubric)
    elif path.name == "marks.jsonl":
        pairs = zip(sheet, results, strict=True)
        write_json_lines(path, (_record(answer, result, criteria[answer.question]) for answer, result in pairs))
    else:
        write_results(path, with_records(db, sheet), results, criteria=criteria)


def export(
    exam: Exam, name: ExportName, language: str | None = None, *, right_answers: bool = True, rank: bool = False
) -> bytes:
    """Make a file, inside the exam's folder, so that even a crash leaves no student's words anywhere else."""
    with (
        exam.snapshot() if name == "rubric.yaml" else exam.showing() as db,
        TemporaryDirectory(prefix="export-", dir=exam.folder) as scratch,
    ):
        path = Path(scratch, name)
        _write(path, exam, db, language, right_answers=right_answers, rank=rank)
        return path.read_bytes()
