"""`konkyo rubric`."""

from __future__ import annotations

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.console import say
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.sheet_options import open_sheet, with_sheet_options
from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.rubric import Criterion, NumberKey, Rubric, TermKey
from konkyo._files import ReadOptions
from konkyo._files.score_checks import check_marks
from konkyo._text.words import language_of

_SOURCES = {"description": "description", "model_answers": "model answers", "marks": "full-mark answers"}


class Language(StrEnum):
    ja = "ja"
    en = "en"


@with_sheet_options
def command(
    sheet: Annotated[Path, typer.Argument(help="Answers in .csv, .xlsx, .json or .jsonl, marked or not.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The draft: .yaml, or .json without comments.")],
    read_options: ReadOptions,
    language: Annotated[Language | None, typer.Option(help="Of the comments; by default, the answers'.")] = None,
    rubric: Annotated[
        Path | None, typer.Option(help="A rubric to build on: its descriptions and model answers give claims and keys.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a rubric that has been edited, and keep it under another name.")
    ] = False,
) -> None:
    """Draft a rubric from a sheet, with claims and answer keys, for you to check and fill in."""
    from konkyo._files.rubrics import draft_to_yaml, propose_rubric, read_rubric, rubric_to_dict

    _check_output(output, sheet, force)
    answers = open_sheet(sheet, read_options)
    given = read_rubric(rubric) if rubric else Rubric()
    check_marks(answers, read_options, given.questions)
    draft = propose_rubric(answers, given)
    if output.suffix.lower() == ".json":
        text = json.dumps(rubric_to_dict(draft.rubric), ensure_ascii=False, indent=2) + "\n"
    else:
        text = draft_to_yaml(draft.rubric, language or language_of(answer.text for answer in answers), draft.sources)
    with atomic_file(output) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
    for (question, name), source in draft.sources.items():
        criterion = draft.rubric.questions[question].criteria[name]
        say(f"{question}, {name}, from the {_SOURCES[source]}: {_drafted(criterion)}")
    say(f"Wrote {output}. Check it and fill it in with a text editor, then pass it with --rubric.")


def _drafted(criterion: Criterion) -> str:
    match criterion.key:
        case TermKey(accept):
            return f"key {' | '.join(accept)}"
        case NumberKey(number, unit):
            return f"key {number:.12g} {unit}".rstrip()
    return "claims " + " ".join(f"{claim.text} ({claim.points:.3g})" for claim in criterion.claims)


def _check_output(output: Path, sheet: Path, force: bool) -> None:
    if output.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError(
            f"Cannot write a rubric as {output}. Give -o a name that ends in .yaml or .json.",
            f"{output} には採点基準を書き出せません。-o には .yaml か .json で終わる名前を指定してください。",
        )
    reserve_output(output, sheet, may_set_aside=force, advice="--force keeps it under another name.")
