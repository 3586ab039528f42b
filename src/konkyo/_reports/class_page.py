"""How the class did on each question, for the next lesson. It names nobody."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median

from konkyo._core.records import Answer, Result
from konkyo._core.rubric import Rubric
from konkyo._files import Roster, roster_of
from konkyo._reports.names import Names
from konkyo._reports.page import page_language, write_page
from konkyo._reports.questions import AspectView, CriterionView, QuestionView, Row, aspect_views, questions_of, rows_of
from konkyo._reports.wrong_answers import WrongAnswer, commonest
from konkyo._text.words import is_blank
from konkyo.decide._aspects import headings_of

_SHORT = ("partly", "missed", "deducted")


@dataclass(frozen=True, slots=True)
class _Section:
    question: QuestionView
    rows: Sequence[Row]
    """Those with a final mark."""
    names: Names

    @property
    def median(self) -> float:
        return median(row.result.total for row in self.rows)

    @property
    def blank(self) -> int:
        return sum(is_blank(row.answer.text) for row in self.rows)

    def verdicts(self, criterion: CriterionView) -> list[str]:
        marks = (row.result.criteria.get(criterion.name) for row in self.rows)
        return [criterion.verdict(mark.score) for mark in marks if mark]

    def short_on(self, row: Row) -> list[CriterionView]:
        criteria = self.question.criteria
        return [criteria[n] for n, mark in row.result.criteria.items() if criteria[n].verdict(mark.score) in _SHORT]

    @property
    def wrong(self) -> list[Row]:
        return [row for row in self.rows if self.short_on(row) and not is_blank(row.answer.text)]

    @property
    def commonest(self) -> list[WrongAnswer]:
        return commonest(self.wrong)

    def quoted(self, row: Row) -> str:
        rubric = self.question.rubric
        subject = [rubric.prompt, *rubric.model_answers]
        for criterion in rubric.criteria.values():
            subject += [criterion.description, *criterion.key_phrases, *(claim.text for claim in criterion.claims)]
        return self.names.masked(row.answer.text, " / ".join(subject)).strip()


def _aspect_means(sections: Sequence[_Section]) -> list[AspectView]:
    """The sum of the questions' means, so that an answer awaiting review counts as neither right nor wrong."""
    headings = headings_of(section.question.rubric for section in sections)
    marked = [section for section in sections if section.rows] if headings else []
    means: defaultdict[tuple[str, str], float] = defaultdict(float)
    for section in marked:
        for row in section.rows:
            for view in aspect_views(headings, [(section.question, row)]):
                means[view.names] += (view.points or 0) / len(section.rows)
    whole = aspect_views(headings, [(section.question, None) for section in marked])
    return [replace(view, points=means[view.names]) for view in whole]


def write_class_page(
    path: str | os.PathLike[str],
    answers: Iterable[Answer],
    results: Iterable[Result],
    *,
    rubric: Rubric | None = None,
    language: str | None = None,
    exam: str = "",
    roster: Roster | None = None,
) -> None:
    """Write one HTML file that prints a page a question. Answers that await review are counted, and left out."""
    answers = answers if isinstance(answers, Sequence) else list(answers)
    rows, names = rows_of(answers, results, rubric), Names((roster or roster_of(answers)).students)
    final = [row for row in rows if row.result.decision != "review"]
    sections = [_Section(one, [row for row in final if row.question is one], names) for one in questions_of(rows)]
    language = page_language(language, (row.answer.text for row in rows))
    write_page(path, "class.html", language=language, sections=sections, exam=exam, aspects=_aspect_means(sections))
