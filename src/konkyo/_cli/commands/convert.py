"""`konkyo convert`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.overwriting import reserve_output
from konkyo._cli.sheet_options import open_sheet, with_sheet_options
from konkyo._files import ReadOptions, output_suffix, write_sheet


@with_sheet_options
def command(
    sheet: Annotated[Path, typer.Argument(help="Answers in .csv, .xlsx, .json or .jsonl.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The clean sheet: .jsonl, .csv or .xlsx.")],
    read_options: ReadOptions,
) -> None:
    """Write what Konkyo reads in a sheet, as a clean sheet."""
    output_suffix(output)
    reserve_output(output, sheet)
    write_sheet(output, open_sheet(sheet, read_options))
