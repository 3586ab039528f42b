"""Change an exam's settings and how a question is marked, and finalise or reopen it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.messages import join, tr
from konkyo._core.records import Reason
from konkyo._core.rubric import QuestionRubric
from konkyo._exam.ledger import reopen_question, require_open
from konkyo._exam.models import forget_model
from konkyo._exam.paper.views import paper_standing
from konkyo._exam.progress import question_progress, withdrawable
from konkyo._exam.sample import draw_sample, include_late_answers, usual_sample_size
from konkyo._exam.settling import settle
from konkyo._exam.standing import MOST_IN_GROUPS
from konkyo._exam.start_marking import require_known_students, start_marking
from konkyo._exam.store import ConflictError, Exam, Transaction, not_started
from konkyo._exam.store.records import Question
from konkyo._exam.upload import change_reading, require_not_started
from konkyo._exam.views import ExamView
from konkyo._files import ReadOptions
from konkyo.scorers._registry import scorer_class

Method = Literal["by_size", "groups", "sample"]
"""Whether a question is marked in groups, or by a sample with automatic marks and an audit."""
LARGEST_CLASS = 400
"""In different answers. Up to here a sample and an audit leave too few automatic marks to pay."""


def _require_consent(db: Transaction, questions: Sequence[Question], withdrawing: bool) -> None:
    """Refuse, with the count, to withdraw these questions' automatic marks unless the caller is `withdrawing` them."""
    # In groups only keys give marks, and they give them again at once.
    if not withdrawing and (count := sum(withdrawable(db, one.id) for one in questions if not one.in_groups)):
        if count == 1:
            withdrawn = tr("This withdraws 1 automatic mark, and any audit of them.")
        else:
            withdrawn = tr("This withdraws {count:,} automatic marks, and any audit of them.", count=count)
        ask = tr("Nothing has been changed yet. Say whether to reopen those answers.")
        raise ConflictError("marks_affected", join([withdrawn, ask]))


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
        if version is not None and db.ledger.latest("settings") > version:
            raise ConflictError(
                "conflict",
                tr("The model or the budget has changed since this page was opened, so nothing was saved. Reload it."),
            )
        if name is not None:
            db.update_settings(name=name)
        if marks_are_random is not None:
            require_not_started(db)
            db.update_settings(marks_are_random=marks_are_random)
        if reading is not None:
            change_reading(exam, db, reading)
        before = (db.settings.model, db.budget)
        model, budget = model or before[0], budget or before[1]
        if (model, budget) != before:
            questions = db.questions()
            still_open = [question for question in questions if not question.finalised]
            if questions and not still_open:
                require_open(questions[0])
            _require_consent(db, still_open, withdrawing)
            db.update_settings(model=model, budget=budget)
            action = db.ledger.begin("settings", None, marker, detail={"model": model, "budget": budget})
            for question in still_open:
                forget_model(db, question.id, action)
                if (needed := usual_sample_size(db, question.id)) > question.sample_size:
                    draw_sample(db, question.id, needed)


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
        require_open(question := db.question(number))
        if sample_size is not None and sample_size != question.sample_size:
            # Choosing the size that gives the best result, after seeing the marks, would void the budget.
            if sample_size < question.sample_size:
                raise InputError(
                    tr(
                        "The random sample has {sample_size} answers, and can only grow.",
                        sample_size=question.sample_size,
                    )
                )
            _require_consent(db, [question], withdrawing)
            include_late_answers(db, number)
            draw_sample(db, number, sample_size)
            forget_model(db, number, db.ledger.begin("withdraw", question.name, marker))
        if allow_automatic is not None and allow_automatic != question.allow_automatic:
            _require_consent(db, [question], withdrawing)
            db.update_question(number, allow_automatic=allow_automatic)
            forget_model(db, number, db.ledger.begin("withdraw", question.name, marker), new_test=False)


def exam_view(exam: Exam) -> ExamView:
    with exam.snapshot() as db:
        settings = db.settings
        return ExamView(
            id=exam.id,
            name=settings.name,
            created=settings.created,
            file=settings.file,
            roster=settings.roster,
            in_doubt=db.students.count_in_doubt(),
            started=settings.started,
            reading=settings.read_options,
            preview=settings.preview,
            rubric=db.rubric_document,
            model=settings.model,
            budget=settings.budget,
            marks_are_random=settings.marks_are_random,
            questions=[question_progress(db, question.id) for question in db.questions()],
            version=db.ledger.version(),
            criteria_order={name: list(question.criteria) for name, question in db.rubric.questions.items()},
            paper=paper_standing(exam, db),
            right_answers={name: _right_answers(question) for name, question in db.rubric.questions.items()},
        )


def _right_answers(question: QuestionRubric) -> dict[str, Reason]:
    return {
        name: Reason("key", criterion.key.in_words()) for name, criterion in question.criteria.items() if criterion.key
    }


def finalise(exam: Exam, number: int | None, marker: str, reason: str = "", version: int | None = None) -> None:
    """Freeze one question, or with None all that are open. `version` is the exam's, as the page had it."""
    with exam.writing() as db:
        if not db.settings.started:
            raise not_started()
        for question in db.questions() if number is None else [db.question(number)]:
            name = question.name
            if question.finalised:
                continue
            has_work = db.models.any_for_a_person(question.id) or db.audits.is_unfinished(question.audit)
            if has_work and not db.rubric_of(question.id).award:
                raise ConflictError(
                    "not_ready",
                    tr(
                        "{name} still has answers for a person, or an unfinished audit. Finish it, then finalise.",
                        name=name,
                    ),
                )
            if version is not None and db.ledger.kinds_since(version, name) - {"finalise"}:
                raise ConflictError(
                    "conflict",
                    tr(
                        "{name} has changed since this page was opened, so nothing was finalised. Look at it again.",
                        name=name,
                    ),
                )
            detail = {"budget": db.budget_of(question), "model": db.settings.model}
            action = db.ledger.begin("finalise", name, marker, reason, detail=detail)
            db.update_question(question.id, finalised=action, offer=None, asked=False, epoch=question.epoch + 1)
            db.cards.hold_automatic_marks(question.id)


def reopen(exam: Exam, number: int, marker: str, reason: str) -> None:
    """Open a question that was finalised by mistake. The ledger and the report say who reopened it, and why.

    Its marks keep their limits, whatever the exam's have since become, until they are withdrawn.
    """
    with exam.writing() as db:
        if (question := db.question(number)).finalised:
            reopen_question(db, question, marker, reason)


def in_groups(db: Transaction, number: int) -> Question:
    """Fetch a question for the grid, and refuse one that is marked by a sample."""
    question = db.question(number)
    if not question.in_groups:
        raise ConflictError(
            "way", tr("{name} is now marked by a sample, one answer at a time. Reload the page.", name=question.name)
        )
    return question


def _set_method(db: Transaction, question: Question, groups: bool) -> None:
    if groups and (size := db.cards.count(question.id)) > MOST_IN_GROUPS:
        raise InputError(
            tr(
                "{name} has {size:,} different answers, and groups take up to {most_in_groups:,}. Mark it by a sample.",
                name=question.name,
                size=size,
                most_in_groups=MOST_IN_GROUPS,
            )
        )
    db.update_question(question.id, in_groups=groups)
    db.samples.clear(question.id)
    draw_sample(db, question.id, question.sample_size)


def start_with_method(exam: Exam, method: Method) -> None:
    """Start marking, with each question in groups or by a sample."""

    def choose(db: Transaction) -> None:
        require_known_students(db)
        for question in db.questions():
            if method == "groups" or (method == "by_size" and db.cards.count(question.id) <= LARGEST_CLASS):
                _set_method(db, question, True)
                settle(db, db.question(question.id))

    start_marking(exam, choose)


def change_method(exam: Exam, number: int, groups: bool, marker: str = "") -> None:
    """Mark a question in groups or by a sample from now on. Automatic marks are withdrawn, with their audit."""
    with exam.writing() as db:
        require_open(question := db.question(number))
        if groups != question.in_groups:
            _set_method(db, question, groups)
            forget_model(db, number, db.ledger.begin("withdraw", question.name, marker), new_test=False)
