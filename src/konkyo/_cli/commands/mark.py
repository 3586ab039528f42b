"""`konkyo mark`: check the flags, run one round of marking, write its outputs and say what is next."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo._cli.attendance import on_attendance, with_students
from konkyo._cli.learning import open_with_earlier_options, run_options
from konkyo._cli.options import (
    BudgetChanges,
    MarksAreRandom,
    MaxGap,
    Method,
    Ray,
    RosterPath,
    SheetPath,
    Training,
    with_budget,
    with_sheet_options,
    with_training,
)
from konkyo._cli.outputs import Outputs, rubric_of, with_outputs
from konkyo._cli.summary import Tally, on_the_draw, on_the_round, on_what_is_left, progress_bar, say
from konkyo._core.errors import InputError
from konkyo._core.files import all_or_none, refuse_overwriting
from konkyo._core.messages import tr
from konkyo._core.question_names import in_order_of, under_names
from konkyo._core.records import by_question
from konkyo._core.rubric import Rubric
from konkyo._files import ReadOptions, Sheet, options_for_rubric
from konkyo._files.sheets.score_checks import check_marks

if TYPE_CHECKING:
    from collections.abc import Sequence

    from konkyo._grading.grader import Grader
    from konkyo._grading.spreadsheet_marking import MarkedSheet
    from konkyo._marking.markers import MarkerFigures
    from konkyo._marking.record import Marking


def _check_model_folder(folder: Path, inputs: Sequence[Path], outputs: Sequence[Path | None]) -> None:
    from konkyo._grading.model_folder import check_replaceable

    refuse_overwriting(folder, *inputs)
    check_replaceable(folder)
    for path in filter(None, outputs):
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                tr(
                    "{path} lies in {folder}, which the model replaces. Give --save-model its own folder.",
                    path=path,
                    folder=folder,
                )
            )


def _save_model(folder: Path, grader: Grader, marked: MarkedSheet) -> list[str]:
    from konkyo._grading.grader import Grader
    from konkyo._grading.spreadsheet_marking import as_tested

    Grader(as_tested(grader.by_question, marked.options), grader.budget).save(folder)
    others = {result.model for result in marked.results} - {"", *(model.name for model in grader.by_question.values())}
    remark = tr("  The earlier automatic marks came from another model: {others}.", others=", ".join(sorted(others)))
    return [tr("Model: {path}", path=folder), *[remark] * bool(others)]


def _write_report(
    path: Path,
    grader: Grader,
    sheet: Sheet,
    marking: Marking,
    markers: Sequence[MarkerFigures],
    group: str | None,
    method: str | None,
) -> list[str]:
    """Write the report, and give its summary. With no random sample, it tells only of the marks and their audit."""
    from konkyo._reports.page import page_language
    from konkyo._reports.signoff import joined_reports, save_report, summary_lines, write_report

    if not any(one.scores and not (one.picked or grader.model_of(one).rubric.marks_only) for one in sheet):
        report = replace(joined_reports([], grader.budget), sheet=sheet.path.name, marking=marking, markers=markers)
        save_report(path, report, page_language(None, (answer.text for answer in sheet)))
        return summary_lines(report)
    with progress_bar() as progress:
        report = write_report(
            path,
            grader,
            sheet,
            held_out=True,
            group=group,
            method=method,
            marking=marking,
            markers=markers,
            progress=progress,
        )
    return summary_lines(report)


@with_sheet_options
@with_budget
@with_training
@with_outputs
def command(
    sheet: SheetPath,
    outputs: Outputs,
    training: Training,
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    roster: RosterPath = None,
    report: Annotated[Path | None, typer.Option(help=tr("Also write the sign-off report: .html or .json."))] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help=tr("In the report, compare groups of students by this column."))
    ] = None,
    save_model: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help=tr("Also keep the model, for appeals and `konkyo grade`."))
    ] = None,
    learn_again: Annotated[
        bool,
        typer.Option(
            "--learn-again",
            help=tr("In an earlier run's output, learn from the reviews too, and replace automatic marks."),
        ),
    ] = False,
    count_again: Annotated[
        list[str] | None,
        typer.Option(
            metavar="QUESTION", help=tr("Count the marks of a question that was dropped or given to everyone.")
        ),
    ] = None,
    audit: Annotated[
        Path | None, typer.Option(metavar="FILE", help=tr("Read back the marked sheet from `konkyo audit`."))
    ] = None,
    marks_are_random: MarksAreRandom = False,
    max_gap: MaxGap = None,
    method: Method = None,
    ray: Ray = None,
) -> None:
    from konkyo._cli.awards import on_awards, standing_awards
    from konkyo._cli.rubric_table import rubric_for_sheet
    from konkyo._files.results.audit_sheet import read_audit_sheet
    from konkyo._files.rubrics import read_rubric
    from konkyo._grading.checking import markers_of
    from konkyo._grading.learning import rubrics_of
    from konkyo._grading.spreadsheet_audit import marking_of_sheet, with_audit
    from konkyo._grading.spreadsheet_marking import Policy, Round
    from konkyo._marking.absence import with_marks_only
    from konkyo._marking.awards import with_standing_awards
    from konkyo._marking.markers import findings_on
    from konkyo.scorers._choice import model_for

    inputs = [sheet, *training.inputs, *filter(None, [audit, roster])]
    outputs.check(*inputs, also=[(report, (".html", ".json"))])
    if save_model is not None:
        files = [outputs.results, outputs.gradebook, outputs.feedback, outputs.class_page, outputs.papers, report]
        _check_model_folder(save_model, inputs, files)
    if group is not None and report is None:
        raise InputError(tr("--group is for the report. Add --report FILE, or leave it out."))
    stated = read_rubric(training.rubric) if training.rubric else Rubric()
    read_options = options_for_rubric(read_options, stated)
    answers, read_options = open_with_earlier_options(sheet, read_options)
    run = run_options(
        answers,
        training,
        budget_changes,
        read_options,
        method=method,
        max_gap=max_gap,
        learn_again=learn_again,
        marks_are_random=marks_are_random,
    )
    model_for(run.training.model).method(run.method)
    outputs.check_students(answers)
    outputs.check_fits(answers.stream)
    if group is not None:
        from konkyo._reports.signoff import find_group_column

        find_group_column(answers, group)
    rubrics = rubrics_of(by_question(answers), rubric_for_sheet(training.rubric, by_question(answers)))
    awards = standing_awards(answers, rubrics, count_again or ())
    rubrics = with_standing_awards(rubrics, awards)
    answers = with_students(answers, roster, with_marks_only(rubrics, answers))
    check_marks(answers, read_options, rubrics)
    if audit is not None:
        answers = answers.with_answers(with_audit(answers, read_audit_sheet(audit, answers), rubrics))
    this_round = Round(answers, rubrics, Policy(learn_again, run.max_gap), lacks_rubric="rubric" in run.missing)
    teaching = answers.with_answers(this_round.teaching())
    learned = cache(lambda: run.learn(teaching, ray, this_round.frozen, awards))
    marked = this_round.mark(learned, run.by_question, run.method, progress_bar)
    answers, results = answers.with_answers(marked.answers).with_options(marked.options), marked.results

    has_model = marked.used_a_model or report or save_model or not any(answer.earlier for answer in answers)
    rubric = rubric_of(answers, learned()) if has_model else Rubric(rubrics)
    order = in_order_of(under_names(stated, rubric.questions).questions, rubric.questions)
    rubric = Rubric({name: rubric.questions[name] for name in order})
    notes = learned().notes_on(lambda name: marked.options[name].budget, marked.findings) if has_model else {}
    markers = markers_of(answers, learned().model_of) if has_model else []
    marking, closing = marking_of_sheet(outputs.exam_of(answers), answers, results, marked.options), []
    with all_or_none():
        outputs.write(answers, results, rubric, notes, marking.findings if marking.has_audits else ())
        if save_model is not None:
            closing += _save_model(save_model, learned(), marked)
        if report is not None:
            summary = _write_report(report, learned(), teaching, marking, markers, group, run.method)
            closing += ["", *summary, tr("Report: {path}", path=report)]
    tally = Tally.of(results)
    remarks = on_the_round(answers, results, rubrics, this_round.changes, tally, learn_again, run.max_gap)
    on_the_team = findings_on(markers) if report is None else []
    opening = [*run.remarks(), *on_awards(awards), *on_attendance(answers.roster)]
    outputs.summarise(tally, notes, [*opening, *remarks, *on_the_team])
    next_steps = list(on_the_draw(marked.findings, "konkyo mark", outputs.results))
    for line in [*closing, *(next_steps or on_what_is_left(marking, outputs.results, is_reported=report is not None))]:
        say(line)
