"""`konkyo convert`, `audit` and `rubric`: the commands that make another file from a sheet, with no model."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.options import open_sheet, with_sheet_options
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.summary import say
from konkyo._core.earlier import Check
from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.messages import join, tr
from konkyo._core.records import by_question
from konkyo._core.rubric import Criterion, Rubric
from konkyo._files import ReadOptions, output_suffix, write_sheet
from konkyo._files.sheets.score_checks import check_marks
from konkyo._text.words import language_of

_SOURCES = {
    "description": tr("description §source"),
    "model_answers": tr("model answers"),
    "marks": tr("full-mark answers"),
}


@with_sheet_options
def convert(
    sheet: Annotated[Path, typer.Argument(help=tr("Answers in .csv, .xlsx, .json or .jsonl."))],
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The clean sheet: .jsonl, .csv or .xlsx."))],
    read_options: ReadOptions,
) -> None:
    output_suffix(output)
    reserve_output(output, sheet)
    write_sheet(output, open_sheet(sheet, read_options))


def _what_passes(check: Check, answers: int) -> str:
    """Said before any of it is marked, since a size that is chosen afterwards proves nothing."""
    from konkyo._marking.audit import errors_allowed

    if check.size == check.population:
        return ""
    budget = check.budget or Budget()
    allowed = errors_allowed(check.size, check.population, answers, budget)
    room = (
        tr("is too small to pass") if allowed is None else tr("passes with at most {allowed:,} wrong", allowed=allowed)
    )
    limits = tr(
        "{max_auto_error:g} % of these and {max_error:g} % of all answers",
        max_auto_error=100 * budget.max_auto_error,
        max_error=100 * budget.max_error,
    )
    if budget.tolerance:
        limits = tr("{limits}, with a tolerance of {tolerance:g}", limits=limits, tolerance=budget.tolerance)
    return tr(
        "Against limits of {limits}, it {room}. For more room, draw a larger --size before marking any.",
        limits=limits,
        room=room,
    )


@with_sheet_options
def draw_audit_sheet(
    sheet: Annotated[
        Path, typer.Argument(help=tr("The .xlsx or .csv that `mark` or `grade` wrote."), show_default=False)
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The sheet for the auditor: .xlsx or .csv."))],
    read_options: ReadOptions,
    size: Annotated[
        int, typer.Option(metavar="N", min=1, help=tr("Answers a question. With no error in 59, the bound is 5 %."))
    ] = 59,
) -> None:
    from konkyo._files.results.audit_sheet import AUDIT_SUFFIXES, write_audit_sheet
    from konkyo._grading.spreadsheet_audit import draw_audit

    output_suffix(output, AUDIT_SUFFIXES)
    reserve_output(output, sheet, advice=tr("`konkyo mark --audit` reads a marked audit back."))
    answers = open_sheet(sheet, read_options)
    drawn = draw_audit(answers, size, datetime.now(UTC).isoformat(timespec="seconds"))
    if not drawn:
        raise InputError(
            tr(
                "{name} has no automatic marks that await an audit. Give the .xlsx or .csv that `konkyo "
                "mark` wrote. Marks that were audited once are audited again only after `mark --learn-again`.",
                name=sheet.name,
            )
        )
    write_audit_sheet(output, drawn, answers.stream.language)
    counts = Counter(answer.question for answer in answers)
    for question, check in dict.fromkeys((row.answer.question, row.check) for row in drawn):
        drew = tr(
            "{question}: drew {size:,} of {population:,} automatic marks.",
            question=question,
            size=check.size,
            population=check.population,
        )
        say(join([drew, _what_passes(check, counts[question])]))
    command = f"konkyo mark {sheet} --audit {output} -o final{sheet.suffix}"
    say(
        tr(
            "Audit: {output}\nHave every row of it marked by someone who has not seen the results. Then run "
            "this, with\nthe first run's --rubric if it had one:\n  {command}",
            output=output,
            command=command,
        )
    )


class Language(StrEnum):
    ja = "ja"
    en = "en"


@with_sheet_options
def draft(
    sheet: Annotated[Path, typer.Argument(help=tr("Your table of right answers; or answers, marked or not."))],
    read_options: ReadOptions,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help=tr("The draft: .yaml, or .json without comments."))
    ] = None,
    language: Annotated[Language | None, typer.Option(help=tr("Of the comments; by default, the answers'."))] = None,
    rubric: Annotated[
        Path | None,
        typer.Option(help=tr("A rubric to build on: its descriptions and model answers give claims and keys.")),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help=tr("Replace a rubric that has been edited, and keep it under another name."))
    ] = False,
) -> None:
    from konkyo._cli.rubric_table import rubric_for_sheet, say_guides, say_table
    from konkyo._files.rubrics import draft_to_yaml, is_key_table, propose_rubric, rubric_to_yaml
    from konkyo._files.rubrics.key_table import is_tabular

    table = (rubric if is_tabular(rubric) else None) if rubric else sheet if is_key_table(sheet) else None
    if output:
        _check_output(output, sheet, force)
    if table:
        names = () if table == sheet and not rubric else by_question(open_sheet(sheet, read_options))
        say_table(table, language)
        given = rubric_for_sheet(table, names)
        if output:
            _write_rubric(output, given, rubric_to_yaml(given))
            say(tr("Wrote {output}. Correct it or the table, then pass that file with --rubric.", output=output))
        return
    if not output and sheet.suffix.lower() in (".yaml", ".yml"):
        for question, stated in rubric_for_sheet(sheet, ()).questions.items():
            say_guides(question, stated, language)
        return
    if not output:
        raise InputError(tr("Name the draft's file, as in -o rubric.yaml."))
    answers = open_sheet(sheet, read_options)
    given = rubric_for_sheet(rubric, by_question(answers))
    check_marks(answers, read_options, given.questions)
    draft = propose_rubric(answers, given)
    spoken = language or language_of(answer.text for answer in answers)
    _write_rubric(output, draft.rubric, draft_to_yaml(draft.rubric, spoken, draft.sources))
    for question, drafted in draft.rubric.questions.items():
        described = [name for (of, name), source in draft.sources.items() if (of, source) == (question, "description")]
        as_given = {name: replace(drafted.criteria[name], claims=()) for name in described}
        say_guides(question, replace(drafted, criteria={**drafted.criteria, **as_given}), language)
    for (question, name), source in draft.sources.items():
        if source == "description":
            continue
        criterion = draft.rubric.questions[question].criteria[name]
        say(
            tr(
                "{question}, {name}, from the {sources}: {criterion}",
                question=question,
                name=name,
                sources=_SOURCES[source],
                criterion=_drafted(criterion),
            )
        )
    say(tr("Wrote {output}. Check it and fill it in with a text editor, then pass it with --rubric.", output=output))


def _write_rubric(output: Path, rubric: Rubric, as_yaml: str) -> None:
    from konkyo._files.rubrics import rubric_to_dict

    is_json = output.suffix.lower() == ".json"
    text = json.dumps(rubric_to_dict(rubric), ensure_ascii=False, indent=2) + "\n" if is_json else as_yaml
    with atomic_file(output) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def _drafted(criterion: Criterion) -> str:
    if criterion.key:
        return tr("key {key}", key=criterion.key.in_words())
    return tr("claims {claims}", claims=" ".join(f"{claim.text} ({claim.points:.3g})" for claim in criterion.claims))


def _check_output(output: Path, sheet: Path, force: bool) -> None:
    if output.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError(
            tr("Cannot write a rubric as {output}. Give -o a name that ends in .yaml or .json.", output=output)
        )
    reserve_output(output, sheet, may_set_aside=force, advice=tr("--force keeps it under another name."))
