"""A table on its way to a file, and answers as a table that reads back as the same answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from konkyo._core.errors import InputError
from konkyo._core.records import LONE_CRITERION, Answer, Span, neutral_level, plain_number
from konkyo._files.refusals import SAMPLE_ROWS
from konkyo._files.sheets.layout.columns import TableSample
from konkyo._files.sheets.layout.guessing import layout_of
from konkyo._files.sheets.layout.headers import CARRIED_SUFFIX, comment_subject, fold, meaning_of
from konkyo._files.sheets.mark_cells import NO_EVIDENCE, NOT_ANNOTATED, write_quotations
from konkyo._files.sheets.options import ReadOptions
from konkyo._files.sheets.scan_cells import CROP_COLUMN, SCAN_COLUMN, scan_cell

Cell = str | float
Highlights = Sequence[tuple[Span, str]]
"""Stretches of a cell's text, each with its colour."""

# Dark enough to read as text, and apart for most colour-blind readers.
_COLOURS = ("0072B2", "D55E00", "007A5A", "A6367F", "8A6A00", "5B4FC4", "B2182B", "00798C")

TEXT_COLUMN = 2
_NEVER_READ = ("unknown", "other", "name", "year", "class", "number", "account")


class Corrected(str):
    """One of the user's own cells that now holds something else, and so is rewritten even in their workbook."""


class Total(Corrected):
    """A total of the user's that follows a corrected mark. Where it is a formula, only its saved value changes."""


class Stale(str):
    """A total of the user's that could not be made to follow a corrected mark."""


class Aside(str):
    """A cell that is for Konkyo to read, and so takes little room."""


class Crop(str):
    """The path of an answer's image. A workbook links to it, and shows it on a row that is to be marked."""


def crop_cell(answer: Answer) -> Crop:
    return Crop((answer.scan and answer.scan.crop_path) or "")


def criterion_colour(position: int) -> str:
    return _COLOURS[position % len(_COLOURS)]


@dataclass(frozen=True, slots=True)
class OutputRow:
    number: int
    cells: Sequence[Cell]
    is_header: bool = False
    highlights: Mapping[int, Highlights] = field(default_factory=dict)
    """By column."""
    for_review: frozenset[int] = frozenset()
    """The columns to shade."""


def coloured_runs(text: str, highlights: Highlights) -> list[tuple[str, str | None]]:
    """The text in pieces, each with its colour or None. Where two overlap, the first wins."""
    cuts = sorted({0, len(text), *(min(edge, len(text)) for span, _ in highlights for edge in span)})
    return [
        (text[start:end], next((colour for span, colour in highlights if span[0] <= start < span[1]), None))
        for start, end in pairwise(cuts)
    ]


class CleanTable:
    """The columns id, question and text, then each criterion's, then the carried ones."""

    def __init__(self, answers: Iterable[Answer]) -> None:
        self._scores: dict[str, None] = {}
        self._second: dict[str, None] = {}
        self._evidence: dict[str, None] = {}
        self._extra: dict[str, None] = {}
        levels: dict[tuple[str, str], set[float]] = {}
        self._has_picked = self._has_scans = False
        commented, filled, equal = 0, Counter[str](), Counter[str]()
        leading: list[Answer] = []
        for answer in answers:
            if len(leading) < SAMPLE_ROWS:
                leading.append(answer)
            self._has_picked |= answer.picked
            self._has_scans |= answer.scan is not None
            commented += bool(answer.comment)
            filled.update(answer.extra.keys())
            equal.update(name for name, cell in answer.extra.items() if cell == answer.comment)
            self._scores |= dict.fromkeys(answer.scores)
            self._second |= dict.fromkeys(answer.second_scores)
            self._evidence |= dict.fromkeys(answer.evidence)
            self._extra |= dict.fromkeys(answer.extra)
            for criterion, score in answer.scores.items():
                levels.setdefault((answer.question, criterion), set()).add(score)
        self._neutral = {key: neutral_level(sorted(seen)) for key, seen in levels.items() if len(seen) > 1}
        plain = (name for name in filled if comment_subject(name) == "" and filled[name] == equal[name] == commented)
        self._carried_comment = next(plain, None)
        self._has_comment = commented > 0 and self._carried_comment is None
        self._is_spelt_out = False
        self._is_spelt_out = not self._reads_back(leading)

    def _reads_back(self, answers: Sequence[Answer]) -> bool:
        """Plain headers may raise a question that was settled, such as whether two columns are markers."""
        if len(self._scores) < 2 and not self._extra:
            return True
        table = TableSample.of(self.headers(), [[str(cell) for cell in self.cells(answer)] for answer in answers])
        try:
            layout = layout_of(1, table, ReadOptions())
        except InputError:
            return False
        return layout.questions[0].scores.keys() == self._scores.keys()

    def _is_never_read(self, name: str) -> bool:
        is_other_comment = comment_subject(name) == "" and name != self._carried_comment
        kind = meaning_of(name).kind
        return kind in _NEVER_READ and not is_other_comment and not (self._is_spelt_out and kind == "unknown")

    def headers(self) -> list[str]:
        names = {*self._scores, *self._second, *self._evidence}
        marks = [
            suffix if names == {LONE_CRITERION} else mark_header(criterion, suffix, names, self._is_spelt_out)
            for suffix, criteria in (
                ("score", self._scores),
                ("second_score", self._second),
                ("evidence", self._evidence),
            )
            for criterion in criteria
        ]
        # A column that was carried must not be taken for marks or answers next time.
        carried = [name if self._is_never_read(name) else name + CARRIED_SUFFIX for name in self._extra]
        fields = ["picked"] * self._has_picked + ['"text"_comment'] * self._has_comment
        scans = [name + CARRIED_SUFFIX for name in (CROP_COLUMN, SCAN_COLUMN) if self._has_scans]
        return ["id", "question", "text", *marks, *fields, *carried, *scans]

    def cells(self, answer: Answer) -> list[Cell]:
        return [answer.id, answer.question, answer.text, *self._marks(answer)]

    def _marks(self, answer: Answer) -> Iterator[Cell]:
        for criteria, scores in ((self._scores, answer.scores), (self._second, answer.second_scores)):
            yield from (plain_number(scores[name]) if name in scores else "" for name in criteria)
        for criterion in self._evidence:
            spans = answer.evidence.get(criterion)
            empty_means_none = answer.scores.get(criterion) == self._neutral.get((answer.question, criterion), 0)
            if spans:
                yield write_quotations(spans, answer.text)
            elif spans is None:
                yield NOT_ANNOTATED if empty_means_none else ""
            else:
                yield "" if empty_means_none else NO_EVIDENCE
        if self._has_picked:
            yield "TRUE" if answer.picked else ""
        if self._has_comment:
            yield answer.comment
        yield from (answer.extra.get(name, "") for name in self._extra)
        if self._has_scans:
            yield from (crop_cell(answer), Aside(scan_cell(answer.scan) if answer.scan else ""))


def mark_header(criterion: str, suffix: str, criteria: Iterable[str], is_quoted: bool) -> str:
    """Quoted where the plain header would be read as something else, as total_score and 1_score would."""
    plain = f"{criterion}_{suffix}"
    is_distinct = sum(fold(other) == fold(criterion) for other in criteria) == 1 and not criterion.isdecimal()
    meaning = meaning_of(plain)
    is_read_back = meaning.subject == criterion and suffix.startswith(meaning.kind)
    return plain if is_distinct and is_read_back and not is_quoted else f'"{criterion}"_{suffix}'
