"""`konkyo demo`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from konkyo._cli.console import Tally, say
from konkyo._cli.outputs import Outputs, rubric_of
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.sheet_options import open_sheet
from konkyo._core.files import atomic_file
from konkyo._files import ReadOptions
from konkyo.scorers._registry import LIGHTEST_MODEL


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")] = Path("konkyo-demo"),
) -> None:
    """Mark a packaged, synthetic Japanese exam question, with no download."""
    from konkyo._demo import DEMO_NOTE, demo_rubric, demo_sheet
    from konkyo._grading.grader import Grader

    outputs = Outputs(output.absolute() / "results.html")
    reserve_output(outputs.results, may_set_aside=True)
    say(DEMO_NOTE.message)
    answers = open_sheet(demo_sheet(), ReadOptions())
    grader = Grader.fit(answers, model=LIGHTEST_MODEL, rubric=demo_rubric(), marks_are_random=True)
    results = grader.grade(answers)
    notes = results.notes()
    outputs.write(answers, results, rubric_of(answers, grader), notes, [DEMO_NOTE])
    outputs.summarise(Tally.of(results), notes)
    for source in (demo_sheet(), demo_rubric()):
        # The user may have edited an earlier copy.
        if not (output / source.name).exists():
            with atomic_file(output / source.name) as copy:
                copy.write_bytes(source.read_bytes())
    say("Open that page in a browser. The sheet and rubric behind it are in the same folder.")
