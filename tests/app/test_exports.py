"""What an export holds, and that it can be read in again."""

import io
import json
from pathlib import Path

import pytest
from app.classroom import RUBRIC, Marker, as_csv, sheet, texts, totals, truth
from openpyxl import Workbook, load_workbook

from konkyo import read_sheet


def read_back(marker, name, folder):
    Path(folder, name).write_bytes(marker.export(name))
    return read_sheet(folder / name)


def as_workbook(rows):
    book, content = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("name", ["marks.csv", "marks.xlsx"])
def test_only_the_random_sample_calibrates_after_an_export_and_an_import(client, marker, tmp_path, name):
    sample = {own["text"] for own in marker.answers() if own["purpose"] == "sample"}
    marker.group(marker.answers())
    answers = read_back(marker, name, tmp_path)
    assert (all(own.scores for own in answers), {own.text for own in answers if not own.picked}) == (True, sample)
    again = Marker.starting(client, marker.export(name), file=name, marks_are_random=True)
    assert {own["text"] for own in again.answers() if own["purpose"] == "sample"} == sample


@pytest.mark.parametrize("file", ["class.csv", "class.xlsx", "class.jsonl"])
@pytest.mark.parametrize("name", ["marks.csv", "marks.xlsx"])
@pytest.mark.parametrize("second", ["B", "Vapour"])
def test_a_changed_mark_from_the_sheet_is_exported_as_one_clear_mark(client, tmp_path, file, name, second):
    header, *rows = (
        ("id", "answer", "A_score", "B_score"),
        ("s1", "wet", 1, 2),
        ("s2", "dry", 0, 0),
        ("s3", "dry", 0, 0),
    )
    records = "\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows).encode()
    content = {"class.csv": as_csv([header, *rows]), "class.xlsx": as_workbook([header, *rows])}.get(file, records)
    marker = Marker.starting(client, content, file=file)
    marker.mark(marker.answers(search="wet")[0], {"A": 1, "B": 0})
    marker.appeal("s3", {"A": 0, "B": 2})
    marker.rename("B", second)
    answers = read_back(marker, name, tmp_path)
    assert [own.scores for own in answers] == [{"A": 1, second: 0}, {"A": 0, second: 0}, {"A": 0, second: 2}]
    if name == "marks.xlsx" and file == "class.xlsx":
        assert [row[3] for row in load_workbook(tmp_path / name).active.values][1:] == [0, 0, 2]


def test_three_criteria_replace_the_sheets_one_score_after_asking(client, tmp_path):
    content = as_csv([("番号", "解答", "得点"), (1, "気圧が低いから", 3), (2, "寒いから", 0)])
    marker = Marker(client, client.post("/v1/exams?file=class.csv", content=content).json()["id"])
    rubric = json.dumps({"questions": {"q1": {"criteria": {name: {"scores": [0, 1]} for name in "ABC"}}}})
    assert marker.call("PUT", "rubric", content=rubric).json()["error"]["code"] == "marks_affected"
    marker.ok("PUT", "rubric?marks=reopen", content=rubric)
    assert list(marker.ok("POST", "start")["rubric"]["questions"]["q1"]["criteria"]) == ["A", "B", "C"]
    marker.group(marker.answers(), lambda text: dict.fromkeys("ABC", 1))
    assert totals(marker) == {"1": 3, "2": 3}
    assert [own.scores for own in read_back(marker, "marks.csv", tmp_path)] == [dict.fromkeys("ABC", 1)] * 2


def test_an_answer_with_no_scores_is_exported_with_no_total(client):
    marker = Marker.starting(client, sheet(["it expands", "it is cold"]))
    marker.mark(marker.answers(search="cold")[0])
    assert [json.loads(line)["total"] for line in marker.export("marks.jsonl").splitlines()] == [None, 0]


def test_students_are_joined_by_their_own_ids_where_the_answers_numbers_restart(client):
    rows = [
        ("解答ID", "学籍番号", "氏名", "設問", "解答"),
        (1, "A123", "佐藤 太郎", "q1", "it expands"),
        (2, "A456", "鈴木 花子", "q1", "it is cold"),
        (1, "A456", "鈴木 花子", "q2", "it condenses"),
        (2, "A123", "佐藤 太郎", "q2", "it is wet"),
    ]
    rubric = {"questions": dict.fromkeys(("q1", "q2"), RUBRIC["questions"]["q1"])}
    marker = Marker.starting(client, as_csv(rows), rubric)
    for question in (1, 2):
        marker.group(marker.ok("GET", f"questions/{question}/answers")["answers"], truth)
    _, *book = load_workbook(io.BytesIO(marker.export("gradebook.xlsx"))).active.values
    assert [row[-6:-1] for row in book] == [("A123", "佐藤 太郎", 1, 0, 1), ("A456", "鈴木 花子", 0, 2, 2)]
    given = {
        (row["student"], row["name"], row["question"]) for row in marker.table("history.csv") if row["score"] > "0"
    }
    assert given == {("A123", "佐藤 太郎", "q1"), ("A456", "鈴木 花子", "q2")}
    for search in ("Ａ１２３", "佐藤太郎", "佐藤"):
        (found,) = marker.answers(search=search, students=True)
        assert [(own["id"], own["name"], own["total"]) for own in found["students"]] == [("A123", "佐藤 太郎", 1)]


def test_exports_do_not_read_the_upload_again(client, library):
    marker = Marker.starting(client, as_workbook([("id", "name", "answer"), (1, "Ann", texts()[0])]), file="c.xlsx")
    marker.mark(marker.next())
    names = ("marks.csv", "marks.jsonl", "feedback.html")
    before = [marker.export(name) for name in names]
    library.close()
    (library.folder / marker.id / "sheet" / "c.xlsx").unlink()
    assert [marker.export(name) for name in names] == before
    assert load_workbook(io.BytesIO(marker.export("marks.xlsx"))).active["B2"].value == "Ann"


@pytest.mark.parametrize("file", ["sheet-a-class.xlsx", "canvas-not-asked.csv", "title-rows.xlsx", "riken.json"])
def test_each_kind_of_layout_is_given_back_with_every_mark_in_its_place(client, tmp_path, file):
    path = Path(__file__).parents[1] / "files/sheets/samples" / file
    marker = Marker(client, client.post(f"/v1/exams?file={file}", content=path.read_bytes()).json()["id"])
    exam, given = marker.ok("POST", "start"), {}
    for question in exam["questions"]:
        criteria = exam["rubric"]["questions"][question["name"]]["criteria"]
        for card in marker.ok("GET", f"questions/{question['number']}/answers")["answers"]:
            scores = {name: own["scores"][card["id"] % len(own["scores"])] for name, own in criteria.items()}
            assert marker.mark(card, given.setdefault((question["name"], card["text"]), scores)).is_success
    expected = [(own.id, own.text, given[own.question, own.text]) for own in read_sheet(path)]
    for name in ("marks.xlsx", "marks.csv"):
        assert [(own.id, own.text, own.scores) for own in read_back(marker, name, tmp_path)] == expected


def test_a_persons_score_that_a_rule_cancels_is_shown_as_it_counts_and_kept_as_it_was_given(client):
    criteria = {"B": {"scores": [0, 1]}, "C": {"scores": [0, 1, 2]}}
    rubric = {"questions": {"q1": {"criteria": criteria, "rules": [{"criterion": "C", "only_if": ["B"]}]}}}
    marker = Marker.starting(client, sheet(["it condenses"]), rubric)
    marker.mark(marker.next(), {"B": 0, "C": 1}, evidence={"C": [[3, 12]]})
    _, page = marker.export("feedback.html").decode().split('<article class="student">')
    assert (page.count("verdict missed"), "verdict partly" in page, "<q>" in page) == (2, False, False)
    assert (totals(marker), marker.student("s000")["given"]) == ({"s000": 0}, {"B": 0, "C": 1})
