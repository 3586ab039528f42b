"""Replacing an exam's rubric, and reopening the marks that rested on the old one."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction, now, to_json
from konkyo._app.exams.marking import Marks, write_marks
from konkyo._app.exams.models import forget_model
from konkyo._app.exams.preparing import read_again
from konkyo._core.errors import InputError
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_to_dict
from konkyo._grading.scales import MOST_LEVELS

Affected = Literal["reopen", "keep"]
"""What happens to the marks on a criterion whose description or scale changes."""


def _matched(given: Rubric, current: Rubric) -> dict[str, QuestionRubric]:
    """The given questions under the sheet's names. One question fits a sheet of one, whatever it is called."""
    if len(given.questions) == len(current.questions) == 1:
        return dict(zip(current.questions, given.questions.values(), strict=True))
    if matched := {name: question for name, question in given.questions.items() if name in current.questions}:
        return matched
    theirs, ours = (", ".join(list(rubric.questions)[:10]) for rubric in (given, current))
    raise InputError(
        f"The rubric's questions ({theirs}) are none of the sheet's ({ours}). Give them the same names.",
        f"採点基準の設問（{theirs}）が、答案ファイルの設問（{ours}）と一致しません。同じ名前にしてください。",
    )


def _with_scales(name: str, new: QuestionRubric, old: QuestionRubric) -> QuestionRubric:
    """What the new rubric leaves unsaid about the scales stays as it was."""
    criteria = dict(new.criteria or old.criteria)
    for key, criterion in criteria.items():
        scores = criterion.scores or (old.criteria[key].scores if key in old.criteria else ())
        if not 2 <= len(scores) <= MOST_LEVELS:
            raise InputError(
                f"Question {name}, criterion {key}: list from 2 to {MOST_LEVELS} scores, as in 0, 1, 2.",
                f"設問 {name} の観点 {key}: 付けてよい点を 0, 1, 2 のように 2〜{MOST_LEVELS} 個並べてください。",
            )
        criteria[key] = replace(criterion, scores=scores)
    return replace(new, criteria=criteria)


def _reopened(
    db: Transaction, question: int, old: QuestionRubric, new: QuestionRubric, affected: Affected | None
) -> Iterator[tuple[Any, Marks]]:
    """Each card that loses a mark or lacks a new one, with the marks that it keeps."""

    def stands(name: str, score: float) -> bool:
        before, after = old.criteria[name], new.criteria.get(name)
        if after is None or score not in after.scores:
            return False
        return affected == "keep" or (before.description, before.scores) == (after.description, after.scores)

    query = "SELECT * FROM cards JOIN contents ON card = id WHERE question = ? AND marks != '{}'"
    for card in db.all(query, question):
        marks = json.loads(card["marks"])
        kept = {name: mark for name, mark in marks.items() if stands(name, mark["score"])}
        if kept != marks or bool(card["done"]) != (kept.keys() >= new.criteria.keys()):
            yield card, kept


def change_rubric(exam: Exam, given: Rubric, affected: Affected | None = None) -> None:
    """Questions that `given` leaves out stay as they are. No mark is reopened unless `affected` says what to do."""
    with exam.writing() as db:
        old = db.rubric.questions
        matched = {name: _with_scales(name, new, old[name]) for name, new in _matched(given, db.rubric).items()}
        rubric = Rubric({**old, **matched})
        if not db.settings["started"]:
            db.set(written_rubric=to_json(rubric_to_dict(rubric)))
            read_again(exam, db)
            return
        db.set(rubric=to_json(rubric_to_dict(rubric)))
        questions = db.all("SELECT id, name FROM questions")
        changed = [
            (number, old[name], matched[name])
            for number, name in questions
            if matched.get(name, old[name]) != old[name]
        ]
        reopened = [pair for change in changed for pair in _reopened(db, *change, affected)]
        if reopened and affected is None:
            count = sum(card["copies"] for card, _ in reopened)
            raise ConflictError(
                "marks_affected",
                f"This changes a criterion, which affects the marks on {count:,} answer{'s' * (count > 1)}. "
                "Say whether to reopen or keep them.",
                f"観点の変更が、採点済みの答案 {count:,} 件に関わります。採点し直すか、点を残すかを選んでください。",
            )
        for number, _, _ in changed:
            forget_model(db, number)
        if any(before.criteria != after.criteria for _, before, after in changed):
            action = db.insert("actions", kind="rubric", at=now())
            for card, kept in reopened:
                write_marks(db, action, card, kept, card["leader"])
                # What a person once marked, only a person marks again.
                db.update("cards", card["id"], by_hand=True)
                db.update("contents", card["id"], second="{}")
