"""The files that an exam gives back: its sheet brought up to date, the pages, and the sign-off report."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from konkyo._core.records import Answer, Result
from konkyo._exam import ledger
from konkyo._exam.answer_views import COPIES
from konkyo._exam.audit import audit_of, audits_set_aside, models_of
from konkyo._exam.comments import comments_by_student
from konkyo._exam.grid.screens import with_agreed_grounds
from konkyo._exam.history import history_rows
from konkyo._exam.kept_sheet import kept_sheet
from konkyo._exam.ledger import CARDS_WITH_RESULTS, Criteria, criteria_of, result_of, scores_of, under_present_names
from konkyo._exam.models import showing
from konkyo._exam.sheet_records import with_records
from konkyo._exam.store import Exam, Transaction, not_started
from konkyo._exam.training import answer_of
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
from konkyo._marking.second_markers import awaits_a_third_mark
from konkyo._reports import write_class_page, write_feedback_pages, write_results_page
from konkyo._reports.marking import Marking, QuestionMarking, Signature, judge_marking, sources_of, without_failed_marks
from konkyo.scorers._base import Settings

if TYPE_CHECKING:
    from konkyo._reports.signoff import Report


# The kept sheet brought up to date, so that an export holds one mark a student and can be read in again.


_BY_PEOPLE = (
    "SELECT shared.marks, coalesce(own.marks, '{}'),"
    " row_number() OVER (PARTITION BY answers.card ORDER BY answers.draw) <= sampled"
    " FROM answers JOIN cards ON cards.id = answers.card JOIN entries AS shared ON shared.id = entry"
    " LEFT JOIN entries AS own ON own.id = appeal ORDER BY position"
)
_OUTDATED = "SELECT question, key FROM criteria WHERE retired OR name != key"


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
    """Those of a renamed or removed criterion. Read in again, each would be one criterion more."""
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
        own = list(islice(present, len(entry.answers)))
        cells: dict[int, str] = {}
        if layout and entry.number == layout.header_row:
            cells = {
                at: Corrected(cell_at(entry.cells, at) + CARRIED_SUFFIX) for at in _outdated_columns(layout, outdated)
            }
        elif layout and user_columns and own:
            marks: dict[int, Cell] = {}
            asked = [columns for place, columns in enumerate(layout.questions) if place not in entry.not_asked]
            for columns, answer, now in zip(asked, entry.answers, own, strict=True):
                marks.update(_replaced_marks(stream, columns, answer, now))
                if columns.comment is not None and answer.comment != now.answer.comment:
                    cells[columns.comment] = Corrected(now.answer.comment)
            cells |= user_columns.updated(entry.cells, marks)
        entries.append(_with_cells(entry, cells)._replace(answers=[now.answer for now in own]))
    is_commented = any(answer.comment for entry in entries for answer in entry.answers)
    return replace(stream, entries=entries.__iter__, has_new_comments=is_commented)


def _with_comments(db: Transaction, answers: Sequence[Answer]) -> Iterator[Answer]:
    """A record's comment is carried under its own key as well, which must not keep the old words."""
    comments = comments_by_student(db)
    keys = (key for a in answers if a.comment for key, cell in a.extra.items() if cell == a.comment)
    carried = next((key for key in keys if comment_subject(key) == ""), None)
    for position, answer in enumerate(answers):
        comment, extra = comments.get(position, ""), answer.extra
        if carried and comment != answer.comment:
            extra = {key: cell for key, cell in {**extra, carried: comment}.items() if cell or key != carried}
        yield replace(answer, comment=comment, extra=extra)


def sheet_to_export(db: Transaction) -> Sheet:
    """Only the random sample is not `picked`, so nothing else calibrates a model that learns from the export."""
    sheet, outdated, present = kept_sheet(db), db.all(_OUTDATED), []
    criteria = {own["name"]: criteria_of(db, own["name"]) for own in db.questions()}
    answers = _with_comments(db, under_present_names(db, sheet))
    for answer, (shared, own, is_sampled) in zip(answers, db.all(_BY_PEOPLE), strict=True):
        by_key = scores_of(json.loads(shared) | json.loads(own))
        scores, keys = criteria[answer.question].named(by_key), criteria[answer.question].keys.values()
        marked = replace(answer, scores=scores, picked=bool(scores) and not is_sampled)
        present.append(_Present(marked, {key: by_key.get(key) for key in keys}))
    notations = {
        (question, name): sheet.stream.notation(question, key)
        for question, own in criteria.items()
        for name, key in own.keys.items()
    }
    in_parts = iter(present)
    parts = [replace(_updated(part, in_parts, outdated), notations=notations) for part in sheet.stream.parts]
    exported = Sheet(replace(_updated(sheet.stream, iter(present), outdated), notations=notations, parts=parts))
    exported.roster = sheet.roster
    return exported


# An exam's sign-off report: what the ledger says of its marks, and then how each model did on the random sample.


_AS_IN_THE_SHEET = (
    "SELECT position FROM answers JOIN cards ON cards.id = card"
    " WHERE question = ? AND done AND version = 0 AND appeal IS NULL"
)


def _run_of(db: Transaction, question: Any) -> Any:
    """The one that gave the automatic marks, or else the latest."""
    return db.one("SELECT * FROM runs WHERE id = ?", question["decider"] or question["run"])


def _keys_known_to(run: Any, criteria: Criteria) -> dict[str, str]:
    """By the names that the criteria had when the model learned."""
    return dict(json.loads(run["keys"])) if run["keys"] else {key: key for key in criteria.keys.values()}


def _question_marking(db: Transaction, question: Any, sheet: Sheet, results: Sequence[Result]) -> QuestionMarking:
    name, number, run = question["name"], question["id"], _run_of(db, question)
    criteria, signed = criteria_of(db, name), "SELECT author, at, reason FROM actions WHERE"
    final = db.one(f"{signed} id = ?", question["finalised"])
    earlier = criteria.named({key: own for own, key in _keys_known_to(run, criteria).items()}) if run else {}
    return QuestionMarking(
        *sources_of(result for result in results if result.question == name),
        budget=db.budget_of(question),
        models=models_of(db, number),
        audit=audit_of(db, question),
        audits_set_aside=audits_set_aside(db, question),
        appeals=sum(card["students"] for card in ledger.appealed_counts(db, number)),
        finalised=Signature(*final) if final else None,
        reopened=[Signature(*own) for own in db.all(f"{signed} kind = 'reopen' AND question = ?", name)],
        renamed={before: after for after, before in earlier.items() if before != after},
        disputed=sum(awaits_a_third_mark(sheet[position]) for (position,) in db.all(_AS_IN_THE_SHEET, number)),
    )


def marking_of_exam(db: Transaction, sheet: Sheet, results: Sequence[Result]) -> Marking:
    questions = {own["name"]: _question_marking(db, own, sheet, results) for own in db.questions()}
    return judge_marking(db.settings["name"], questions, db.settings["created"])


def _model_report(exam: Exam, db: Transaction, question: Any) -> Report | None:
    """On the random sample alone: the answers that were picked for being hard say nothing of the rest."""
    from konkyo._reports.signoff import build_report

    name, run = question["name"], _run_of(db, question)
    cards = [card for card in map(db.card, json.loads(run["calibrating"])) if card["done"]] if run else []
    if not cards:
        return None
    # With no server, whatever the environment names: an exam must not cause its answers to be sent.
    models, _ = read_folder(exam.model_folder(run["id"]), Settings(llm_url="", llm_name=""))
    criteria = Criteria(models[name].rubric, _keys_known_to(run, criteria_of(db, name)))
    drawn = "SELECT coalesce(nullif(student, ''), nullif(name, ''), id) FROM answers WHERE card = ? ORDER BY draw"
    return build_report(
        Grader(models, db.budget_of(question)),
        [answer_of(card, name, criteria) for card in cards],
        held_out=True,
        students={(name, str(card["id"])): db.one(drawn, card["id"])[0] for card in cards},
    )


def write_exam_report(
    path: Path, exam: Exam, db: Transaction, sheet: Sheet, results: Sequence[Result], language: str | None
) -> None:
    from konkyo._reports.signoff import joined_reports, save_report

    questions = db.questions()
    reports = [report for question in questions if (report := _model_report(exam, db, question))]
    report = replace(
        joined_reports(reports, db.budget), sheet=db.settings["file"], marking=marking_of_exam(db, sheet, results)
    )
    save_report(path, report, language or questions[0]["language"])


# The files that an exam gives back.


ExportName = Literal[
    "marks.xlsx",
    "marks.csv",
    "marks.jsonl",
    "marks.html",
    "gradebook.xlsx",
    "feedback.html",
    "class.html",
    "report.html",
    "history.csv",
    "rubric.yaml",
]


def _results(db: Transaction, sheet: Sheet) -> list[Result]:
    criteria = {question["id"]: criteria_of(db, question["name"]) for question in db.questions()}
    cards = {card["id"]: card for card in db.run(CARDS_WITH_RESULTS)}
    stored = db.all(f"{COPIES} ORDER BY position")
    found = {
        (card, own): result_of(cards[card], criteria[cards[card]["question"]], own)
        for card, own in {(row["card"], row["own"]) for row in stored}
    }
    return [
        replace(found[row["card"], row["own"]], id=a.id, question=a.question)
        for row, a in zip(stored, sheet, strict=True)
    ]


def _record(answer: Answer, result: Result, needed: Sequence[str]) -> dict[str, Any]:
    """It has no total unless it has the `needed` criteria."""
    record = result.to_record() | ({"comment": answer.comment} if answer.comment else {})
    return record if all(name in result.criteria for name in needed) else record | {"total": None}


def _write(path: Path, exam: Exam, db: Transaction, language: str | None) -> None:
    rubric = db.rubric
    if path.name == "rubric.yaml":
        path.write_text(rubric_to_yaml(rubric), encoding="utf-8")
        return
    if not db.settings["started"]:
        raise not_started()
    if path.name == "history.csv":
        write_delimited(path, history_rows(db))
        return
    sheet = sheet_to_export(db)
    results, criteria = _results(db, sheet), {name: list(own.criteria) for name, own in rubric.questions.items()}
    if path.name == "report.html":
        write_exam_report(path, exam, db, sheet, results, language)
    elif path.name == "marks.html":
        notes = marking_of_exam(db, sheet, results).findings
        write_results_page(path, sheet, with_agreed_grounds(db, results), rubric=rubric, notes=notes, language=language)
    elif path.name == "feedback.html":
        results = without_failed_marks(with_agreed_grounds(db, results), marking_of_exam(db, sheet, results))
        write_feedback_pages(path, sheet, results, rubric=rubric, language=language, exam=db.settings["name"])
    elif path.name == "class.html":
        write_class_page(path, sheet, results, rubric=rubric, language=language, exam=db.settings["name"])
    elif path.name == "gradebook.xlsx":
        write_gradebook(path, sheet, without_failed_marks(results, marking_of_exam(db, sheet, results)), rubric)
    elif path.name == "marks.jsonl":
        pairs = zip(sheet, results, strict=True)
        write_json_lines(path, (_record(a, own, criteria[a.question]) for a, own in pairs))
    else:
        write_results(path, with_records(db, sheet), results, criteria=criteria)


def export(exam: Exam, name: ExportName, language: str | None = None) -> bytes:
    """Made inside the exam's folder, so that even a crash leaves no student's words anywhere else."""
    with (
        showing(exam, "?", name != "rubric.yaml") as db,
        TemporaryDirectory(prefix="export-", dir=exam.folder) as scratch,
    ):
        path = Path(scratch, name)
        _write(path, exam, db, language)
        return path.read_bytes()
