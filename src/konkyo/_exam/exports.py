"""The files that an exam gives back: its marks, the pages, and the sign-off report."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal
from weakref import WeakKeyDictionary

from konkyo._core.earlier import Signature, is_awarded
from konkyo._core.messages import tr
from konkyo._core.records import Answer, Result
from konkyo._exam.audit import appellants, audit_of, audits_set_aside
from konkyo._exam.exported_sheet import Exported, exported_sheet
from konkyo._exam.grid.screens import with_agreed_grounds
from konkyo._exam.history import history_rows
from konkyo._exam.ledger import Criteria, answer_of, criteria_of
from konkyo._exam.paper.handing_back import PaperPreview, papers_of, preview_of
from konkyo._exam.sheet_records import appellants_after_finalising, signature_of, with_records
from konkyo._exam.store import ConflictError, Exam, Transaction, not_started
from konkyo._exam.store.models import Run
from konkyo._exam.store.records import Question
from konkyo._exam.team import QuestionMarks, markers_in
from konkyo._exam.withdrawing import withdrawals_of
from konkyo._files import write_gradebook, write_results
from konkyo._files.rubrics import rubric_to_yaml
from konkyo._files.sheets.delimited import write_delimited
from konkyo._files.sheets.record_sources import write_json_lines
from konkyo._grading.grader import Grader
from konkyo._grading.model_folder import read_folder
from konkyo._grading.question import QuestionModel
from konkyo._marking.absence import absent_result
from konkyo._marking.record import Marking, QuestionMarking, judge_marking, record_of, without_failed_marks
from konkyo._marking.second_markers import awaits_a_third_mark
from konkyo._reports import write_class_page, write_feedback_pages, write_results_page
from konkyo._reports.page import page_language
from konkyo.scorers._base import Settings

if TYPE_CHECKING:
    from konkyo._reports.marked_papers.contents import MarkedPaper
    from konkyo._reports.signoff import Report

ExportName = Literal[
    "marks.xlsx",
    "marks.csv",
    "marks.jsonl",
    "marks.html",
    "gradebook.xlsx",
    "feedback.html",
    "feedback.zip",
    "papers.pdf",
    "papers.zip",
    "class.html",
    "report.html",
    "history.csv",
    "rubric.yaml",
    "model.zip",
]


# An exam's sign-off report: what the ledger says of its marks, and then how each model did on the random sample.


def _run_of(db: Transaction, question: Question) -> Run | None:
    """The run that gave the automatic marks, or else the latest."""
    return db.models.run(question.decider or question.run)


def _keys_known_to(run: Run, criteria: Criteria) -> dict[str, str]:
    """The criteria's keys, by the names that they had when the model learned."""
    return run.keys or {key: key for key in criteria.keys.values()}


def _disputed(marks: QuestionMarks, rows: Mapping[int, tuple[Answer, Result]]) -> int:
    """The students on whose answers two markers differ, in the sheet or here, with nobody's decision since."""
    db = marks.db
    found = {at for at in db.answers.as_uploaded(marks.question.id) if awaits_a_third_mark(rows[at][0])}
    for answer in db.copies.of_cards({mark.card for mark in marks.second}):
        is_disputed = marks.standings.get(answer.card) == "disputed" and not answer.appeal.done
        (found.add if is_disputed else found.discard)(answer.position)
    return len(found)


def _model_of(exam: Exam, run: Run, question: Question) -> QuestionModel:
    # With no server, whatever the environment names: an exam must not cause its answers to be sent.
    models, _ = read_folder(exam.model_folder(run.id), Settings(llm_url="", llm_name=""))
    return models[question.name]


def _question_marking(
    db: Transaction, question: Question, rows: Mapping[int, tuple[Answer, Result]]
) -> QuestionMarking:
    """One question's record, from its answers and results by position."""
    name, number, run = question.name, question.id, _run_of(db, question)
    criteria = criteria_of(db, name)
    earlier = criteria.named({key: known for known, key in _keys_known_to(run, criteria).items()}) if run else {}
    return replace(
        record_of(list(rows.values()), db.budget_of(question)),
        tests=question.thresholds_tried,
        models=db.models.in_force(number),
        audit=audit_of(db, question),
        audits_set_aside=audits_set_aside(db, question),
        appeals=len(appellants(db, number)),
        appeals_after_finalising=len(
            appellants_after_finalising(db, question, {at: answer for at, (answer, _) in rows.items()})
        ),
        finalised=signature_of(db, question),
        reopened=[Signature(action.author, action.at, action.reason) for action in db.ledger.reopenings(name)],
        renamed={before: after for after, before in earlier.items() if before != after},
        disputed=_disputed(QuestionMarks(db, question), rows),
        auditors=db.markers.auditors(question.audit),
        withdrawals=withdrawals_of(db, name),
    )


def _marking(db: Transaction, exported: Exported) -> Marking:
    rows: dict[str, dict[int, tuple[Answer, Result]]] = {}
    for answer, result, copy in zip(*exported, strict=True):
        if copy:
            rows.setdefault(answer.question, {})[copy.position] = answer, result
    questions = {one.name: _question_marking(db, one, rows.get(one.name, {})) for one in db.questions()}
    return judge_marking(db.settings.name, questions, db.settings.created)


def _model_report(exam: Exam, db: Transaction, question: Question) -> Report | None:
    """Report on the model by the random sample alone: answers picked for being hard say nothing of the rest."""
    from konkyo._reports.signoff import build_report

    name, run = question.name, _run_of(db, question)
    cards = [card for card in map(db.card, sorted(run.calibrating)) if card.done and card.copies] if run else []
    if not (run and cards):
        return None
    model = _model_of(exam, run, question)
    criteria = Criteria(model.rubric, _keys_known_to(run, criteria_of(db, name)))
    return build_report(
        Grader({name: model}, db.budget_of(question)),
        [answer_of(card, name, criteria) for card in cards],
        held_out=True,
        students={(name, str(card.id)): db.answers.first_writer(card.id) for card in cards},
    )


def _write_report(path: Path, exam: Exam, db: Transaction, exported: Exported, language: str | None) -> None:
    from konkyo._reports.signoff import joined_reports, save_report

    questions = db.questions()
    reports = [report for question in questions if (report := _model_report(exam, db, question))]
    in_use = {copy.source for copy in exported.copies if copy}
    files = ", ".join(source.file for source in db.sources.all() if source.id in in_use and source.file)
    markers = markers_in(exam, [QuestionMarks(db, question) for question in questions])
    report = replace(joined_reports(reports, db.budget), sheet=files, marking=_marking(db, exported), markers=markers)
    save_report(path, report, language or questions[0].language)


# The files themselves.


def _record(answer: Answer, result: Result, needed: Sequence[str]) -> dict[str, Any]:
    """A result's line of JSON. It has no total unless it has the `needed` criteria."""
    record = result.to_record() | ({"comment": answer.comment} if answer.comment else {})
    return record if is_awarded(result) or all(name in result.criteria for name in needed) else record | {"total": None}


def _write_models(path: Path, exam: Exam, db: Transaction) -> None:
    """Zip the models that gave the automatic marks. Where a sample tested several, each keeps to what it earned."""
    models = {}
    for question in db.questions():
        if run := _run_of(db, question):
            given = (card.result for card in db.cards.graded_of(question.id) if card.automatic and not card.blank)
            least = min((result.confidence for result in given if result), default=1) - 1e-4
            model = _model_of(exam, run, question)
            models[question.name] = replace(model, least_confidence=least) if question.thresholds_tried > 1 else model
    if not models:
        raise ConflictError(
            "not_ready",
            tr(
                "No question has a model to export. One is learned from a random sample, and none for marking in "
                "groups."
            ),
        )
    Grader(models, db.budget).save(path.with_suffix(""))
    shutil.make_archive(str(path.with_suffix("")), "zip", path.parent, path.stem)


def _marked_papers(
    exam: Exam, db: Transaction, exported: Exported, language: str | None
) -> tuple[list[MarkedPaper], str]:
    language = page_language(language, (answer.text for answer in exported.sheet))
    results = without_failed_marks(exported.sheet, exported.results, _marking(db, exported))
    return papers_of(exam, db, exported.sheet, results, language), language


_previewed: WeakKeyDictionary[Exam, tuple[list[MarkedPaper], str]] = WeakKeyDictionary()


def preview_paper(exam: Exam, paper: int, page: int, language: str | None, *, same_marks: bool) -> PaperPreview:
    """With `same_marks`, show those of the last preview, since gathering a whole year's takes seconds."""
    known = _previewed.get(exam) if same_marks else None
    with exam.snapshot() if known else exam.showing() as db:
        if not db.settings.started:
            raise not_started()
        papers, language = _previewed[exam] = known or _marked_papers(exam, db, exported_sheet(db), language)
        return preview_of(exam, db, papers, paper, page, language)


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
    if path.name == "model.zip":
        _write_models(path, exam, db)
        return
    sheet, results, copies = exported = exported_sheet(db)
    criteria = {name: list(each.criteria) for name, each in rubric.questions.items()}
    if path.name == "report.html":
        _write_report(path, exam, db, exported, language)
    elif path.name == "marks.html":
        notes = _marking(db, exported).findings
        write_results_page(
            path, sheet, with_agreed_grounds(db, copies, results), rubric=rubric, notes=notes, language=language
        )
    elif path.stem == "feedback":
        results = without_failed_marks(sheet, with_agreed_grounds(db, copies, results), _marking(db, exported))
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
    elif path.stem == "papers":
        from konkyo._reports.marked_papers.pdf import write_marked_papers

        papers, language = _marked_papers(exam, db, exported, language)
        write_marked_papers(path, papers, db.setup.paper_style(), db.settings.name, language)
    elif path.name == "class.html":
        results = without_failed_marks(sheet, results, _marking(db, exported))
        write_class_page(path, sheet, results, rubric=rubric, language=language, exam=db.settings.name)
    elif path.name == "gradebook.xlsx":
        write_gradebook(path, sheet, without_failed_marks(sheet, results, _marking(db, exported)), rubric)
    elif path.name == "marks.jsonl":
        # A student whose paper never came has no row in the sheet.
        rowless = [student for student in sheet.roster.students if student.absent and not student.answers]
        away = [Answer(text="", id=student.id, question=name) for student in rowless for name in criteria]
        pairs = zip([*sheet, *away], [*results, *map(absent_result, away)], strict=True)
        write_json_lines(path, (_record(answer, result, criteria[answer.question]) for answer, result in pairs))
    else:
        write_results(path, with_records(db, sheet, copies), results, criteria=criteria)


def export(
    exam: Exam, name: ExportName, language: str | None = None, *, right_answers: bool = False, rank: bool = False
) -> bytes:
    """Make a file, inside the exam's folder, so that even a crash leaves no student's words anywhere else."""
    with (
        exam.snapshot() if name == "rubric.yaml" else exam.showing() as db,
        TemporaryDirectory(prefix="export-", dir=exam.folder) as scratch,
    ):
        path = Path(scratch, name)
        _write(path, exam, db, language, right_answers=right_answers, rank=rank)
        return path.read_bytes()
