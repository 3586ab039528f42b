"""Copy an exam for next year: its rubric, settings, comments, blank and boxes, and nothing of its students."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from konkyo._core.rubric import Rubric
from konkyo._exam.ledger import criteria_of
from konkyo._exam.library import Library
from konkyo._exam.paper.plan import plan_of
from konkyo._exam.paper.sheet import copy_sheet
from konkyo._exam.store import Exam, Transaction
from konkyo._exam.store.comments import CopiedComment
from konkyo._exam.store.records import Question
from konkyo._files.rubrics import rubric_to_yaml
from konkyo._files.sheets.students import comparable

_QUOTED_LENGTH = 8
"""A run of this many characters that only one student wrote is a quotation of that student."""


def _runs(text: str) -> set[str]:
    bare = comparable(text)
    return {bare[start : start + _QUOTED_LENGTH] for start in range(len(bare) - _QUOTED_LENGTH + 1)}


def _names(db: Transaction) -> set[str]:
    """The words by which a comment might name a student. A lone character does so only before an honorific."""
    names = set()
    for student in db.students.everyone():
        parts = {comparable(part) for part in (student.name, *student.name.split())} - {""}
        # A name may be written without its space, and its first characters are then the family name.
        short = {part[:size] for part in parts if not part.isascii() for size in (1, 2, 3)}
        names |= {part for part in parts if part[1:]}
        names |= {part + honorific for part in short for honorific in ("さん", "くん", "君", "ちゃん")}
    return names


def _comments_of(db: Transaction, question: Question, names: set[str]) -> Iterator[CopiedComment]:
    """The comments that were written in the app, except those that name a student or quote one."""
    if not (comments := [comment for comment in db.comments.of(question.id) if not comment.from_sheet]):
        return
    criteria = criteria_of(db, question.name)
    in_rubric = comparable(rubric_to_yaml(Rubric({question.name: criteria.rubric})))
    writers, said = Counter[str](), set().union(*(_runs(comment.text) for comment in comments))
    for text, students in db.cards.all_texts(question.id):
        writers.update(dict.fromkeys(_runs(text) & said, max(1, students)))
    private = {words for words in names | {run for run in writers if writers[run] == 1} if words not in in_rubric}
    criterion_of = {key: name for name, key in criteria.keys.items()}
    for comment in comments:
        text = comparable(comment.text)
        if (comment.key is None or comment.key in criterion_of) and not any(words in text for words in private):
            yield CopiedComment(question.name, comment.text, criterion_of.get(comment.key or ""), comment.score)


def copy_exam(library: Library, exam: Exam, name: str) -> Exam:
    """Make an exam that has no sheet yet. A question that was dropped, or given to everyone, counts again."""
    with exam.snapshot() as db:
        settings, names, plan = db.settings, _names(db), plan_of(db)
        rubric = db.rubric if settings.started or db.rubric.questions else db.written_rubric
        comments = [comment for question in db.questions() for comment in _comments_of(db, question, names)]
        comments += db.comments.copied()
        style = db.setup.paper_style()
    rubric = replace(rubric, questions={key: replace(each, award=None) for key, each in rubric.questions.items()})

    def fill(copy: Exam, db: Transaction) -> None:
        db.update_settings(rubric=rubric, written_rubric=rubric, model=settings.model, budget=settings.budget)
        db.comments.keep_copied(comments)
        db.setup.keep_paper_style(style)
        copy_sheet(exam, plan, copy, db)

    return library.create_empty(name, fill)
