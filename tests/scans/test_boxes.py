from dataclasses import astuple

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from konkyo import InputError
from konkyo._demo.strokes import write
from konkyo._demo.synthetic_pile import SyntheticTest, scanned
from konkyo._scans.box_finding import find_boxes
from konkyo._scans.boxes import Box, name_boxes, read_boxes, write_boxes
from konkyo._scans.pictures import flattened

HEADER = "role,question,page,left,top,width,height\n"


class Drawing:
    """A sheet, and the middles of its answers' boxes in the order in which they are to be read."""

    def __init__(self, width=1240, height=1754):
        self.page, self.middles = np.full((height, width), 255, np.uint8), []

    def cell(self, x, y, width, height, label=""):
        cv2.rectangle(self.page, (x, y), (x + width, y + height), 0, 2)
        if label:
            write(self.page, label, x + width / 2 - 8, y + height / 2 - 10, 20, None)
        else:
            self.middles.append((x + width / 2, y + height / 2))

    def dashes(self, x, y, width, height):
        self.page[y : y + height, x : x + width][np.add.outer(range(height), range(width)) % 10 < 5] = 0

    def squares(self, x, y, across, down):
        self.cell(x, y, 50 * across, 50 * down)
        for column in range(1, across):
            self.dashes(x + 50 * column, y, 1, 50 * down)
        for row in range(1, down):
            self.dashes(x, y + 50 * row, 50 * across, 1)

    def check(self):
        found = [box.pixels(self.page.shape) for box in find_boxes([self.page]) if box.role == "answer"]
        assert len(found) == len(self.middles)
        assert np.allclose([((a + c) / 2, (b + d) / 2) for a, b, c, d in found], self.middles, atol=20)


def test_squares_ruled_lines_faint_rules_units_underlines_graph_paper_and_round_corners():
    sheet = Drawing()
    sheet.cell(100, 200, 50, 100, "1")
    sheet.squares(150, 200, 16, 2)
    sheet.cell(100, 300, 50, 50, "2")
    sheet.squares(150, 300, 16, 1)
    sheet.cell(100, 420, 900, 180)
    sheet.dashes(100, 480, 900, 1)
    sheet.dashes(100, 540, 900, 1)
    cv2.rectangle(sheet.page, (100, 680), (1000, 760), 0, 2)
    sheet.page[682:759, 400] = 205
    sheet.dashes(700, 680, 2, 80)
    write(sheet.page, "本", 365, 725, 22, None)
    sheet.middles += [(250, 720), (550, 720), (850, 720)]
    for column in range(3):
        sheet.cell(100 + 90 * column, 840, 90, 40, str(column + 3))
        sheet.cell(100 + 90 * column, 880, 90, 80)
    write(sheet.page, "6", 100, 1075, 22, None)
    sheet.page[1100:1102, 130:630] = 0
    sheet.middles.append((380, 1065))
    sheet.cell(100, 1200, 400, 300)
    sheet.page[1200:1500:25, 100:500] = sheet.page[1200:1500, 100:500:25] = 120
    image = Image.fromarray(sheet.page)
    ImageDraw.Draw(image).rounded_rectangle((600, 1200, 1100, 1400), 20, outline=0, width=2)
    sheet.page = np.array(image)
    sheet.middles.append((850, 1300))
    sheet.check()


def test_a_vertical_sheet_is_read_downwards_from_the_right():
    sheet = Drawing(1754, 1240)
    for column in range(3):
        for row in range(2):
            sheet.cell(1500 - 70 * column, 150 + 450 * row, 70, 50, str(2 * column + row + 1))
            sheet.cell(1500 - 70 * column, 200 + 450 * row, 70, 400)
    sheet.cell(1100, 150, 100, 50, "7")
    sheet.squares(1100, 200, 2, 15)
    sheet.check()


def test_a_model_answer_that_lies_askew_has_the_boxes_of_its_blank():
    test = SyntheticTest()
    answers = {question: right for question, (right, *_) in test.options.items()}
    found = name_boxes(find_boxes([flattened(scanned(test.filled(1, answers=answers), 1, turn=1))]), list(answers))
    assert [astuple(box)[:3] for box in found] == [astuple(box)[:3] for box in test.boxes]
    assert np.allclose([astuple(box)[3:] for box in found], [astuple(box)[3:] for box in test.boxes], atol=0.025)


def test_boxes_are_not_named_after_questions_that_are_not_as_many():
    assert {box.question[:3] for box in name_boxes(SyntheticTest().boxes, ["1", "2"])} == {"", "box"}


def test_the_file_reads_back_as_written_and_as_a_spreadsheet_saves_it(tmp_path):
    boxes, path = (
        [Box("name", "", 1, 0.5, 0.05, 0.3, 0.05), Box("answer", "問1", 2, 0.1, 0.2, 0.25, 0.5)],
        tmp_path / "b.csv",
    )
    write_boxes(path, boxes)
    assert read_boxes(path) == boxes
    saved = "解答欄\r\nRole;Question;Page;Left;Top;Width;Height;メモ\r\n"
    saved += "氏名;;1;0,5;0,05;0,3;0,05\r\n;;\r\nAnswer ;問1;２;10%;.2;0,25;0,5;よい"
    path.write_bytes(saved.encode("cp932"))
    assert read_boxes(path) == boxes


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ("answer,1,1,100,200,300,80", "row 2: the box must lie on the page"),
        ("answer,1,1,.1,.1,.1,.1\nanswer,1,1,.1,.3,.1,.1", 'row 3: "1" has two boxes'),
        ("answer,1,2,.1,.1,.1,.1", "no page 2"),
        ("answer,,1,.1,.1,.1,.1", "name of its question"),
        ("answer,1,1,nan,.1,.1", 'left is "nan"'),
        ("score,1,1,.1,.1,.1,.1", "Give answer, name or number"),
        ("name,,1,.1,.1,.1,.1", "no answer's box"),
    ],
)
def test_a_bad_row_is_named(tmp_path, rows, said):
    (path := tmp_path / "boxes.csv").write_text(HEADER + rows)
    with pytest.raises(InputError, match=said):
        read_boxes(path, page_count=1)
