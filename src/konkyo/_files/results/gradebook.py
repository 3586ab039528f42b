"""The gradebook: a row for each student, in the roster's order, with a mark for each question and the totals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from konkyo._core.question_names import in_order_of, section_of
from konkyo._core.records import LONE_CRITERION, Result, plain_number
from konkyo._core.rubric import QuestionRubric, Rubric
from konkyo._files.results.result_table import result_for
from konkyo._files.results.tables import Cell, OutputRow
from konkyo._files.sheets.layout.columns import short_name, word
from konkyo._files.sheets.sheet import Sheet
from konkyo._files.sheets.students import Student
from konkyo.decide._rules import heading_name, headings_in, headings_of, subtotals

_Detail = tuple[str, Callable[[Student], str]]
"""A header, and what each student has under it."""


def _from_the_roster(students: Sequence[Student], language: str) -> list[_Detail]:
    def own_id(student: Student) -> str:
        seat = "-".join(filter(None, (student.year, student.homeroom, student.number)))
        return "" if student.id in (seat, student.name) else student.id

    details: dict[str, Callable[[Student], str]] = {
        "student id": own_id,
        "year": lambda student: student.year,
        "class": lambda student: student.homeroom,
        "number": lambda student: student.number,
        "name": lambda student: student.name,
        "kana": lambda student: student.kana,
    }
    return [(word(header, language), cell) for header, cell in details.items() if any(map(cell, students))]


def _from_the_sheet(sheet: Sheet) -> list[_Detail]:
    """The answers' ids come first, unless the carried columns say who the student is, or those ids do not."""

    def carried(header: str) -> Callable[[Student], str]:
        return lambda one: next(filter(None, (sheet[at].extra.get(header) for at in one.answers.values())), "")

    ids, joined_by = sheet.stream.student_hints.id_columns, sheet.roster.joined_by
    details = [(header, carried(header)) for header in sheet.roster.details]
    if ids[1:] or (joined_by and not set(ids) & set(joined_by)):
        return details
    return [(next(iter(ids), "id"), lambda student: sheet[next(iter(student.answers.values()))].id), *details]


def _sections(rubrics: Mapping[str, QuestionRubric]) -> dict[str, list[str]]:
    """The questions of each 大問. There are none where the subtotals would only repeat the marks or the total."""
    sections: dict[str, list[str]] = {}
    for name, rubric in rubrics.items():
        if section := section_of(name, rubric):
            sections.setdefault(section, []).append(name)
    return sections if len(sections) > 1 and any(names[1:] for names in sections.values()) else {}


class Gradebook:
    """Words stand where there is no number, so that a spreadsheet's AVERAGE passes over them."""

    def __init__(self, sheet: Sheet, results: Iterator[Result], rubric: Rubric) -> None:
        roster = sheet.roster
        self._sheet, self._language, self._students = sheet, sheet.stream.language, roster.students
        self._results = [result_for(answer, results) for answer in sheet]
        is_listed = roster.is_listed or not all(student.answers for student in roster.students)
        self._details = _from_the_roster(roster.students, self._language) if is_listed else _from_the_sheet(sheet)
        names = in_order_of(rubric.questions, roster.questions)
        self._rubrics = {name: rubric.questions.get(name, QuestionRubric()) for name in names}
        self._headings, self._sections = headings_of(self._rubrics.values()), _sections(self._rubrics)
        self._has_estimates = any(self._is_absent(one) and one.estimate is not None for one in roster.students)
        with_comments = {answer.question for answer in sheet if answer.comment.strip()}
        self._commented = [name for name in names if name in with_comments]

    def _word(self, english: str) -> str:
        return word(english, self._language)

    def _is_absent(self, student: Student) -> bool:
        return student.absent or all(self._results[at].decision == "absent" for at in student.answers.values())

    def _headers(self) -> list[Cell]:
        section = self._word("section") + " " * (self._language != "ja")
        return [
            *(header for header, _ in self._details),
            *self._rubrics,
            self._word("total"),
            *[self._word("estimate")] * self._has_estimates,
            self._word("to review"),
            *(heading_name(heading).in_language(self._language) for heading in self._headings),
            *(f"{section * name.isdecimal()}{name} {self._word('subtotal')}" for name in self._sections),
            *(f"{short_name(name)} {self._word('comment')}" for name in self._commented),
        ]

    def _is_dropped(self, question: str) -> bool:
        return self._rubrics[question].award == "dropped"

    def _mark(self, result: Result) -> Cell:
        if result.decision in ("review", "absent"):
            return self._word(result.decision)
        if list(result.criteria) == [LONE_CRITERION] and result.criteria[LONE_CRITERION].score == result.total:
            return self._sheet.stream.notation(result.question, LONE_CRITERION).write(result.total)
        return plain_number(result.total)

    def _of_an_absence(self, student: Student) -> list[Cell]:
        why = self._word("absent" if student.answers or student.absence == "stated" else "missing")
        estimate: Cell = "" if student.estimate is None else plain_number(student.estimate)
        cells = [*[why] * (len(self._rubrics) + 1), *[estimate] * self._has_estimates, 0]
        return [*cells, *[""] * (len(self._headings) + len(self._sections) + len(self._commented))]

    def _of_a_paper(self, student: Student, marked: Mapping[str, Result]) -> list[Cell]:
        def added(names: Sequence[str]) -> Cell:
            results = [marked[name] for name in names if name in marked]
            is_asked = results or set(names) & set(student.missing)
            is_known = is_asked and all(result.decision in ("auto", "marked") for result in results)
            return plain_number(sum(result.total for result in results)) if is_known and not student.in_doubt else ""

        def mark(name: str) -> Cell:
            if self._is_dropped(name) and (name in marked or name in lacking):
                return self._word("dropped")
            return self._mark(marked[name]) if name in marked else lacking.get(name, "")

        def subtotal(names: Sequence[str]) -> Cell:
            return self._word("dropped") if all(map(self._is_dropped, names)) else added(names)

        lacking = dict.fromkeys(student.missing, self._word("missing"))
        unanswered = {heading: 0 for name in student.missing for heading in headings_in(self._rubrics[name])}
        counted = ((self._rubrics[name], result) for name, result in marked.items() if result.decision != "absent")
        parts = {} if student.in_doubt else unanswered | subtotals(counted)
        return [
            *map(mark, self._rubrics),
            self._word("missing" if lacking else "unclear") if student.in_doubt else added(list(self._rubrics)),
            *[""] * self._has_estimates,
            sum(result.decision == "review" for result in marked.values()),
            *("" if (points := parts.get(heading)) is None else points for heading in self._headings),
            *map(subtotal, self._sections.values()),
            *(self._sheet[student.answers[name]].comment if name in marked else "" for name in self._commented),
        ]

    def rows(self) -> Iterator[OutputRow]:
        yield OutputRow(1, self._headers(), is_header=True)
        for number, student in enumerate(self._students, 2):
            who = [cell(student) for _, cell in self._details]
            if self._is_absent(student):
                yield OutputRow(number, [*who, *self._of_an_absence(student)])
                continue
            marked = {question: self._results[at] for question, at in student.answers.items()}
            waiting = [
                at for at, name in enumerate(self._rubrics) if name in marked and marked[name].decision == "review"
            ]
            shaded = [len(who) + at for at in (*waiting, len(self._rubrics))] if waiting or student.in_doubt else []
            yield OutputRow(number, [*who, *self._of_a_paper(student, marked)], for_review=frozenset(shaded))
