"""The students of a sheet, each with their answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from konkyo._core.records import Answer
from konkyo._files.asking import AmbiguityError
from konkyo._files.layout.headers import may_number_answers, meaning_of
from konkyo._files.students.columns import StudentColumns, StudentHints
from konkyo._files.students.joining import Group, Joining, grouped


@dataclass(frozen=True, slots=True)
class Student:
    id: str
    """Empty where the sheet has only names, or only numbers its answers."""
    name: str
    answers: Mapping[str, int]
    """By question, the answer's position in the sheet."""
    missing: tuple[str, ...] = ()
    """The exam's questions that the sheet has no row for. One that the student was never asked is not missing."""
    in_doubt: bool = False
    """Other answers may be this student's too, so there is no total to give."""

    @property
    def label(self) -> str:
        return f"{self.id} {self.name}".strip()


@dataclass(frozen=True, slots=True, kw_only=True)
class Roster:
    students: Sequence[Student]
    """In the order of their first answers."""
    questions: Sequence[str]
    joined_by: Sequence[str]
    """The columns by which rows were joined; empty where each row is a student."""
    names: Sequence[str]
    """The columns of the name."""
    details: Sequence[str]
    """The carried columns that describe a student, not an answer."""
    ids: Sequence[str] = ()
    """The columns of the id."""
    question: AmbiguityError | None = None
    """What to ask before giving out totals. Until it is settled, the answers in doubt stay apart."""
    further_doubts: Sequence[AmbiguityError] = ()
    """The other cases, none of which is asked about once `question` has its answer."""

    def by_position(self) -> list[Student]:
        """Each answer's student, in the sheet's order."""
        owners = {at: student for student in self.students for at in student.answers.values()}
        return [owners[at] for at in range(len(owners))]


def gather(answers: Sequence[Answer], hints: StudentHints) -> Roster:
    columns = StudentColumns(answers, hints)
    questions = list(dict.fromkeys(answer.question for answer in answers))
    if hints.is_row_a_student or len(questions) == 1:
        rows = grouped(range(len(answers)), lambda at: answers[at].id if questions[1:] else at)
        ids = list(hints.student_columns) or columns.own_id()
        ids = [] if set(ids) <= set(hints.id_columns) else ids
        return Roster(
            students=[_row_student(answers, row, columns, hints, ids) for row in rows],
            questions=questions,
            joined_by=(),
            names=columns.names,
            details=columns.details(),
            ids=[header for header in ids or hints.id_columns if header not in columns.names],
        )
    joining = Joining(answers, columns, hints.student_columns)
    # Where nobody answers two questions, each question has students of its own.
    is_one_exam = any(group[1:] for group in joining.groups)

    def student(group: Group) -> Student:
        own = {answers[at].question: at for at in group}
        in_doubt = not joining.in_doubt.isdisjoint(group)
        name = next(filter(None, (columns.name(answers[at]) for at in group)), "")
        identifier = columns.id(answers[group[0]], joining.by) or ("" if name else answers[group[0]].id)
        missing = tuple(other for other in questions if other not in own) if is_one_exam and not in_doubt else ()
        return Student(identifier, name, own, missing, in_doubt)

    def is_steady(header: str) -> bool:
        return all(len({answers[at].extra.get(header) for at in group} - {None}) < 2 for group in joining.groups)

    details = [
        header
        for header in columns.details()
        if not (may_number_answers(header) or meaning_of(header).kind == "id")
        or header in joining.by
        or is_steady(header)
    ]
    asked = [] if hints.keep_apart else list(joining.questions.values())
    return Roster(
        students=[student(group) for group in joining.groups],
        questions=questions,
        joined_by=joining.by,
        names=columns.names,
        details=details,
        ids=[header for header in joining.by if header not in columns.names],
        question=next(iter(asked), None),
        further_doubts=asked[1:],
    )


def _row_student(
    answers: Sequence[Answer], row: Group, columns: StudentColumns, hints: StudentHints, ids: Sequence[str]
) -> Student:
    first = answers[row[0]]
    name = columns.name(first)
    carried_id = columns.id(first, ids)
    is_uninformative = name and not columns.id(first, hints.id_columns)
    return Student(carried_id or ("" if is_uninformative else first.id), name, {answers[at].question: at for at in row})
