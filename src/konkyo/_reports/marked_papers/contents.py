"""Decide what each marked paper says: its pages, the mark at each box, the comments, the subtotals and the total."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Protocol

from konkyo._core.errors import InputError
from konkyo._core.messages import Text, join, tr
from konkyo._core.scan import OWN_ID, Area, Scan
from konkyo._files import Student
from konkyo._reports.page import points
from konkyo._reports.questions import Subtotal
from konkyo._reports.student_marks import ClassMarks, Line, Sign, StudentMarks

SIGNS = {"right": "○", "partly": "△", "wrong": "×"}


class Pictures(Protocol):
    """Where the scanned pages are. No file outside their folder is given, since a sheet may name any file."""

    def page(self, scan: Scan) -> Path: ...

    def whole_paper(self, scan: Scan) -> Mapping[int, Path]:
        """All that is known of the paper that holds this answer, by the blank's pages. A cover has no answer."""


@dataclass(frozen=True, slots=True)
class Mark:
    question: str
    box: Area
    sign: Sign
    label: str
    """The points, or why there are none."""
    remark: str
    in_words: str
    """The question and its mark, for where the box has no room."""


@dataclass(frozen=True, slots=True)
class ScannedPage:
    picture: Path
    marks: Sequence[Mark]


@dataclass(frozen=True, slots=True)
class MarkedPaper:
    student: Student | None
    """None where the paper may not be one student's whole work."""
    pages: Sequence[ScannedPage]
    total: str
    """Or why there is none."""
    is_final: bool
    subtotals: Sequence[str]
    notes: Sequence[str]
    """The questions that have no box, and what the signs mean."""

    @property
    def name(self) -> str:
        """Empty where there is no student, or only the id that a paper gets with no roster."""
        if self.student is None:
            return ""
        if self.student.id.startswith(OWN_ID):
            return self.student.name
        # A bare number in red would pass for a score.
        return self.student.label if self.student.name else f"ID {self.student.id}"


def _scan_of(line: Line) -> Scan | None:
    return line.row.answer.scan if line.row else None


def _page_key(scan: Scan) -> tuple[int, str, int, str]:
    """Tell scanned pages apart. One page may have several pictures, in folders of one name."""
    return scan.sheet, scan.file, scan.page, PurePosixPath(scan.image).parent.name


def _out_of(earned: float | None, full_marks: float | None) -> str:
    return ("?" if earned is None else points(earned)) + ("" if full_marks is None else f"/{points(full_marks)}")


def _label(line: Line) -> str:
    if line.points is None:
        return tr("Not marked yet") if line.sign == "awaited" else tr("Not counted")
    return points(line.points) + "*" * line.is_by_model


def _remark(line: Line) -> Text:
    given = [tr("Given to everyone")] if line.question.rubric.award == "everyone" else []
    unanswered = [tr("No answer received")] if line.row is None else []
    return join([*given, *unanswered, *line.deductions, *filter(None, [line.comment])], "\n", "\n")


def _in_words(line: Line) -> Text:
    earned = _label(line)
    if line.points is not None and line.question.full_marks is not None:
        earned = _out_of(line.points, line.question.full_marks) + "*" * line.is_by_model
    return join([line.question.name, *filter(None, [SIGNS.get(line.sign)]), earned], " ", " ")


def _subtotals(subtotals: Sequence[Subtotal], language: str) -> list[str]:
    each = (f"{one.name.in_language(language)}: {_out_of(one.points, one.full_marks)}" for one in subtotals)
    # Spaces that do not break keep a figure with its heading.
    return ["\u3000".join(one.replace(" ", "\xa0") for one in each)] if subtotals else []


def _doubt(marks: StudentMarks, scans: Sequence[Scan], is_mixed: bool) -> Text | None:
    student = marks.student
    if student.id.startswith(OWN_ID) and (student.unlisted or any(scan.unconfirmed for scan in scans)):
        return tr("No total: the name is not confirmed")
    if student.in_doubt or is_mixed:
        return tr("No total: a page is missing or in doubt")
    return None


def _paper(marks: StudentMarks, doubt: Text | None, pictures: Pictures, language: str) -> MarkedPaper:
    def said(text: str) -> str:
        return text.in_language(language) if isinstance(text, Text) else text

    pages: dict[tuple[int, str, int, str], tuple[Path, list[Mark]]] = {}
    notes = []
    for line in marks.lines:
        if scan := _scan_of(line):
            if (key := _page_key(scan)) not in pages:
                pages[key] = pictures.page(scan), []
            words = map(said, (_label(line), _remark(line), _in_words(line)))
            pages[key][1].append(Mark(line.question.name, scan.box, line.sign, *words))
        elif not doubt:  # On a page that is missing, no answer has earned 0.
            notes.append(said(join([_in_words(line), *filter(None, [_remark(line)])], " ", " ")))
    if any(line.is_by_model and line.points is not None for line in marks.lines):
        notes.append("* " + said(tr("Marked automatically")))
    if first := next(filter(None, map(_scan_of, marks.lines)), None):
        unmarked = pictures.whole_paper(first).items()
        pages |= {(sheet, "", 0, ""): (path, []) for sheet, path in unmarked if all(key[0] != sheet for key in pages)}
    scanned = [ScannedPage(*pages[key]) for key in sorted(pages)]
    if doubt:
        return MarkedPaper(None, scanned, said(doubt), False, (), notes)
    subtotals = [*_subtotals(marks.aspects, language), *_subtotals(marks.sections, language)]
    if marks.total is None:
        total = said(tr("No total yet: {count} to be marked", count=marks.awaiting))
    else:
        total = _out_of(marks.total, marks.full_marks)
    return MarkedPaper(marks.student, scanned, total, marks.total is not None, subtotals, notes)


def no_scans() -> InputError:
    return InputError(
        tr("No answer was scanned, so there are no papers to mark. The feedback has a sheet for each student.")
    )


def marked_papers(marks: ClassMarks, pictures: Pictures, language: str) -> list[MarkedPaper]:
    """Give the papers in the roster's order, and then those that are not to be handed back as they are."""
    scans = [[scan for line in student.lines if (scan := _scan_of(line))] for student in marks.students]
    if not any(scans):
        raise no_scans()
    owners = Counter(key for theirs in scans for key in set(map(_page_key, theirs)))
    papers = []
    for student, theirs in zip(marks.students, scans, strict=True):
        keys = set(map(_page_key, theirs))
        # An id that was retyped on only some of a page's rows would hand one student another's page.
        is_mixed = len(keys) > len({scan.sheet for scan in theirs}) or any(owners[key] > 1 for key in keys)
        doubt = _doubt(student, theirs, is_mixed)
        if theirs or not doubt:
            papers.append(_paper(student, doubt, pictures, language))
    return sorted(papers, key=lambda paper: paper.student is None)
