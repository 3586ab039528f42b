"""Replace an exam's rubric: show whom that affects, do it, and undo it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from konkyo._core.errors import InputError, listed
from konkyo._core.messages import join, tr
from konkyo._core.question_names import in_order_of, match_names, under_names
from konkyo._core.rubric import MOST_LEVELS, Award, QuestionRubric, Rubric
from konkyo._exam.audit import open_disputes
from konkyo._exam.ledger import Criteria, criteria_of, reopen_question, require_rubric
from konkyo._exam.paper.plan import keep_plan, plan_of
from konkyo._exam.progress import withdrawable
from konkyo._exam.remarking import (
    Affected,
    Plan,
    Renamed,
    RubricChange,
    carry_out,
    plan_marks,
    plan_undoing,
    students_affected,
)
from konkyo._exam.standing import Signer, add_places_for_marks
from konkyo._exam.store import ConflictError, Exam, Transaction
from konkyo._exam.store.records import Action, Question
from konkyo._exam.upload import fitted_rubric, read_again
from konkyo._exam.views import Remarked, Remarking
from konkyo._files.rubrics import rubric_from_dict, rubric_to_dict
from konkyo._text.words import language_of

Renames = Mapping[str, Renamed] | None
"""By question, every criterion that has a new name. With None, "keep" takes the likely ones."""


def likely_renames(old: QuestionRubric, new: QuestionRubric) -> dict[str, str]:
    """Pair each name that goes with one that comes, if they alone share a description, or else a place."""
    gone = [name for name in old.criteria if name not in new.criteria]
    come = [name for name in new.criteria if name not in old.criteria]
    renamed = {}
    for name in gone:
        said = old.criteria[name].description
        before = [other for other in gone if old.criteria[other].description == said]
        after = [other for other in come if new.criteria[other].description == said]
        if said and len(before) == len(after) == 1:
            renamed[name] = after[0]
    if len(old.criteria) == len(new.criteria):
        for before_name, name in zip(old.criteria, new.criteria, strict=True):
            if before_name in gone and name in come and before_name not in renamed and name not in renamed.values():
                renamed[before_name] = name
    return renamed


def _checked_renames(question: str, renamed: Renamed, old: QuestionRubric, new: QuestionRubric) -> dict[str, str]:
    names = list(renamed.values())
    if not renamed.keys() <= old.criteria.keys() or not new.criteria.keys() >= {*names} or len({*names}) < len(names):
        raise InputError(
            tr(
                "Question {question}: each renaming must lead from a criterion that it has to one of its own in the "
                "new rubric.",
                question=question,
            )
        )
    return {before: after for before, after in renamed.items() if before != after}


def _matched(given: Rubric, current: Rubric) -> dict[str, QuestionRubric]:
    """The given questions under the sheet's names. One question fits a sheet of one, whatever it is called."""
    if len(given.questions) == len(current.questions) == 1:
        return dict(zip(current.questions, given.questions.values(), strict=True))
    named = under_names(given, current.questions).questions
    if matched := {name: question for name, question in named.items() if name in current.questions}:
        return matched
    theirs, ours = (", ".join(list(rubric.questions)[:10]) for rubric in (given, current))
    raise InputError(
        tr(
            "The rubric's questions ({theirs}) are none of the sheet's ({ours}). Give them the same names.",
            theirs=theirs,
            ours=ours,
        )
    )


def _with_scales(name: str, new: QuestionRubric, old: QuestionRubric, renamed: Renamed) -> QuestionRubric:
    """Fill in, from the old rubric, what the new one leaves unsaid about the scales."""
    criteria = dict(new.criteria or old.criteria)
    scales = {renamed.get(key, key): criterion.scores for key, criterion in old.criteria.items()}
    for key, criterion in criteria.items():
        scores = criterion.scores or scales.get(key, ())
        if not 2 <= len(scores) <= MOST_LEVELS:
            raise InputError(
                tr(
                    "Question {name}, criterion {key}: list from 2 to {most_levels} scores, as in 0, 1, 2.",
                    name=name,
                    key=key,
                    most_levels=MOST_LEVELS,
                )
            )
        criteria[key] = replace(criterion, scores=scores)
    return replace(new, criteria=criteria)


def _marked_in_sheet(db: Transaction, question: str) -> dict[str, int]:
    return db.settings.preview.marked_on.get(question, {})


def _change_to(db: Transaction, question: str, new: QuestionRubric, renamed: Renamed) -> RubricChange:
    """Give a new rubric's criteria their keys. One that comes back under its last name gets its key back."""
    old, stored = criteria_of(db, question), db.ledger.criterion_keys(question)
    kept = {name: key for name, key in old.keys.items() if name not in renamed}
    kept |= {name: old.keys[earlier] for earlier, name in renamed.items()}
    retired = {known.name: known.key for known in stored if known.retired}
    taken, keys = {*old.keys.values(), *(known.key for known in stored)}, {}
    for name in new.criteria:
        key = kept.get(name) or retired.get(name)
        if key is None:
            key = name
            while key in taken:
                key += "'"
        keys[name] = key
        taken.add(key)
    return RubricChange(question, old, Criteria(new, keys), renamed)


def _changes(db: Transaction, given: Rubric, how: Affected, renamed: Renames) -> Iterator[RubricChange]:
    """One for each question whose rubric is not as it was."""
    for name, new in _matched(given, db.rubric).items():
        old = db.rubric.questions[name]
        if db.settings.started and new.marks_only and not old.marks_only:
            raise InputError(tr("{name} has written answers, and is marked from those.", name=name))
        new = replace(new, marks_only=old.marks_only) if db.settings.started else new
        if renamed is None and db.settings.started:
            # A file may be older than the award, which is taken back in the question's own row or form.
            new = replace(new, award=new.award or old.award)
        if renamed is None and not db.settings.started and set() < new.criteria.keys() < old.criteria.keys():
            # A file that describes only some of the sheet's criteria leaves the others as they are.
            others = {other: old.criteria[other] for other in criteria_of(db, name).named(_marked_in_sheet(db, name))}
            new = replace(new, criteria={**new.criteria, **others, **new.criteria})
        likely = likely_renames(old, new) if renamed is None else {}
        names = _checked_renames(name, renamed.get(name, {}), old, new) if renamed else {}
        names = likely if likely and how == "keep" else names
        new = _with_scales(name, new, old, names or likely)
        if names or new != old or list(new.criteria) != list(old.criteria):
            yield _change_to(db, name, new, names)


def _remarking(db: Transaction, given: Rubric, how: Affected, renamed: Renames) -> Remarking:
    changes, students = list(_changes(db, given, how, renamed)), list[Remarked]()
    from_sheet, withdrawn, ends_audit, finalised = 0, 0, False, []
    for change in changes:
        if (question := db.question_named(change.question)) is None:
            marked, gone = _marked_in_sheet(db, change.question), {*change.old.keys.values()}
            from_sheet += max((marked.get(key, 0) for key in gone.difference(change.new.keys.values())), default=0)
            continue
        number = question.id
        finalised += [number] * bool(question.finalised)
        if not change.only_renames:
            students += students_affected(db, number, change, plan_marks(db, number, change, how))
            withdrawn += 0 if change.is_by_keys or question.in_groups else withdrawable(db, number)
            ends_audit |= bool(question.audit)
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
        version=db.ledger.version(),
    )


def preview_rubric(exam: Exam, given: Rubric, how: Affected, *, renamed: Renames = None) -> Remarking:
    """What `change_rubric` would do to the marks. It changes nothing."""
    with exam.snapshot() as db:
        return _remarking(db, given, how, renamed)


def _require_no_mark_is_affected(db: Transaction, given: Rubric, renamed: Renames) -> None:
    found = _remarking(db, given, "remark", renamed)
    if not (count := found.changed + found.reopened + found.removed + found.appeals + found.withdrawn):
        return
    kept = _remarking(db, given, "keep", renamed)
    gone, not_kept = (option.reopened + option.removed + option.withdrawn for option in (found, kept))
    names = {} if renamed else kept.renamed
    pairs = ", ".join(f"{before} → {after}" for guessed in names.values() for before, after in guessed.items())
    if count == 1:
        affected = tr("This affects the marks on 1 answer, so nothing was changed.")
    else:
        affected = tr("This affects the marks on {count:,} answers, so nothing was changed.", count=count)
    options = tr(
        "Say whether to remark, reopen or keep them. Remarking changes {changed:,} and takes away {gone:,}. Keeping "
        "takes away {not_kept:,}.",
        changed=found.changed,
        gone=gone,
        not_kept=not_kept,
    )
    guess = tr("Keeping takes this for a new name: {pairs}.", pairs=pairs) if pairs else ""
    raise ConflictError("marks_affected", join([affected, options, guess]))


def _require_open(question: Question | None) -> None:
    if question is not None and question.finalised:
        raise ConflictError(
            "finalised",
            tr(
                "{name} has been finalised, so nothing was changed. Reopen it to correct its rubric.",
                name=question.name,
            ),
        )


def _require_as_previewed(db: Transaction, question: str, previewed: int | None) -> None:
    if previewed is not None and db.ledger.kinds_since(previewed, question) - {"finalise", "reopen"}:
        raise ConflictError(
            "marks_affected",
            tr(
                "The marks on {question} have changed since they were listed, so nothing was changed. List them again.",
                question=question,
            ),
        )


def _enter(db: Transaction, planned: Sequence[tuple[RubricChange, Plan]], marker: str, reason: str = "") -> None:
    """Store the new rubric, once for all of its changes, and carry out each one's plan as an action."""
    questions = {change.question: change.new.rubric for change, _ in planned}
    db.update_settings(rubric=replace(db.rubric, questions={**db.rubric.questions, **questions}))
    for change, plan in planned:
        name = change.question
        detail = {
            "before": rubric_to_dict(Rubric({name: change.old.rubric})),
            "renamed": dict(change.renamed),
            "redefines": change.redefines,
            "rescaled": plan.rescaled,
        }
        action = db.ledger.begin("rubric", name, marker, reason, detail=detail)
        db.ledger.replace_criterion_keys(name, change.old.keys, change.new.keys)
        if (question := db.question_named(name)) and not change.only_renames:
            carry_out(db, question.id, action, change, plan)


def _take_new_questions(db: Transaction, given: Rubric, *, is_whole: bool) -> None:
    """Before the start, take the questions that need no column in a sheet. With no sheet, that is all of them.

    A whole rubric gives the questions its order too.
    """
    has_sheet, known = bool(db.settings.file), db.rubric.questions
    matched = match_names(given.questions, known) if has_sheet else {name: name for name in known}
    new = {
        name: one for name, one in given.questions.items() if name not in matched and (one.marks_only or not has_sheet)
    }
    if not (new or is_whole) or (has_sheet and len(given.questions) == len(known) == 1):
        return
    questions = {**known, **fitted_rubric(Rubric(new), []).questions}
    order = [matched.get(name, name) for name in given.questions if matched.get(name, name) in questions]
    if has_sheet or not (new and is_whole):
        order = in_order_of(order if is_whole else (), questions)
    rubric = replace(db.rubric, questions={name: questions[name] for name in order})
    spare = {name: one for name, one in db.written_rubric.questions.items() if has_sheet and name not in questions}
    db.update_settings(rubric=rubric, written_rubric=replace(rubric, questions={**rubric.questions, **spare}))


def _add_late_questions(db: Transaction, given: Rubric, marker: str) -> None:
    """Give an exam on paper the further questions of a whole rubric. Those that need a box send a person to draw it."""
    known, matched = db.rubric.questions, match_names(given.questions, db.rubric.questions)
    new = {name: one for name, one in given.questions.items() if name not in matched}
    if not (new and matched and (sheet := plan_of(db)).blank):
        return
    # A question cannot be deleted, so one whose name is only mistyped must not pass for a new one.
    if lacking := [name for name in known if name not in matched.values()]:
        raise InputError(
            tr(
                "The rubric has the new {new} but lacks {lacking}, so nothing was changed. Correct the names, or to "
                "add a question, give it along with all the others.",
                new=listed(list(new)),
                lacking=listed(lacking),
            )
        )
    fitted = fitted_rubric(Rubric(new), []).questions
    added = {name: _with_scales(name, one, one, {}) for name, one in fitted.items()}
    db.update_settings(rubric=replace(db.rubric, questions={**known, **added}))
    for student in db.students.everyone():
        db.students.update(student.number, missing=[*student.missing, *added])
    for name, one in added.items():
        number = db.setup.add_question(name, language_of([name, one.prompt, *one.model_answers]))
        db.update_question(number, in_groups=True)
        _enter(db, [(_change_to(db, name, one, {}), Plan())], marker)
    add_places_for_marks(db, db.ledger.version(), [one.number for one in db.students.roster()], Signer(marker))
    if not all(one.marks_only for one in added.values()):
        keep_plan(db, replace(sheet, is_ready=False, version=sheet.version + 1))


def change_rubric(
    exam: Exam,
    given: Rubric,
    affected: Affected | None = None,
    *,
    renamed: Renames = None,
    version: int | None = None,
    previewed: int | None = None,
    reopening: str = "",
    marker: str = "",
) -> None:
    """Replace the rubric of each question that is `given`, and deal with its marks in the same action.

    No mark changes unless `affected` says how. `previewed` is the version of the list that the person agreed to.
    With a reason for `reopening`, the questions that were finalised in that list are reopened, unless the change fails.
    """
    with exam.writing() as db:
        if not db.settings.started:
            _take_new_questions(db, given, is_whole=renamed is None)
        elif not db.settings.file:
            _add_late_questions(db, given, marker)
        changes = list(_changes(db, given, how := affected or "remark", renamed))
        for change in changes:
            require_rubric(db, change.question, version)
        for change in changes:
            question = db.question_named(change.question)
            if reopening and question and question.finalised and question.finalised <= (previewed or 0):
                reopen_question(db, question, marker, reopening)
            _require_open(db.question_named(change.question))
            _require_as_previewed(db, change.question, previewed)
        if affected is None:
            _require_no_mark_is_affected(db, given, renamed)
        planned = []
        for change in changes:
            plan = Plan()
            if (question := db.question_named(change.question)) and not change.only_renames:
                # The audit is given up, and its disputed marks must not be carried over as if they stood.
                open_disputes(db, question)
                plan = plan_marks(db, question.id, change, how, marker)
            planned.append((change, plan))
        _enter(db, planned, marker)
        if given.total is not None:
            db.update_settings(rubric=replace(db.rubric, total=given.total))
        if not db.settings.started:
            # A question whose column is out of use for the moment keeps what was written for it.
            written = {**db.written_rubric.questions, **db.rubric.questions}
            db.update_settings(written_rubric=replace(db.rubric, questions=written))
            if db.settings.file:
                read_again(exam, db)


def change_award(exam: Exam, number: int, award: Award | None, marker: str = "", reason: str = "") -> None:
    """Drop a question, give it to everyone, or with None count its marks again. No mark beneath changes."""
    with exam.writing() as db:
        _require_open(question := db.question(number))
        if (rubric := db.rubric_of(number)).award != award:
            _enter(db, [(_change_to(db, question.name, replace(rubric, award=award), {}), Plan())], marker, reason)


def present_name(db: Transaction, question: str, name: str, version: int | None) -> str | None:
    """What the criterion that had this name at the exam's `version` is called now, or None if it has gone."""
    changes = [] if version is None else db.ledger.rubric_changes_since(version)
    for renamed in (change.detail["renamed"] for change in changes if change.question == question):
        if name not in renamed and name in renamed.values():
            return None
        name = renamed.get(name, name)
    return name if name in db.rubric.questions[question].criteria else None


def restore_rubric(db: Transaction, question: Question, action: Action, marker: str, reason: str) -> None:
    """Undo a change of rubric. People's marks are as they were before it, and a model's are learned again."""
    name = question.name
    names = {after: before for before, after in action.detail["renamed"].items()}
    before, is_latest = rubric_from_dict(action.detail["before"]), db.ledger.latest("rubric", name) == action.id
    change = _change_to(db, name, before.questions[name], names) if is_latest else None
    if change is None or (change.redefines and db.ledger.is_marked_since(action.id, name)):
        raise ConflictError(
            "conflict",
            tr("Answers have been marked, or the rubric changed, since then. Change it back on the rubric's page."),
        )
    is_before_start = action.id < db.ledger.latest("sheet")
    plan = plan_marks(db, question.id, change, "keep") if is_before_start else plan_undoing(db, action)
    _enter(db, [(change, plan)], marker, reason)
    db.ledger.set_undone(action.id, True)
