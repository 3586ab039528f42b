"""`konkyo check`: rank people's marks for a second look, and say how each marker marks."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo._cli.attendance import with_students
from konkyo._cli.learning import open_with_earlier_options
from konkyo._cli.options import Method, SheetPath, Training, with_sheet_options, with_training
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.summary import progress_bar, say, say_requests
from konkyo._core.errors import InputError
from konkyo._core.messages import join, tr
from konkyo._core.records import Answer, by_question
from konkyo._core.rubric import Rubric
from konkyo._files import ReadOptions, options_for_rubric, output_suffix
from konkyo._files.sheets.score_checks import check_marks
from konkyo.scorers._registry import scorer_class

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from konkyo._grading.question import QuestionModel
    from konkyo._marking.markers import MarkerFigures


def _on_markers(markers: Sequence[MarkerFigures]) -> Iterator[str]:
    from konkyo._marking.markers import findings_on

    for marker in markers:
        said = [tr("{name}: marks given: {count:,}.", name=marker.name, count=marker.marks)]
        if leniency := marker.leniency:
            low, high = leniency.interval
            said.append(
                tr("Leniency {points:+.2f} ({low:+.2f} to {high:+.2f}).", points=leniency.points, low=low, high=high)
            )
        yield join(said)
    yield from findings_on(markers)


@with_sheet_options
@with_training
def command(
    sheet: SheetPath,
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The ranking: .xlsx, .csv or .jsonl."))],
    training: Training,
    read_options: ReadOptions,
    method: Method = None,
) -> None:
    from konkyo._cli.rubric_table import rubric_for_sheet
    from konkyo._files.results.ranking import write_ranking
    from konkyo._files.rubrics import read_rubric
    from konkyo._grading.checking import persons_marks, rank_marks
    from konkyo._grading.learning import learn, rubrics_for
    from konkyo._marking.doubts import UNLIKELY
    from konkyo._marking.markers import figures_of_markers

    output_suffix(output)
    reserve_output(output, sheet, *training.inputs)
    read_options = options_for_rubric(read_options, read_rubric(training.rubric) if training.rubric else Rubric())
    answers, read_options = open_with_earlier_options(sheet, read_options)
    rubrics = rubrics_for(answers, rubric_for_sheet(training.rubric, by_question(answers)))
    answers = with_students(answers, None, rubrics)
    check_marks(answers, read_options, rubrics)
    if not any(answer.scores for answer in answers):
        raise InputError(
            tr(
                "{sheet} has no marks by a person to check. Put them in a column named score or 得点, or name the "
                "column with --score-column.",
                sheet=sheet.name,
            )
        )

    def learned(taught: list[Answer]) -> dict[str, QuestionModel]:
        if scorer_class(training.model).info.asks_server:
            say_requests(sum(bool(answer.scores) for answer in taught), training.settings.llm_url)
        with progress_bar() as progress:
            return learn(
                taught,
                model=training.model,
                rubric=Rubric(rubrics),
                settings=training.settings,
                method=method,
                progress=progress,
                bases=dict.fromkeys(rubrics, "unchecked"),
            )

    ranked, judged = rank_marks(answers, learned, method)
    write_ranking(output, ranked, answers.stream.language)
    say(
        tr(
            "Marks ranked, the most doubtful first: {count:,}. Start with the first {doubtful:,}. No mark was changed.",
            count=len(ranked),
            doubtful=max(sum(one.doubt >= 1 - UNLIKELY for one in ranked), min(len(ranked), 10)),
        )
    )
    for line in (*_on_markers(figures_of_markers(persons_marks(judged))), tr("Ranking: {path}", path=output)):
        say(line)
