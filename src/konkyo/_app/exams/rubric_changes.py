"""Replacing an exam's rubric: showing whom that affects, doing it, and undoing it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from konkyo._app.exams import ledger
from konkyo._app.exams.criteria import criteria_of, rekeyed, store_keys
from konkyo._app.exams.disputes import open_disputes
from konkyo._app.exams.errors import ConflictError
from konkyo._app.exams.exam import Exam, Transaction, to_json
from konkyo._app.exams.progress import question_progress
from konkyo._app.exams.remarking import (
    Affected,
    Plan,
    RubricChange,
    carry_out,
    plan_marks,
    plan_undoing,
    students_affected,
)
from konkyo._app.exams.renames import Renamed, checked_renames, likely_renames
from konkyo._app.exams.rereading import read_again, written_rubric
from konkyo._app.exams.views import Remarked, Remarking
from konkyo._core.errors import InputError
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
from konkyo._grading.scales import MOST_LEVELS

Renames = Mapping[str, Renamed] | None
"""By question, every criterion that has a new name. With None, "keep" takes the likely ones."""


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


def _marked_in_sheet(db: Transaction, question: str) -> dict[str, int]:
    return dict(json.loads(db.settings["preview"])["marked_on"].get(question, {}))


def _change_to(db: Transaction, name: str, new: QuestionRubric, renamed: Renamed) -> RubricChange:
    old = criteria_of(db, name)
    return RubricChange(name, old, rekeyed(db, name, old, new, renamed), renamed)


def _changes(db: Transaction, given: Rubric, how: Affected, renamed: Renames) -> Iterator[RubricChange]:
    """One for each question whose rubric is not as it was."""
    for name, new in _matched(given, db.rubric).items():
        old = db.rubric.questions[name]
        if renamed is None and not db.settings["started"] and set() < new.criteria.keys() < old.criteria.keys():
            # A file that describes only some of the sheet's criteria leaves the others as they are.
            others = {other: old.criteria[other] for other in criteria_of(db, name).named(_marked_in_sheet(db, name))}
            new = replace(new, criteria={**new.criteria, **others, **new.criteria})
        likely = likely_renames(old, new) if renamed is None else {}
        names = checked_renames(name, renamed.get(name, {}), old, new) if renamed else {}
        names = likely if likely and how == "keep" else names
        new = _with_scales(name, new, old, names or likely)
        if names or new != old or list(new.criteria) != list(old.criteria):
            yield _change_to(db, name, new, names)


def _started(db: Transaction, change: RubricChange) -> Any:
    """The question's row, or None before marking starts."""
    return db.one("SELECT * FROM questions WHERE name = ?", change.question)


def _remarking(db: Transaction, given: Rubric, how: Affected, renamed: Renames) -> Remarking:
    changes, students = list(_changes(db, given, how, renamed)), list[Remarked]()
    from_sheet, withdrawn, ends_audit, finalised = 0, 0, False, []
    for change in changes:
        if (question := _started(db, change)) is None:
            marked, gone = _marked_in_sheet(db, change.question), {*change.old.keys.values()}
            from_sheet += max((marked.get(key, 0) for key in gone.difference(change.new.keys.values())), default=0)
            continue
        number = question["id"]
        finalised += [number] * bool(question["finalised"])
        if not change.only_renames:
            students += students_affected(db, number, change, plan_marks(db, number, change, how))
            withdrawn += 0 if change.is_by_keys else question_progress(db, number).automatic
            ends_audit |= bool(question["audit"])
    counts = Counter(student.outcome for student in students)
    return Remarking(
        changed=counts["changed"],
        reopened=counts["reopened"],
        removed=counts["removed"] + from_sheet,
        appeals=counts["appeal"],
        withdrawn=withdrawn,
        ends_audit=ends_audit,
        finalised=finalised,
        renamed={change.question: dict(change.renamed) for change in changes if change.renamed},
        students=sorted(students, key=lambda student: (student.outcome, student.copy)),
        version=db.one("SELECT coalesce(max(id), 0) FROM actions")[0],
    )


def preview_rubric(exam: Exam, given: Rubric, how: Affected, *, renamed: Renames = None) -> Remarking:
    """What `change_rubric` would do to the marks. It changes nothing."""
    with exam.reading() as db:
        return _remarking(db, given, how, renamed)


def _require_no_mark_is_affected(db: Transaction, given: Rubric, renamed: Renames) -> None:
    found = _remarking(db, given, "remark", renamed)
    if not (count := found.changed + found.reopened + found.removed + found.appeals + found.withdrawn):
        return
    kept = _remarking(db, given, "keep", renamed)
    gone, not_kept = (option.reopened + option.removed + option.withdrawn for option in (found, kept))
    names = {} if renamed else kept.renamed
    pairs = ", ".join(f"{before} → {after}" for guessed in names.values() for before, after in guessed.items())
    raise ConflictError(
        "marks_affected",
        f"This affects the marks on {count:,} answer{'s' * (count > 1)}, so nothing was changed. Say whether to "
        f"remark, reopen or keep them. Remarking changes {found.changed:,} and takes away {gone:,}. Keeping takes "
        f"away {not_kept:,}." + f" Keeping takes this for a new name: {pairs}." * bool(pairs),
        f"この変更は、採点済みの答案 {count:,} 件に関わるため、まだ保存していません。付け直すか、採点し直すか、"
        f"点を残すかを選んでください。付け直すと、{found.changed:,} 件の点が変わり、{gone:,} 件の点が外れます。"
        f"点を残す場合に外れる点は {not_kept:,} 件です。" + f"名前の変更として扱います（{pairs}）。" * bool(pairs),
    )


def _require_open(question: Any) -> None:
    if question is not None and question["finalised"]:
        raise ConflictError(
            "finalised",
            f"{question['name']} has been finalised, so nothing was changed. Reopen it to correct its rubric.",
            f"{question['name']} は確定済みのため、変更していません。採点基準を直すには、確定を解除してください。",
        )


def _require_as_previewed(db: Transaction, question: str, previewed: int | None) -> None:
    since = "SELECT 1 FROM actions WHERE id > ? AND question = ? AND kind NOT IN ('finalise', 'reopen')"
    if previewed is not None and db.one(since, previewed, question):
        raise ConflictError(
            "marks_affected",
            f"The marks on {question} have changed since they were listed, so nothing was changed. List them again.",
            f"一覧を表示した後に {question} の点が変わったため、保存していません。一覧を確認し直してください。",
        )


def _enter(db: Transaction, change: RubricChange, plan: Plan, marker: str, reason: str = "") -> None:
    name = change.question
    detail = {
        "before": rubric_to_dict(Rubric({name: change.old.rubric})),
        "renamed": change.renamed,
        "redefines": change.redefines,
        "rescaled": plan.rescaled,
    }
    action = ledger.begin(db, "rubric", name, marker, reason, detail=detail)
    store_keys(db, name, change.old, change.new)
    db.set(rubric=to_json(rubric_to_dict(Rubric({**db.rubric.questions, name: change.new.rubric}))))
    if (question := _started(db, change)) and not change.only_renames:
        carry_out(db, question["id"], action, change, plan)


def change_rubric(
    exam: Exam,
    given: Rubric,
    affected: Affected | None = None,
    *,
    renamed: Renames = None,
    version: int | None = None,
    previewed: int | None = None,
    marker: str = "",
) -> None:
    """Replace the rubric of each question that is `given`, and deal with its marks in the same action.

    No mark changes unless `affected` says how. `previewed` is the version of the list that the person agreed to.
    """
    with exam.writing() as db:
        changes = list(_changes(db, given, how := affected or "remark", renamed))
        for change in changes:
            ledger.require_rubric(db, change.question, version)
        for change in changes:
            _require_open(_started(db, change))
            _require_as_previewed(db, change.question, previewed)
        if affected is None:
            _require_no_mark_is_affected(db, given, renamed)
        for change in changes:
            plan = Plan()
            if (question := _started(db, change)) and not change.only_renames:
                # The audit is given up, and its disputed marks must not be carried over as if they stood.
                open_disputes(db, question)
                plan = plan_marks(db, question["id"], change, how, marker)
            _enter(db, change, plan, marker)
        if not db.settings["started"]:
            # A question whose column is out of use for the moment keeps what was written for it.
            written = {**written_rubric(db), **db.rubric.questions}
            db.set(written_rubric=to_json(rubric_to_dict(Rubric(written))))
            read_again(exam, db)


def present_name(db: Transaction, question: str, name: str, version: int | None) -> str | None:
    """What the criterion that had this name at the exam's `version` is called now, or None if it has gone."""
    since = "SELECT detail FROM actions WHERE kind = 'rubric' AND question = ? AND id > ? ORDER BY id"
    for (detail,) in db.all(since, question, version):
        renamed = json.loads(detail)["renamed"]
        if name not in renamed and name in renamed.values():
            return None
        name = renamed.get(name, name)
    return name if name in db.rubric.questions[question].criteria else None


def restore_rubric(db: Transaction, action: Any, marker: str, reason: str) -> None:
    """Undo a change of rubric. People's marks are as they were before it, and a model's are learned again."""
    name, detail = action["question"], json.loads(action["detail"])
    names = {after: before for before, after in detail["renamed"].items()}
    marked_since = "SELECT 1 FROM actions WHERE kind IN ('mark', 'appeal') AND question = ? AND id > ? AND NOT undone"
    before, is_latest = rubric_from_dict(detail["before"]), ledger.latest(db, "rubric", name) == action["id"]
    change = _change_to(db, name, before.questions[name], names) if is_latest else None
    if change is None or (change.redefines and db.one(marked_since, name, action["id"])):
        raise ConflictError(
            "conflict",
            "Answers have been marked, or the rubric changed, since then. Change it back on the rubric's page.",
            "その後に採点や採点基準の変更が行われています。採点基準の画面で書き戻してください。",
        )
    is_before_start = action["id"] < ledger.latest(db, "sheet")
    plan = plan_marks(db, _started(db, change)["id"], change, "keep") if is_before_start else plan_undoing(db, action)
    _enter(db, change, plan, marker, reason)
    db.update("actions", action["id"], undone=True)
