"""`konkyo boxes` and `konkyo scan`: from an answer sheet and a pile of scans to a sheet of answers."""

from __future__ import annotations

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo._cli.overwriting import reserve_output
from konkyo._cli.summary import progress_bar, say
from konkyo._core.errors import InputError, listed
from konkyo._core.files import all_or_none, check_writable
from konkyo._core.messages import join, tr
from konkyo._core.question_names import under_names
from konkyo._core.rubric import Rubric

if TYPE_CHECKING:
    from collections.abc import Sequence

    from konkyo._scans.boxes import Box
    from konkyo._scans.papers import Pile

RecogniserPath = Annotated[
    Path | None,
    typer.Option("--recogniser", metavar="PATH", help=tr("The handwriting model, in place of the default download.")),
]


class Direction(StrEnum):
    horizontal = "horizontal"
    vertical = "vertical"


class Backs(StrEnum):
    after = "after"
    first = "first"
    same = "same"
    reversed = "reversed"


def _check_suffix(output: Path, suffix: str) -> None:
    if output.suffix.lower() != suffix:
        raise InputError(
            tr("Cannot write {output}. Give -o a name that ends in {suffix}.", output=output, suffix=suffix)
        )


def boxes(
    blank: Annotated[
        list[Path], typer.Argument(help=tr("The empty answer sheet, or the model answer: a PDF, or an image a page."))
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The boxes, as .csv."))] = Path("boxes.csv"),
    rubric: Annotated[
        Path | None, typer.Option(help=tr("Name the boxes after its questions, if they are as many."))
    ] = None,
    direction: Annotated[Direction | None, typer.Option(help=tr("Of the writing. By default it is guessed."))] = None,
    from_scans: Annotated[
        int | None,
        typer.Option(
            metavar="PAGES", min=1, max=20, help=tr("These are filled sheets: compute a blank of so many pages.")
        ),
    ] = None,
    redraw: Annotated[
        bool, typer.Option("--redraw", help=tr("Only draw the picture again, of boxes that you corrected."))
    ] = False,
    recogniser: RecogniserPath = None,
) -> None:
    """Find the answer boxes on a blank sheet, and draw a picture to check them by."""
    from konkyo._files.rubrics import read_rubric
    from konkyo._scans.blank import compute_blank, open_blank, save_pages
    from konkyo._scans.box_finding import find_boxes
    from konkyo._scans.box_picture import box_picture
    from konkyo._scans.boxes import boxed_questions, name_boxes, read_boxes, write_boxes
    from konkyo._scans.pages import list_pages
    from konkyo._scans.recogniser import Recogniser
    from konkyo._scans.recogniser_files import find_recogniser

    _check_suffix(output, ".csv")
    picture, computed = output.with_name(f"{output.stem}-check.png"), output.with_name(f"{output.stem}-blank.pdf")
    reserve_output(picture, *blank, may_set_aside=True)
    if not redraw:
        reserve_output(output, *blank, rubric, advice=tr("--redraw only draws the picture of it."))
    if from_scans:
        reserve_output(computed, may_set_aside=True)
    given = read_rubric(rubric) if rubric else Rubric()
    questions: list[str] = []
    made = [output, picture, computed]
    pages = (compute_blank(list_pages(blank, made), from_scans) if from_scans else open_blank(blank)).pages
    if redraw:
        found = read_boxes(output, len(pages))
    else:
        model = find_recogniser(recogniser)
        found = find_boxes(pages, direction.value if direction else None, Recogniser(model) if model else None)
        found = name_boxes(found, questions := boxed_questions(given, found))
    with all_or_none():
        if not redraw:
            write_boxes(output, found)
        save_pages(picture, [box_picture(pages, found)])
        if from_scans:
            save_pages(computed, pages)
    counts = Counter(box.role for box in found)
    say(
        tr(
            "Boxes: {answers} for answers, {names} for a name and {numbers} for numbers.",
            answers=counts["answer"],
            names=counts["name"],
            numbers=counts["number"],
        )
    )
    if not counts["answer"]:
        say(tr("No ruled boxes were found. Add a row for each answer, by the scales on the picture's edges."))
    elif questions and len(questions) != counts["answer"]:
        say(
            tr(
                "The rubric has {count} questions. Correct the boxes, and type their questions' names.",
                count=len(questions),
            )
        )
    say(
        tr(
            "Look at {picture}, and correct {output} if a box or its name is wrong. Then run:",
            picture=picture,
            output=output,
        )
    )
    sheets = [("--blank", path) for path in ([computed] if from_scans else blank)]
    say(_command("scan", ("SCANS", ""), *sheets, ("--boxes", output), ("--rubric", rubric), ("-o", "answers.jsonl")))


def _command(name: str, *options: tuple[str, object]) -> str:
    """Write a command to copy, without the options that have no value."""
    words = [str(word) for option in options if option[1] is not None for word in option]
    return "  " + " ".join(["konkyo", name, *(f'"{word}"' if " " in word else word for word in words if word)])


def _check_questions(found: Sequence[Box], rubric: Rubric, path: Path) -> None:
    """Refuse boxes that the rubric knows nothing of, and name what only one of the two has."""
    names = [box.question for box in found if box.role == "answer"]
    unknown = [name for name in names if name not in rubric.questions]
    if len(unknown) == len(names):
        raise InputError(
            tr(
                "No box in {path} is named after a question of the rubric. Type the names, such as {name}, in its "
                "column question.",
                path=path,
                name=next(iter(rubric.questions), ""),
            )
        )
    if unknown:
        say(tr("The rubric lacks these boxes: {names}.", names=listed(unknown)))
    if boxless := [
        name for name, question in rubric.questions.items() if name not in names and not question.marks_only
    ]:
        say(tr("{file} has no box for {names}.", file=path.name, names=listed(boxless)))


def _account(pile: Pile, table: Path) -> None:
    """Name each page that needs a person, and count them all."""
    from konkyo._scans.pages import page_name
    from konkyo._scans.papers import FATES

    for page in pile.pages:
        if page.note:
            name = page_name(page.record.source.file, page.record.source.page)
            say(join([tr("{page}: ", page=name), page.note], ""))
    for note in pile.notes:
        say(note)
    fates = Counter(page.fate for page in pile.pages)
    parts = (tr("{count:,} {fate}", count=fates[fate], fate=words) for fate, words in FATES.items() if fate in fates)
    say(
        tr(
            "Pages: {pages:,} ({fates}). Papers: {papers:,}.",
            pages=len(pile.pages),
            fates=join(parts, ", ", "、"),
            papers=len(pile.papers),
        )
    )
    if fates["loose"]:
        say(tr("To join pages by their order, say with --backs where the backs lie in the pile."))
    if any(page.note for page in pile.pages):
        say(
            tr(
                "To put a page right, fill in its student or use_as in {table}, and run this command again.",
                table=table,
            )
        )


def scan(
    scans: Annotated[
        list[Path], typer.Argument(help=tr("PDFs, images or folders of them, in any order and orientation."))
    ],
    blank: Annotated[
        list[Path], typer.Option(help=tr("The empty sheet, or the model answer. Repeat it for each image."))
    ],
    boxes: Annotated[Path, typer.Option(help=tr("The boxes that `konkyo boxes` wrote."))],
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The answers, as .jsonl."))] = Path("answers.jsonl"),
    rubric: Annotated[Path | None, typer.Option(help=tr("Its keys tell which boxes hold choices and numbers."))] = None,
    roster: Annotated[
        Path | None, typer.Option(help=tr("The class's numbers and names, to tell whose each paper is."))
    ] = None,
    recogniser: RecogniserPath = None,
    backs: Annotated[
        Backs | None,
        typer.Option(
            help=tr("Each back lies after its front, or before it (first), or all follow the fronts in this order.")
        ),
    ] = None,
) -> None:
    """Read a pile of handwritten answer sheets, for `mark` or `serve`. If it is stopped, run it again to resume."""
    from konkyo._scans.recogniser_files import NO_RECOGNISER, find_recogniser

    _check_suffix(output, ".jsonl")
    if (model := find_recogniser(recogniser)) is None:
        say(NO_RECOGNISER)
    if not scan_files(scans, blank, boxes, output, rubric, roster, model, backs):
        return
    say(tr("The answers are in {output}. Mark them with:", output=output))
    say(_command("mark", ("", output), ("--rubric", rubric), ("--roster", roster), ("-o", "marks.xlsx")))


def scan_files(
    scans: Sequence[Path],
    blank_files: Sequence[Path],
    boxes_file: Path,
    output: Path,
    rubric_file: Path | None,
    roster_file: Path | None,
    recogniser: Path | None,
    backs: Backs | None = None,
) -> bool:
    """Scan a pile, write its answers and its table of pages, and say what became of each. False if none was placed."""
    from konkyo._files import read_roster
    from konkyo._files.rubrics import read_rubric
    from konkyo._scans.batch import (
        PAGES_FILE,
        blank_for_pile,
        folder_of,
        read_corrections,
        scan_pile,
        write_answers,
        write_pages,
    )
    from konkyo._scans.blank import open_blank
    from konkyo._scans.boxes import read_boxes
    from konkyo._scans.pages import list_pages
    from konkyo._scans.papers import assemble

    folder, others = folder_of(output), [*blank_files, boxes_file, *filter(None, [rubric_file, roster_file])]
    reserve_output(output, *others)
    check_writable(table := folder / PAGES_FILE)
    blank = open_blank(blank_files)
    found = read_boxes(boxes_file, len(blank.pages))
    if rubric := read_rubric(rubric_file) if rubric_file else None:
        rubric = under_names(rubric, [box.question for box in found if box.role == "answer"])
        _check_questions(found, rubric, boxes_file)
    roster = read_roster(roster_file) if roster_file else None
    corrections = read_corrections(table, len(blank.pages), roster)
    made = [folder, output, *(boxes_file.with_name(boxes_file.stem + end) for end in ("-check.png", "-blank.pdf"))]
    if not (sources := list_pages(scans, [*others, *made])):
        raise InputError(tr("There are no files in {folder}. Give the scans.", folder=scans[0]))
    blank = blank_for_pile(blank, found, sources, folder)
    if blank.had_writing:
        say(tr("The blank has writing that the scans lack, as a model answer has. That writing is left out."))
    with progress_bar() as progress:
        records = scan_pile(sources, folder, blank, found, rubric, recogniser, corrections, progress)
    # Somebody may have typed into the table while the pages were read.
    corrections = read_corrections(table, len(blank.pages), roster)
    pile = assemble(records, found, roster, corrections, backs.value if backs else None)
    with all_or_none():
        write_pages(table, pile, corrections)
        write_answers(output, pile, found)
    _account(pile, table)
    if not pile.papers:
        say(tr("No page fits the blank, so there are no answers. Check that it is this test's blank."))
    return bool(pile.papers)
