import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from konkyo._cli.main import main
from konkyo._demo.synthetic_pile import SyntheticTest, scanned, write_pile
from konkyo._scans import recogniser_files
from konkyo._scans.boxes import read_boxes
from konkyo._scans.pile import Scanner

TEST = SyntheticTest(page_count=2, rows=1)
SCAN = (
    "scan scans.pdf late --blank blank.pdf --boxes boxes.csv --rubric rubric.json --roster roster.csv -o answers.jsonl"
)


@pytest.fixture
def konkyo(capsys, tmp_path, monkeypatch):
    """Runs as on a machine with no recogniser, where only a person can say whose a paper is."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recogniser_files, "find_recogniser", lambda *_, **__: None)

    def run(command, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        said = capsys.readouterr().err
        assert stopped.value.code == status, said
        return said

    return run


def answers():
    return [json.loads(line) for line in Path("answers.jsonl").read_text(encoding="utf-8").splitlines()]


def correct(**students):
    """Type students into the table of pages, by row."""
    table = Path("answers-scans/pages.csv")
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row, student in students.items():
        rows[int(row.removeprefix("row")) - 2]["student"] = student
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def test_a_troubled_pile_is_accounted_for_resumed_and_put_right(konkyo, monkeypatch):
    pages = [TEST.filled(1, 1), TEST.filled(1, 2), np.full((1754, 1240), 255, np.uint8), TEST.filled(2, 1)]
    write_pile(Path(), TEST, [scanned(page, seed, 180 * seed) for seed, page in enumerate(pages)], students=3)
    Path("late").mkdir()
    tinted = np.dstack([scanned(TEST.filled(2, 2), 5)] * 3) * (1, 1, 0.8)
    Image.fromarray(tinted.astype(np.uint8)).save("late/1-back.jpg")
    Image.fromarray(scanned(TEST.filled(1, 1), 6, 90)).save("late/2-again.jpg")
    Image.fromarray(scanned(TEST.filled(3, 1), 7)[:1300]).save("late/3-cut.jpg")
    Path("late/4-broken.pdf").write_bytes(b"%PDF-1.7")

    scan, done = Scanner.scan, []

    def killed_at_the_last_file(self, source, *rest):
        if "broken" in source.file and not done.count("killed"):
            done.append("killed")
            raise KeyboardInterrupt
        done.append(source.key)
        return scan(self, source, *rest)

    monkeypatch.setattr(Scanner, "scan", killed_at_the_last_file)
    konkyo(SCAN, status=130)
    said = konkyo(SCAN)
    assert len(done) == len(set(done)) == 9
    for file, words in (("1-back", "whose"), ("2-again", "second scan"), ("3-cut", "outside"), ("4-broken", "damaged")):
        assert any(file in line and words in line for line in said.splitlines()), said
    assert "Pages: 8 (" in said
    assert all(answer["scan"]["unconfirmed"] for answer in answers())

    correct(row2="1", row5="佐藤")
    assert 'pages.csv, row 5: "佐藤" is not exactly one student' in konkyo(SCAN, status=2)
    correct(row5="川口", row6="2")
    assert "--backs" in konkyo(SCAN)  # The file has lost a page at one end, so its one back may be either pupil's.
    konkyo(f"{SCAN} --backs after")
    assert len(set(done)) == 9
    found = {(answer["id"], answer["question"]): bool(answer["text"]) for answer in answers()}
    assert found == {(str(n), question): bool(text) for n in (1, 2) for question, text in TEST.answers(n).items()}
    last = answers()[-1]["scan"]
    assert (Path(last["file"]).name, last["page"], last["sheet"], "unconfirmed" in last) == ("1-back.jpg", 1, 2, False)
    assert [Image.open(last[picture]).mode for picture in ("image", "crop")] == ["RGB", "RGB"]


def test_boxes_are_named_from_the_rubric_and_a_correction_is_kept(konkyo):
    write_pile(Path(), TEST, [TEST.blank()], students=1)
    assert "12 for answers, 1 for a name and 1 for numbers" in konkyo(
        "boxes blank.pdf --rubric rubric.json -o found.csv"
    )
    assert [box.question for box in read_boxes(Path("found.csv"))] == [box.question for box in TEST.boxes]
    before = Path("found-check.png").read_bytes()
    Path("found.csv").write_text("role,question,page,left,top,width,height\nanswer,essay,2,.1,.1,.5,.5\n")
    assert "--redraw" in konkyo("boxes blank.pdf -o found.csv", status=2)
    konkyo("boxes blank.pdf -o found.csv --redraw")
    assert Path("found-check.png").read_bytes() != before
    said = konkyo("scan scans.pdf --blank blank.pdf --boxes found.csv --rubric rubric.json", status=2)
    assert "No box in found.csv is named after a question" in said


def test_a_pile_of_which_nothing_fits_is_named_and_gives_no_answers(konkyo):
    write_pile(Path(), SyntheticTest(), [TEST.blank()], students=1)
    said = konkyo("scan roster.csv --blank blank.pdf --boxes boxes.csv")
    assert ("roster.csv, page 1" in said, "No page fits" in said, answers()) == (True, True, [])


def test_boxes_may_write_a_questions_number_otherwise_than_the_table(konkyo):
    write_pile(Path(), TEST, [scanned(TEST.filled(1, 1), 0)], students=1)
    names = [box.question for box in read_boxes(Path("boxes.csv")) if box.role == "answer"]
    rows = "".join(f"問{name.lstrip('Qq')},ア,1\n" for name in names)
    Path("key.csv").write_text("問題,正答,配点\n" + rows, encoding="utf-8")
    said = konkyo("scan scans.pdf --blank blank.pdf --boxes boxes.csv --rubric key.csv -o answers.jsonl")
    assert "lacks these boxes" not in said and "has no box" not in said
