"""Build the sign-off report, and write it. Its fields are the keys of the JSON report, so they are never renamed."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from konkyo._core.error_budget import Budget
from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file, check_writable
from konkyo._core.messages import Figure, Text, join, tr
from konkyo._core.progress import Progress, portion, silent
from konkyo._core.records import Answer, by_question
from konkyo._files import output_suffix
from konkyo._grading.checking import markers_of
from konkyo._grading.grader import Grader
from konkyo._grading.question import QuestionModel
from konkyo._marking.markers import MarkerFigures, findings_on
from konkyo._marking.record import Marking, Verdict
from konkyo._marking.second_markers import names_a_marker
from konkyo._reports.page import page_language
from konkyo._reports.signoff import findings
from konkyo._reports.signoff.cases import Case, Cases, Students, graded_cases, held_out_cases, marked_on, students_of
from konkyo._reports.signoff.doubtful_marks import DoubtfulMarks, find_doubtful_marks
from konkyo._reports.signoff.evidence import (
    Effort,
    Faithfulness,
    Shortcuts,
    find_shortcuts,
    measure_faithfulness,
    measure_span_f1,
)
from konkyo._reports.signoff.findings import VERDICTS, Finding
from konkyo._reports.signoff.measures import (
    Automatic,
    Comparison,
    GroupAutomatic,
    LearningCurve,
    compare,
    find_group_column,
    group_automatic,
    learning_curve,
    measure_automatic,
    sheet_name,
)
from konkyo._text.words import is_blank
from konkyo.metrics._agreement import Calibration, calibration
from konkyo.scorers._ignoring import Trained

_SHARE_FOR_CRITERIA = 0.85
"""Of a question's progress bar."""
_SPOILS_THE_VERDICT = {"few_answers", "no_total"}

REPORT_SUFFIXES = (".html", ".json")


@dataclass(frozen=True)
class CriterionReport(Comparison):
    calibration: Calibration
    span_f1: float | None
    faithfulness: Faithfulness | None
    shortcuts: Shortcuts | None


@dataclass(frozen=True)
class QuestionReport:
    model: str
    llm_name: str | None
    verdict: Verdict
    flags: list[Finding]
    warnings: list[Finding]
    answers: int
    learned_from: int
    """How many of `answers` were predicted by a model that had seen their marks."""
    criteria: dict[str, CriterionReport]
    total: Comparison | None
    automatic: Automatic | None
    automatic_by_group: dict[str, GroupAutomatic]
    learning_curve: LearningCurve | None
    doubtful_marks: DoubtfulMarks

    @property
    def comparisons(self) -> dict[str | None, Comparison]:
        return _comparisons(self.criteria, self.total)


@dataclass(frozen=True)
class Report:
    konkyo_version: str
    sheet: str
    held_out: bool
    """If so, faithfulness and shortcuts come from answers that the model learned from, and span F1 is left out."""
    method: str
    group_column: str | None
    budget: Budget
    limits: Mapping[str, float]
    verdict: Verdict
    warnings: list[Finding]
    questions: dict[str, QuestionReport]
    marking: Marking | None = None
    """The marks that were given, where the report is on an exam. `verdict` is about the model alone."""
    markers: Sequence[MarkerFigures] = ()


@dataclass(frozen=True)
class _Plan:
    budget: Budget
    held_out: bool
    group_column: str | None
    method: str | None
    effort: Effort


def _comparisons(criteria: Mapping[str, Comparison], total: Comparison | None) -> dict[str | None, Comparison]:
    """The criteria, then the total unless it only repeats a lone criterion or never varies."""
    rows: dict[str | None, Comparison] = dict(criteria.items())
    repeats = total is None or [figures.confusion for figures in criteria.values()] == [total.confusion]
    if total is not None and not repeats and len(total.confusion.scores) > 1:
        rows[None] = total
    return rows


def _is_learned(criterion: str, scorer: Trained, cases: Sequence[Case]) -> bool:
    """A criterion with one score or too few marks is predicted from its base rates, and has no evidence to test."""
    written = next((case.answer.text for case in cases if not is_blank(case.answer.text)), None)
    return written is not None and criterion in scorer.predict([Answer(text=written)], None)


def _criterion_report(
    cases: Sequence[Case], name: str, question: QuestionModel, plan: _Plan, progress: Progress
) -> CriterionReport:
    scale, faithfulness, shortcuts = question.scales[name], None, None
    if plan.effort.sample != 0 and question.scorer is not None and _is_learned(name, question.scorer, cases):
        faithfulness = measure_faithfulness(
            cases, name, scale.neutral, question.scorer, question.model.method(plan.method), plan.effort, progress
        )
        shortcuts = find_shortcuts(cases, name, question, plan.effort)
    return CriterionReport(
        **vars(compare(cases, name, plan.group_column)),
        calibration=calibration(
            [case.result.criteria[name].confidence for case in cases],
            [case.machine(name) == case.first.on(name) for case in cases],
        ),
        span_f1=None if plan.held_out else measure_span_f1(cases, name, question.language),
        faithfulness=faithfulness,
        shortcuts=shortcuts,
    )


def _verdict(cases: Cases, flags: Sequence[Finding], warnings: Sequence[Finding], judged: int) -> Verdict:
    """A flag stands even on answers that flatter the model; the lack of one does not."""
    codes = [warning.code for warning in warnings]
    if flags and codes.count("few_answers") < judged:
        return "flagged"
    flattered = cases.oddities["learned_from"] or cases.oddities["same_text"] > len(cases.measured) / 2
    unjudged = _SPOILS_THE_VERDICT.intersection(codes) or codes.count("one_score") == judged
    return "inconclusive" if flattered or unjudged else "passed"


def _question_report(cases: Cases, question: QuestionModel, plan: _Plan, progress: Progress) -> QuestionReport:
    criteria, warnings = {}, list(findings.oddity_warnings(cases.oddities))
    step = _SHARE_FOR_CRITERIA / len(question.scales)
    for done, name in enumerate(question.scales):
        if marked := marked_on(cases.measured, name):
            criteria[name] = _criterion_report(
                marked, name, question, plan, portion(progress, done * step, (done + 1) * step)
            )
        else:
            warnings.append(findings.unmarked_criterion(name))
    complete = marked_on(cases.measured, None)
    total = compare(complete, None, plan.group_column) if complete else None
    # An answer that chose the threshold is judged by one that it did not choose.
    routed = complete if plan.held_out else marked_on(cases.unseen, None)
    automatic = measure_automatic(routed, plan.budget) if complete else None

    flags: list[Finding] = []
    comparisons = _comparisons(criteria, total)
    for finding in findings.budget_findings(automatic, plan.budget) if automatic else [findings.NO_TOTAL]:
        (flags if finding.code == "over_budget" else warnings).append(finding)
    for criterion, figures in comparisons.items():
        flags += findings.agreement_flags(criterion, figures)
        warnings += findings.agreement_warnings(criterion, figures)
    for name, row in criteria.items():
        warnings += findings.evidence_warnings(name, row.faithfulness, row.shortcuts)

    progress(tr("Drawing the learning curve"), _SHARE_FOR_CRITERIA)
    return QuestionReport(
        model=question.name,
        llm_name=question.scorer.llm_name if question.scorer else None,
        verdict=_verdict(cases, flags, warnings, len(comparisons)),
        flags=flags,
        warnings=warnings,
        answers=len(cases.measured),
        learned_from=cases.oddities["learned_from"],
        criteria=criteria,
        total=total,
        automatic=automatic,
        automatic_by_group=group_automatic(routed, plan.group_column, plan.budget),
        learning_curve=learning_curve(complete, question.language, len(question.held_out.ids)),
        doubtful_marks=find_doubtful_marks(cases.unseen),
    )


def _worst(reports: Iterable[QuestionReport]) -> Verdict:
    worst_first: tuple[Verdict, ...] = ("flagged", "inconclusive", "passed")
    return min((report.verdict for report in reports), key=worst_first.index, default="inconclusive")


def joined_reports(reports: Sequence[Report], budget: Budget) -> Report:
    """Held-out reports on different questions, or none, as one."""
    questions = {name: question for report in reports for name, question in report.questions.items()}
    return Report(
        konkyo_version=version("konkyo"),
        sheet="",
        held_out=True,
        method=", ".join(dict.fromkeys(report.method for report in reports)),
        group_column=None,
        budget=budget,
        limits=findings.LIMITS,
        verdict=_worst(questions.values()),
        warnings=[warning for report in reports for warning in report.warnings],
        questions=questions,
    )


def _nothing_to_compare(answers: Sequence[Answer], grader: Grader, held_out: bool) -> InputError:
    sheet = sheet_name(answers) or tr("The sheet")
    marked = next((answer for answer in answers if answer.scores), None)
    if marked is None:
        return InputError(
            tr(
                "{sheet} has no marked answers to compare the model with. Put a person's marks in a column named "
                "score or 得点, or name the column with --score-column.",
                sheet=sheet,
            )
        )
    if held_out:
        return InputError(
            tr(
                "{sheet} has no answer that was marked at random and learned from, so there is nothing to report on. "
                "Mark some answers that are not blank, and train again.",
                sheet=sheet,
            )
        )
    given, known = (", ".join(map(repr, names)) for names in (marked.scores, grader.model_of(marked).scales))
    return InputError(
        tr(
            "{where}: the marks are for {given}, but the model's criteria are {known}. Give them the same "
            "names, for example with --score-column NAME=COLUMN.",
            where=marked.where,
            given=given,
            known=known or tr("none"),
        )
    )


def build_report(
    grader: Grader,
    answers: Iterable[Answer],
    *,
    budget: Budget | None = None,
    held_out: bool = False,
    group: str | None = None,
    method: str | None = None,
    sample: int | None = None,
    students: Students | None = None,
    progress: Progress = silent,
) -> Report:
    """Compare the model's marks with those in `answers`. The options are those of `write_report`.

    `students` name the answers, where they are no sheet or have ids of their own.
    """
    students, answers = students or students_of(answers), list(answers)
    if sample is not None and sample < 0:
        raise InputError(tr("--sample is {sample}, but must be a number of answers, 0 or more.", sample=sample))
    questions = by_question(answers)
    marked = {name: grader.model_of(group[0]) for name, group in questions.items() if any(a.scores for a in group)}
    marks_only = {name for name, question in marked.items() if question.rubric.marks_only}
    models = {name: question for name, question in marked.items() if name not in marks_only}
    if not models:
        raise _nothing_to_compare(answers, grader, held_out)
    methods = grader.evidence_methods(method)
    if sample is None and grader.asks_server:
        sample = 0  # Testing evidence would make many requests that the user was not told of.
    slowest = min(question.model.scorer.info.characters_a_second for question in models.values())
    column = None if group is None else find_group_column(answers, group)
    plan = _Plan(
        budget=budget or grader.budget,
        held_out=held_out,
        # Markers are no groups of students: a model that learned from a lenient one would seem unfair to a sound one.
        group_column=None if column is None or names_a_marker(column) else column,
        method=method,
        effort=Effort.shared(slowest, sum(len(question.scales) for question in models.values()), sample),
    )
    reports = {}
    for done, (name, question) in enumerate(models.items()):
        step = portion(progress, done / len(models), (done + 1) / len(models))
        if held_out:
            cases = held_out_cases(question, questions[name], plan.budget)
        else:
            cases = graded_cases(grader, questions[name], plan.budget, plan.method, portion(step, 0, 0.3))
        if cases.measured:
            cases = cases.named(students)
            reports[str(name)] = _question_report(cases, question, plan, portion(step, 0.3 * (not held_out), 1))
    if not reports:
        raise _nothing_to_compare(answers, grader, held_out)
    progress(tr("Writing the report"), 1)
    return Report(
        konkyo_version=version("konkyo"),
        sheet=sheet_name(answers),
        held_out=held_out,
        method=", ".join(methods),
        group_column=plan.group_column,
        budget=plan.budget,
        limits=findings.LIMITS,
        verdict=_worst(reports.values()),
        warnings=[findings.question_left_out(name) for name in questions if name not in {*reports, *marks_only}],
        questions=reports,
    )


def _without_nan(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _write_json(path: Path, report: Report) -> None:
    text = json.dumps(_without_nan(asdict(report)), ensure_ascii=False, allow_nan=False, indent=1)
    with atomic_file(path) as scratch:
        # A lone surrogate in an answer becomes its own JSON escape.
        scratch.write_bytes(f"{text}\n".encode(errors="backslashreplace"))


def save_report(path: Path, report: Report, language: str) -> None:
    if path.suffix.lower() == ".json":
        _write_json(path, report)
    else:
        from konkyo._reports.signoff.page import write_report_page

        write_report_page(path, report, language)


def write_report(
    path: str | PathLike[str],
    grader: Grader,
    answers: Iterable[Answer],
    *,
    budget: Budget | None = None,
    held_out: bool = False,
    group: str | None = None,
    method: str | None = None,
    sample: int | None = None,
    language: str | None = None,
    marking: Marking | None = None,
    markers: Sequence[MarkerFigures] | None = None,
    progress: Progress = silent,
) -> Report:
    """Compare the model's marks with those in `answers`, and write the report as .html or .json.

    With `held_out`, `answers` are those that the model learned from, and each is judged by the prediction that was
    made without it. `group` names a column in `Answer.extra`. `sample` is the number of answers a criterion on which
    the evidence is tested. The page opens in `language`: by default, that of the answers. With `marking`, it opens with
    the marks that were given and their audit. The `markers` are those whom `answers` name, unless given.
    """
    path, answers = Path(path), answers if isinstance(answers, Sequence) else list(answers)
    output_suffix(path, REPORT_SUFFIXES)
    check_writable(path)
    language = page_language(language, (answer.text for answer in answers))
    report = build_report(
        grader, answers, budget=budget, held_out=held_out, group=group, method=method, sample=sample, progress=progress
    )
    report = replace(
        report, marking=marking, markers=markers_of(answers, grader.model_of) if markers is None else markers
    )
    save_report(path, report, language)
    return report


def _question_lines(name: str, question: QuestionReport) -> Iterator[Text]:
    kappas = [
        join(
            [
                criterion or tr("total §QWK"),
                tr("undefined §QWK") if math.isnan(figures.qwk) else f"{Figure(figures.qwk):z.2f}",
            ],
            " ",
            " ",
        )
        for criterion, figures in question.comparisons.items()
    ]
    yield tr(
        "{name}: {count:,} marked answer{s}. QWK: {kappas}.",
        name=name,
        count=question.answers,
        s="s" * (question.answers != 1),
        kappas=join(kappas, ", ", "、"),
    )
    if (automatic := question.automatic) and automatic.automatic:
        yield tr(
            "  {automatic:,} automatic, {wrong:,} of them wrong: {of_all:.1%} of all answers, and "
            "{of_automatic:.1%} of the automatic ones.",
            automatic=automatic.automatic,
            wrong=automatic.wrong,
            of_all=automatic.wrong_of_all,
            of_automatic=automatic.wrong_of_automatic,
        )
    yield from (tr("  Flag: {flag}", flag=flag.text) for flag in question.flags)
    yield from (tr("  Warning: {warning}", warning=warning.text) for warning in question.warnings)


def summary_lines(report: Report) -> list[str]:
    """Sum the report up for a terminal."""
    lines: list[str] = [VERDICTS[report.verdict]]
    if marking := report.marking:
        lines = [
            marking.headline.text,
            *(join(["  ", finding.text], "") for finding in marking.findings),
            *(
                tr(
                    "{name}: several models gave the automatic marks: {models}.",
                    name=name,
                    models=", ".join(one.models),
                )
                for name, one in marking.questions.items()
                if one.models[1:]
            ),
            tr("The model: {verdict}", verdict=lines[0]),
        ]
    lines += [line for name, question in report.questions.items() for line in _question_lines(name, question)]
    return [*lines, *findings_on(report.markers)] + [
        tr("Warning: {warning}", warning=warning.text) for warning in report.warnings
    ]
