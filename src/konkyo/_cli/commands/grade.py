"""`konkyo grade`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from konkyo._cli.console import Tally, progress_bar, say, say_requests
from konkyo._cli.earlier_options import grading_options
from konkyo._cli.options import (
    BudgetChanges,
    Device,
    Loading,
    MarksAreRandom,
    MaxGap,
    Method,
    ModelPath,
    Ray,
    SheetPath,
    with_budget,
    with_loading,
)
from konkyo._cli.outputs import Outputs, rubric_of, with_outputs
from konkyo._cli.remarks import on_markers, on_replaced_marks, on_the_draw
from konkyo._cli.sheet_options import check_grades_fit_the_model, with_sheet_options
from konkyo._core.records import DEFAULT_QUESTION
from konkyo._files import ReadOptions, Sheet, SheetStream

if TYPE_CHECKING:
    from konkyo._run.grading import Survey
    from konkyo._run.work import Work


def _can_stream(outputs: Outputs) -> bool:
    needs_whole_sheet = outputs.gradebook or outputs.feedback or outputs.class_page
    return outputs.results.suffix.lower() in (".jsonl", ".csv") and not needs_whole_sheet


def _say_counts(found: Survey) -> None:
    questions = f" to {found.questions} questions" if found.questions > 1 else ""
    say(f"{sum(found.shard_sizes):,} answers{questions}, {found.marked:,} marked.")


def _say_start(work: Work, found: Survey) -> None:
    if work.dropped_other_run:
        say("Starting afresh: the unfinished run had another sheet, model or options.")
    if done := sum(found.shard_sizes[number] for number in work.finished):
        say(f"Resuming: {done:,} of {sum(found.shard_sizes):,} answers are done.")


@with_sheet_options
@with_budget
@with_loading
@with_outputs
def command(
    model: ModelPath,
    sheet: SheetPath,
    outputs: Outputs,
    budget_changes: BudgetChanges,
    read_options: ReadOptions,
    loading: Loading,
    method: Method = None,
    device: Device = "auto",
    ray: Ray = None,
    max_gap: MaxGap = None,
    marks_are_random: MarksAreRandom = False,
    replace_automatic: Annotated[
        bool, typer.Option("--replace-automatic", help="In an earlier run's output, mark the automatic rows afresh.")
    ] = False,
) -> None:
    """Mark answers with a saved model, within its error budget or yours. Run it again to resume a stopped run."""
    from konkyo._grading.grader import Grader
    from konkyo._grading.rounds import Policy
    from konkyo._run.cluster import check_ray
    from konkyo._run.grading import Marking, check_batches, grade_remaining, run_key, survey
    from konkyo._run.source import open_source
    from konkyo._run.work import open_work, work_folder

    outputs.check(sheet, model)
    check_ray(ray)
    answers = open_source(sheet, read_options, may_stream=_can_stream(outputs))
    say(f"{answers.description}.")
    if isinstance(answers, Sheet):
        outputs.check_students(answers)
    stream = answers.stream if isinstance(answers, Sheet) else answers
    outputs.check_fits(stream)
    # With Ray, the device is the workers'.
    grader = Grader.load(model, device=device if ray is None else "cpu", **loading)
    check_grades_fit_the_model(stream, read_options, grader)
    options = grading_options(stream, grader.budget, budget_changes, marks_are_random)
    if options.marks_are_random:
        grader._trust_samples()
    budget = options.budget
    grader._methods(method)
    policy = Policy(replace_automatic, max_gap)
    marking = Marking(grader=grader, budget=budget, method=method, policy=policy, folder=model, device=device)
    found = survey(answers, marking)
    if isinstance(answers, SheetStream):
        _say_counts(found)
    with open_work(outputs.results, run_key(sheet, read_options, found, marking)) as work:
        _say_start(work, found)
        if grader._asks_server:
            left = sum(size for shard, size in enumerate(found.shard_sizes) if shard not in work.finished)
            say_requests(left, loading["llm_url"])
        try:
            with progress_bar() as progress:
                grade_remaining(answers, found, marking, work, ray, progress)
        except BaseException:
            if work.finished:
                say(f"The marks so far are kept in {work_folder(outputs.results)}. The same command resumes.")
            raise
        check_batches(answers, found, work)
        notes = grader._notes(lambda _: budget, found.batches.findings)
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
        remarks = list(on_markers(found.markers, tally.disputed, max_gap))
        if found.automatic and replace_automatic:
            remarks.append(on_replaced_marks(answers, work.results()))
    if found.automatic and not replace_automatic:
        remarks.append(f"Earlier automatic marks that stay: {found.automatic:,}. --replace-automatic redoes them.")
    outputs.summarise(tally, notes, remarks)
    for line in on_the_draw(found.batches.findings, f"konkyo grade {model}", outputs.results):
        say(line)
