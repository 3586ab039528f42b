"""An exam's settings."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from konkyo._app.exams import ledger
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction, to_json
from konkyo._app.exams.models import forget_model
from konkyo._app.exams.progress import question_progress
from konkyo._app.exams.rereading import change_reading, require_not_started
from konkyo._app.exams.sample import draw_sample, usual_sample_size
from konkyo._app.exams.views import ExamView, Preview
from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.records import Reason
from konkyo._files import Column, ReadOptions
from konkyo.scorers._registry import scorer_class


def _require_consent(db: Transaction, questions: Sequence[Any], withdrawing: bool) -> None:
    """Refuse, with the count, to withdraw these questions' automatic marks unless the caller is `withdrawing` them."""
    if not withdrawing and (count := sum(question_progress(db, question["id"]).automatic for question in questions)):
        raise ConflictError(
            "marks_affected",
            f"This withdraws {count:,} automatic mark{'s' * (count > 1)}, and any audit of them. Nothing has been "
            "changed yet. Say whether to reopen those answers.",
            f"この変更で、自動採点 {count:,} 件と、その抜き取り検査が取り消されます。まだ何も変更していません。",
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
    withdrawing: bool = False,
) -> None:
    """Change settings. Another model or budget withdraws the automatic marks, so it needs `withdrawing` if any are."""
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
            change_reading(exam, db, reading)
        before = (db.settings["model"], db.budget)
        model, budget = model or before[0], budget or before[1]
        if (model, budget) != before:
            questions = db.questions()
            if questions and all(question["finalised"] for question in questions):
                ledger.require_open(questions[0])
            _require_consent(db, [question for question in questions if not question["finalised"]], withdrawing)
            db.set(model=model, budget=to_json(asdict(budget)))
            action = ledger.begin(db, "settings", None, marker, detail={"model": model, "budget": asdict(budget)})
            for question in (own for own in questions if not own["finalised"]):
                forget_model(db, question["id"], action)
                if (needed := usual_sample_size(db, question["id"])) > question["sample_size"]:
                    draw_sample(db, question["id"], needed)


def change_question(
    exam: Exam,
    number: int,
    *,
    sample_size: int | None,
    allow_automatic: bool | None,
    marker: str = "",
    withdrawing: bool = False,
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
            _require_consent(db, [question], withdrawing)
            draw_sample(db, number, sample_size)
            forget_model(db, number, ledger.begin(db, "withdraw", question["name"], marker))
        if allow_automatic is not None and allow_automatic != question["allow_automatic"]:
            db.update("questions", number, allow_automatic=allow_automatic)
            forget_model(db, number, ledger.begin(db, "withdraw", question["name"], marker), new_test=False)


def exam_view(exam: Exam) -> ExamView:
    with exam.reading() as db:
        settings = db.settings
        preview = json.loads(settings["preview"])
        preview |= {key: Reason(**preview[key]) for key in ("description", "problem", "doubt") if preview.get(key)}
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
            questions=[question_progress(db, question["id"]) for question in db.questions()],
            version=db.one("SELECT coalesce(max(id), 0) FROM actions")[0],
            criteria_order={name: list(question.criteria) for name, question in db.rubric.questions.items()},
        )
