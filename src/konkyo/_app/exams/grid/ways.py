"""Whether a question is marked in groups, or by a sample with automatic marks and an audit."""

from __future__ import annotations

from typing import Any, Literal

from konkyo._app.exams import ledger
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction
from konkyo._app.exams.models import forget_model
from konkyo._app.exams.sample import draw_sample
from konkyo._app.exams.starting import require_known_students, start_marking
from konkyo._core.errors import InputError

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
            f"{question['name']} has {size:,} different answers, and groups take up to {MOST_IN_GROUPS:,}. "
            "Mark it by a sample.",
            f"{question['name']} には異なる答案が {size:,} 件あります。まとめて採点できるのは {MOST_IN_GROUPS:,} "
            "件までです。自動採点を選んでください。",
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
