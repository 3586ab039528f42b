"""`konkyo audit`."""

from __future__ import annotations

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.console import say
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.sheet_options import open_sheet, with_sheet_options
from konkyo._core.budget import Budget
from konkyo._core.earlier import Check
from konkyo._core.errors import InputError
from konkyo._files import ReadOptions, output_suffix


def _what_passes(check: Check, answers: int) -> str:
    """Said before any of it is marked, since a size that is chosen afterwards proves nothing."""
    from konkyo._marking.audit import errors_allowed

    if check.size == check.population:
        return ""
    budget = check.budget or Budget()
    allowed = errors_allowed(check.size, check.population, answers, budget)
    room = "is too small to pass" if allowed is None else f"passes with at most {allowed:,} wrong"
    limits = f"{100 * budget.max_auto_error:g} % of these and {100 * budget.max_error:g} % of all answers"
    tolerance = f", with a tolerance of {budget.tolerance:g}" * bool(budget.tolerance)
    return f" Against limits of {limits}{tolerance}, it {room}. For more room, draw a larger --size before marking any."


@with_sheet_options
def command(
    sheet: Annotated[Path, typer.Argument(help="The .xlsx or .csv that `mark` or `grade` wrote.", show_default=False)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The sheet for the auditor: .xlsx or .csv.")],
    read_options: ReadOptions,
    size: Annotated[
        int, typer.Option(metavar="N", min=1, help="Answers a question. With no error in 59, the bound is 5 %.")
    ] = 59,
) -> None:
    """Draw automatic marks at random for a person to mark blind. `mark --audit` reads them back."""
    from konkyo._files.results.audit_sheet import AUDIT_SUFFIXES, write_audit_sheet
    from konkyo._grading.auditing import draw_audit

    output_suffix(output, AUDIT_SUFFIXES)
    reserve_output(output, sheet, advice="`konkyo mark --audit` reads a marked audit back.")
    answers = open_sheet(sheet, read_options)
    drawn = draw_audit(answers, size, datetime.now(UTC).isoformat(timespec="seconds"))
    if not drawn:
        raise InputError(
            f"{sheet.name} has no automatic marks that await an audit. Give the .xlsx or .csv that `konkyo mark` "
            "wrote. Marks that were audited once are audited again only after `mark --learn-again`."
        )
    write_audit_sheet(output, drawn, answers.stream.language)
    counts = Counter(answer.question for answer in answers)
    for question, check in dict.fromkeys((own.answer.question, own.check) for own in drawn):
        drew = f"{question}: drew {check.size:,} of {check.population:,} automatic marks."
        say(drew + _what_passes(check, counts[question]))
    say(f"Audit: {output}\nHave every row of it marked by someone who has not seen the results. Then run this, with")
    say(f"the first run's --rubric if it had one:\n  konkyo mark {sheet} --audit {output} -o final{sheet.suffix}")
