"""Replacing an exam's rubric. A mark that it has no place for is set aside, and returns with its criterion."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from konkyo._app.exams import ledger
from konkyo._app.exams.criteria import Criteria, criteria_of, rekey
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction, to_json
from konkyo._app.exams.marking import change_card
from konkyo._app.exams.models import forget_model
from konkyo._app.exams.renames import Renamed, checked_renames, likely_renames, only_names_differ
from konkyo._app.exams.rereading import read_again, written_rubric
from konkyo._app.exams.sample import refit_sample
from konkyo._core.errors import InputError
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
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


def _with_scales(name: str, new: QuestionRubric, old: QuestionRubric, renamed: Renamed) -> QuestionRubric:
    """What the new rubric leaves unsaid about the scales stays as it was."""
    criteria = dict(new.criteria or old.criteria)
    scales = {renamed.get(key, key): criterion.scores for key, criterion in old.criteria.items()}
    for key, criterion in criteria.items():
        scores = criterion.scores or scales.get(key, ())
        if not 2 <= len(scores) <= MOST_LEVELS:
            raise InputError(
                f"Question {name}, criterion {key}: list from 2 to {MOST_LEVELS} scores, as in 0, 1, 2.",
                f"設問 {name} の観点 {key}: 付けてよい点を 0, 1, 2 のように 2〜{MOST_LEVELS} 個並べてください。",
            )
        criteria[key] = replace(criterion, scores=scores)
    return replace(new, criteria=criteria)


def _meanings(criteria: Criteria) -> dict[str, list[Any]]:
    """By key, what a person's mark on each criterion is a judgement of."""
    return criteria.keyed({n: [own.description, list(own.scores)] for n, own in criteria.rubric.criteria.items()})


def _refitted(entry: Any, old: Criteria, new: Criteria, affected: Affected | None) -> dict[str, Any] | None:
    """The marks of a card or an appeal under the new criteria, and those set aside; None if all is as it was."""
    before, after = _meanings(old), _meanings(new)
    marks, aside, kept = json.loads(entry["marks"]), json.loads(entry["aside"]), {}
    for key, mark in marks.items():
        if key in after and mark["score"] in after[key][1] and (affected == "keep" or before[key] == after[key]):
            kept[key] = mark
        else:
            aside.append({"key": key, "meaning": before[key], "mark": mark})
    for own in reversed(aside[:]):
        key, mark = own["key"], own["mark"]
        # A mark from the sheet, on a criterion that was removed before starting, has no meaning on record.
        if key in after and key not in kept and own["meaning"] in (after[key], None) and mark["score"] in after[key][1]:
            kept[key] = mark
            aside.remove(own)
    if kept == marks and bool(entry["done"]) == new.are_all_in(kept):
        return None
    return {"marks": kept, "aside": to_json(aside)}


def _refit_marks(
    db: Transaction, question: int, action: int, old: Criteria, new: Criteria, how: Affected | None
) -> int:
    """Returns how many students lose a mark, or now lack one."""
    students: set[int] = set()
    for card in db.cards("question = ? AND (marks != '{}' OR aside != '[]')", question):
        if found := _refitted(card, old, new, how):
            state = ledger.by_a_person(action, new, found["marks"])
            change_card(db, action, card, **state, aside=found["aside"])
            # What a person once marked, only a person marks again.
            db.update("cards", card["id"], by_hand=True)
            if _loses(card, found["marks"], new):
                students.update(own for (own,) in db.all("SELECT position FROM answers WHERE card = ?", card["id"]))
    appeals = f"SELECT answers.* FROM {ledger.APPEALS} CROSS JOIN cards ON cards.id = answers.card WHERE question = ?"
    for answer in db.all(appeals, question):
        if found := _refitted(appeal := ledger.appeal_of(db, answer), old, new, how):
            state = ledger.by_a_person(action, new, found["marks"])
            ledger.enter_appeal(db, action, answer, **state, aside=found["aside"])
            if _loses(appeal, found["marks"], new):
                students.add(answer["position"])
    return len(students)


def _loses(entry: Any, marks: ledger.Marks, new: Criteria) -> bool:
    lost = any(marks.get(key) != mark for key, mark in json.loads(entry["marks"]).items())
    return lost or (bool(entry["done"]) and not new.are_all_in(marks))


def _marked_in_sheet(db: Transaction, question: str) -> dict[str, int]:
    return dict(json.loads(db.settings["preview"])["marked_on"].get(question, {}))


def _change_question(
    db: Transaction, name: str, new: QuestionRubric, renamed: Renamed, how: Affected | None, marker: str, reason: str
) -> int:
    """Returns how many students' marks it affects."""
    old = criteria_of(db, name)
    criteria = rekey(db, name, old, new, renamed)
    detail = {
        "before": rubric_to_dict(Rubric({name: old.rubric})),
        "renamed": renamed,
        "redefines": _meanings(old) != _meanings(criteria),
    }
    action = ledger.begin(db, "rubric", name, marker, reason, detail=detail)
    db.set(rubric=to_json(rubric_to_dict(Rubric({**db.rubric.questions, name: new}))))
    if (question := db.one("SELECT * FROM questions WHERE name = ?", name)) is None:
        marked = _marked_in_sheet(db, name)
        return max((marked.get(key, 0) for key in old.keys.values() if key not in criteria.keys.values()), default=0)
    ledger.require_open(question)
    if only_names_differ(old.rubric, new, renamed):
        return 0
    forget_model(db, question["id"], action)
    refit_sample(db, question["id"], old.rubric)
    return _refit_marks(db, question["id"], action, old, criteria, how)


def _marks_affected(count: int, guessed: list[str]) -> ConflictError:
    pairs = ", ".join(guessed)
    return ConflictError(
        "marks_affected",
        f"This changes a criterion, which affects the marks on {count:,} answer{'s' * (count > 1)}. "
        "Say whether to reopen or keep them." + f" Keeping them takes this for a new name: {pairs}." * bool(pairs),
        f"観点の変更が、採点済みの答案 {count:,} 件に関わります。採点し直すか、点を残すかを選んでください。"
        + f"点を残す場合は、名前の変更として扱います（{pairs}）。" * bool(pairs),
    )


def change_rubric(
    exam: Exam,
    given: Rubric,
    affected: Affected | None = None,
    *,
    renamed: Mapping[str, Renamed] | None = None,
    version: int | None = None,
    marker: str = "",
) -> None:
    """Questions that `given` leaves out stay as they are. No mark is reopened unless `affected` says what to do.

    `renamed` lists, by question, every criterion that has a new name. Without it, "keep" takes the likely ones.
    """
    with exam.writing() as db:
        count, guessed, is_started = 0, [], db.settings["started"]
        for name, new in _matched(given, db.rubric).items():
            old = db.rubric.questions[name]
            if renamed is None and not is_started and set() < new.criteria.keys() < old.criteria.keys():
                # A file that describes only some of the sheet's criteria leaves the others as they are.
                others = {own: old.criteria[own] for own in criteria_of(db, name).named(_marked_in_sheet(db, name))}
                new = replace(new, criteria={**new.criteria, **others, **new.criteria})
            likely = likely_renames(old, new) if renamed is None else {}
            guessed += [f"{before} → {after}" for before, after in likely.items()]
            names = checked_renames(name, renamed.get(name, {}), old, new) if renamed else {}
            names = likely if likely and affected == "keep" else names
            new = _with_scales(name, new, old, names or likely)
            if names or new != old or list(new.criteria) != list(old.criteria):
                ledger.require_rubric(db, name, version)
                count += _change_question(db, name, new, names, affected, marker, "")
        if count and affected is None:
            raise _marks_affected(count, guessed)
        if not is_started:
            # A question whose column is out of use for the moment keeps what was written for it.
            written = {**written_rubric(db), **db.rubric.questions}
            db.set(written_rubric=to_json(rubric_to_dict(Rubric(written))))
            read_again(exam, db)


def restore_rubric(db: Transaction, action: Any, marker: str, reason: str) -> None:
    """Undo a change of rubric. The marks that it set aside come back; the automatic ones are learned again."""
    name, detail = action["question"], json.loads(action["detail"])
    marked_since = "SELECT 1 FROM actions WHERE kind IN ('mark', 'appeal') AND question = ? AND id > ? AND NOT undone"
    if ledger.latest(db, "rubric", name) > action["id"] or (
        detail["redefines"] and db.one(marked_since, name, action["id"])
    ):
        raise ConflictError(
            "conflict",
            "Answers have been marked, or the rubric changed, since then. Change it back on the rubric's page.",
            "その後に採点や採点基準の変更が行われています。採点基準の画面で書き戻してください。",
        )
    names = {after: before for before, after in detail["renamed"].items()}
    _change_question(db, name, rubric_from_dict(detail["before"]).questions[name], names, "keep", marker, reason)
    db.update("actions", action["id"], undone=True)
