"""The boxes of an answer sheet, and the file that lists them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from konkyo._core.errors import InputError
from konkyo._core.files import atomic_file
from konkyo._core.messages import tr
from konkyo._core.rubric import Rubric
from konkyo._core.stored import stored_as
from konkyo._files.refusals import located, shown
from konkyo._files.sheets.delimited import write_delimited
from konkyo._scans.tables import plain, read_rows

Role = Literal["answer", "name", "number"]

MAX_BOXES = 1_000
_SIZES = ("left", "top", "width", "height")
_COLUMNS = ("role", "question", "page", *_SIZES)
_ROLES: dict[str, Role] = {role: role for role in get_args(Role)} | {"解答": "answer", "氏名": "name", "番号": "number"}
_SMALLEST = 0.004


@stored_as("role question page left top width height")
@dataclass(frozen=True, slots=True)
class Box:
    """A place to write in. Its sizes are shares of the page's sides."""

    role: Role
    question: str
    page: int
    """Of the blank, from 1."""
    left: float
    top: float
    width: float
    height: float

    def pixels(self, shape: Sequence[int]) -> tuple[int, int, int, int]:
        """Give the left, top, right and bottom on a picture of this shape."""
        height, width = shape[:2]
        return (
            round(self.left * width),
            round(self.top * height),
            min(width, round((self.left + self.width) * width)),
            min(height, round((self.top + self.height) * height)),
        )


def check_box(box: Box, earlier: Sequence[Box], page_count: int | None = None) -> None:
    """Refuse a box that cannot be cut out, or that clashes with those before it."""
    if len(earlier) >= MAX_BOXES:
        raise InputError(tr("a sheet may have {most:,} boxes at most.", most=MAX_BOXES))
    if box.page < 1 or (page_count is not None and box.page > page_count):
        raise InputError(tr("the blank has no page {page}. Give all of its pages, or correct the box.", page=box.page))
    is_inside = min(box.left, box.top) >= 0 and max(box.left + box.width, box.top + box.height) <= 1.002
    if not is_inside or min(box.width, box.height) < _SMALLEST:
        raise InputError(
            tr("the box must lie on the page. Give its place and size as shares of the page, from 0 to 1.")
        )
    if box.role == "answer" and not box.question:
        raise InputError(tr("an answer's box needs the name of its question."))
    if box.role == "answer" and any(other.role == "answer" and other.question == box.question for other in earlier):
        raise InputError(
            tr("{question} has two boxes. Make them one, or give each a name of its own.", question=shown(box.question))
        )


def _number(row: Mapping[str, str], column: str) -> float:
    text = plain(row[column]).replace(",", ".").replace("−", "-")
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or (column == "page" and not value.is_integer()):
        raise InputError(tr("{column} is {value}. Give a number.", column=column, value=shown(row[column])))
    return value


def _box(row: Mapping[str, str]) -> Box:
    if (role := _ROLES.get(plain(row["role"]))) is None:
        raise InputError(tr("the role is {role}. Give answer, name or number.", role=shown(row["role"])))
    page = int(_number(row, "page")) if "page" in row else 1
    return Box(role, row["question"], page, *(_number(row, column) for column in _SIZES))


def read_boxes(path: Path, page_count: int | None = None) -> list[Box]:
    """Read boxes.csv. With the blank's `page_count`, a box on a later page is refused."""
    boxes: list[Box] = []
    for number, row in read_rows(path, ("role", "question", *_SIZES)):
        try:
            check_box(box := _box(row), boxes, page_count)
        except InputError as error:
            raise located(error, path.name, number) from None
        boxes.append(box)
    if not any(box.role == "answer" for box in boxes):
        raise located(InputError(tr("it lists no answer's box. Add a row for each.")), path.name)
    return boxes


def write_boxes(path: Path, boxes: Sequence[Box]) -> None:
    rows: list[Sequence[str | float]] = [
        [box.role, box.question, box.page, *(round(getattr(box, size), 4) for size in _SIZES)] for box in boxes
    ]
    with atomic_file(path) as scratch:
        write_delimited(scratch, [_COLUMNS, *rows])


def boxed_questions(rubric: Rubric, boxes: Sequence[Box]) -> list[str]:
    """Give the questions that the sheet should have boxes for. A drawing or an oral test may have none."""
    if len(rubric.questions) == sum(box.role == "answer" for box in boxes):
        return list(rubric.questions)
    return [name for name, question in rubric.questions.items() if not question.marks_only]


def name_boxes(boxes: Sequence[Box], questions: Sequence[str] = ()) -> list[Box]:
    """Give the answers' boxes the questions' names in order, if they are as many. Otherwise number them."""
    count = sum(box.role == "answer" for box in boxes)
    # Plain numbers could pass for the rubric's own names, and put an answer under another question's key.
    names = iter(questions if len(questions) == count else (f"box{number}" for number in range(1, count + 1)))
    return [replace(box, question=next(names)) if box.role == "answer" else box for box in boxes]
