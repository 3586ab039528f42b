"""`konkyo audit`."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.console import say
from konkyo._cli.sheet_options import open_sheet, with_sheet_options
from konkyo._core.errors import InputError
from konkyo._core.files import check_writable, refuse_overwriting
from konkyo._files import ReadOptions, output_suffix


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
    refuse_overwriting(output, sheet)
    check_writable(output)
    if output.exists():
        raise InputError(f"{output} exists, and may hold an auditor's marks. Delete it, or give -o another name.")
    answers = open_sheet(sheet, read_options)
    drawn = draw_audit(answers, size, datetime.now(UTC).isoformat(timespec="seconds"))
    if not drawn:
        raise InputError(
            f"{sheet.name} has no automatic marks that await an audit. Give the .xlsx or .csv that `konkyo mark` "
            "wrote. Marks that were audited once are audited again only after `mark --learn-again`."
        )
    write_audit_sheet(output, drawn, answers.stream.language)
    for question, check in dict.fromkeys((own.answer.question, own.check) for own in drawn):
        say(f"{question}: drew {check.size:,} of {check.population:,} automatic marks.")
    say(f"Audit: {output}\nHave every row of it marked by someone who has not seen the results. Then run this, with")
    say(f"the options of the first run:\n  konkyo mark {sheet} --audit {output} -o final{sheet.suffix}")
