"""Marked papers, read back with PDFium. The piles are synthetic."""

import csv
import json
import shutil
import zipfile
from itertools import combinations

import cv2
import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image

from konkyo._cli.commands.scans import scan_files
from konkyo._cli.main import main
from konkyo._cli.overwriting import guarding_outputs
from konkyo._core.marked_paper_style import PaperSize, PaperStyle, Place
from konkyo._demo.strokes import write
from konkyo._demo.synthetic_pile import SyntheticTest, scanned, write_pile
from konkyo._reports.marked_papers.contents import Mark, MarkedPaper, ScannedPage
from konkyo._reports.marked_papers.layout import lay_out
from konkyo._reports.marked_papers.pdf import write_marked_papers

TEST = SyntheticTest(page_count=2, names_on_every_page=True, rows=1)
QUESTIONS = list(TEST.options)
LABELS = ("1 山田", "2 川口", "3 木下")
COMMENT = "「比例」という言葉を使って、時間と速さの関係を書きましょう。"


def score_of(student, question):
    return (student + QUESTIONS.index(question)) % 3 if student < 3 else 2


@pytest.fixture(scope="module")
def pile(tmp_path_factory):
    """Three papers of two pages, in the reverse of the roster's order and on B4, with a person's marks."""
    folder = tmp_path_factory.mktemp("pile")
    files = write_pile(folder, TEST, [TEST.blank()], 3)
    first, *others = (Image.fromarray(scanned(TEST.filled(n, page), n)) for n in (3, 2, 1) for page in (1, 2))
    first.save(files.scans, save_all=True, append_images=others, resolution=1754 * 25.4 / 364)
    with guarding_outputs():
        scan_files([files.scans], [files.blank], files.boxes, folder / "answers.jsonl", None, None, None)
    rows = [json.loads(line) for line in (folder / "answers.jsonl").read_text("utf-8").splitlines()]
    for row in rows:
        student = 3 - (row["scan"]["page"] - 1) // 2
        row |= {"id": str(student), "text": "答え", "scores": {"score": score_of(student, row["question"])}}
    return folder, rows


@pytest.fixture
def desk(pile, tmp_path, monkeypatch):
    shutil.copytree(pile[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return json.loads(json.dumps(pile[1]))


def mark(rows, *options, questions=None, sheet="answers.jsonl", output="marks.csv"):
    aspects = ("知識・技能", "思考・判断・表現")
    rubric = {
        name: {"aspect": aspects[index // 6], "criteria": {"score": {"scores": [0, 1, 2]}}}
        for index, name in enumerate(QUESTIONS)
    }
    for name, fields in (questions or {}).items():
        rubric[name] = rubric.get(name, {}) | fields
    with open("rubric.json", "w") as file, open("answers.jsonl", "w") as answers:  # noqa: PTH123
        json.dump({"questions": rubric}, file)
        answers.writelines(json.dumps(row) + "\n" for row in rows)
    given = ["--rubric", "rubric.json", "--roster", "roster.csv", "--model", "quick", "-o", output]
    with pytest.raises(SystemExit) as stopped:
        main(["mark", sheet, *given, *options])
    return stopped.value.code


def row_of(rows, student, question):
    return next(row for row in rows if (row["id"], row["question"]) == (str(student), question))


def texts(pdf):
    return [page.get_textpage().get_text_range() for page in pdfium.PdfDocument(pdf)]


def images(page):
    return list(page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]))


def drawn(page):
    """Where the page has colour, at the scan's own pixels, and the scan under it."""
    (image,) = images(page)
    scan = np.asarray(image.get_bitmap().to_pil().convert("L"))
    left, bottom, right, top = image.get_bounds()
    crop = (left, bottom, page.get_width() - right, page.get_height() - top)
    page.remove_obj(image)
    image.close()
    marks = np.asarray(page.render(scale=scan.shape[1] / (right - left), crop=crop).to_pil().convert("L"))
    return cv2.resize(marks, scan.shape[::-1]) < 200, scan


def sign_in(marks, box):
    """Tell ○, △ and × by the largest stroke: what it encloses, and how much of its square that fills."""
    left, top, right, bottom = box.pixels(marks.shape)
    part = np.ascontiguousarray(marks[top:bottom, left:right]).view(np.uint8)
    outlines = cv2.findContours(part, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    outline = max(outlines, key=lambda one: cv2.boundingRect(one)[2])
    filled = cv2.contourArea(outline) / np.prod(cv2.boundingRect(outline)[2:])
    return "○" if filled > 0.68 else "△" if filled > 0.42 else "×"


def test_each_student_gets_their_own_scan_and_marks_in_the_rosters_order(desk, tmp_path):
    row_of(desk, 2, "1(1)")["comment"] = COMMENT
    assert mark(desk, "--papers", "papers.pdf") == 0
    document, said = pdfium.PdfDocument("papers.pdf"), texts("papers.pdf")
    assert len(document) == 6
    assert [round(side * 25.4 / 72) for side in document[0].get_size()] == [257, 364]
    for student, label in enumerate(LABELS, 1):
        first, scores = said[2 * student - 2], [score_of(student, question) for question in QUESTIONS]
        assert label in first
        assert f"{sum(scores)}/24" in first
        assert f"知識・技能: {sum(scores[:6])}/12" in first
        assert f"6: {sum(scores[10:])}/4" in first
        assert (COMMENT in "".join(first.split())) == (student == 2)
        for sheet in (1, 2):
            page, boxes = document[2 * student - 3 + sheet], [box for box in TEST.boxes if box.page == sheet][2:]
            stored = tmp_path / row_of(desk, student, boxes[0].question)["scan"]["image"]
            assert bytes(images(page)[0].get_data()) == stored.read_bytes()
            marks, scan = drawn(page)
            assert not (marks & (scan < 170)).any()
            assert [sign_in(marks, box) for box in boxes] == ["×△○"[score_of(student, box.question)] for box in boxes]
    assert b"/FontFile2" in (tmp_path / "papers.pdf").read_bytes()


def test_what_is_unfinished_or_in_doubt_has_no_total_and_a_file_holds_one_student(desk, capsys):
    del row_of(desk, 1, "2(1)")["scores"]
    rows = [row for row in desk if (row["id"], row["scan"]["sheet"]) != ("2", 2)]
    for row in (row for row in rows if row["id"] == "3"):
        row |= {"id": "paper-7", "scan": row["scan"] | {"unconfirmed": True, "candidates": ["3"]}}
    assert mark(rows, "--papers", "papers.zip") == 0
    assert "a page is in doubt: 2" in "".join(capsys.readouterr()).replace("\n  ", " ")
    with zipfile.ZipFile("papers.zip") as archive:
        files = {name: "".join(texts(archive.read(name))) for name in archive.namelist()}
    assert list(files) == ["1_1_山田.pdf", "2_要確認.pdf", "3_要確認.pdf"]
    unfinished, short, nameless = files.values()
    assert "合計は未確定" in unfinished
    assert "知識・技能: ?/12" in unfinished
    assert "ページの不足" in short
    assert "氏名が未確認" in nameless
    assert not any(words in short + nameless for words in ("/", "山田", "川口", "木下"))
    assert "/24" not in unfinished


def test_a_page_that_two_students_claim_goes_to_neither(desk):
    one, other = row_of(desk, 1, "1(1)"), row_of(desk, 2, "1(1)")
    one["id"], other["id"] = other["id"], one["id"]
    assert mark(desk, "--papers", "papers.pdf") == 0
    assert [label for label in LABELS if label in "".join(texts("papers.pdf"))] == ["3 木下"]


def test_a_page_with_no_answer_goes_back_too(desk, tmp_path):
    assert mark([row for row in desk if row["scan"]["sheet"] == 2], "--papers", "papers.pdf") == 0
    document = pdfium.PdfDocument("papers.pdf")
    covers = [(tmp_path / row_of(desk, student, "1(1)")["scan"]["image"]).read_bytes() for student in (1, 2, 3)]
    assert [bytes(images(document[index])[0].get_data()) for index in (0, 2, 4)] == covers
    assert "12/12" in texts("papers.pdf")[4]


def test_dropped_and_given_questions_and_marks_alone(desk):
    rows = [*desk, *({"id": n, "question": "作図", "text": "", "scores": {"score": 3}} for n in "123")]
    alone = {"marks_only": True, "criteria": {"score": {"scores": [0, 3, 5]}}}
    questions = {"1(1)": {"award": "dropped"}, "1(2)": {"award": "everyone"}, "作図": alone}
    assert mark(rows, "--papers", "papers.pdf", questions=questions) == 0
    first, second, *_ = texts("papers.pdf")
    total = sum(score_of(1, question) for question in QUESTIONS[2:]) + 2 + 3
    assert all(words in first for words in ("採点対象外", "全員正解", f"{total}/27"))
    assert "作図 △ 3/5" in second


def test_a_reviewed_spreadsheet_gives_papers_and_no_student_backs_another(desk, tmp_path, capsys):
    del row_of(desk, 3, "1(1)")["scores"]
    row_of(desk, 1, "1(1)")["comment"] = COMMENT * 60
    assert mark(desk, output="out/marks.csv") == 0
    with (tmp_path / "out/marks.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    next(row for row in table if (row["id"], row["question"]) == ("3", "1(1)"))["score"] = "1"
    with (tmp_path / "out/marks.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)
    again = {"sheet": "out/marks.csv", "output": "final.csv"}
    assert mark(desk, "--papers", "papers.pdf", "--paper-size", "a4", **again) == 0
    said = texts("papers.pdf")
    assert len(said) == 8
    assert COMMENT * 60 in "".join(said[2].split())
    assert (said[3], LABELS[1] in said[4], "23/24" in said[6]) == ("", True, True)
    assert mark(desk, "--papers", "papers.pdf", "--paper-size", "A4", "--one-sided", **again) == 0
    assert len(texts("papers.pdf")) == 7
    with (tmp_path / "papers.pdf").open("ab") as file:
        file.write(b"% A teacher's annotation")
    assert mark(desk, "--papers", "papers.pdf", **again) != 0
    assert "has been changed" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("way", ["relative", "absolute", "folder", "link", "no picture"])
def test_no_file_but_a_scanned_page_goes_into_the_papers(desk, tmp_path, way):
    scan = desk[0]["scan"]
    (private := tmp_path / "private/a/page.jpg").parent.mkdir(parents=True)
    shutil.copy(tmp_path / scan["image"], private)
    if way in ("link", "no picture"):
        (page := tmp_path / scan["image"]).unlink()
        page.symlink_to(private) if way == "link" else page.write_text("a secret")
    else:
        scan |= {
            "relative": {"image": "answers-scans/../private/a/page.jpg"},
            "absolute": {"image": str(private)},
            "folder": {"folder": str(private.parent), "image": "page.jpg", "crop": "page.jpg"},
        }[way]
    assert mark(desk, "--papers", "papers.pdf") != 0
    assert not {"papers.pdf", "marks.csv"} & {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("option", [("--mark-size", "nan"), ("--total-at", "85,5"), ("--total-at", "top")])
def test_a_bad_size_or_place_is_refused(desk, capsys, option):
    assert mark(desk, "--papers", "papers.pdf", *option) != 0
    assert option[0] in capsys.readouterr().err


def crowded_page(path, vertical):
    """Forty small boxes that touch, of which some are written full, and one is in squares."""
    page, hand, marks = np.full((1240, 1754) if vertical else (1754, 1240), 255, np.uint8), np.random.default_rng(1), []
    width, height = (70, 440) if vertical else (270, 62)
    for index in range(40):
        column, row = (19 - index % 20, index // 20) if vertical else (index % 4, index // 4)
        left, top = 80 + width * column, 220 + height * row
        cv2.rectangle(page, (left, top), (left + width, top + height), 0, 2)
        for place in range((7 if vertical else 5) if index % 3 == 0 else index % 4):
            write(
                page,
                "川木水"[place % 3],
                left + 8 + 52 * place * (not vertical),
                top + 6 + 60 * place * vertical,
                50,
                hand,
            )
        box = (left / page.shape[1], top / page.shape[0], width / page.shape[1], height / page.shape[0])
        sign = ("right", "partly", "wrong", "awaited")[index % 4]
        label = "未採点" if sign == "awaited" else "10"
        marks.append(
            Mark(
                f"問{index}",
                box,
                sign,
                label,
                COMMENT * (index % 5 == 0),
                f"問{index} {label}" if sign == "awaited" else f"問{index} ○ 10",
            )
        )
    Image.fromarray(page).save(path, quality=85)
    return ScannedPage(path, marks)


@pytest.mark.parametrize("vertical", [False, True])
@pytest.mark.parametrize("style", [PaperStyle(), PaperStyle(size=15, place=Place.top_left, paper=PaperSize.b5)])
def test_on_a_crowded_sheet_nothing_is_lost_or_covers_writing_or_another_mark(tmp_path, vertical, style):
    scanned_page = crowded_page(tmp_path / "page.jpg", vertical)
    paper = MarkedPaper(None, [scanned_page], "85/100", True, ["知識: 40/50"], [])
    pages = lay_out(paper, style, "理科", "ja")
    for page in pages:
        for (left, top, width, height), other in combinations([stamp.rect for stamp in page.stamps], 2):
            apart = (left - other.left - other.width, other.left - left - width)
            assert max(*apart, top - other.top - other.height, other.top - top - height) >= 0
    write_marked_papers(tmp_path / "paper.pdf", [paper], style, "理科", "ja")
    said = "".join("".join(texts(tmp_path / "paper.pdf")).split())
    assert "".join(line for page in pages for stamp in page.stamps for line in stamp.lines).count(COMMENT) == 8
    assert (said.count("比"), said.count("。"), said.count("採"), "85/100" in said) == (8, 8, 10, True)
    marks, scan = drawn(pdfium.PdfDocument(tmp_path / "paper.pdf")[0])
    ink = (scan < 170).view(np.uint8)
    rules = [cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, 151), (151, 1))]
    assert not (marks & (ink > np.maximum(*rules))).any()
    signs = sum(stamp.sign_size > 0 for stamp in pages[0].stamps)
    assert signs >= 20
    assert signs + said.count("○") == 30
