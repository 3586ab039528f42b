"""The report as a file, and as a few lines for a terminal."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path

from konkyo._core.budget import Budget
from konkyo._core.files import atomic_file, check_writable
from konkyo._core.progress import Progress, silent
from konkyo._core.records import Answer
from konkyo._files import output_suffix
from konkyo._grading.grader import Grader
from konkyo._reports.marking import Marking
from konkyo._reports.page import page_language
from konkyo._reports.signoff.findings import VERDICTS
from konkyo._reports.signoff.report import Report, build_report

REPORT_SUFFIXES = (".html", ".json")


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
    progress: Progress = silent,
) -> Report:
    """Compare the model's marks with those in `answers`, and write the report as .html or .json.

    With `held_out`, `answers` are those that the model learned from, and each is judged by the prediction that was
    made without it. `group` names a column in `Answer.extra`. `sample` is the number of answers a criterion on which
    the evidence is tested. The page opens in `language`: by default, that of the answers. With `marking`, it opens with
    the marks that were given and their audit.
    """
    path, answers = Path(path), answers if isinstance(answers, Sequence) else list(answers)
    output_suffix(path, REPORT_SUFFIXES)
    check_writable(path)
    language = page_language(language, (answer.text for answer in answers))
    report = build_report(
        grader, answers, budget=budget, held_out=held_out, group=group, method=method, sample=sample, progress=progress
    )
    report = replace(report, marking=marking)
    save_report(path, report, language)
    return report


def summary_lines(report: Report) -> list[str]:
    lines = [VERDICTS[report.verdict][0]]
    if marking := report.marking:
        lines = [marking.headline.message, *(f"  {own.message}" for own in marking.findings), f"The model: {lines[0]}"]
    for name, question in report.questions.items():
        kappas = ", ".join(
            f"{criterion or 'total'} {'undefined' if math.isnan(figures.qwk) else f'{figures.qwk:z.2f}'}"
            for criterion, figures in question.comparisons.items()
        )
        lines.append(f"{name}: {question.answers:,} marked answer{'s' * (question.answers != 1)}. QWK: {kappas}.")
        if (automatic := question.automatic) and automatic.automatic:
            lines.append(
                f"  {automatic.automatic:,} automatic, {automatic.wrong:,} of them wrong: {automatic.wrong_of_all:.1%} "
                f"of all answers, and {automatic.wrong_of_automatic:.1%} of the automatic ones."
            )
        lines += [f"  Flag: {flag.message}" for flag in question.flags]
        lines += [f"  Warning: {warning.message}" for warning in question.warnings]
    return lines + [f"Warning: {warning.message}" for warning in report.warnings]
