"""The files that `mark`, `grade` and `demo` give back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo._cli import marked_papers
from konkyo._cli.options import flags
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.summary import Tally, say, say_notes, say_remark
from konkyo._core.errors import InputError
from konkyo._core.files import all_or_none
from konkyo._core.marked_paper_style import USUAL_SIGN, PaperSize, PaperStyle, Place
from konkyo._core.messages import join, tr
from konkyo._core.records import Reason, Result
from konkyo._core.rubric import Rubric
from konkyo._files import SHEET_SUFFIXES, Sheet, SheetStream, output_suffix, write_results
from konkyo._files.refusals import located
from konkyo._files.results.writing import check_fits_a_workbook

if TYPE_CHECKING:
    from konkyo._grading.grader import Grader

Notes = Mapping[str, Sequence[Reason]]
Expected = tuple[Path | None, Sequence[str]]
"""A path, if it was asked for, and the endings that it may have."""


@dataclass(frozen=True)
class Outputs:
    results: Path
    gradebook: Path | None = None
    feedback: Path | None = None
    class_page: Path | None = None
    exam: str | None = None
    right_answers: bool = False
    rank: bool = False
    papers: Path | None = None
    paper_style: PaperStyle = field(default_factory=PaperStyle)
    _on_the_papers: list[str] = field(default_factory=list, init=False)

    @property
    def needs_whole_sheet(self) -> bool:
        return bool(self.gradebook or self.feedback or self.class_page or self.papers)

    def exam_of(self, sheet: Sheet) -> str:
        return self.exam or sheet.path.stem

    def check(self, *inputs: Path, also: Sequence[Expected] = ()) -> None:
        """Find every fault in the names before the long work, so that no output appears without the others."""
        expected: list[Expected] = [(self.results, (*SHEET_SUFFIXES, ".html")), (self.gradebook, (".csv", ".xlsx"))]
        expected += [(self.feedback, (".html", ".zip")), (self.class_page, (".html",)), (self.papers, (".pdf", ".zip"))]
        taken: set[Path] = set()
        for path, suffixes in (*expected, *also):
            if path is None:
                continue
            output_suffix(path, suffixes)
            if path.resolve() in taken or path.is_dir():
                raise InputError(
                    tr("{path} is a folder, or is named for two outputs. Give each output its own file.", path=path)
                )
            is_to_type_in = path == self.results and path.suffix.lower() in (".csv", ".xlsx")
            advice = (
                tr("To go on from marks that were typed into it, run `konkyo mark` on it.") if is_to_type_in else ""
            )
            reserve_output(path, *inputs, advice=advice)
            taken.add(path.resolve())

    def check_fits(self, sheet: SheetStream) -> None:
        """Refuse before the long work a sheet that the results' format cannot hold."""
        if self.results.suffix.lower() == ".xlsx":
            check_fits_a_workbook(sheet)

    def check_students(self, sheet: Sheet) -> None:
        """Ask before the long work, if an output joins a student's questions."""
        if (self.gradebook or self.feedback or self.papers) and (question := sheet.roster.question):
            raise located(question, sheet.path.name)
        if self.papers:
            marked_papers.check_pages(sheet)

    def write(
        self, sheet: Sheet, results: Sequence[Result], rubric: Rubric, notes: Notes, first: Sequence[Reason] = ()
    ) -> None:
        """`first` leads the notes on a page of results."""
        from konkyo._grading.spreadsheet_audit import final_results

        final = final_results(sheet, results) if self.needs_whole_sheet else results
        with all_or_none():
            if self.results.suffix.lower() == ".html":
                from konkyo._reports import write_results_page

                write_results_page(self.results, sheet, results, rubric=rubric, notes=[*first, *_named_notes(notes)])
            else:
                write_results(self.results, sheet, results)
            if self.gradebook:
                from konkyo._files import write_gradebook

                write_gradebook(self.gradebook, sheet, final, rubric)
            if self.feedback:
                from konkyo._reports import write_feedback_pages

                write_feedback_pages(
                    self.feedback,
                    sheet,
                    final,
                    rubric=rubric,
                    exam=self.exam_of(sheet),
                    right_answers=self.right_answers,
                    rank=self.rank,
                )
            if self.class_page:
                from konkyo._reports import write_class_page

                write_class_page(self.class_page, sheet, final, rubric=rubric, exam=self.exam_of(sheet))
            if self.papers:
                self._on_the_papers[:] = marked_papers.write_papers(
                    self.papers, sheet, final, rubric, self.paper_style, self.exam_of(sheet)
                )

    def summarise(self, tally: Tally, notes: Notes, remarks: Iterable[str] = ()) -> None:
        tally.say()
        for remark in (*remarks, *self._on_the_papers):
            say_remark(remark)
        say_notes(notes)
        written = (self.results, self.gradebook, self.feedback, self.class_page, self.papers)
        labels = (tr("Results §file"), tr("Gradebook"), tr("Feedback"), tr("Class page"), tr("Marked papers"))
        for label, path in zip(labels, written, strict=True):
            if path is not None:
                say(join([label, str(path)], ": ", ": "))


def rubric_of(sheet: Sheet, grader: Grader) -> Rubric:
    return Rubric({a.question: grader.model_of(a).rubric for a in {a.question: a for a in sheet}.values()})


def _named_notes(notes: Notes) -> list[Reason]:
    return [
        Reason(note.code, join([name, note.text], ": ", ": ")) if len(notes) > 1 else note
        for name, of_question in notes.items()
        for note in of_question
    ]


def _output_flags(
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The results: .xlsx, .csv, .jsonl or .html."))],
    gradebook: Annotated[Path | None, typer.Option(help=tr("Also write a row a student: .xlsx or .csv."))] = None,
    feedback: Annotated[
        Path | None, typer.Option(help=tr("Also write a sheet of A4 a student: .html, or .zip for a file each."))
    ] = None,
    class_page: Annotated[
        Path | None, typer.Option(help=tr("Also write how the class did, with no names: .html."))
    ] = None,
    exam: Annotated[
        str | None, typer.Option(metavar="NAME", help=tr("What the pages call the exam. By default, the sheet's name."))
    ] = None,
    right_answers: Annotated[
        bool, typer.Option("--right-answers", help=tr("In the feedback, show the right answer where points were lost."))
    ] = False,
    rank: Annotated[
        bool, typer.Option("--rank", help=tr("In the feedback, show the rank and standard score (偏差値)."))
    ] = False,
    papers: marked_papers.Papers = None,
    mark_size: marked_papers.MarkSize = USUAL_SIGN,
    mark_place: marked_papers.MarkPlace = Place.auto,
    total_at: marked_papers.TotalAt = None,
    paper_size: marked_papers.Size = PaperSize.auto,
    one_sided: marked_papers.OneSided = False,
) -> Outputs:
    if feedback is None and (rank or right_answers):
        raise InputError(tr("--rank and --right-answers are for the feedback. Add --feedback FILE, or leave them out."))
    style = marked_papers.style_of(papers, mark_size, mark_place, total_at, paper_size, one_sided)
    return Outputs(output, gradebook, feedback, class_page, exam, right_answers, rank, papers, style)


with_outputs = flags("outputs", _output_flags)
