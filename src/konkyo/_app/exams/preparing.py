"""An exam's settings, and how its sheet is read before marking starts."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

from konkyo._app.exams import ledger
from konkyo._app.exams.criteria import under_present_names
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction, to_json
from konkyo._app.exams.models import forget_model
from konkyo._app.exams.progress import question_progress
from konkyo._app.exams.sample import draw_sample, usual_sample_size
from konkyo._app.exams.views import ExamView, Preview
from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.records import DEFAULT_QUESTION, LONE_CRITERION, Answer, Reason, by_question
from konkyo._core.rubric import Criterion, QuestionRubric, Rubric
from konkyo._files import Column, ReadOptions, Sheet, first_rows
from konkyo._files.layout.columns import column_letter
from konkyo._files.rubrics import draft_rubric, rubric_from_dict, rubric_to_dict
from konkyo.scorers._registry import scorer_class

_ROWS_SHOWN = 5
_CELL_LENGTH = 120
_STARTING_SCALE = (0.0, 1.0, 2.0)


def _preview(sheet: Sheet) -> Preview:
    if sheet.columns:
        rows = [entry.cells for entry in islice((e for e in sheet.stream.entries() if e.answers), _ROWS_SHOWN)]
    else:
        rows = [[answer.id, answer.question, answer.text] for answer in sheet[:_ROWS_SHOWN]]
    return Preview(
        description=Reason("read", sheet.description, sheet.description_ja),
        columns=sheet.columns,
        rows=[[cell[:_CELL_LENGTH] for cell in row] for row in rows],
        answers=len(sheet),
        marked=sum(bool(answer.scores) for answer in sheet),
        questions=list(dict.fromkeys(answer.question for answer in sheet)),
        marked_on={
            name: dict(Counter(key for a in own for key in a.scores)) for name, own in by_question(sheet).items()
        },
    )


def _bare_preview(path: Path, options: ReadOptions, error: InputError) -> Preview:
    """The first rows as they stand, so that a person can say what the guesses could not."""
    problem = Reason("unreadable", error.message, error.message_ja)
    try:
        rows = [[cell[:_CELL_LENGTH] for cell in cells] for cells in first_rows(path, options, _ROWS_SHOWN + 1)]
    except InputError:
        return Preview(problem=problem)
    columns = [Column("", "carried", column_letter(index)) for index in range(max(map(len, rows), default=0))]
    return Preview(problem=problem, columns=columns, rows=rows)


def fitted_rubric(given: Rubric, sheet: Sequence[Answer]) -> Rubric:
    """A rubric for just the sheet's questions, with a scale for each criterion that the sheet has marks on."""
    questions = {}
    for name, drafted in draft_rubric(sheet).questions.items():
        own = given.questions.get(name, QuestionRubric())
        marked_on = {key for answer in sheet if answer.question == name for key in answer.scores}
        added = {key: c for key, c in drafted.criteria.items() if key in marked_on or not own.criteria}
        criteria = {**own.criteria, **{key: c for key, c in added.items() if key not in own.criteria}}
        for key, criterion in (criteria or {LONE_CRITERION: Criterion()}).items():
            seen = {answer.scores[key] for answer in sheet if answer.question == name and key in answer.scores}
            scale = criterion.scores or tuple(sorted(seen if len(seen) > 1 else {*seen, *_STARTING_SCALE}))
            criteria[key] = replace(criterion, scores=scale)
        questions[str(name)] = replace(own, criteria=criteria)
    return Rubric(questions)


def written_rubric(db: Transaction, questions: Sequence[str]) -> Rubric:
    """As a person gave it. It follows a lone question that gains or loses its name with another choice of columns."""
    written = rubric_from_dict(json.loads(db.settings["written_rubric"])).questions
    if len(written) == len(questions) == 1 and DEFAULT_QUESTION in (*written, *questions):
        return Rubric(dict(zip(questions, written.values(), strict=True)))
    return Rubric(written)


def read_again(exam: Exam, db: Transaction) -> Preview:
    try:
        sheet = exam.load_sheet(db)
    except InputError as error:
        preview = _bare_preview(exam.sheet_path(db), ReadOptions(**json.loads(db.settings["reading"])), error)
    else:
        preview = _preview(sheet)
        written = written_rubric(db, preview.questions)
        db.set(rubric=to_json(rubric_to_dict(fitted_rubric(written, under_present_names(db, sheet)))))
    db.set(preview=to_json(asdict(preview)))
    return preview


def require_not_started(db: Transaction) -> None:
    if db.settings["started"]:
        raise ConflictError(
            "started",
            "Marking has started, so the sheet cannot be read in another way. Upload it as a new exam.",
            "採点を始めた後は、ファイルの読み方を変えられません。新しい試験として読み込んでください。",
        )


def change_settings(
    exam: Exam,
    *,
    name: str | None = None,
    reading: ReadOptions | None = None,
    marks_are_random: bool | None = None,
    model: str | None = None,
    budget: Budget | None = None,
    version: int | None = None,
    marker: str = "",
) -> None:
    """Another model or budget withdraws the automatic marks until the exam has been learned again."""
    if model is not None:
        scorer_class(model)
    with exam.writing() as db:
        if version is not None and ledger.latest(db, "settings") > version:
            raise ConflictError(
                "conflict",
                "The model or the budget has changed since this page was opened, so nothing was saved. Reload it.",
                "この画面を開いた後に設定が変更されました。今回の操作は保存していません。再読み込みしてください。",
            )
        if name is not None:
            db.set(name=name)
        if marks_are_random is not None:
            require_not_started(db)
            db.set(marks_are_random=marks_are_random)
        if reading is not None:
            require_not_started(db)
            db.set(reading=to_json(asdict(reading)))
            db.run("DELETE FROM criteria")  # Other columns may now hold the marks.
            read_again(exam, db)
        before = (db.settings["model"], db.budget)
        model, budget = model or before[0], budget or before[1]
        if (model, budget) != before:
            questions = db.questions()
            if questions and all(question["finalised"] for question in questions):
                ledger.require_open(questions[0])
            db.set(model=model, budget=to_json(asdict(budget)))
            action = ledger.begin(db, "settings", None, marker, detail={"model": model, "budget": asdict(budget)})
            for question in (own for own in questions if not own["finalised"]):
                forget_model(db, question["id"], action)
                if (needed := usual_sample_size(db, question["id"])) > question["sample_size"]:
                    draw_sample(db, question["id"], needed)


def change_question(
    exam: Exam, number: int, *, sample_size: int | None, allow_automatic: bool | None, marker: str = ""
) -> None:
    with exam.writing() as db:
        ledger.require_open(question := db.question(number))
        if sample_size is not None and sample_size != question["sample_size"]:
            # Choosing the size that gives the best result, after seeing the marks, would void the budget.
            if sample_size < question["sample_size"]:
                raise InputError(
                    f"The random sample has {question['sample_size']} answers, and can only grow.",
                    f"無作為標本は現在 {question['sample_size']} 件です。減らすことはできません。",
                )
            draw_sample(db, number, sample_size)
            forget_model(db, number, ledger.begin(db, "withdraw", question["name"], marker))
        if allow_automatic is not None and allow_automatic != question["allow_automatic"]:
            db.update("questions", number, allow_automatic=allow_automatic)
            forget_model(db, number, ledger.begin(db, "withdraw", question["name"], marker), new_test=False)


def exam_view(exam: Exam) -> ExamView:
    with exam.reading() as db:
        settings = db.settings
        preview = json.loads(settings["preview"])
        preview |= {key: Reason(**preview[key]) for key in ("description", "problem") if preview[key]}
        return ExamView(
            id=exam.id,
            name=settings["name"],
            created=settings["created"],
            file=settings["file"],
            started=bool(settings["started"]),
            reading=ReadOptions(**json.loads(settings["reading"])),
            preview=Preview(**preview | {"columns": [Column(**column) for column in preview["columns"]]}),
            rubric=json.loads(settings["rubric"]),
            model=settings["model"],
            budget=db.budget,
            marks_are_random=bool(settings["marks_are_random"]),
            questions=[question_progress(db, number) for (number,) in db.all("SELECT id FROM questions")],
            version=db.one("SELECT coalesce(max(id), 0) FROM actions")[0],
            criteria_order={name: list(question.criteria) for name, question in db.rubric.questions.items()},
        )
