"""Change an exam's settings and how a question is marked, and finalise or reopen it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

from konkyo._core.budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import tr
from konkyo._core.records import Reason
from konkyo._exam import ledger
from konkyo._exam.audit import is_unfinished
from konkyo._exam.models import anything_left, forget_model
from konkyo._exam.progress import question_progress
from konkyo._exam.sample import draw_sample, usual_sample_size
from konkyo._exam.starting import require_known_students, start_marking
from konkyo._exam.store import ConflictError, Exam, Transaction, not_started, to_json
from konkyo._exam.upload import change_reading, require_not_started
from konkyo._exam.views import ExamView, Preview
from konkyo._files import Column, ReadOptions
from konkyo.scorers._registry import scorer_class

# An exam's settings.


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
                    tr(
                        "The random sample has {sample_size} answers, and can only grow.",
                        sample_size=question["sample_size"],
                    )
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


# Freezing questions, with their model, rubric, budget and audit.


def finalise(exam: Exam, number: int | None, marker: str, reason: str = "", version: int | None = None) -> None:
    """One question, or with None all that are open. `version` is the exam's, as the page had it."""
    with exam.writing() as db:
        if not db.settings["started"]:
            raise not_started()
        for question in db.questions() if number is None else [db.question(number)]:
            name = question["name"]
            if question["finalised"]:
                continue
            if anything_left(db, question["id"]) or is_unfinished(db, question):
                raise ConflictError(
                    "not_ready",
                    f"{name} still has answers for a person, or an unfinished audit. Finish it, then finalise.",
                    f"{name} には、未採点の答案か、途中の抜き取り検査があります。終えてから確定してください。",
                )
            since = "SELECT 1 FROM actions WHERE id > ? AND question = ? AND kind != 'finalise'"
            if version is not None and db.one(since, version, name):
                raise ConflictError(
                    "conflict",
                    f"{name} has changed since this page was opened, so nothing was finalised. Look at it again.",
                    f"{name} は、この画面を開いた後に変更されました。確定していません。もう一度確認してください。",
                )
            detail = {"budget": asdict(db.budget_of(question)), "model": db.settings["model"]}
            action = ledger.begin(db, "finalise", name, marker, reason, detail=detail)
            db.update(
                "questions", question["id"], finalised=action, offer=None, asked=False, epoch=question["epoch"] + 1
            )
            db.run("UPDATE cards SET shown = automatic WHERE question = ?", (question["id"],))


def reopen(exam: Exam, number: int, marker: str, reason: str) -> None:
    """For a question that was finalised by mistake. The ledger and the report say who reopened it, and why.

    Its marks keep their limits, whatever the exam's have since become, until they are withdrawn.
    """
    with exam.writing() as db:
        question = db.question(number)
        if not question["finalised"]:
            return
        ledger.begin(db, "reopen", question["name"], marker, reason, target=question["finalised"])
        has_automatic = db.one("SELECT 1 FROM cards WHERE question = ? AND automatic", number)
        db.update("questions", number, finalised=None, budget=to_json(asdict(db.budget_of(question))))
        if not has_automatic and db.budget_of(question) != db.budget:
            db.update("questions", number, budget=None, looks=0, allowance=0)


# Whether a question is marked in groups, or by a sample with automatic marks and an audit.


Way = Literal["by_size", "groups", "sample"]
LARGEST_CLASS = 400
"""In different answers. Up to here a sample and an audit leave too few automatic marks to pay."""
MOST_IN_GROUPS = 2000


def in_groups(db: Transaction, number: int) -> Any:
    question = db.question(number)
    if not question["in_groups"]:
        raise ConflictError(
            "way",
            f"{question['name']} is now marked by a sample, one answer at a time. Reload the page.",
            f"{question['name']} は、1 枚ずつ採点する方法に変更されています。再読み込みしてください。",
        )
    return question


def _size(db: Transaction, number: int) -> int:
    return int(db.one("SELECT count(*) FROM cards WHERE question = ?", number)[0])


def _set_way(db: Transaction, question: Any, groups: bool) -> None:
    if groups and (size := _size(db, question["id"])) > MOST_IN_GROUPS:
        raise InputError(
            tr(
                "{name} has {size:,} different answers, and groups take up to {most_in_groups:,}. Mark it by a sample.",
                name=question["name"],
                size=size,
                most_in_groups=MOST_IN_GROUPS,
            )
        )
    db.update("questions", question["id"], in_groups=groups)
    db.run("UPDATE cards SET sampled = 0 WHERE question = ?", (question["id"],))
    draw_sample(db, question["id"], question["sample_size"])


def start_by(exam: Exam, way: Way) -> None:
    def choose(db: Transaction) -> None:
        require_known_students(db)
        for question in db.questions():
            if way == "groups" or (way == "by_size" and _size(db, question["id"]) <= LARGEST_CLASS):
                _set_way(db, question, True)

    start_marking(exam, choose)


def change_way(exam: Exam, number: int, groups: bool, marker: str = "") -> None:
    """A person's marks stay. Automatic ones are withdrawn, with their audit."""
    with exam.writing() as db:
        ledger.require_open(question := db.question(number))
        if groups != question["in_groups"]:
            _set_way(db, question, groups)
            forget_model(db, number, ledger.begin(db, "withdraw", question["name"], marker), new_test=False)
