"""Marks that a person typed into an output, which writing that output again would erase."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from konkyo._core.errors import InputError
from konkyo._core.records import Answer
from konkyo._files.options import ReadOptions
from konkyo._files.reading import open_stream
from konkyo._files.results.record import row_key


def _typed_in(output: Path, options: ReadOptions) -> dict[str, Answer]:
    try:
        return {
            earlier.row: answer
            for answer in open_stream(output, options)
            if (earlier := answer.earlier) and earlier.person is not None
            if answer.scores and answer.scores != earlier.person
        }
    except InputError:  # Any file may be replaced, and most are no sheet.
        return {}


def refuse_erasing_marks(output: Path, answers: Iterable[Answer], options: ReadOptions) -> None:
    """A typed mark is safe if `answers` has it too, or has a later one."""
    if output.suffix.lower() not in (".csv", ".xlsx") or not output.is_file():
        return
    at_risk = _typed_in(output, options)
    for answer in answers if at_risk else ():
        row = answer.earlier.row if answer.earlier else row_key(answer.question, answer.id, answer.text)
        if (typed := at_risk.get(row)) and typed.earlier and answer.scores and answer.scores != typed.earlier.person:
            del at_risk[row]
    if at_risk:
        raise InputError(
            f"{next(iter(at_risk.values())).where}: a person has typed marks into this output ({len(at_risk):,} in "
            f"all), and this run would erase them. To go on from them, mark {output} itself, with another name "
            "after -o. To start again, delete it."
        )
