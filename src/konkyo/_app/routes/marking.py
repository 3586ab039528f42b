"""The routes that a marker uses: one answer at a time, or a screen of groups."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, StringConstraints

from konkyo._app.routes import (
    LARGEST_NUMBER,
    Body,
    Count,
    Evidence,
    Marker,
    Number,
    OpenExam,
    RequestId,
    Saved,
    Saving,
    Scores,
    Signed,
    Size,
    TheDesk,
    TheTrainer,
    Whole,
    Withdrawing,
)
from konkyo._core.records import Decision
from konkyo._exam import audit, models, second_marking
from konkyo._exam.answer_views import list_answers, show_answer
from konkyo._exam.grid import Kindred, LastLook, Proposal, Screen, last_look
from konkyo._exam.grid.screens import Confirmed, confirm, screen_of
from konkyo._exam.marks import Marked, Seen, save_group, save_marks
from konkyo._exam.progress import question_progress
from konkyo._exam.queue import put_off
from konkyo._exam.readings import correct_reading
from konkyo._exam.settings import Method, change_method, change_question, start_with_method
from konkyo._exam.standing import MOST_IN_GROUPS
from konkyo._exam.undoing import undo
from konkyo._exam.views import USUAL_AUDIT_SIZE, AnswerPage, AnswerView, Next, QuestionProgress

one_by_one = APIRouter(prefix="/exams/{exam_id}", tags=["Marking"])
# The grid's routes follow its pages, so they are no part of the documented API.
grid = APIRouter(prefix="/exams/{exam_id}/grid", include_in_schema=False)

_Id = Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]
_Cards = Annotated[list[int] | None, Query(max_length=500)]


# One answer at a time.


class QuestionChanges(Body):
    """Whatever is left out stays. The sample can only grow."""

    sample_size: Size | None = None
    allow_automatic: bool | None = None


class NewAudit(Body):
    size: Size = USUAL_AUDIT_SIZE


class SeenAnswer(Body):
    """An answer's id, and the `version` that it had when the marker saw it."""

    answer: Whole
    version: Whole


class MarkedAnswer(SeenAnswer):
    """A score for every criterion. Evidence is in code points."""

    scores: Scores
    evidence: Evidence = Field(default={})


class NewMarks(MarkedAnswer, Saving):
    """A score for every criterion. Evidence is in code points. The answers in `together` get the same scores.

    With the question's `rubric_version`, a save from a page that shows an older rubric is refused. Those in `together`
    must have no marks, unless `replacing` is true. A save that is sent again with the same `request_id`, a random
    text, gets the first one's reply.
    """

    together: Annotated[list[SeenAnswer], Field(max_length=200)] = Field(default=[])
    replacing: bool = False
    request_id: RequestId = ""


class NewGroup(Saving):
    """Answers to one question, each with its own scores."""

    answers: Annotated[list[MarkedAnswer], Field(min_length=1, max_length=2000)]


class CorrectedReading(Signed):
    """`seen` is the answer's `text` as it was shown."""

    seen: str
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000)]


@one_by_one.get("/questions/{question}")
def get_question(exam: OpenExam, trainer: TheTrainer, question: Number) -> QuestionProgress:
    """How far a question has come. Questions are numbered from 1."""
    with exam.snapshot() as db:
        progress = question_progress(db, question)
    if progress.learning:
        trainer.check(exam.id)
    return progress


@one_by_one.patch("/questions/{question}")
def change_question_settings(
    exam: OpenExam,
    trainer: TheTrainer,
    question: Number,
    changes: QuestionChanges,
    marker: Marker = "",
    marks: Withdrawing = None,
) -> QuestionProgress:
    """Enlarge the random sample, or leave every answer to a person. Either withdraws the model and its audit.

    Where a larger sample would withdraw automatic marks, the reply is 409 `marks_affected` until `marks` is given.
    """
    change_question(exam, question, **dict(changes), marker=marker, withdrawing=bool(marks))
    return get_question(exam, trainer, question)


@one_by_one.get("/questions/{question}/next")
def next_answer(
    exam: OpenExam,
    trainer: TheTrainer,
    desk: TheDesk,
    question: Number,
    marker: Annotated[str, Query(max_length=100, description="Different markers get different answers.")] = "",
    skip: Annotated[list[_Id] | None, Query(max_length=500, description="Answers to put off.")] = None,
    second: Annotated[bool, Query(description="Others' marks instead, blind, the most doubtful first.")] = False,
) -> Next:
    """The answer to mark now: the random sample first, then the least sure, then the audit."""
    found = (desk.second_for if second else desk.next_for)(exam, question, marker, skip or ())
    if found.progress.learning:
        trainer.check(exam.id)
    return found


@one_by_one.get("/questions/{question}/answers")
def find_answers(
    exam: OpenExam,
    question: Number,
    decision: Decision | None = None,
    search: Annotated[str, Query(max_length=200, description="A student's whole id, a name, or words.")] = "",
    offset: Count = 0,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    students: Annotated[bool, Query(description="Also say who wrote each.")] = False,
) -> AnswerPage:
    """A page of a question's answers, the latest marked first."""
    return list_answers(exam, question, decision, search, offset, limit, students=students)


@one_by_one.post("/questions/{question}/audit", status_code=201)
def start_audit(
    exam: OpenExam, trainer: TheTrainer, question: Number, wanted: NewAudit, marker: Marker = ""
) -> QuestionProgress:
    """Stop retraining, and draw automatic marks at random for `next` to hand out blind."""
    audit.start_audit(exam, question, wanted.size, marker)
    return get_question(exam, trainer, question)


@one_by_one.delete("/questions/{question}/model")
def withdraw_model(exam: OpenExam, trainer: TheTrainer, question: Number, marker: Marker = "") -> QuestionProgress:
    """Withdraw the automatic marks and their audit, and learn again from the marks so far."""
    models.learn_afresh(exam, question, marker)
    return get_question(exam, trainer, question)


@one_by_one.post("/questions/{question}/model", status_code=202)
def learn_again(exam: OpenExam, trainer: TheTrainer, question: Number) -> QuestionProgress:
    """Learn again from the marks so far. The automatic marks stay, and any change to them comes as an offer."""
    models.learn_again(exam, question)
    return get_question(exam, trainer, question)


@one_by_one.get("/answers/{answer}")
def get_answer(exam: OpenExam, answer: Number, marker: Marker = "") -> AnswerView:
    """One answer, with its marks or suggestion. It has none for a `marker` who has undone their second mark on it."""
    return second_marking.to_mark_again(exam, answer, marker) or show_answer(exam, answer)


@one_by_one.post("/answers/{answer}/later", status_code=204)
def keep_for_later(exam: OpenExam, answer: Number, marker: Marker = "") -> None:
    """Keep an answer for a person: no model will mark it. `next?skip=` passes over it meanwhile."""
    put_off(exam, answer, marker)


@one_by_one.put("/answers/{answer}/reading")
def put_corrected_reading(exam: OpenExam, trainer: TheTrainer, answer: Number, new: CorrectedReading) -> Saved:
    """Correct what handwriting was read as. A person's scores stay, and an automatic mark goes back to a person."""
    action = correct_reading(exam, answer, new.seen, new.text, new.marker, new.reason)
    trainer.check(exam.id)
    return Saved(action)


@one_by_one.post("/marks", status_code=201)
def save(exam: OpenExam, trainer: TheTrainer, marks: NewMarks) -> Saved:
    """Save a person's marks. If any of the answers has changed since its `version`, the reply is 409 `conflict`."""
    if marks.version == second_marking.BLIND:
        return Saved(
            second_marking.save_second_mark(exam, marks.answer, marks.marker, marks.scores, marks.rubric_version)
        )
    together = [Seen(other.answer, other.version) for other in marks.together]
    marked = Seen(marks.answer, marks.version), marks.marker, marks.scores, marks.evidence, together
    action = save_marks(
        exam,
        *marked,
        reason=marks.reason,
        rubric_version=marks.rubric_version,
        replacing=marks.replacing,
        request_id=marks.request_id,
    )
    trainer.check(exam.id)
    return Saved(action)


@one_by_one.post("/groups", status_code=201)
def save_many(exam: OpenExam, trainer: TheTrainer, group: NewGroup) -> Saved:
    """Save the marks of many answers as one action: all of them, or with 409 `conflict` none."""
    marked = [Marked(Seen(answer.answer, answer.version), answer.scores, answer.evidence) for answer in group.answers]
    action = save_group(exam, marked, group.marker, reason=group.reason, rubric_version=group.rubric_version)
    trainer.check(exam.id)
    return Saved(action)


@one_by_one.delete("/marks/{saved}")
def undo_save(exam: OpenExam, saved: Number, marker: Marker = "") -> AnswerView:
    """Undo a save, unless its answers have changed since. The reply is the answer as it was before."""
    return get_answer(exam, undo(exam, saved, marker, kinds=("mark", "second")) or 0, marker)


# In groups.


class ConfirmedCard(SeenAnswer):
    scores: Scores
    suggested: dict[str, Proposal] = Field(default_factory=dict)

    @property
    def confirmed(self) -> Confirmed:
        return Confirmed(Seen(self.answer, self.version), self.scores, self.suggested)


class Confirmation(Signed):
    cards: Annotated[list[ConfirmedCard], Field(min_length=1, max_length=MOST_IN_GROUPS)]
    rubric_version: Whole
    request_id: RequestId = ""


@grid.post("/start", status_code=204)
def start(exam: OpenExam, trainer: TheTrainer, way: Method = "by_size") -> None:
    start_with_method(exam, way)
    trainer.check(exam.id)


@grid.put("/{question}/way", status_code=204)
def choose_way(exam: OpenExam, trainer: TheTrainer, question: Number, groups: bool, marker: Marker = "") -> None:
    change_method(exam, question, groups, marker)
    trainer.check(exam.id, question)


@grid.get("/{question}/screen")
def get_screen(
    exam: OpenExam,
    trainer: TheTrainer,
    desk: TheDesk,
    question: Number,
    later: _Cards = None,
    card: _Cards = None,
    marker: Marker = "",
) -> Screen:
    screen = screen_of(exam, question, set(later or ()), card or (), desk.with_others(exam.id, marker), marker)
    desk.hold(exam.id, marker, [shown.id for shown in screen.cards])
    trainer.check(exam.id, question)
    return screen


@grid.post("/{question}/marks", status_code=201)
def save_screen(exam: OpenExam, trainer: TheTrainer, question: Number, wanted: Confirmation) -> Saved:
    group = [card.confirmed for card in wanted.cards]
    action = confirm(exam, question, group, wanted.marker, wanted.rubric_version, wanted.reason, wanted.request_id)
    trainer.check(exam.id, question)
    return Saved(action)


@grid.get("/{question}/class")
def get_class(exam: OpenExam, question: Number) -> LastLook:
    return last_look.last_look(exam, question)


@grid.get("/{question}/with")
def find_words(exam: OpenExam, question: Number, words: Annotated[str, Query(max_length=200)]) -> list[Kindred]:
    return last_look.answers_with(exam, question, words)


@grid.get("/{question}/like/{answer}")
def find_like(exam: OpenExam, question: Number, answer: Number) -> list[Kindred]:
    return last_look.answers_like(exam, question, answer)
