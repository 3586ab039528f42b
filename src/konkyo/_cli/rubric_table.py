"""Say at the command line what was understood of a teacher's table, and where a rubric does not fit its sheet."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from konkyo._cli.summary import say
from konkyo._core.messages import Text, for_terminal, in_japanese, join, tr
from konkyo._core.question_names import under_names
from konkyo._core.records import plain_number
from konkyo._core.rubric import ASPECT_NAMES, QuestionRubric, Rubric
from konkyo._files.rubrics import read_rubric
from konkyo._files.rubrics.guide_lines import guide_lines
from konkyo._files.rubrics.key_table import is_tabular
from konkyo._files.rubrics.key_table.remarks import counted_points, marking_in_words, name_remarks, total_remarks
from konkyo._files.rubrics.key_table.table import KINDS

_LONGEST_NAME = 24


def rubric_for_sheet(path: Path | None, names: Collection[str]) -> Rubric:
    """Read `--rubric` under a sheet's names for its questions, and say at once what does not fit."""
    if path is None:
        return Rubric()
    rubric, remarks = read_rubric(path), []
    if is_tabular(path):
        from konkyo._files.rubrics.key_table.reading import read_key_table

        remarks = [*read_key_table(path).remarks, *name_remarks(rubric, names)]
    for remark in [*total_remarks(rubric), *remarks]:
        say(join([path.name, remark.text], ": ", "："))
    return under_names(rubric, names)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, strict=True)
        yield "  ".join(cell + " " * (width - _width(cell)) for cell, width in cells).rstrip()


def _worded(language: str | None) -> Callable[[str], str]:
    return for_terminal if language is None else in_japanese if language == "ja" else str


def say_guides(name: str, question: QuestionRubric, language: str | None) -> None:
    """Print each part of a question's marking guides, and under it what was understood."""
    worded = _worded(language)
    for criterion in question.criteria:
        if lines := guide_lines(question, criterion):
            where = name if len(question.criteria) == 1 else f"{name}, {criterion}"
            say(worded(tr("How the guide of {name} was read:", name=where)))
        for line in lines:
            say(join(["  ", line.words], "", ""))
            for meaning in line.meanings:
                say(("        " if meaning.code == "term" else "    → ") + worded(meaning.text))


def say_table(path: Path, language: str | None) -> None:
    """Print a line for each question of a table, with what was not understood under it."""
    from konkyo._files.rubrics.key_table.questions import understand
    from konkyo._files.rubrics.key_table.reading import read_key_table

    table = read_key_table(path)
    worded = _worded(language)
    rows: list[list[str]] = [
        [
            tr("Question §table"),
            tr("Points §table"),
            tr("Aspect §table"),
            tr("Kind §table"),
            tr("How it is marked §table"),
        ]
    ]
    for row, found in zip(table.rows, understood := understand(table), strict=True):
        question = found.question
        aspect = Text(question.aspect, ASPECT_NAMES[question.aspect].ja[0]) if question.aspect else ""
        rows.append([row.name[:_LONGEST_NAME], row.points, aspect, KINDS[found.kind], marking_in_words(question)])
        unread = join((note.text for note in question.unread), " / ", "／")
        warnings = [tr("NOT UNDERSTOOD: {notes}", notes=unread)] if unread else []
        rows += [["", "", "", "", text] for text in (*warnings, *found.remarks)]
    for line in _aligned([[" ".join(worded(cell).split()) for cell in row] for row in rows]):
        say(line)
    for row, found in zip(table.rows, understood, strict=True):
        say_guides(row.name, found.question, language)
    points = plain_number(counted_points(found.question for found in understood))
    say(worded(tr("{count} questions, {points} points.", count=len(understood), points=points)))
