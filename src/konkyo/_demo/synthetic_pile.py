"""A synthetic science test on paper: its blank, its rubric, a roster, and sheets as pupils fill them in."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from konkyo._core.files import atomic_file
from konkyo._demo.strokes import write
from konkyo._files.sheets.delimited import write_delimited
from konkyo._scans.blank import save_pages
from konkyo._scans.boxes import Box, Role, write_boxes
from konkyo._scans.pictures import PAGE_SIDE, Picture

NAMES = ("山田", "川口", "木下", "田中", "山本", "中川", "上田", "大木", "小川", "山下", "本田", "小山")
_WIDTH = 1240
_CHOICES = ("ア", "イ", "ウ", "エ")
_ANSWERS = (
    ("ウ", "ア", "イ"), ("ア", "エ"), ("イ", "ウ"), ("エ", "イ"),
    ("24", "42"), ("0.5", "5"), ("360", "180"), ("7", "9"),
    ("デンプン", "水"), ("日光", "土"), ("火山", "川"), ("水", "火"),
)  # fmt: skip
"""For four questions of each part: the right answer, and then wrong ones."""
_PARTS = ("Choose one of the four.", "Give the number.", "Give the term.")


@dataclass(frozen=True, slots=True)
class SyntheticTest:
    """A test of choices, numbers and terms. Its pages are alike but for their numbers, as real ones often are."""

    page_count: int = 1
    names_on_every_page: bool = False
    title: str = "Synthetic science test"
    rows: int = 2
    """Of two boxes each, in each of a page's three parts."""

    @property
    def boxes(self) -> list[Box]:
        boxes = []

        def add(role: Role, question: str, page: int, x: int, y: int, width: int, height: int) -> None:
            shares = (x / _WIDTH, y / PAGE_SIDE, width / _WIDTH, height / PAGE_SIDE)
            boxes.append(Box(role, question, page, *(round(share, 4) for share in shares)))

        for page in range(1, self.page_count + 1):
            if page == 1 or self.names_on_every_page:
                add("number", "", page, 480, 190, 130, 90)
                add("name", "", page, 720, 190, 420, 90)
            for part, index in product(range(len(_PARTS)), range(2 * self.rows)):
                height = min(120, 340 // self.rows)
                x, y = 170 + 520 * (index % 2), 420 + 400 * part + height * (index // 2)
                add("answer", f"{3 * page - 2 + part}({index + 1})", page, x, y, 450, height)
        return boxes

    @property
    def options(self) -> dict[str, tuple[str, ...]]:
        """By question: the right answer, and then wrong ones."""
        questions = [box.question for box in self.boxes if box.role == "answer"]
        on_page = [_ANSWERS[4 * part + index % 4] for part, index in product(range(len(_PARTS)), range(2 * self.rows))]
        return dict(zip(questions, on_page * self.page_count, strict=True))

    def rubric(self) -> dict[str, Any]:
        def key(right: str) -> dict[str, Any]:
            if right in _CHOICES:
                return {"accept": [right], "among": list(_CHOICES)}
            return {"number": float(right)} if right.isascii() else {"accept": [right]}

        criteria = {
            name: {"score": {"scores": [0, 2], "key": key(right)}} for name, (right, *_) in self.options.items()
        }
        return {"questions": {name: {"criteria": criterion} for name, criterion in criteria.items()}}

    def blank(self, page: int = 1) -> Picture:
        image = Image.new("L", (_WIDTH, PAGE_SIDE), 255)
        draw = ImageDraw.Draw(image)

        def print_(text: str, x: int, y: int, size: int, anchor: str = "mm") -> None:
            draw.text((x, y), text, fill=0, font=ImageFont.load_default(size), anchor=anchor)

        print_(self.title, 100, 120, 46, "lm")
        print_(f"Page {page} of {self.page_count}. Konkyo made this sheet, and no pupil wrote on it.", 620, 1650, 24)
        for part, instruction in enumerate(_PARTS):
            print_(f"{3 * page - 2 + part}.  {instruction}", 100, 385 + 400 * part, 30, "lm")
        boxes = [box for box in self.boxes if box.page == page]
        for box in boxes:
            left, top, right, bottom = box.pixels((PAGE_SIDE, _WIDTH))
            label = 70 if box.role == "answer" else 110
            draw.rectangle((left - 1, top - 1, right, bottom), outline=0, width=2)
            draw.rectangle((left - label - 1, top - 1, left, bottom), outline=0, width=2)
            if box.role != "name":
                print_(box.question.lstrip("0123456789") or "No.", left - label // 2, (top + bottom) // 2, 28)
        sheet = np.array(image)
        if boxes[0].role != "answer":
            write(sheet, "氏名", 634, 221, 28, None)
        return sheet

    def answers(self, number: int) -> dict[str, str]:
        """Give the answers of the pupil with this number, from 1. Most are right, and a few are left empty."""
        rng = np.random.default_rng(number)
        return {
            question: "" if (luck := rng.random()) < 0.08 else right if luck < 0.75 else str(rng.choice(wrong))
            for question, (right, *wrong) in self.options.items()
        }

    def filled(self, number: int, page: int = 1, answers: Mapping[str, str] | None = None) -> Picture:
        """Give one page of that pupil's paper."""
        sheet, hand = self.blank(page), np.random.default_rng([number, page])
        answers = self.answers(number) if answers is None else answers
        for box in (box for box in self.boxes if box.page == page):
            left, top, right, bottom = box.pixels(sheet.shape)
            own = {"number": str(number), "name": NAMES[(number - 1) % len(NAMES)]}
            text, size = (
                own.get(box.role, answers.get(box.question, "")),
                hand.uniform(0.42, 0.52) * max(64, bottom - top),
            )
            room = right - left - 1.2 * size * len(text)
            x, y = left + hand.uniform(0.2, 0.6) * room, top + hand.uniform(0.35, 0.65) * (bottom - top - size)
            write(sheet, text, x, y, size, hand)
        return sheet


def scanned(sheet: Picture, seed: int, turn: float = 0) -> Picture:
    """Pass a sheet through a scanner: a little askew, shifted, stretched and blurred, on paper that is not white."""
    rng = np.random.default_rng(seed)
    sheet = np.ascontiguousarray(np.rot90(sheet, round(turn / 90)))
    height, width = sheet.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), turn - 90 * round(turn / 90) + rng.normal(0, 0.6), 1)
    matrix[1, 1] *= rng.uniform(0.985, 1.015)
    matrix[:, 2] = matrix[:, 2] + rng.normal(0, 6, 2)
    moved = cv2.warpAffine(sheet, matrix, (width, height), borderValue=(255,))
    return cv2.convertScaleAbs(cv2.GaussianBlur(moved, (3, 3), 0.6), alpha=0.9, beta=15)


@dataclass(frozen=True, slots=True)
class PileFiles:
    scans: Path
    blank: Path
    boxes: Path
    rubric: Path
    roster: Path

    @classmethod
    def within(cls, folder: Path) -> PileFiles:
        return cls(*(folder / name for name in ("scans.pdf", "blank.pdf", "boxes.csv", "rubric.json", "roster.csv")))


def write_pile(folder: Path, test: SyntheticTest, scans: Sequence[Picture], students: int) -> PileFiles:
    """Write all that `konkyo scan` takes, for a class of so many."""
    files = PileFiles.within(folder)
    save_pages(files.scans, scans)
    save_pages(files.blank, [test.blank(page) for page in range(1, test.page_count + 1)])
    write_boxes(files.boxes, test.boxes)
    with atomic_file(files.rubric) as scratch:
        scratch.write_text(json.dumps(test.rubric(), ensure_ascii=False, indent=1), encoding="utf-8")
    with atomic_file(files.roster) as scratch:
        write_delimited(scratch, [("番号", "氏名"), *((n + 1, NAMES[n % len(NAMES)]) for n in range(students))])
    return files


def demo_pile(folder: Path, students: int = 6) -> PileFiles:
    """Write a class's pile, with one sheet upside down."""
    test = SyntheticTest()
    scans = [scanned(test.filled(number), number, 180 * (number == 3)) for number in range(1, students + 1)]
    return write_pile(folder, test, scans, students)
