"""`konkyo train`, `grade` and `evaluate`: the commands that make or use a model folder."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo._cli.attendance import on_attendance, with_students
from konkyo._cli.learning import grading_options, learn_from_flags
from konkyo._cli.options import (
    BudgetChanges,
    Device,
    Loading,
    MarksAreRandom,
    MaxGap,
    Method,
    ModelPath,
    Ray,
    RosterPath,
    SheetPath,
    Training,
    check_grades_fit_the_model,
    open_sheet,
    with_budget,
    with_loading,
    with_sheet_options,
    with_training,
)
from konkyo._cli.outputs import Outputs, rubric_of, with_outputs
from konkyo._cli.overwriting import reserve_output
from konkyo._cli.summary import (
    Tally,
    on_markers,
    on_replaced_marks,
    on_the_draw,
    progress_bar,
    say,
    say_notes,
    say_requests,
)
from konkyo._core.error_budget import Budget
from konkyo._core.files import refuse_overwriting
from konkyo._core.messages import Text, join, tr
from konkyo._core.records import DEFAULT_QUESTION, Reason
from konkyo._core.rubric import Rubric
from konkyo._files import ReadOptions, Sheet, SheetStream, options_for_rubric, output_suffix
from konkyo._files.sheets.score_checks import check_marks

if TYPE_CHECKING:
    from konkyo._run.grading import Survey
    from konkyo._run.work_folder import Work

_ON_FEW_MARKS = ("few_marks", "little_automatic")


@with_sheet_options
@with_budget
@with_training
def train(
    sheet: SheetPath,
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The model folder to write."))],
    training: Training,
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    marks_are_random: MarksAreRandom = False,
    ray: Ray = None,
) -> None:
    from konkyo._cli.rubric_table import rubric_for_sheet
    from konkyo._files.rubrics import read_rubric
    from konkyo._grading.learning import rubrics_for
    from konkyo._grading.model_folder import check_replaceable

    refuse_overwriting(output, sheet, *training.inputs)
    check_replaceable(output)
    read_options = options_for_rubric(read_options, read_rubric(training.rubric) if training.rubric else Rubric())
    answers = open_sheet(sheet, read_options)
    rubrics = rubrics_for(answers, rubric_for_sheet(training.rubric, {answer.question: answer for answer in answers}))
    answers = with_students(answers, None, rubrics)
    check_marks(answers, read_options, rubrics)
    budget = budget_changes.over(Budget())
    grader = learn_from_flags(answers, training, budget, ray, marking=False, marks_are_random=marks_are_random)
    grader.save(output)
    say_notes(grader.notes())
    say(tr("Model: {path}", path=output))


def _can_stream(outputs: Outputs) -> bool:
    return outputs.results.suffix.lower() in (".jsonl", ".csv") and not outputs.needs_whole_sheet


def _say_counts(found: Survey) -> None:
    questions = tr(" to {count} questions", count=found.questions) if found.questions > 1 else ""
    say(
        tr(
            "{count:,} answers{questions}, {marked:,} marked.",
            count=sum(found.shard_sizes),
            questions=questions,
            marked=found.marked,
        )
    )


def _say_start(work: Work, found: Survey) -> None:
    if work.dropped_other_run:
        say(tr("Starting afresh: the unfinished run had another sheet, model or options."))
    if done := sum(found.shard_sizes[number] for number in work.finished):
        say(
            tr("Resuming: {done:,} of {shard_sizes:,} answers are done.", done=done, shard_sizes=sum(found.shard_sizes))
        )


@with_sheet_options
@with_budget
@with_loading
@with_outputs
def grade(
    model: ModelPath,
    sheet: SheetPath,
    outputs: Outputs,
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    loading: Loading,
    roster: RosterPath = None,
    method: Method = None,
    device: Device = "auto",
    ray: Ray = None,
    max_gap: MaxGap = None,
    marks_are_random: MarksAreRandom = False,
    replace_automatic: Annotated[
        bool,
        typer.Option("--replace-automatic", help=tr("In an earlier run's output, mark the automatic rows afresh.")),
    ] = False,
) -> None:
    from konkyo._grading.grader import Grader
    from konkyo._grading.spreadsheet_marking import Policy
    from konkyo._run.grading import Marking, check_batches, grade_remaining, open_source, run_key, survey
    from konkyo._run.ray_cluster import check_ray
    from konkyo._run.work_folder import open_work, work_folder

    outputs.check(sheet, model, *filter(None, [roster]))
    check_ray(ray)
    # With Ray, the device is the workers'.
    grader = Grader.load(model, device=device if ray is None else "cpu", **loading)
    rubrics = {name: question.rubric for name, question in grader.by_question.items()}
    read_options = options_for_rubric(read_options, Rubric(rubrics))
    answers = open_source(sheet, read_options, may_stream=_can_stream(outputs) and roster is None)
    say(join([answers.description, Text(".", "。")], ""))
    if isinstance(answers, Sheet):
        outputs.check_students(answers)
    stream = answers.stream if isinstance(answers, Sheet) else answers
    outputs.check_fits(stream)
    check_grades_fit_the_model(stream, read_options, grader)
    options = grading_options(stream, grader.budget, budget_changes, marks_are_random)
    if options.marks_are_random:
        grader.trust_samples()
    budget = options.budget
    grader.evidence_methods(method)
    policy = Policy(replace_automatic, max_gap)
    marking = Marking(grader=grader, budget=budget, method=method, policy=policy, folder=model, device=device)
    if isinstance(answers, Sheet):
        answers = with_students(answers, roster, grader.rubrics_for(answers))
    found = survey(answers, marking)
    if isinstance(answers, SheetStream):
        if found.suspects.ids:
            answers = found.suspects.noted_in(answers, rubrics)
            found = survey(answers, marking)
        _say_counts(found)
    with open_work(outputs.results, run_key(sheet, read_options, found, marking)) as work:
        _say_start(work, found)
        if grader.asks_server:
            left = sum(size for shard, size in enumerate(found.shard_sizes) if shard not in work.finished)
            say_requests(left, loading["llm_url"])
        try:
            with progress_bar() as progress:
                grade_remaining(answers, found, marking, work, ray, progress)
        except BaseException:
            if work.finished:
                say(
                    tr(
                        "The marks so far are kept in {results}. The same command resumes.",
                        results=work_folder(outputs.results),
                    )
                )
            raise
        check_batches(answers, found, work)
        notes = grader.notes_on(lambda _: budget, found.batches.findings)
        if replace_automatic or not found.automatic:  # Marks that stay keep the limits that they were given under.
            recorded = dict.fromkeys((DEFAULT_QUESTION, *grader.questions), options)
            answers = (
                answers.with_options(recorded) if isinstance(answers, Sheet) else replace(answers, options=recorded)
            )
        if isinstance(answers, Sheet) and not _can_stream(outputs):
            outputs.write(answers, list(work.results()), rubric_of(answers, grader), notes)
        else:
            work.write_output(answers)
        tally = Tally()
        for kind in (kind for outline in work.outlines() for kind in outline.kinds):
            tally.add(*kind)
        remarks: list[str] = list(on_attendance(answers.roster)) if isinstance(answers, Sheet) else []
        remarks += on_markers(found.markers, tally.disputed, max_gap)
        if found.automatic and replace_automatic:
            remarks.append(on_replaced_marks(answers, work.results()))
    if found.automatic and not replace_automatic:
        remarks.append(
            tr(
                "Earlier automatic marks that stay: {automatic:,}. --replace-automatic redoes them.",
                automatic=found.automatic,
            )
        )
        # The notes are about this model, which did not give those marks.
        others = tr("For answers with no earlier mark, by this model:")
        notes = {
            name: [
                Reason(note.code, join([others, note.text])) if note.code in _ON_FEW_MARKS else note for note in said
            ]
            for name, said in notes.items()
        }
    outputs.summarise(tally, notes, remarks)
    for line in on_the_draw(found.batches.findings, f"konkyo grade {model}", outputs.results):
        say(line)


@with_sheet_options
@with_budget
@with_loading
def evaluate(
    model: ModelPath,
    sheet: SheetPath,
    output: Annotated[Path, typer.Option("--output", "-o", help=tr("The report: .html or .json."))],
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    loading: Loading,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help=tr("Compare groups of students by this column, such as school.")),
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help=tr("Test the evidence on N answers a criterion; 0 skips it. Unless set, about a minute's worth."),
        ),
    ] = None,
    method: Method = None,
    device: Device = "auto",
) -> None:
    from konkyo._grading.grader import Grader
    from konkyo._reports.signoff import REPORT_SUFFIXES, summary_lines, write_report

    output_suffix(output, REPORT_SUFFIXES)
    reserve_output(output, sheet, model, *(model.iterdir() if model.is_dir() else ()))
    answers = open_sheet(sheet, read_options)
    grader = Grader.load(model, device=device, **loading)
    check_grades_fit_the_model(answers.stream, read_options, grader)
    answers = with_students(answers, None, grader.rubrics_for(answers))
    budget = budget_changes.over(grader.budget)
    if grader.asks_server:
        say_requests(sum(bool(answer.scores) for answer in answers), loading["llm_url"])
    with progress_bar() as progress:
        report = write_report(
            output, grader, answers, budget=budget, group=group, method=method, sample=sample, progress=progress
        )
    for line in ("", *summary_lines(report), tr("Report: {path}", path=output)):
        say(line)
